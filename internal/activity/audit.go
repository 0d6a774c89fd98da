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
	Redact  func(string) string // is applied to all text that belay did not write itself
	Verbose bool                // bodies are kept
	Version string              // belay's own
}

// An auditQueue passes records to the audit log in order, and holds those that could not be written yet. The methods of
// a nil auditQueue do nothing.
type auditQueue struct {
	Audit

	mu      sync.Mutex
	start   *Record // the first record of the run, until it is written
	waiting []Record
	lost    int // how many records were dropped because waiting was full
}

// EnableAudit makes the log send its records to the audit log too. Call it before anything is logged.
func (l *Log) EnableAudit(to Audit) {
	start := l.withTimeAndSession(Record{Kind: Start, Text: fmt.Sprintf("belay %s, verbose=%t", to.Version, to.Verbose)})
	l.audit = &auditQueue{Audit: to, start: &start}
}

// Verbose reports whether the audit log keeps bodies. If it does not, callers need not build them.
func (l *Log) Verbose() bool { return l.audit != nil && l.audit.Verbose }

// Flush tries again to write the records that are waiting, and returns the reason if it cannot.
func (l *Log) Flush() error {
	q := l.audit
	if q == nil {
		return nil
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) == 0 {
		return nil
	}
	return q.write(false)
}

func (q *auditQueue) writeOrQueue(r Record) {
	if q == nil {
		return
	}
	r = q.redacted(r)
	q.mu.Lock()
	defer q.mu.Unlock()
	switch {
	case q.write(false, r) == nil:
	case len(q.waiting) < maxEntries:
		q.waiting = append(q.waiting, r)
	default:
		q.lost++
	}
}

// writeOrFail never queues a record for later, because after an error the announced action does not happen.
func (q *auditQueue) writeOrFail(r Record, durable bool) error {
	if q == nil {
		return nil
	}
	r = q.redacted(r)
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.write(durable, r)
}

func (q *auditQueue) write(durable bool, fresh ...Record) error {
	records := slices.Clip(q.waiting)
	if q.lost > 0 {
		last := records[len(records)-1]
		text := fmt.Sprint("records lost while the log could not be written: ", q.lost)
		records = append(records, Record{Time: last.Time, Kind: Error, Session: last.Session, Text: text})
	}
	if q.start != nil {
		records = append([]Record{*q.start}, records...)
	}
	err := q.Append(append(records, fresh...), durable)
	if err == nil {
		q.start = nil
		q.waiting = nil
		q.lost = 0
	}
	return err
}

func (q *auditQueue) redacted(r Record) Record {
	if !q.Verbose {
		r.Body, r.Arguments = "", ""
	}
	r = r.Redacted(q.Redact)
	r.Text = truncate(r.Text) // after redacting, since the rules might miss a secret that was cut
	return r
}
