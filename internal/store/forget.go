package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
)

// Forget deletes exchanges, and what saved chats quote of them, and then
// rewrites the file so that no trace of either stays. Their secrets and hosts
// stay known, and so hidden, but no longer count as carried by them.
func (s *Store) Forget(ctx context.Context, ids []int64) error {
	if len(ids) == 0 {
		return s.scrub(ctx)
	}
	if err := s.Learn(ctx); err != nil {
		return err
	}
	if err := s.erase(ctx, ids); err != nil {
		return err
	}
	if err := s.Learn(ctx); err != nil {
		return err
	}
	return s.scrub(ctx)
}

func (s *Store) erase(ctx context.Context, ids []int64) error {
	const these = `(SELECT value FROM json_each(?1))`
	list, _ := json.Marshal(ids)
	s.learning.Lock()
	defer s.learning.Unlock()
	s.learned = nil
	return s.write(ctx, func(w *writer) error {
		for _, statement := range []string{
			// Burp's mirror keeps its rows, which is why a poll does not bring them back.
			`INSERT INTO forgotten SELECT id, iif(pulled, NULL, digest) FROM exchanges WHERE id IN ` + these,
			// A sighting names only the first exchange that held it, so the others of that host are read again.
			`INSERT INTO unlearned (exchange) SELECT id FROM exchanges WHERE id NOT IN ` + these + `
				AND (host, port) IN (SELECT host, port FROM sightings WHERE exchange IN ` + these + `)`,
			`UPDATE sightings SET digest = randomblob(16), exchange = 0, host = '', port = 0, tls = 0, guessed = 0 WHERE exchange IN ` + these,
			`DELETE FROM exchanges WHERE id IN ` + these,
			`DELETE FROM messages WHERE id IN ` + these,
			`DELETE FROM annotations WHERE id IN ` + these,
			`DELETE FROM proxied WHERE exchange IN ` + these,
			`DELETE FROM socket_messages WHERE exchange IN ` + these,
			// An item stays, unlisted, so that it is not received again.
			`UPDATE inbox SET exchange = 0, note = '' WHERE exchange IN ` + these,
			`UPDATE issues SET exchanges = CAST((SELECT json_group_array(value) FROM json_each(CAST(exchanges AS TEXT))
				WHERE value IS NOT NULL AND value NOT IN ` + these + `) AS BLOB)`,
			`UPDATE chat_entries SET quote = NULL WHERE id IN (SELECT entry FROM chat_cites WHERE exchange IN ` + these + `)`,
		} {
			if err := w.exec(statement, string(list)); err != nil {
				return err
			}
		}
		return w.exec(`INSERT OR REPLACE INTO properties VALUES (?, randomblob(8))`, string(Forgetting))
	})
}

// scrub rewrites the file and empties its log, where deleted bytes stay until they are overwritten.
func (s *Store) scrub(ctx context.Context) error {
	var busy, pages, moved int
	_, err := s.db.ExecContext(ctx, `VACUUM`)
	if err == nil {
		err = s.db.QueryRowContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&busy, &pages, &moved)
	}
	if busy != 0 {
		err = errors.New("another belay is reading it")
	}
	if err != nil {
		return fmt.Errorf("what was deleted may still be in the file's free space: %w; run the same command again", explain(err))
	}
	return nil
}

// Forgot reports whether any of the exchanges was forgotten.
func (s *Store) Forgot(ctx context.Context, ids []int64) (forgot bool, err error) {
	list, _ := json.Marshal(ids)
	err = s.db.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM json_each(?) CROSS JOIN forgotten ON forgotten.id = value)`, string(list)).Scan(&forgot)
	return forgot, explain(err)
}

// findForgotten returns the id of an exchange that came from a file, and was
// forgotten before its row in Burp's history was pulled, or 0. Each stands for one row.
func (w *writer) findForgotten(d digest) (int64, error) {
	return w.id(`UPDATE forgotten SET digest = NULL WHERE id = (SELECT id FROM forgotten WHERE digest = ? LIMIT 1) RETURNING id`, d[:])
}
