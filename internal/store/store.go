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

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/driver"
	"github.com/ncruces/go-sqlite3/ext/blobio"
	"github.com/ncruces/go-sqlite3/vfs/memdb"
)

const fileName = "belay.db"

// Store is an open engagement. It is safe for concurrent use, and several
// processes may open the same one.
type Store struct {
	Exchanges    Exchanges
	Sent         Sent
	Findings     Findings
	Issues       Issues
	Chats        Chats
	Sightings    Sightings
	Properties   Properties
	Checks       Checks
	ModelScans   ModelScans
	Inbox        Inbox
	Sockets      Sockets
	Mirror       Mirror
	WatchedFiles WatchedFiles
	Scopes       Scopes

	db       *sql.DB
	often    prepared
	dir      string       // empty when what is written stays in memory
	release  func() error // gives up what the database needed while it was open
	damage   damage
	scrubber scrubber

	writing  chan struct{} // this process's writers queue here, since SQLite would have them poll
	checking chan struct{} // and so do its runs of the local checks

	learning   sync.Mutex
	learned    map[digest]bool // recent sightings, which most exchanges repeat
	forgetting []byte          // the property of that name, as it was when learned was begun

	pulling  sync.Mutex
	unpulled *sieve // imported exchanges, for the partial rows that Burp may yet bring
}

// Open opens the engagement in dir, creating it if need be.
func Open(ctx context.Context, dir string) (*Store, error) {
	path := filepath.Join(dir, fileName)
	inUse, err := use(dir)
	if errors.Is(err, errBeingDeleted) {
		return nil, err
	}
	if err == nil {
		if err = createPrivate(path); err != nil {
			_ = inUse.Unlock()
		}
	}
	if err != nil {
		return nil, advisedError{fmt.Errorf("cannot write the engagement: %w", err), writeElsewhere}
	}
	if err := checkLog(path + "-wal"); err != nil {
		return nil, errors.Join(err, inUse.Unlock())
	}
	s := &Store{dir: dir, release: inUse.Unlock, damage: damage{path: path}}
	// Temporary files are slow, and would put traffic outside the engagement's folder.
	if err := s.open(ctx, fileURI(path)+"?_pragma=synchronous(normal)&_pragma=temp_store(memory)&_pragma=secure_delete(on)"); err != nil {
		return nil, fmt.Errorf("cannot open %s: %w", path, explain(err))
	}
	return s, nil
}

func fileURI(path string) string {
	return "file:" + (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath()
}

func (s *Store) path() string { return filepath.Join(s.dir, fileName) }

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
	name := rand.Text()
	memdb.Create(name, nil)
	s := &Store{release: func() error { memdb.Delete(name); return nil }}
	if err := s.open(ctx, "file:/"+name+"?vfs=memdb&_pragma=temp_store(memory)"); err != nil {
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
	s.makeParts()
	s.writing, s.checking = make(chan struct{}, 1), make(chan struct{}, 1)
	s.db, err = driver.Open(source, s.setUp)
	if err != nil {
		return errors.Join(err, s.release())
	}
	s.often.db, s.scrubber.store = s.db, s
	s.db.SetMaxIdleConns(maxIdle)
	defer s.hideLog() // a new file has no log until it is migrated
	err = s.checkEnd(ctx)
	if err == nil {
		err = s.migrate(ctx, migrations())
	}
	if err == nil {
		err = s.Issues.Adopt(ctx)
	}
	if err != nil {
		_ = s.close()
	}
	return err
}

// setUp prepares each new connection.
func (s *Store) setUp(conn *sqlite3.Conn) error {
	s.hideLog()
	return errors.Join(blobio.Register(conn), conn.ConfigLog(s.damage.hear))
}

// Dir returns the engagement's folder, or "" if the store is in memory.
func (s *Store) Dir() string { return s.dir }

// Close finishes any scrub that is due, and closes the store.
func (s *Store) Close() error {
	s.FinishScrub(context.Background())
	return s.close()
}

func (s *Store) close() error { return errors.Join(s.db.Close(), s.release()) }

// Flush makes all that is stored outlast a power failure, which a commit alone does not.
func (s *Store) Flush() error {
	if s.dir == "" {
		return nil
	}
	log, err := os.OpenFile(s.path()+"-wal", os.O_RDWR, 0)
	if errors.Is(err, os.ErrNotExist) { // SQLite has moved it into the database, and flushed that
		return nil
	}
	if err != nil {
		return err
	}
	return errors.Join(log.Sync(), log.Close())
}

// alone runs do as this process's only writer, unless the file is damaged.
func (s *Store) alone(ctx context.Context, do func() error) error {
	select {
	case s.writing <- struct{}{}:
		defer func() { <-s.writing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := s.checkBeforeWriting(ctx); err != nil {
		return err
	}
	return explain(do())
}

// transact runs do in one transaction, which holds the write lock from its start.
func (s *Store) transact(ctx context.Context, do func(*sql.Tx) error) error {
	return s.alone(ctx, func() error {
		tx, err := s.db.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelSerializable})
		if err != nil {
			return err
		}
		defer func() { _ = tx.Rollback() }()
		if err := do(tx); err != nil {
			return err
		}
		return tx.Commit()
	})
}
