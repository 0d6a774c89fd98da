package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/ncruces/go-sqlite3"
)

var errNewer = errors.New("it was written by a newer belay; upgrade belay to open it")

func (s *Store) migrate(ctx context.Context, steps []string) error {
	done, err := formatVersion(s.db.QueryRowContext(ctx, `PRAGMA user_version`), len(steps))
	if err != nil || done == len(steps) {
		return err
	}
	if err := s.useWAL(ctx); err != nil {
		return err
	}
	return s.transact(ctx, func(tx *sql.Tx) error {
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
		if _, err := tx.ExecContext(ctx, `INSERT OR IGNORE INTO properties VALUES (?, ?)`, string(Salt), []byte(rand.Text())); err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, fmt.Sprintf(`PRAGMA user_version = %d`, len(steps)))
		return err
	})
}

func formatVersion(row *sql.Row, newest int) (version int, err error) {
	if err := row.Scan(&version); err != nil {
		return 0, err
	}
	if version > newest {
		return 0, errNewer
	}
	return version, nil
}

// useWAL retries, because SQLite does not wait when two processes make this
// change to a new file at once. Large pages spare system calls; a file that has data keeps its size.
func (s *Store) useWAL(ctx context.Context) (err error) {
	for range 100 {
		if _, err = s.db.ExecContext(ctx, `PRAGMA page_size = 16384; PRAGMA journal_mode = wal`); !errors.Is(err, sqlite3.BUSY) {
			break
		}
		time.Sleep(10 * time.Millisecond)
	}
	return err
}
