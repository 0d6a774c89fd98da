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

	"belay/internal/store/sqlitefs"
	"belay/internal/wait"
)

// A wiper removes deleted data from the engagement's files.
//
// SQLite overwrites what is deleted, but earlier versions of each page stay in the log, and a page can keep a stale
// copy of a row that has moved. So a wipe empties the log and, after Store.Forget, first writes the whole file anew.
// A deletion notes in its own transaction that a wipe is due, so whichever belay comes next finishes one that was cut off.
// The properties and the lock file call a wipe a "scrub".
type wiper struct {
	db     *database
	failed atomic.Pointer[[]byte] // the value of rewriteDue whose rewrite has failed in this process
}

const (
	wipeTimeout     = time.Minute // how long the wipe after a deletion waits for other belays
	leftoverTimeout = time.Second // how long a wipe that is only left over waits for them
	wipeRetry       = 100 * time.Millisecond
)

// rewriteTables leaves no stale copy of a row in the pages of some tables, at far less cost than a rewrite of the file.
// It makes a wipe of the log due.
func rewriteTables(tx *transaction, tables ...string) error {
	for _, table := range tables {
		err := cmp.Or(
			tx.exec(`CREATE TABLE rewritten AS SELECT * FROM `+table),
			tx.exec(`DELETE FROM `+table),
			tx.exec(`INSERT INTO `+table+` SELECT * FROM rewritten`),
			tx.exec(`DROP TABLE rewritten`))
		if err != nil {
			return err
		}
	}
	return setRandom(tx, emptyLogDue)
}

// afterDeletion does the wipe that a deletion has just made due.
func (w *wiper) afterDeletion(ctx context.Context) error {
	w.failed.Store(nil)
	if err := w.run(ctx, wipeTimeout); err != nil {
		return fmt.Errorf("it is deleted, but traces may stay in the file until a later belay can remove them: %w", explain(err))
	}
	return nil
}

func (w *wiper) run(ctx context.Context, timeout time.Duration) error {
	db := w.db
	if due, err := property(ctx, db.cached, emptyLogDue); due == nil || db.dir == "" {
		return err
	}
	return w.withOwnConn(ctx, timeout, func(conn *sqlite3.Conn) error {
		due, err := property(ctx, db.cached, emptyLogDue) // the belay that held the lock may have done the wipe
		if due == nil {
			return err
		}
		// The log is emptied even if there is no room for a rewrite, since that removes nearly all.
		if err := cmp.Or(w.rewriteFile(ctx, conn, timeout), w.emptyLog(ctx, conn, timeout)); err != nil {
			return err
		}
		return w.markDone(ctx, emptyLogDue, due)
	})
}

// shrinkFile writes the file anew without its free space, though no wipe is due.
func (w *wiper) shrinkFile(ctx context.Context) error {
	return w.withOwnConn(ctx, wipeTimeout, func(conn *sqlite3.Conn) error { return w.vacuum(ctx, conn, wipeTimeout) })
}

// shrinkLog gives back the room that the log takes, if it can. Otherwise the last belay to close does.
func (w *wiper) shrinkLog(ctx context.Context) {
	_ = w.withOwnConn(ctx, leftoverTimeout, func(conn *sqlite3.Conn) error { return w.emptyLog(ctx, conn, leftoverTimeout) })
}

// withOwnConn runs do while no other belay wipes, with a connection whose temporary files are in the engagement's folder.
func (w *wiper) withOwnConn(ctx context.Context, timeout time.Duration, do func(*sqlite3.Conn) error) error {
	db := w.db
	lock := flock.New(filepath.Join(db.dir, "scrub.lock"))
	waiting, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if _, err := lock.TryLockContext(waiting, wipeRetry); err != nil {
		return fmt.Errorf("waiting for another belay: %w", err)
	}
	defer func() { _ = lock.Unlock() }()

	name, unregister := sqlitefs.RegisterScratch(db.dir)
	defer unregister()
	conn, err := sqlite3.OpenContext(ctx, fileURI(db.path)+"?vfs="+name+"&_pragma=temp_store(file)")
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	conn.SetInterrupt(ctx)
	if err := db.setUp(conn); err != nil {
		return err
	}
	return do(conn)
}

func (w *wiper) vacuum(ctx context.Context, conn *sqlite3.Conn, timeout time.Duration) error {
	return w.db.withWriteLock(ctx, func() error { return cmp.Or(conn.BusyTimeout(timeout), conn.Exec(`VACUUM`)) })
}

func (w *wiper) rewriteFile(ctx context.Context, conn *sqlite3.Conn, timeout time.Duration) error {
	due, err := property(ctx, w.db.cached, rewriteDue)
	if due == nil {
		return err
	}
	if failed := w.failed.Load(); failed != nil && bytes.Equal(*failed, due) {
		return errors.New("the file could not be written anew")
	}
	if err := w.vacuum(ctx, conn, timeout); err != nil {
		if !errors.Is(err, sqlite3.BUSY) {
			w.failed.Store(&due)
		}
		return err
	}
	return w.markDone(ctx, rewriteDue, due)
}

// emptyLog makes many short tries, because SQLite does not wait for another belay's
// checkpoint, and holds up every writer for as long as it waits for a reader.
func (w *wiper) emptyLog(ctx context.Context, conn *sqlite3.Conn, timeout time.Duration) error {
	if err := conn.BusyTimeout(2 * wipeRetry); err != nil {
		return err
	}
	for deadline := time.Now().Add(timeout); ; {
		err := w.db.withWriteLock(ctx, func() error { return checkpoint(conn) })
		if !errors.Is(err, sqlite3.BUSY) || time.Now().After(deadline) {
			return err
		}
		if err := wait.For(ctx, wipeRetry); err != nil {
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

// markDone clears a property that made a wipe due, unless a later deletion has given it another value.
func (w *wiper) markDone(ctx context.Context, name Property, value []byte) error {
	return w.db.writeQuietly(ctx, func(tx *transaction) error {
		return tx.exec(`DELETE FROM properties WHERE name = ? AND value = ?`, string(name), value)
	})
}
