package events

import (
	"slices"
	"sync"
	"time"

	"belay/privacy"
)

// keptSent bounds the memory that past requests take.
const keptSent = 100

// Outgoing is a request to a backend, for the tester to look at. As an event, it says that the request is leaving.
// The chat or the scan takes that event into its SentLog, so no front end gets it.
type Outgoing struct {
	Number int // in its chat, from 1; 0 if it has not left
	Time   time.Time
	Mode   privacy.Mode
	// KeepsPersonal says that the settings leave personal data in the request, though the mode hides secrets.
	KeepsPersonal bool
	To            Destination
	LeftOut       string // to fit the context
	SummaryFirst  bool   // in a preview: the model is asked for a summary first, which then replaces the older replies
	Messages      []Message
	Suspects      []privacy.Suspect // that the tripwire will ask about; a request that has left has none

	// Bytes returns the body of the request exactly as it leaves, or nil if the backend sends nothing anywhere.
	Bytes func() []byte
}

// Message is one message of a request.
type Message struct {
	Role string
	Text privacy.Clean
}

// A SentLog keeps the last 100 requests that left. It is safe for concurrent use.
type SentLog struct {
	mu    sync.Mutex
	kept  []Outgoing
	count int
}

// All returns the requests, oldest first.
func (l *SentLog) All() []Outgoing {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.kept)
}

// Add gives a request the next number, and keeps it.
func (l *SentLog) Add(o Outgoing) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.count++
	o.Number = l.count
	l.kept = append(slices.Delete(l.kept, 0, max(0, len(l.kept)+1-keptSent)), o)
}
