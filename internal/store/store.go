// Package store keeps one engagement in one SQLite file: its exchanges, as
// captured, and the few values that belong with them.
package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"
	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/driver"
	"github.com/ncruces/go-sqlite3/vfs/memdb"
)

const fileName = "belay.db"

// Store is an open engagement. It is safe for concurrent use, and several
// processes may open the same one.
type Store struct {
	db     *sql.DB
	often  prepared
	dir    string       // empty when the store is in memory
	memory string       // the name of the database in memory
	inUse  *flock.Flock // nil in memory

	writing  chan struct{} // this process's writers queue here, since SQLite would have them poll
	checking chan struct{} // and so do its runs of the local checks
	sound    bool          // the file has passed checkBeforeWriting

	learning sync.Mutex
	learned  map[digest]bool // recent sightings, which most exchanges repeat

	pulling  sync.Mutex
	unpulled *sieve // imported exchanges, for the partial rows that Burp may yet bring
}

// Open opens the engagement in dir, creating it if need be.
func Open(ctx context.Context, dir string) (*Store, error) {
	path := filepath.Join(dir, fileName)
	inUse, err := use(dir)
	if err == nil {
		if err = createPrivate(path); err != nil {
			_ = inUse.Unlock()
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write the engagement: %w; %s", err, writeElsewhere)
	}
	if err := checkLog(path + "-wal"); err != nil {
		return nil, errors.Join(err, inUse.Unlock())
	}
	s := &Store{dir: dir, inUse: inUse}
	name := (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath()
	// Temporary files are slow, and would put traffic outside the engagement's folder.
	if err := s.open(ctx, "file:"+name+"?_pragma=synchronous(normal)&_pragma=temp_store(memory)"); err != nil {
		return nil, fmt.Errorf("cannot open %s: %w", path, explain(err))
	}
	return s, nil
}

// hideLog narrows the files that the driver makes 0644, as it does again whenever the
// last connection has closed. The folder's mode protects them if this fails.
func (s *Store) hideLog() {
	if s.dir != "" {
		_ = os.Chmod(s.path()+"-wal", 0o600)
		_ = os.Chmod(s.path()+"-shm", 0o600)
	}
}

// OpenMemory opens an empty engagement that writes nothing to disk.
func OpenMemory(ctx context.Context) (*Store, error) {
	s := &Store{memory: rand.Text()}
	memdb.Create(s.memory, nil)
	if err := s.open(ctx, "file:/"+s.memory+"?vfs=memdb&_pragma=temp_store(memory)"); err != nil {
		return nil, err
	}
	return s, nil
}

// createPrivate makes the file before SQLite does, which would make it 0644.
func createPrivate(path string) error {
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, os.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return f.Close()
}

func (s *Store) open(ctx context.Context, source string) (err error) {
	s.writing, s.checking = make(chan struct{}, 1), make(chan struct{}, 1)
	if s.db, err = driver.Open(source, func(*sqlite3.Conn) error { s.hideLog(); return nil }); err != nil {
		return err
	}
	s.often.db = s.db
	s.db.SetMaxIdleConns(maxIdle)
	defer s.hideLog() // a new file has no log until it is migrated
	if s.dir != "" {
		err = s.checkEnd(ctx)
	}
	if err == nil {
		err = s.migrate(ctx, migrations())
	}
	if err == nil {
		err = s.AdoptIssues(ctx)
	}
	if err != nil {
		_ = s.Close()
	}
	return err
}

// Dir returns the engagement's folder, or "" if the store is in memory.
func (s *Store) Dir() string { return s.dir }

// Close closes the store.
func (s *Store) Close() error {
	err := s.db.Close()
	if s.memory != "" {
		memdb.Delete(s.memory)
		return err
	}
	return errors.Join(err, s.inUse.Unlock())
}

// transact runs do in one transaction, which holds the write lock from its start.
func (s *Store) transact(ctx context.Context, do func(*sql.Tx) error) error {
	select {
	case s.writing <- struct{}{}:
		defer func() { <-s.writing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := s.checkBeforeWriting(ctx); err != nil {
		return err
	}
	tx, err := s.db.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelSerializable})
	if err != nil {
		return explain(err)
	}
	defer func() { _ = tx.Rollback() }()
	if err := do(tx); err != nil {
		return explain(err)
	}
	return explain(tx.Commit())
}
