package store

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/gofrs/flock"

	"belay/internal/httpmsg"
)

// compactBytes is about how much of the messages one transaction of Store.Compact moves.
const compactBytes = 4 << 20

// Compact stores the bodies from before format 18 as new ones are stored, and then shrinks the file. It returns at once
// if that is done, or if another belay is at it. It calls progress with the percentage of the messages that it has been through.
//
// The store is whole at every step, so it stays usable after an error, and the next call goes on from there.
func (s *Store) Compact(ctx context.Context, progress func(percent int)) error {
	if due, err := compactionDue(ctx, s.db); !due || s.db.dir == "" || s.db.damage.suspected() {
		return err
	}
	lock := flock.New(filepath.Join(s.db.dir, "compact.lock"))
	if locked, err := lock.TryLock(); !locked {
		return err
	}
	defer func() { _ = lock.Unlock() }()
	if due, err := compactionDue(ctx, s.db); !due { // the belay that held the lock may have finished
		return err
	}
	progress(0)
	// A large file has not been checked yet, and rewriting a damaged one could lose more of it.
	if err := s.db.damage.checkPages(ctx, quickCheck); err != nil {
		return err
	}
	defer s.wiper.shrinkLog(ctx) // after a failure too, when the log may hold all that was free on the disk
	if err := moveAllBodies(ctx, s.db, progress); err != nil {
		return err
	}
	if err := s.wiper.shrinkFile(ctx); err != nil {
		return fmt.Errorf("writing the file anew: %w", explain(err))
	}
	return s.db.writeQuietly(ctx, func(tx *transaction) error { return tx.exec(`DELETE FROM properties WHERE name = 'compacted'`) })
}

func compactionDue(ctx context.Context, db *database) (bool, error) {
	return queryValue[bool](ctx, db, `SELECT 1 FROM properties WHERE name = 'compacted'`)
}

func moveAllBodies(ctx context.Context, db *database, progress func(percent int)) error {
	last, err := queryValue[int64](ctx, db, `SELECT ifnull(max(id), 0) FROM messages`)
	for done := int64(0); done < last && err == nil; {
		// With all of the log in the file, a step that fills the disk leaves nothing in the log that must stay.
		if _, err := db.pool.ExecContext(ctx, `PRAGMA wal_checkpoint(PASSIVE)`); err != nil {
			return explain(err)
		}
		err = db.writeQuietly(ctx, func(tx *transaction) (err error) {
			done, err = moveSomeBodies(newExchangeWriter(db, tx), last)
			return err
		})
		if err == nil {
			progress(int(100 * min(done, last) / last))
		}
	}
	return err
}

// moveSomeBodies goes on after the id in the property "compacted", towards last. It returns the id that it got to.
func moveSomeBodies(w *exchangeWriter, last int64) (done int64, err error) {
	done, err = w.id(`SELECT value FROM properties WHERE name = 'compacted'`)
	for moved := 0; done < last && moved < compactBytes && err == nil; {
		var x httpmsg.Exchange
		x, err = nextInline(w, done)
		if x.ID == 0 || err != nil {
			done = last
			break
		}
		err = moveBodies(w, x)
		done, moved = x.ID, moved+len(x.Request)+len(x.Response)
	}
	if err != nil {
		return 0, err
	}
	return done, w.exec(`UPDATE properties SET value = ? WHERE name = 'compacted'`, done)
}

// nextInline returns the first exchange after an id that has a message long enough to hold a body for the table "bodies".
// The result has no ID if there is none.
func nextInline(w *exchangeWriter, after int64) (httpmsg.Exchange, error) {
	id, err := w.id(`SELECT id FROM exchanges CROSS JOIN messages USING (id)
		WHERE id > ?1 AND (length(request_inline) > ?2 OR length(response_inline) > ?2) ORDER BY id LIMIT 1`, after, minSharedBody)
	if id == 0 {
		return httpmsg.Exchange{}, err
	}
	return w.load(id, `true`)
}

func moveBodies(w *exchangeWriter, x httpmsg.Exchange) error {
	m, err := w.bodies.putBoth(x)
	if err != nil || m.request.body == 0 && m.response.body == 0 {
		return err
	}
	// Setting the id has SQLite delete the row and insert it again. Only then does it free the pages that become
	// nearly empty, which the next bodies fill. Otherwise the file would double before it shrinks.
	return w.exec(`UPDATE messages SET id = id, `+setMessages+` WHERE id = ?`, m.values(x.ID)...)
}
