package activity

import (
	"fmt"
	"slices"
	"sync"
)

// Audit says how records reach the audit log.
type Audit struct {
	// Append writes all of the records or none.
	Append  func(records []Record, durable bool) error
	Redact  func(string) string // for all text that belay did not choose
	Verbose bool                // bodies are kept
	Version string              // belay's own
}

// An archive passes records to the audit log in order, and holds those that
// could not be written yet. A nil one does nothing.
type archive struct {
	Audit

	mu      sync.Mutex
	start   *Record // until it is written
	waiting []Record
	lost    int // for want of room in waiting
}

// Archive sends the records to the audit log too. Call it before any is made.
func (l *Log) Archive(to Audit) {
	l.archive = &archive{Audit: to, start: new(l.stamped(Record{Kind: Start, Text: fmt.Sprintf("belay %s, verbose=%t", to.Version, to.Verbose)}))}
}

// Verbose says whether bodies are kept, so that nobody builds one in vain.
func (l *Log) Verbose() bool { return l.archive != nil && l.archive.Verbose }

// Flush tries again to write the records that wait, and says why it cannot.
func (l *Log) Flush() error {
	a := l.archive
	if a == nil {
		return nil
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.waiting) == 0 {
		return nil
	}
	return a.write(false)
}

func (a *archive) keep(r Record) {
	if a == nil {
		return
	}
	r = a.redacted(r)
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case a.write(false, r) == nil:
	case len(a.waiting) < maxEntries:
		a.waiting = append(a.waiting, r)
	default:
		a.lost++
	}
}

// require never holds a record back for later, as what it announces will not happen.
func (a *archive) require(r Record, durable bool) error {
	if a == nil {
		return nil
	}
	r = a.redacted(r)
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.write(durable, r)
}

func (a *archive) write(durable bool, fresh ...Record) error {
	records := slices.Clip(a.waiting)
	if a.lost > 0 {
		last := records[len(records)-1]
		records = append(records, Record{Time: last.Time, Kind: Error, Session: last.Session, Text: fmt.Sprint("records lost while the log could not be written: ", a.lost)})
	}
	if a.start != nil {
		records = append([]Record{*a.start}, records...)
	}
	err := a.Append(append(records, fresh...), durable)
	if err == nil {
		a.start, a.waiting, a.lost = nil, nil, 0
	}
	return err
}

func (a *archive) redacted(r Record) Record {
	if !a.Verbose {
		r.Body, r.Arguments = "", ""
	}
	r = r.Redacted(a.Redact)
	r.Text = cut(r.Text) // only now, or the cut could hide a secret from the rules
	return r
}
