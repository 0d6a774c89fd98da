package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/ncruces/go-sqlite3"
)

// migrationFiles holds every change of the format, a numbered file each. A database's
// user_version counts the migrations that it has had. A released one is never edited.
//
//go:embed migrations/*.sql
var migrationFiles embed.FS

// migrations returns the SQL of each migration, oldest first.
func migrations() (steps []string) {
	names, _ := fs.Glob(migrationFiles, "migrations/*.sql") // sorted; neither call can fail on embedded files
	for _, name := range names {
		text, _ := migrationFiles.ReadFile(name)
		steps = append(steps, string(text))
	}
	return steps
}

var errNewer = errors.New("it was written by a newer belay; upgrade belay to open it")

// migrate runs the steps that the database has not had yet, all or none.
func migrate(ctx context.Context, db *database, steps []string) error {
	done, err := formatVersion(db.pool.QueryRowContext(ctx, `PRAGMA user_version`), len(steps))
	if err != nil || done == len(steps) {
		return err
	}
	if err := useWAL(ctx, db); err != nil {
		return err
	}
	return db.transact(ctx, func(tx *sql.Tx) error {
		// Another belay may have got here first.
		done, err := formatVersion(tx.QueryRowContext(ctx, `PRAGMA user_version`), len(steps))
		if err != nil {
			return err
		}
		for _, step := range steps[done:] {
			if _, err := tx.ExecContext(ctx, step); err != nil {
				return err
			}
		}
		const addSalt = `INSERT OR IGNORE INTO properties VALUES (?, ?)`
		if _, err := tx.ExecContext(ctx, addSalt, string(Salt), []byte(rand.Text())); err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, fmt.Sprintf(`PRAGMA user_version = %d`, len(steps)))
		return err
	})
}

// formatVersion reads the result of PRAGMA user_version, and refuses a version above newest.
func formatVersion(row *sql.Row, newest int) (version int, err error) {
	if err := row.Scan(&version); err != nil {
		return 0, err
	}
	if version > newest {
		return 0, errNewer
	}
	return version, nil
}

// useWAL switches a file to WAL mode. It retries, because SQLite does not wait when two processes make this
// change to a new file at once. Large pages spare system calls; a file that has data keeps its size.
func useWAL(ctx context.Context, db *database) (err error) {
	for range 100 {
		_, err = db.pool.ExecContext(ctx, `PRAGMA page_size = 16384; PRAGMA journal_mode = wal`)
		if !errors.Is(err, sqlite3.BUSY) {
			break
		}
		time.Sleep(10 * time.Millisecond)
	}
	return err
}
