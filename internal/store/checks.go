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

	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/wait"
)

// Checks holds the queue of exchanges that wait for the local checks.
type Checks struct {
	db        *database
	exchanges Exchanges
	running   wait.Lock // this process's runs queue here, and a lock file keeps out other processes
}

// Hold waits until nobody else runs the local checks on the engagement. It calls waiting if another process does.
func (c Checks) Hold(ctx context.Context, waiting func()) (release func(), err error) {
	if err := c.running.Lock(ctx); err != nil {
		return nil, err
	}
	if c.db.dir == "" {
		return c.running.Unlock, nil
	}
	lock := flock.New(filepath.Join(c.db.dir, "scan.lock"))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		waiting()
		_, err = lock.TryLockContext(ctx, 250*time.Millisecond)
	}
	if err != nil {
		c.running.Unlock()
		return nil, err
	}
	return func() {
		_ = lock.Unlock()
		c.running.Unlock()
	}, nil
}

// Queue queues the exchanges that are new, or all of them if the version of
// the checks has risen, and returns how many wait. A trigger queues those that change.
func (c Checks) Queue(ctx context.Context, version int) (waiting int, err error) {
	const isBehind = `SELECT 1 FROM checks WHERE version < ? OR queued < (SELECT max(id) FROM exchanges)`
	behind, err := queryValue[bool](ctx, c.db, isBehind, version)
	if behind {
		err = c.db.writeQuietly(ctx, func(tx *transaction) error {
			return cmp.Or(
				tx.exec(`UPDATE checks SET version = ?1, queued = 0 WHERE version < ?1`, version),
				tx.exec(`INSERT OR IGNORE INTO unchecked (exchange) SELECT id FROM exchanges WHERE id > (SELECT queued FROM checks)`),
				tx.exec(`UPDATE checks SET queued = ifnull((SELECT max(id) FROM exchanges), 0)`))
		})
	}
	if err != nil {
		return 0, err
	}
	return queryValue[int](ctx, c.db, `SELECT count(*) FROM unchecked`)
}

// A QueueEntry names one version of a queued exchange. If the exchange changes
// again before the entry is recorded as checked, it stays in the queue.
type QueueEntry struct{ id, changes int64 }

// Pending is an exchange that waits for the checks.
type Pending struct {
	httpmsg.Exchange
	Entry  QueueEntry
	Passed int // how many of the queue came before it
}

// Unchecked walks the queued exchanges that q's filter selects, oldest first. The others stay queued.
func (c Checks) Unchecked(ctx context.Context, q Query) iter.Seq2[Pending, error] {
	return func(yield func(Pending, error) bool) {
		for p, err := range c.queued(ctx, q) {
			err = cmp.Or(err, ctx.Err())
			if err == nil {
				p.Exchange, err = c.exchanges.Get(ctx, p.Entry.id)
			}
			if errors.Is(err, ErrNotFound) {
				continue
			}
			if !yield(p, err) || err != nil {
				return
			}
		}
	}
}

// queued is Unchecked without the exchanges.
func (c Checks) queued(ctx context.Context, q Query) iter.Seq2[Pending, error] {
	return func(yield func(Pending, error) bool) {
		matcher := c.exchanges.NewMatcher(q)
		var after int64
		for passed := 0; ; {
			page, changes, err := c.queuePage(ctx, after)
			if err != nil {
				yield(Pending{}, err)
			}
			if len(page) == 0 || err != nil {
				return
			}
			for i, err := range matcher.All(ctx, len(page), func(i int) Summary { return page[i] }) {
				id := page[i].ID
				if !yield(Pending{Entry: QueueEntry{id, changes[id]}, Passed: passed + i}, err) || err != nil {
					return
				}
			}
			after = page[len(page)-1].ID
			passed += len(page)
		}
	}
}

// queuePage returns the next queued exchanges after an id, and how often each has changed.
// It reads those counts first, so that they are never newer than what is checked.
func (c Checks) queuePage(ctx context.Context, after int64) (page []Summary, changes map[int64]int64, err error) {
	const size = 256
	const next = ` FROM unchecked WHERE exchange > ? ORDER BY exchange LIMIT ?`
	changes = map[int64]int64{}
	err = eachRow(ctx, c.db, func(rows *sql.Rows) error {
		var entry QueueEntry
		err := rows.Scan(&entry.id, &entry.changes)
		changes[entry.id] = entry.changes
		return err
	}, `SELECT exchange, changes`+next, after, size)
	if err != nil {
		return nil, nil, err
	}
	const inPage = `id IN (SELECT exchange` + next + `) ORDER BY id`
	err = c.exchanges.eachSummary(ctx, inPage, after, size, func(one Summary) { page = append(page, one) })
	return page, changes, err
}

// Checked is what the checks made of some exchanges.
type Checked struct {
	Entries  []QueueEntry // of the exchanges that were checked
	Findings []finding.Finding
}

// Record stores a batch and takes it off the queue, all or nothing. It returns the findings that are new.
func (c Checks) Record(ctx context.Context, batch Checked) (fresh []finding.Finding, err error) {
	write := c.db.write
	if len(batch.Findings) == 0 {
		write = c.db.writeQuietly
	}
	err = write(ctx, func(tx *transaction) error {
		for _, entry := range batch.Entries {
			if err := tx.exec(`DELETE FROM unchecked WHERE exchange = ? AND changes = ?`, entry.id, entry.changes); err != nil {
				return err
			}
		}
		fresh, err = recordCheckFindings(tx, batch.Findings)
		return err
	})
	if err != nil {
		return nil, err
	}
	return fresh, nil
}

// recordCheckFindings returns the findings that are new, without their evidence.
// It keeps no finding whose exchanges were all forgotten while they were checked.
func recordCheckFindings(tx *transaction, found []finding.Finding) (fresh []finding.Finding, err error) {
	version, err := tx.id(`SELECT version FROM checks`)
	if err != nil {
		return nil, err
	}
	for _, f := range found {
		id, isNew, err := recordFinding(tx, f, int(version))
		var deleted int64
		if isNew && err == nil {
			deleted, err = tx.id(`DELETE FROM findings WHERE id = ? AND count = 0 RETURNING id`, id)
		}
		if err != nil {
			return nil, err
		}
		if isNew && deleted == 0 {
			f.ID = id
			f.Evidence = nil
			fresh = append(fresh, f)
		}
	}
	return fresh, nil
}
