package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"iter"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"belay/internal/endpoint"
	"belay/internal/finding"
	"belay/internal/httpmsg"
)

// Hold waits until nobody else runs the local checks on the engagement. It calls waiting if another process does.
func (s Checks) Hold(ctx context.Context, waiting func()) (release func(), err error) {
	select {
	case s.checking <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if s.dir == "" {
		return func() { <-s.checking }, nil
	}
	lock := flock.New(filepath.Join(s.dir, "scan.lock"))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		waiting()
		_, err = lock.TryLockContext(ctx, 250*time.Millisecond)
	}
	if err != nil {
		<-s.checking
		return nil, err
	}
	return func() { _ = lock.Unlock(); <-s.checking }, nil
}

// Queue queues the exchanges that are new, or all of them if the version of
// the checks has risen, and returns how many wait. A trigger queues those that change.
func (s Checks) Queue(ctx context.Context, version int) (waiting int, err error) {
	const behind = `SELECT 1 FROM checks WHERE version < ? OR queued < (SELECT max(id) FROM exchanges)`
	some, err := collect(ctx, s.db, scanID, behind, version)
	if len(some) > 0 {
		err = s.writeQuietly(ctx, func(w *writer) error {
			return cmp.Or(w.exec(`UPDATE checks SET version = ?1, queued = 0 WHERE version < ?1`, version),
				w.exec(`INSERT OR IGNORE INTO unchecked (exchange) SELECT id FROM exchanges WHERE id > (SELECT queued FROM checks)`),
				w.exec(`UPDATE checks SET queued = ifnull((SELECT max(id) FROM exchanges), 0)`))
		})
	}
	if err != nil {
		return 0, err
	}
	err = s.db.QueryRowContext(ctx, `SELECT count(*) FROM unchecked`).Scan(&waiting)
	return waiting, explain(err)
}

// A Ticket is an exchange's place in the queue. It is void once the exchange changes again.
type Ticket struct{ id, changes int64 }

// Pending is an exchange that waits for the checks.
type Pending struct {
	httpmsg.Exchange
	Ticket Ticket
	Passed int // how many of the queue came before it
}

// Unchecked walks the queued exchanges that q's filter selects, oldest first. The others stay queued.
func (s Checks) Unchecked(ctx context.Context, q Query) iter.Seq2[Pending, error] {
	return func(yield func(Pending, error) bool) {
		for p, err := range s.queued(ctx, q) {
			if err = cmp.Or(err, ctx.Err()); err == nil {
				p.Exchange, err = s.Exchanges.Get(ctx, p.Ticket.id)
			}
			if !errors.Is(err, ErrNotFound) && (!yield(p, err) || err != nil) {
				return
			}
		}
	}
}

// queued is Unchecked without the exchanges.
func (s *Store) queued(ctx context.Context, q Query) iter.Seq2[Pending, error] {
	return func(yield func(Pending, error) bool) {
		sifter := s.newSifter(q)
		for after, passed := int64(0), 0; ; {
			page, changes, err := s.queuePage(ctx, after)
			if len(page) == 0 && err == nil {
				return
			}
			for len(page) > 0 && err == nil {
				var found []int
				var looked int
				after = page[len(page)-1].ID
				found, looked, err = sifter.sift(ctx, len(page), func(i int) Summary { return page[i] })
				for _, i := range found {
					if !yield(Pending{Ticket: Ticket{page[i].ID, changes[page[i].ID]}, Passed: passed + i}, nil) {
						return
					}
				}
				page, passed = page[looked:], passed+looked
			}
			if err != nil {
				yield(Pending{}, err)
				return
			}
		}
	}
}

// queuePage reads the counts of changes first, so that they are never newer than what is checked.
func (s *Store) queuePage(ctx context.Context, after int64) (page []Summary, changes map[int64]int64, err error) {
	const size, next = 256, ` FROM unchecked WHERE exchange > ? ORDER BY exchange LIMIT ?`
	tickets, err := collect(ctx, s.db, func(rows *sql.Rows) (t Ticket, err error) {
		err = rows.Scan(&t.id, &t.changes)
		return t, err
	}, `SELECT exchange, changes`+next, after, size)
	if err != nil {
		return nil, nil, err
	}
	changes = map[int64]int64{}
	for _, t := range tickets {
		changes[t.id] = t.changes
	}
	err = s.eachSummary(ctx, `id IN (SELECT exchange`+next+`) ORDER BY id`, after, size, func(one Summary) { page = append(page, one) })
	return page, changes, err
}

// Checked is what the checks made of some exchanges.
type Checked struct {
	Tickets  []Ticket
	Findings []finding.Finding
	Scripts  map[int64][]endpoint.Mention // by exchange
}

// Record stores a batch and takes it off the queue, all or nothing. It returns the findings that are new.
func (s Checks) Record(ctx context.Context, batch Checked) (fresh []finding.Finding, err error) {
	write := s.write
	if len(batch.Findings)+len(batch.Scripts) == 0 {
		write = s.writeQuietly
	}
	err = write(ctx, func(w *writer) error {
		for _, t := range batch.Tickets {
			if err := w.exec(`DELETE FROM unchecked WHERE exchange = ? AND changes = ?`, t.id, t.changes); err != nil {
				return err
			}
		}
		for script, mentions := range batch.Scripts {
			if err := w.recordScript(script, mentions); err != nil {
				return err
			}
		}
		fresh, err = w.recordFresh(batch.Findings)
		return err
	})
	if err != nil {
		return nil, err
	}
	return fresh, nil
}

// recordFresh keeps no finding whose exchanges were all forgotten while they were checked.
func (w *writer) recordFresh(found []finding.Finding) (fresh []finding.Finding, err error) {
	for _, f := range found {
		var isNew bool
		var gone int64
		if f.ID, isNew, err = w.record(f); isNew && err == nil {
			gone, err = w.id(`DELETE FROM findings WHERE id = ? AND count = 0 RETURNING id`, f.ID)
		}
		if err != nil {
			return nil, err
		}
		if f.Evidence = nil; isNew && gone == 0 {
			fresh = append(fresh, f)
		}
	}
	return fresh, nil
}
