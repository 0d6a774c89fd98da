// Package feed brings traffic and scope into the store, from files and from a
// running Burp.
package feed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"belay/burpapi"
	"belay/internal/httpmsg"
	"belay/internal/store"
)

// A batch is one transaction: large enough to be fast, small enough to keep
// memory flat and to let another belay write in between.
const (
	batchEntries = 2000
	batchBytes   = 8 << 20
)

// Imported counts what one file held.
type Imported struct {
	Added, Known, Skipped int
	Completed             int  // in the place of what Burp had cut
	Messages, Issues      int  // that were new
	Scope                 bool // the file was Burp's settings, and its scope was stored
}

func (counts Imported) String() string {
	if counts.Scope {
		return "scope stored"
	}
	text := fmt.Sprintf("%d added", counts.Added)
	for _, more := range []struct {
		count int
		text  string
	}{{counts.Completed, "completed"}, {counts.Messages, "WebSocket messages"}, {counts.Issues, "issues"}, {counts.Known, "already stored"}, {counts.Skipped, "skipped"}} {
		if more.count > 0 {
			text += fmt.Sprintf(", %d %s", more.count, more.text)
		}
	}
	return text
}

// badFile is a fault in a file's content, which reading it again would not mend.
type badFile struct{ error }

func (b badFile) Unwrap() error { return b.error }

// Import stores the exchanges of one export. It calls warn for each entry that
// is skipped or doubtful. What was read before an error is kept and counted.
func Import(ctx context.Context, st *store.Store, file io.Reader, warn func(string)) (Imported, error) {
	run := importRun{store: st, importer: st.NewImporter(), warn: warn}
	for item, err := range burpapi.ReadExport(file) {
		if err != nil {
			if failed := run.finish(ctx); failed != nil {
				return run.counts, errors.Join(err, failed)
			}
			return run.counts, badFile{err}
		}
		if err := cmp.Or(ctx.Err(), run.take(ctx, item)); err != nil {
			return run.counts, err
		}
	}
	err := run.finish(ctx)
	return run.counts, err
}

type importRun struct {
	store    *store.Store
	importer *store.Importer
	warn     func(string)
	batch    []httpmsg.Exchange
	size     int
	stored   []int64 // the ids of the last batch
	evidence []int64 // of the next issue
	counts   Imported
}

func (r *importRun) finish(ctx context.Context) error {
	if err := r.flush(ctx); err != nil {
		return err
	}
	return r.store.AdoptIssues(ctx)
}

func (r *importRun) take(ctx context.Context, item burpapi.Item) error {
	switch {
	case item.Skipped != nil:
		r.counts.Skipped++
		r.warn(item.Skipped.Error())
	case item.Scope != nil:
		if err := saveScope(ctx, r.store, store.FileScope, item.Scope); err != nil {
			return err
		}
		r.counts.Scope = true
	case item.Issue != nil:
		return r.addIssue(ctx, *item.Issue)
	case !toModel(item.Exchange):
		return r.add(ctx, item)
	}
	return nil
}

func (r *importRun) addIssue(ctx context.Context, issue httpmsg.Issue) error {
	issue.Exchanges, r.evidence = r.evidence, nil
	isNew, err := r.importer.AddIssue(ctx, issue, nil)
	if isNew && err == nil {
		r.counts.Issues++
	}
	return err
}

// addBeside stores what refers to the exchange that was stored last.
func (r *importRun) addBeside(ctx context.Context, item burpapi.Item) error {
	id := r.stored[len(r.stored)-1]
	if item.Evidence {
		r.evidence = append(r.evidence, id)
	}
	for batch := range slices.Chunk(item.Messages, batchEntries) {
		for i := range batch {
			batch[i].Exchange = id
		}
		added, err := r.importer.AddSocketMessages(ctx, batch)
		if err != nil {
			return err
		}
		r.counts.Messages += added
	}
	return nil
}

func (r *importRun) add(ctx context.Context, item burpapi.Item) error {
	if item.Warning != "" {
		r.warn(item.Warning)
	}
	r.batch = append(r.batch, item.Exchange)
	r.size += len(item.Exchange.Request) + len(item.Exchange.Response)
	if len(r.batch) < batchEntries && r.size < batchBytes && !item.Evidence && item.Messages == nil {
		return nil
	}
	if err := r.flush(ctx); err != nil {
		return err
	}
	return r.addBeside(ctx, item)
}

func (r *importRun) flush(ctx context.Context) error {
	if len(r.batch) == 0 {
		return nil
	}
	stored, err := r.importer.Add(ctx, r.batch)
	if err != nil {
		return err
	}
	r.stored = stored.IDs
	r.counts.Added += stored.Added
	r.counts.Completed += stored.Completed
	r.counts.Known += len(r.batch) - stored.Added - stored.Completed
	clear(r.batch)
	r.batch, r.size = r.batch[:0], 0
	return r.store.Learn(ctx)
}
