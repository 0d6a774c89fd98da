package activity

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// fakeAudit is an audit log whose disk can be full.
type fakeAudit struct {
	full    bool
	records []Record
	durable []bool
}

var errFull = errors.New("the disk is full")

func (f *fakeAudit) append(records []Record, durable bool) error {
	if f.full {
		return errFull
	}
	f.records = append(f.records, records...)
	f.durable = append(f.durable, durable)
	return nil
}

func (f *fakeAudit) texts() (texts []string) {
	for _, r := range f.records {
		texts = append(texts, r.Text)
	}
	return texts
}

func auditedLog(verbose bool) (*Log, *fakeAudit) {
	log, audit := New(), &fakeAudit{}
	log.EnableAudit(Audit{Append: audit.append, Redact: strings.NewReplacer("hush", "[X]").Replace, Verbose: verbose, Version: "v1"})
	return log, audit
}

func TestTheScreensLogIsBounded(t *testing.T) {
	log := New()
	for i := range maxEntries {
		log.Add("", Error, "%d", i)
	}
	log.Add("trace", Retry, "%s", strings.Repeat("é", maxText+1))
	entries := log.Entries()
	if len(entries) != maxEntries || entries[0].Text != "1" {
		t.Fatalf("there are %d entries, from %q", len(entries), entries[0].Text)
	}
	last := entries[maxEntries-1]
	if last.Text != strings.Repeat("é", maxText) || last.Session != log.Session() || last.Trace != "trace" || last.Time.IsZero() {
		t.Errorf("the last entry is %+v", last)
	}
}

func TestTheScreensLogHoldsNoBodiesDecisionsOrSends(t *testing.T) {
	log, audit := auditedLog(true)
	log.Write(Record{Kind: Decision})
	log.Write(Record{Kind: Send})
	log.Write(Record{Kind: Tool, Tool: "url_encode", Status: "ok", Body: "result", Arguments: "arguments"})
	if entries := log.Entries(); len(entries) != 1 || entries[0].Text != "tool=url_encode status=ok" {
		t.Errorf("the entries are %+v", entries)
	}
	if len(audit.records) != 4 {
		t.Errorf("the audit log has %+v", audit.records)
	}
}

func TestTheAuditLogGetsRedactedTextAndBodiesOnlyIfVerbose(t *testing.T) {
	for body, verbose := range map[string]bool{"": false, "[X]": true} {
		log, audit := auditedLog(verbose)
		requests := []Request{{Method: "hush", To: "hush"}}
		// The secret in Text lies across the limit, where cutting first would leave a part of it.
		log.Write(Record{
			Kind: Tool, Client: "hush", Tool: "hush", Requests: requests, Body: "hush", Arguments: "hush",
			Text: strings.Repeat(".", maxText-3) + "hush",
		})
		got := audit.records[1]
		if strings.Contains(fmt.Sprint(got), "hus") || got.Body != body || got.Arguments != body || log.Verbose() != verbose {
			t.Errorf("verbose=%t: got %+v", verbose, got)
		}
		if requests[0].To != "hush" {
			t.Error("the caller's requests were changed")
		}
	}
}

func TestRecordsWaitInOrderWhileTheAuditLogCannotBeWritten(t *testing.T) {
	log, audit := auditedLog(false)
	audit.full = true
	log.Add("", Error, "first")
	if err := log.Announce(Record{Kind: Prompt, Text: "refused"}, true); !errors.Is(err, errFull) {
		t.Errorf("Announce gives %v", err)
	}
	if err := log.Flush(); !errors.Is(err, errFull) {
		t.Errorf("Flush gives %v", err)
	}
	audit.full = false
	if err := log.Announce(Record{Kind: Prompt, Text: "second"}, true); err != nil {
		t.Fatal(err)
	}
	if want := []string{"belay v1, verbose=false", "first", "second"}; !slices.Equal(audit.texts(), want) {
		t.Errorf("got %q, want %q", audit.texts(), want)
	}
	if !slices.Equal(audit.durable, []bool{true}) || len(log.Entries()) != 2 {
		t.Errorf("the writes were durable: %v; the screen has %+v", audit.durable, log.Entries())
	}
}

func TestRecordsThatFindTheQueueFullAreCounted(t *testing.T) {
	log, audit := auditedLog(false)
	audit.full = true
	log.audit.waiting = make([]Record, maxEntries-1) // filled directly, since each failed write copies the whole queue
	for range 4 {
		log.Add("", Error, "failed")
	}
	audit.full = false
	if err := log.Flush(); err != nil {
		t.Fatal(err)
	}
	texts := audit.texts()
	if last := texts[len(texts)-1]; len(texts) != maxEntries+2 || last != "records lost while the log could not be written: 3" {
		t.Errorf("there are %d records, ending in %q", len(texts), last)
	}
}
