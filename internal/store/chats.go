package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// ErrChatHeld says that a chat is open in another belay.
var ErrChatHeld = errors.New("that chat is open in another belay; leave it there first")

var errNoChat = errors.New("that chat has been deleted; choose another")

// Chat is what a list shows of a saved chat. Its texts are untrusted.
type Chat struct {
	ID      int64
	Title   string
	Profile string
	Draft   string
	Turns   int
	Updated time.Time
}

const selectChat = `SELECT id, title, profile, draft, turns, updated FROM chats`

func scanChat(rows *sql.Rows) (c Chat, err error) {
	var millis int64
	err = rows.Scan(&c.ID, &c.Title, &c.Profile, &c.Draft, &c.Turns, &millis)
	c.Updated = time.UnixMilli(millis)
	return c, err
}

// All returns those that hold anything, the last written to first. A draft is cut to its start.
func (s Chats) All(ctx context.Context) ([]Chat, error) {
	return collect(ctx, s.db, scanChat, `SELECT id, title, profile, substr(draft, 1, 200), turns, updated FROM chats
		WHERE turns > 0 OR draft != '' OR title != '' ORDER BY updated DESC, id DESC`)
}

// Last returns the id of the chat that was last in use, or 0.
func (s Chats) Last(ctx context.Context) (id int64, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT ifnull((SELECT id FROM chats ORDER BY used DESC LIMIT 1), 0)`).Scan(&id)
	return id, explain(err)
}

// Rename gives a chat a title.
func (s Chats) Rename(ctx context.Context, id int64, title string) error {
	return s.writeQuietly(ctx, func(w *writer) error {
		found, err := w.id(`UPDATE chats SET title = ? WHERE id = ? RETURNING id`, TitleOf(title), id)
		if found == 0 && err == nil {
			return errNoChat
		}
		return err
	})
}

// TitleOf returns the start of a text, as one line.
func TitleOf(text string) string {
	return fmt.Sprintf("%.80s", strings.Join(strings.Fields(fmt.Sprintf("%.1000s", strings.TrimSpace(text))), " "))
}

// lockChat returns nil for a store in memory, which nobody shares. The system ends a lock with its process.
func (s *Store) lockChat(id int64) (*flock.Flock, error) {
	if s.dir == "" {
		return nil, nil
	}
	folder := filepath.Join(s.dir, "locks")
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(folder, "chat-"+strconv.FormatInt(id, 10)))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		err = ErrChatHeld
	}
	return lock, err
}
