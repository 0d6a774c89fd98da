package store

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	"github.com/ncruces/go-sqlite3"

	"belay/internal/store/scratch"
	"belay/internal/wait"
)

// SQLite overwrites what is deleted, but earlier versions of each page stay in the log, and
// a page can keep a stale copy of a row that has moved. A scrub removes those. A deletion
// notes in its own transaction that one is due, so that any belay can finish it.
const (
	rewriteDue Property = "scrub.file"   // the whole file must be written anew
	logDue     Property = "scrub.log"    // the log must be emptied
	oldDrafts  Property = "scrub.drafts" // deleting a chat makes a rewrite due, once
)

// How long a scrub waits for other belays: the one that the tester asked for, and one that is only left over.
const (
	scrubPatience    = time.Minute
	leftoverPatience = time.Second
)

const scrubRetry = 100 * time.Millisecond

// renew gives each property a value that it has never had.
func (w *writer) renew(names ...Property) error {
	for _, name := range names {
		if err := w.exec(`INSERT OR REPLACE INTO properties VALUES (?, randomblob(8))`, string(name)); err != nil {
			return err
		}
	}
	return nil
}

// rewriteTables leaves no stale copy of a row in their pages, at far less cost than a rewrite of the file.
func (w *writer) rewriteTables(tables ...string) error {
	for _, table := range tables {
		err := cmp.Or(
			w.exec(`CREATE TABLE rewritten AS SELECT * FROM `+table), w.exec(`DELETE FROM `+table),
			w.exec(`INSERT INTO `+table+` SELECT * FROM rewritten`), w.exec(`DROP TABLE rewritten`))
		if err != nil {
			return err
		}
	}
	return w.renew(logDue)
}

// A scrubber does the scrubs that are due.
type scrubber struct {
	store  *Store
	failed atomic.Pointer[[]byte] // the value of rewriteDue whose rewrite has failed in this process
}

// FinishScrub does what an interrupted deletion has left undone. If it cannot, that stays due.
func (s *Store) FinishScrub(ctx context.Context) { _ = s.scrubber.run(ctx, leftoverPatience) }

// scrub follows a deletion.
func (s *Store) scrub(ctx context.Context) error {
	s.scrubber.failed.Store(nil)
	if err := s.scrubber.run(ctx, scrubPatience); err != nil {
		return fmt.Errorf("it is deleted, but traces may stay in the file until a later belay can remove them: %w", explain(err))
	}
	return nil
}

func (c *scrubber) run(ctx context.Context, patience time.Duration) error {
	s := c.store
	if due, err := s.Properties.Get(ctx, logDue); due == nil || s.dir == "" {
		return err
	}
	lock := flock.New(filepath.Join(s.dir, "scrub.lock"))
	waiting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if _, err := lock.TryLockContext(waiting, scrubRetry); err != nil {
		return fmt.Errorf("waiting for another belay: %w", err)
	}
	defer func() { _ = lock.Unlock() }()

	due, err := s.Properties.Get(ctx, logDue)
	if due == nil {
		return err
	}
	name, unregister := scratch.Register(s.dir)
	defer unregister()
	conn, err := sqlite3.OpenContext(ctx, fileURI(s.path())+"?vfs="+name+"&_pragma=temp_store(file)")
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	conn.SetInterrupt(ctx)
	if err := s.setUp(conn); err != nil {
		return err
	}
	// Emptying the log removes nearly all, also where there is no room for a rewrite.
	if err := cmp.Or(c.rewrite(ctx, conn, patience), c.emptyLog(ctx, conn, patience)); err != nil {
		return err
	}
	return c.done(ctx, logDue, due)
}

func (c *scrubber) rewrite(ctx context.Context, conn *sqlite3.Conn, patience time.Duration) error {
	due, err := c.store.Properties.Get(ctx, rewriteDue)
	if due == nil {
		return err
	}
	if failed := c.failed.Load(); failed != nil && bytes.Equal(*failed, due) {
		return errors.New("the file could not be written anew")
	}
	err = c.store.alone(ctx, func() error { return cmp.Or(conn.BusyTimeout(patience), conn.Exec(`VACUUM`)) })
	if err != nil {
		if !errors.Is(err, sqlite3.BUSY) {
			c.failed.Store(&due)
		}
		return err
	}
	return c.done(ctx, rewriteDue, due)
}

// emptyLog tries again and again: SQLite does not wait for another belay's
// checkpoint, and holds up every writer for as long as it waits for a reader.
func (c *scrubber) emptyLog(ctx context.Context, conn *sqlite3.Conn, patience time.Duration) error {
	if err := conn.BusyTimeout(2 * scrubRetry); err != nil {
		return err
	}
	for deadline := time.Now().Add(patience); ; {
		err := c.store.alone(ctx, func() error { return checkpoint(conn) })
		if !errors.Is(err, sqlite3.BUSY) || time.Now().After(deadline) {
			return err
		}
		if err := wait.For(ctx, scrubRetry); err != nil {
			return err
		}
	}
}

func checkpoint(conn *sqlite3.Conn) error {
	statement, _, err := conn.Prepare(`PRAGMA wal_checkpoint(TRUNCATE)`)
	if err != nil {
		return err
	}
	if statement.Step() && statement.ColumnBool(0) {
		err = sqlite3.BUSY
	}
	return cmp.Or(err, statement.Err(), statement.Close())
}

// done leaves a scrub due if a later deletion has asked for it again.
func (c *scrubber) done(ctx context.Context, name Property, value []byte) error {
	return c.store.writeQuietly(ctx, func(w *writer) error {
		return w.exec(`DELETE FROM properties WHERE name = ? AND value = ?`, string(name), value)
	})
}
