// Package activity is the log of one run of belay. The part that the screen shows is kept in memory, and holds hashes,
// counts and belay's own messages, never a prompt, a reply or a key. The same records go to the audit log, if that is
// on.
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
	Trace   string // the id of the turn; empty outside a turn
	Kind    Kind
	Text    string
}

// A Log holds the records of one run. It is safe for concurrent use.
type Log struct {
	session string
	audit   *auditQueue // nil while the audit log is off

	mu      sync.Mutex
	entries []Entry
}

// New returns an empty log with a session id of its own.
func New() *Log { return &Log{session: "session-" + uuid.NewString()} }

// NewTrace returns a new id for a chat's turn.
func NewTrace() string { return "chat-turn-" + uuid.NewString() }

// NewScanTrace returns a new id for a request of the model scan.
func NewScanTrace() string { return "agent-turn-" + uuid.NewString() }

// NewClientTrace returns a new id for an MCP client's call.
func NewClientTrace() string { return "mcp-call-" + uuid.NewString() }

// Session returns the id of this run.
func (l *Log) Session() string { return l.session }

// Add logs a formatted message that belongs to no chat.
func (l *Log) Add(trace string, kind Kind, format string, args ...any) {
	l.Write(Record{Trace: trace, Kind: kind, Text: fmt.Sprintf(format, args...)})
}

// Write logs something that has already happened. If the audit log cannot be written now, the record is written with the
// next one.
func (l *Log) Write(r Record) {
	r = l.withTimeAndSession(r)
	l.addEntry(r)
	l.audit.writeOrQueue(r)
}

// Announce logs something that is about to happen. With durable, it waits until the record is on the disk. If Announce
// fails, the caller must not go ahead.
func (l *Log) Announce(r Record, durable bool) error {
	r = l.withTimeAndSession(r)
	if err := l.audit.writeOrFail(r, durable); err != nil {
		return err
	}
	l.addEntry(r)
	return nil
}

func (l *Log) withTimeAndSession(r Record) Record {
	r.Time = time.Now()
	r.Session = l.session
	return r
}

// addEntry adds a record to the screen's log, and drops the oldest entry when that is full.
func (l *Log) addEntry(r Record) {
	if r.Kind == Decision || r.Kind == Send {
		return
	}
	entry := Entry{Time: r.Time, Session: r.Session, Trace: r.Trace, Kind: r.Kind, Text: truncate(r.Summary())}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries = append(l.entries[max(0, len(l.entries)+1-maxEntries):], entry)
}

func truncate(text string) string { return fmt.Sprintf("%.*s", maxText, text) }

// Entries returns the log, oldest first.
func (l *Log) Entries() []Entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.entries)
}
