package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"belay/burpapi"
	"belay/burpapi/connect"
	"belay/internal/httpmsg"
	"belay/internal/store"
)

// A batch is one transaction: large enough to be fast, small enough to keep
// memory flat and to let another belay write in between.
const (
	batchEntries  = 2000
	batchMessages = 20_000
	batchBytes    = 8 << 20
)

// Imported counts what one file held.
type Imported struct {
	Added, Known, Skipped int
	Partial               int  // of those that were added
	Completed             int  // in the place of a partial version
	Corrected             int  // in the place of what an earlier belay had misread
	Messages, Issues      int  // that were new
	Scope                 bool // the file was Burp's settings, and its scope was stored

	Advice string // about the whole file; the tester must see it, however many warnings there were
}

func (counts Imported) String() string {
	if counts.Scope {
		return "scope stored"
	}
	text := fmt.Sprintf("%d added", counts.Added)
	if counts.Partial > 0 {
		text += fmt.Sprintf(" (%d partial)", counts.Partial)
	}
	add := func(count int, what string) {
		if count > 0 {
			text += fmt.Sprintf(", %d %s", count, what)
		}
	}
	add(counts.Completed, "completed")
	add(counts.Corrected, "mended")
	add(counts.Messages, "WebSocket messages")
	add(counts.Issues, "issues")
	add(counts.Known, "already stored")
	add(counts.Skipped, "skipped")
	return text
}

// A contentError is a fault in a file's content, so reading the file again would not help.
type contentError struct{ error }

func (e contentError) Unwrap() error { return e.error }

// Import stores the exchanges of one export. It calls warn for each entry that
// is skipped or doubtful. What was read before an error is kept and counted.
func Import(ctx context.Context, st *store.Store, file io.Reader, warn func(string)) (Imported, error) {
	run := newImportRun(st, warn)
	for item, err := range burpapi.ReadExport(file, st.Dir()) {
		if err != nil {
			if failed := run.finish(ctx); failed != nil {
				return run.counts, errors.Join(err, failed)
			}
			if _, ofDisk := errors.AsType[burpapi.SpoolError](err); ofDisk {
				return run.counts, err
			}
			return run.counts, contentError{err}
		}
		if err := cmp.Or(ctx.Err(), run.addItem(ctx, item)); err != nil {
			return run.counts, err
		}
	}
	err := run.finish(ctx)
	return run.counts, err
}

// An importRun gathers the items of one file into batches, and stores them.
type importRun struct {
	store       *store.Store
	importer    *store.Importer
	sockets     *store.SocketImporter
	issues      *store.IssueImporter
	warn        func(string)
	onStored    func(httpmsg.Exchange) // if set, it gets each exchange with its id
	batch       []httpmsg.Exchange
	corrections []store.Correction // of entries in the batch
	messages    []httpmsg.SocketMessage
	size        int     // of the batch, or of the messages
	keptLast    bool    // the last exchange was kept, so the WebSocket messages after it have their handshake
	stripped    []int64 // the exchanges that are marked Stripped until the document's end decides
	stored      []int64 // the ids of the last batch
	evidence    []int64 // of the next issue
	counts      Imported
}

func newImportRun(st *store.Store, warn func(string)) *importRun {
	return &importRun{
		store:    st,
		warn:     warn,
		importer: st.Exchanges.NewImporter(connect.Placeholders),
		sockets:  st.Sockets.NewImporter(),
		issues:   st.Issues.NewImporter(connect.Placeholders),
	}
}

func (r *importRun) finish(ctx context.Context) error {
	if err := r.flush(ctx); err != nil {
		return err
	}
	return cmp.Or(r.importer.Finish(ctx), r.store.Issues.Adopt(ctx))
}

func (r *importRun) addItem(ctx context.Context, item burpapi.Item) error {
	switch {
	case item.Skipped != nil:
		r.counts.Skipped++
		r.warn(item.Skipped.Error())
	case item.Scope != nil:
		if err := r.store.Scopes.Save(ctx, store.FileScope, item.Scope); err != nil {
			return err
		}
		r.counts.Scope = true
	case item.Issue != nil:
		return r.addIssue(ctx, *item.Issue)
	case item.Message != nil:
		return r.addMessage(ctx, *item.Message)
	case item.Unstripped || item.Advice != "":
		return r.endDocument(ctx, item)
	default:
		r.keptLast = !isModelRequest(item.Exchange)
		if r.keptLast {
			return r.addExchange(ctx, item)
		}
	}
	return nil
}

// endDocument keeps the advice on a document. A HAR's end also tells whether Chrome's default export left out its credentials.
func (r *importRun) endDocument(ctx context.Context, item burpapi.Item) error {
	if err := r.flush(ctx); err != nil {
		return err
	}
	marked := r.stripped
	r.stripped = nil
	if item.Unstripped {
		return r.store.Exchanges.ClearStripped(ctx, marked)
	}
	if !strings.Contains(r.counts.Advice, item.Advice) {
		r.counts.Advice = strings.TrimPrefix(r.counts.Advice+"; "+item.Advice, "; ")
	}
	return nil
}

func (r *importRun) addIssue(ctx context.Context, issue httpmsg.Issue) error {
	issue.Exchanges = r.evidence
	r.evidence = nil
	isNew, err := r.issues.Add(ctx, issue, nil)
	if isNew && err == nil {
		r.counts.Issues++
	}
	return err
}

func (r *importRun) addMessage(ctx context.Context, m httpmsg.SocketMessage) error {
	if !r.keptLast {
		return nil
	}
	if err := r.flushExchanges(ctx); err != nil {
		return err
	}
	m.Exchange = r.stored[len(r.stored)-1]
	if m.Partial {
		r.warn(fmt.Sprintf("a WebSocket message of #%d is over the 64 MiB limit; its start is kept, as a partial message", m.Exchange))
	}
	r.messages = append(r.messages, m)
	r.size += cap(m.Payload)
	if len(r.messages) < batchMessages && r.size < batchBytes {
		return nil
	}
	return r.flushMessages(ctx)
}

func (r *importRun) addExchange(ctx context.Context, item burpapi.Item) error {
	if err := r.flushMessages(ctx); err != nil {
		return err
	}
	if item.Warning != "" {
		r.warn(item.Warning)
	}
	if item.AsWritten != nil {
		r.corrections = append(r.corrections, store.Correction{AsWritten: *item.AsWritten, Corrected: item.Exchange})
	}
	r.batch = append(r.batch, item.Exchange)
	r.size += len(item.Exchange.Request) + len(item.Exchange.Response)
	if len(r.batch) < batchEntries && r.size < batchBytes && !item.Evidence {
		return nil
	}
	if err := r.flushExchanges(ctx); err != nil {
		return err
	}
	if item.Evidence {
		r.evidence = append(r.evidence, r.stored[len(r.stored)-1])
	}
	return nil
}

// flush stores what waits. That is either exchanges or messages, since each kind is stored before the other is gathered.
func (r *importRun) flush(ctx context.Context) error {
	return cmp.Or(r.flushExchanges(ctx), r.flushMessages(ctx))
}

func (r *importRun) flushMessages(ctx context.Context) error {
	if len(r.messages) == 0 {
		return nil
	}
	added, err := r.sockets.Add(ctx, r.messages)
	if err != nil {
		return err
	}
	r.counts.Messages += added
	clear(r.messages)
	r.messages = r.messages[:0]
	r.size = 0
	return nil
}

func (r *importRun) flushExchanges(ctx context.Context) error {
	if len(r.batch) == 0 {
		return nil
	}
	corrected, err := r.store.Exchanges.Correct(ctx, r.corrections)
	if err != nil {
		return err
	}
	stored, err := r.importer.Add(ctx, r.batch)
	if err != nil {
		return err
	}
	r.stored = stored.IDs
	for i, x := range r.batch {
		if x.Stripped {
			r.stripped = append(r.stripped, stored.IDs[i])
		}
		if r.onStored != nil {
			x.ID = stored.IDs[i]
			r.onStored(x)
		}
	}
	r.counts.Added += stored.Added
	r.counts.Partial += stored.Partial
	r.counts.Completed += stored.Completed
	r.counts.Corrected += corrected
	r.counts.Known += len(r.batch) - stored.Added - stored.Completed - corrected
	clear(r.batch)
	r.batch = r.batch[:0]
	r.corrections = nil
	r.size = 0
	return r.store.Sightings.Learn(ctx)
}
