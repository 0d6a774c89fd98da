// Package activity is the log of one launch. The screen's part, kept in memory,
// holds hashes, counts and belay's own messages, never a prompt, a reply or a
// key. The same records go to the audit log, if that is on.
package activity

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"
)

const (
	maxEntries = 2000
	maxText    = 1000
)

// Entry is a record as the screen shows it.
type Entry struct {
	Time    time.Time
	Session string
	Trace   string // of its turn; empty outside one
	Kind    Kind
	Text    string
}

// Log is safe for concurrent use.
type Log struct {
	session string
	archive *archive // nil while the audit log is off

	mu      sync.Mutex
	entries []Entry
}

// New returns an empty log with a session id of its own.
func New() *Log { return &Log{session: "session-" + uuid.NewString()} }

// NewTrace returns the id of a chat's turn.
func NewTrace() string { return "chat-turn-" + uuid.NewString() }

// NewScanTrace returns the id of a scanner's turn.
func NewScanTrace() string { return "agent-turn-" + uuid.NewString() }

// NewClientTrace returns the id of an MCP client's call.
func NewClientTrace() string { return "mcp-call-" + uuid.NewString() }

// Session returns the launch's id.
func (l *Log) Session() string { return l.session }

// Add is Tell for a message from outside any chat.
func (l *Log) Add(trace string, kind Kind, format string, args ...any) {
	l.Tell(Record{Trace: trace, Kind: kind, Text: fmt.Sprintf(format, args...)})
}

// Tell logs what has happened. If the audit log cannot take the record now, it goes with the next.
func (l *Log) Tell(r Record) {
	r = l.stamped(r)
	l.show(r)
	l.archive.keep(r)
}

// Announce logs what is about to happen, and with durable waits until that is
// on the disk. After an error, it must not happen.
func (l *Log) Announce(r Record, durable bool) error {
	r = l.stamped(r)
	if err := l.archive.require(r, durable); err != nil {
		return err
	}
	l.show(r)
	return nil
}

func (l *Log) stamped(r Record) Record {
	r.Time, r.Session = time.Now(), l.session
	return r
}

// show drops the oldest entry when the log is full.
func (l *Log) show(r Record) {
	if r.Kind == Decision || r.Kind == Send {
		return
	}
	entry := Entry{r.Time, r.Session, r.Trace, r.Kind, cut(r.Summary())}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries = append(l.entries[max(0, len(l.entries)+1-maxEntries):], entry)
}

func cut(text string) string { return fmt.Sprintf("%.*s", maxText, text) }

// Entries returns the log, oldest first.
func (l *Log) Entries() []Entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.entries)
}
