// Package store keeps one engagement in one SQLite file: its traffic as captured, and the findings, chats and
// secrets that belong with it.
//
// Start with [Open] and [Store]. Each field of a Store is one kind of data, with a type and a file of its own, as in
// st.Findings.All(ctx). A single value for the whole engagement needs only a [Property]. For a new kind with
// rows, add a file to migrations/, a type like [WatchedFiles], and a field in newStore.
// If the data comes from exchanges, [Store.Forget] must delete it too, by a trigger or in forget.go.
//
// SQLite runs in WAL mode, so several processes can share an engagement. The summary of an exchange and its messages
// are in separate tables, so that a list never reads a body. A third holds each body once, however many messages have it:
// read messages with messageColumns, and write them through an exchangeWriter. A file from a newer belay is refused untouched.
//
// Never edit a released migration. A change to anything in the database that an older belay would misread, such as a chat's
// entry, needs a migration too, even an empty one.
//
// A small file is checked before each process's first write, and in a large one a bad page is found by what reads it. The
// empty file belay.db-damaged then has every process check the whole database before it writes. Changed bytes inside a stored
// value other than a body cannot be seen, and a file that is cut to nothing passes for a new one.
package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/vfs/memdb"

	"belay/internal/store/sqlitefs"
	"belay/internal/wait"
)

const fileName = "belay.db"

// Store is an open engagement. It is safe for concurrent use, and several
// processes may open the same one.
type Store struct {
	Exchanges    Exchanges
	Sent         Sent
	Tested       Tested
	Findings     Findings
	Issues       Issues
	Chats        Chats
	Notes        Notes
	Sightings    Sightings
	Properties   Properties
	Checks       Checks
	ModelScans   ModelScans
	Inbox        Inbox
	Sockets      Sockets
	Mirror       Mirror
	WatchedFiles WatchedFiles
	Scopes       Scopes
	Access       Access
	Users        Users
	SiteMap      SiteMap
	Visits       Visits

	db    *database
	wiper *wiper
}

// Open opens the engagement in dir, creating it if need be.
func Open(ctx context.Context, dir string) (*Store, error) {
	path := filepath.Join(dir, fileName)
	inUse, err := markInUse(dir)
	if errors.Is(err, errBeingDeleted) {
		return nil, err
	}
	if err == nil {
		err = createPrivate(path)
		if err != nil {
			_ = inUse.Unlock()
		}
	}
	if err != nil {
		return nil, advisedError{fmt.Errorf("cannot write the engagement: %w", err), writeElsewhere}
	}
	if err := checkLog(path + "-wal"); err != nil {
		return nil, errors.Join(err, inUse.Unlock())
	}
	s, err := openAt(ctx, location{
		// Temporary files are slow, and would put traffic outside the engagement's folder.
		source:  fileURI(path) + "?_pragma=synchronous(normal)&_pragma=temp_store(memory)&_pragma=secure_delete(on)",
		path:    path,
		dir:     dir,
		release: inUse.Unlock,
	})
	if err != nil {
		return nil, fmt.Errorf("cannot open %s: %w", path, explain(err))
	}
	return s, nil
}

// OpenMemory opens an empty engagement that writes nothing to disk.
func OpenMemory(ctx context.Context) (*Store, error) {
	name := rand.Text()
	memdb.Create(name, nil)
	release := func() error {
		memdb.Delete(name)
		return nil
	}
	return openAt(ctx, location{source: "file:/" + name + "?vfs=memdb&_pragma=temp_store(memory)", release: release})
}

// OpenToRead is Open for a caller that has nothing of its own to store. If the
// engagement cannot be opened for writing, it falls back on OpenCopy.
func OpenToRead(ctx context.Context, dir string) (*Store, error) {
	s, err := Open(ctx, dir)
	if !Failed(err) {
		return s, err
	}
	copied, copyErr := OpenCopy(ctx, dir)
	if copyErr != nil {
		return nil, err
	}
	return copied, nil
}

// OpenCopy opens the engagement in dir without writing anything there, as on a full disk, in a read-only folder
// or with a damaged file. What the store writes stays in memory, and is lost when the store closes.
func OpenCopy(ctx context.Context, dir string) (*Store, error) {
	path := filepath.Join(dir, fileName)
	if _, err := os.Stat(path); err != nil {
		return nil, err
	}
	if err := checkLog(path + "-wal"); err != nil {
		return nil, err
	}
	overlay := sqlitefs.NewOverlay()
	source := fileURI(path) + "?vfs=" + overlay.Name() + "&_pragma=temp_store(memory)"
	var s *Store
	err := applyLog(ctx, source)
	if err == nil {
		s, err = openAt(ctx, location{source: source + "&_pragma=journal_mode(memory)", path: path, release: overlay.Close})
	} else {
		err = errors.Join(err, overlay.Close())
	}
	if err != nil {
		return nil, fmt.Errorf("cannot open %s: %w", path, explain(err))
	}
	return s, nil
}

// applyLog moves the write-ahead log into the database. With an exclusive lock, that needs no shared memory.
func applyLog(ctx context.Context, source string) error {
	conn, err := sqlite3.OpenContext(ctx, source+"&_pragma=locking_mode(exclusive)&_pragma=journal_mode(memory)")
	if err != nil {
		return err
	}
	return conn.Close()
}

// openAt connects to a database and brings it up to date.
func openAt(ctx context.Context, at location) (*Store, error) {
	db, err := connect(at)
	if err != nil {
		return nil, err
	}
	defer db.makeLogPrivate() // a new file has no log until it is migrated
	s := newStore(db)
	err = db.damage.checkEnd(ctx)
	if err == nil {
		err = migrate(ctx, db, migrations())
	}
	if err == nil {
		err = s.Issues.Adopt(ctx)
	}
	if err != nil {
		_ = db.close()
		return nil, err
	}
	return s, nil
}

// newStore gives each part the database and the other parts that it needs.
func newStore(db *database) *Store {
	exchanges := Exchanges{db}
	properties := Properties{db}
	sightings := Sightings{db, &sightingCache{}}
	sockets := Sockets{db: db, exchanges: exchanges, sightings: sightings}
	wiper := &wiper{db: db}
	deleter := textDeleter{db: db, traffic: traffic{exchanges, sockets}, wiper: wiper}
	return &Store{
		Exchanges:    exchanges,
		Sent:         Sent{db: db, exchanges: exchanges, sightings: sightings},
		Tested:       Tested{db, exchanges},
		Findings:     Findings{db, exchanges},
		Issues:       Issues{db: db, exchanges: exchanges, properties: properties},
		Chats:        Chats{db: db, deleter: deleter},
		Notes:        Notes{db: db, deleter: deleter},
		Sightings:    sightings,
		Properties:   properties,
		Checks:       Checks{db: db, exchanges: exchanges, running: wait.NewLock()},
		ModelScans:   ModelScans{db},
		Inbox:        Inbox{db},
		Sockets:      sockets,
		Mirror:       Mirror{db, &unpulledIndex{}},
		WatchedFiles: WatchedFiles{db},
		Scopes:       Scopes{properties},
		Access:       Access{db},
		Users:        Users{db},
		SiteMap:      SiteMap{db},
		Visits:       Visits{db},
		db:           db,
		wiper:        wiper,
	}
}

// Dir returns the engagement's folder, or "" if what the store writes stays in memory.
func (s *Store) Dir() string { return s.db.dir }

// Revision returns a number that changes whenever any process changes the engagement.
func (s *Store) Revision(ctx context.Context) (int64, error) {
	return queryValue[int64](ctx, s.db, `SELECT value FROM properties WHERE name = 'revision'`)
}

// Check reads the whole file in search of damage, and makes sure that it can be written.
func (s *Store) Check(ctx context.Context) error {
	if err := s.db.damage.checkPages(ctx, fullCheck); err != nil {
		return err
	}
	if err := checkBodies(ctx, s.db); err != nil {
		return err
	}
	return s.db.write(ctx, func(*transaction) error { return nil })
}

// Flush makes all that is stored survive a power failure, which a commit alone does not.
func (s *Store) Flush() error {
	if s.db.dir == "" {
		return nil
	}
	log, err := os.OpenFile(s.db.path+"-wal", os.O_RDWR, 0)
	if errors.Is(err, os.ErrNotExist) { // SQLite has moved the log into the database, and flushed that
		return nil
	}
	if err != nil {
		return err
	}
	return errors.Join(log.Sync(), log.Close())
}

// FinishWipe wipes what an interrupted deletion has left in the file. If it cannot, the wipe stays due.
func (s *Store) FinishWipe(ctx context.Context) { _ = s.wiper.run(ctx, leftoverTimeout) }

// Close finishes any wipe that is due, and closes the store.
func (s *Store) Close() error {
	s.FinishWipe(context.Background())
	return s.db.close()
}
