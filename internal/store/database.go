package store

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/driver"
	"github.com/ncruces/go-sqlite3/ext/blobio"

	"belay/internal/store/bodyblob"
	"belay/internal/wait"
)

// maxIdle is how many unused connections stay open. Each one that is opened parses the whole schema.
const maxIdle = 6

// A location says where a database is.
type location struct {
	source  string       // the URI for SQLite
	path    string       // of the file on disk; empty if there is none
	dir     string       // the engagement's folder; empty if what is written stays in memory
	release func() error // gives up what the database needed while it was open
}

// A database is the connection to SQLite that all parts of a Store share. Every change goes through its write methods.
type database struct {
	location
	format  int // the newest that this belay knows
	pool    *sql.DB
	cached  *statementCache
	damage  *damageChecker
	codec   bodyblob.Codec
	writing wait.Lock // this process's writers queue here, since SQLite would have them poll
	makers  atomic.Pointer[func(context.Context) (Makers, error)]
}

// connect opens a database as it is, without migrating it. If that fails, it releases the location.
func connect(at location) (*database, error) {
	db := &database{location: at, format: len(migrations()), damage: &damageChecker{path: at.path}, writing: wait.NewLock()}
	db.codec = bodyblob.NewCodec()
	pool, err := driver.Open(at.source, db.setUp)
	if err != nil {
		return nil, errors.Join(err, at.release())
	}
	pool.SetMaxIdleConns(maxIdle)
	db.pool = pool
	db.damage.pool = pool
	db.cached = &statementCache{pool: pool}
	return db, nil
}

// setUp prepares each new connection.
func (db *database) setUp(conn *sqlite3.Conn) error {
	db.makeLogPrivate()
	return errors.Join(blobio.Register(conn), conn.ConfigLog(db.damage.onSQLiteError))
}

// makeLogPrivate narrows the mode of the files that the driver makes 0644, as it does again whenever the
// last connection has closed. The folder's mode protects them if this fails.
func (db *database) makeLogPrivate() {
	if db.dir != "" {
		_ = os.Chmod(db.path+"-wal", 0o600)
		_ = os.Chmod(db.path+"-shm", 0o600)
	}
}

func (db *database) close() error { return errors.Join(db.pool.Close(), db.release()) }

// QueryContext makes a database a querier.
func (db *database) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	return db.pool.QueryContext(ctx, query, args...)
}

// withRawConn lends SQLite's own connection, which spares a long read the copies that database/sql makes.
func (db *database) withRawConn(ctx context.Context, do func(*sqlite3.Conn) error) error {
	conn, err := db.pool.Conn(ctx)
	if err != nil {
		return explain(err)
	}
	defer func() { _ = conn.Close() }()
	return explain(conn.Raw(func(raw any) error { return do(raw.(driver.Conn).Raw()) }))
}

// withWriteLock runs do as this process's only writer, unless the file is damaged.
func (db *database) withWriteLock(ctx context.Context, do func() error) error {
	if err := db.writing.Lock(ctx); err != nil {
		return err
	}
	defer db.writing.Unlock()
	if db.dir != "" {
		if err := db.damage.checkBeforeWriting(ctx); err != nil {
			return err
		}
	}
	return explain(do())
}

// transact runs do in one transaction, which holds SQLite's write lock from its start.
func (db *database) transact(ctx context.Context, do func(*sql.Tx) error) error {
	return db.withWriteLock(ctx, func() error {
		tx, err := db.pool.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelSerializable})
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

// write runs do in one transaction and raises the revision, which makes every screen read the store again.
func (db *database) write(ctx context.Context, do func(*transaction) error) error {
	return db.writeQuietly(ctx, func(tx *transaction) error {
		if err := do(tx); err != nil {
			return err
		}
		return tx.exec(`UPDATE properties SET value = value + 1 WHERE name = 'revision'`)
	})
}

// writeQuietly is write for changes that no screen shows. It leaves the revision alone.
func (db *database) writeQuietly(ctx context.Context, do func(*transaction) error) error {
	return db.transact(ctx, func(tx *sql.Tx) error {
		// A newer belay may have migrated the file since it was opened.
		if _, err := formatVersion(tx.QueryRowContext(ctx, `PRAGMA user_version`), db.format); err != nil {
			return err
		}
		// The driver pays on every statement for a context that can be cancelled. The transaction still ends with ctx.
		return do(&transaction{ctx: context.WithoutCancel(ctx), raw: tx, codec: db.codec, statements: map[string]*sql.Stmt{}})
	})
}

// A transaction is one write in progress. It prepares each statement once, since an import runs the same few for every entry.
type transaction struct {
	ctx        context.Context
	raw        *sql.Tx
	codec      bodyblob.Codec
	statements map[string]*sql.Stmt
	// No prepared statement runs after failed is set. On some faults, such as a full disk,
	// SQLite ends the transaction, and would commit a later statement by itself.
	failed error
}

// QueryContext makes a transaction a querier.
func (tx *transaction) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	return tx.raw.QueryContext(ctx, query, args...)
}

func (tx *transaction) queryRow(query string, args ...any) *sql.Row {
	return tx.raw.QueryRowContext(tx.ctx, query, args...)
}

func (tx *transaction) prepare(query string) (*sql.Stmt, error) {
	if tx.failed == nil && tx.statements[query] == nil {
		tx.statements[query], tx.failed = tx.raw.PrepareContext(tx.ctx, query)
	}
	return tx.statements[query], tx.failed
}

// result is exec for a caller that needs the new id or the number of changed rows.
func (tx *transaction) result(query string, args ...any) (result sql.Result, err error) {
	statement, err := tx.prepare(query)
	if err != nil {
		return nil, err
	}
	result, tx.failed = statement.ExecContext(tx.ctx, args...)
	return result, tx.failed
}

func (tx *transaction) exec(query string, args ...any) error {
	_, err := tx.result(query, args...)
	return err
}

// id returns the id that query selects, or 0 if it selects none.
func (tx *transaction) id(query string, args ...any) (id int64, err error) {
	statement, err := tx.prepare(query)
	if err != nil {
		return 0, err
	}
	err = statement.QueryRowContext(tx.ctx, args...).Scan(&id)
	if errors.Is(err, sql.ErrNoRows) {
		return 0, nil
	}
	tx.failed = err
	return id, err
}

// A statementCache keeps the statements of the small queries that every tool call makes,
// which take longer to parse than to run. The statements close with the database.
type statementCache struct {
	pool       *sql.DB
	statements sync.Map
}

func (c *statementCache) statement(ctx context.Context, query string) (*sql.Stmt, error) {
	if kept, found := c.statements.Load(query); found {
		return kept.(*sql.Stmt), nil
	}
	fresh, err := c.pool.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	if kept, found := c.statements.LoadOrStore(query, fresh); found {
		return kept.(*sql.Stmt), fresh.Close()
	}
	return fresh, nil
}

// QueryContext looks at ctx only before it starts, since watching a context costs a goroutine.
func (c *statementCache) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	statement, err := c.statement(ctx, query)
	if err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return statement.QueryContext(context.WithoutCancel(ctx), args...)
}

func fileURI(path string) string {
	return "file:" + (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath()
}

// createPrivate makes a file with mode 0600, unless it exists. SQLite would make it 0644.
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
