package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"iter"
	"math"

	"belay/internal/httpmsg"
)

// nextCopy numbers the equal items of one source, which is how they stay apart and are known again.
func (im *Importer) nextCopy(kind string, content []byte) (digest, int) {
	d := digestOf(httpmsg.Exchange{Request: []byte(kind), Response: content})
	im.copies[d]++
	return d, im.copies[d]
}

// AddIssue stores an issue, and any evidence that is not stored yet. Of a known
// issue it keeps the new rating, which the tester can change in Burp. AdoptIssues must follow the last.
func (im *Importer) AddIssue(ctx context.Context, issue httpmsg.Issue, evidence []httpmsg.Exchange) (isNew bool, err error) {
	d, n := im.nextCopy(fmt.Sprint(issue.Name, issue.Target, issue.Path), []byte(issue.Detail))
	if forgotten, err := im.store.forgotItem(ctx, d, n); forgotten || err != nil {
		return false, err
	}
	var known int64
	err = im.store.writeQuietly(ctx, func(w *writer) (err error) {
		known, err = w.id(`UPDATE issues SET severity = ?, confidence = ? WHERE digest = ? AND copy = ? RETURNING id`, issue.Severity, issue.Confidence, d[:], n)
		return err
	})
	if known != 0 || err != nil {
		return false, err
	}
	stamp, err := im.store.Issues.FiledStamp(ctx, issue)
	if err != nil {
		return false, err
	}
	if len(evidence) > 0 && stamp == "" { // a model made up the evidence of an issue that belay filed
		clear(im.used) // one exchange can be evidence of several issues
		stored, err := im.Add(ctx, evidence)
		if err != nil {
			return false, err
		}
		issue.Exchanges = stored.IDs
	}
	ids, _ := json.Marshal(issue.Exchanges)
	return true, im.store.writeQuietly(ctx, func(w *writer) error {
		return w.exec(`INSERT OR IGNORE INTO issues VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, '')`, d[:], n, issue.Name, issue.Severity,
			issue.Confidence, issue.Target.Host, issue.Target.Port, issue.Target.TLS, issue.Path, issue.Detail, issue.Remediation, ids)
	})
}

// All walks Burp's scanner issues, newest first.
func (s Issues) All(ctx context.Context) iter.Seq2[httpmsg.Issue, error] {
	return newestFirst(ctx, s.Store, `SELECT id, name, severity, confidence, host, port, tls, path, detail, remediation, exchanges FROM issues`,
		func(rows *sql.Rows, i *httpmsg.Issue) (*int64, error) { return &i.ID, scanIssue(rows, i) })
}

// newestFirst walks a table a page at a time. scan fills in one item, and points to its id.
func newestFirst[T any](ctx context.Context, s *Store, query string, scan func(*sql.Rows, *T) (*int64, error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for before := int64(math.MaxInt64); ; {
			page, err := collect(ctx, s.db, func(rows *sql.Rows) (item T, err error) {
				id, err := scan(rows, &item)
				before = *id
				return item, err
			}, query+` WHERE id < ? ORDER BY id DESC LIMIT 32`, before)
			if err != nil {
				yield(*new(T), err)
			}
			if len(page) == 0 || err != nil {
				return
			}
			for _, item := range page {
				if !yield(item, nil) {
					return
				}
			}
		}
	}
}

// Annotate keeps a model's note with exchanges, in the place of any earlier one.
func (s Exchanges) Annotate(ctx context.Context, ids []int64, note httpmsg.Draft) error {
	return s.write(ctx, func(w *writer) error {
		for _, id := range ids {
			if err := w.exec(`INSERT OR REPLACE INTO annotations VALUES (?, ?, ?)`, id, note.Text, note.Stamp); err != nil {
				return err
			}
		}
		return nil
	})
}
