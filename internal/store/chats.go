package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"belay/internal/lockfile"
	"belay/internal/wait"
)

// Chats holds the saved chats. A chat is read and written through a HeldChat.
type Chats struct {
	db      *database
	deleter textDeleter
}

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

func scanChat(rows *sql.Rows) (c Chat, err error) {
	var millis int64
	err = rows.Scan(&c.ID, &c.Title, &c.Profile, &c.Draft, &c.Turns, &millis)
	c.Updated = time.UnixMilli(millis)
	return c, err
}

// All returns the chats that hold anything, the last written to first. Each draft is cut to its start.
func (c Chats) All(ctx context.Context) ([]Chat, error) {
	return collect(ctx, c.db, scanChat, `SELECT id, title, profile, substr(draft, 1, 200), turns, updated FROM chats
		WHERE turns > 0 OR draft != '' OR title != '' ORDER BY updated DESC, id DESC`)
}

// Last returns the id of the chat that was last in use, or 0.
func (c Chats) Last(ctx context.Context) (int64, error) {
	return queryValue[int64](ctx, c.db, `SELECT id FROM chats ORDER BY used DESC LIMIT 1`)
}

// Rename gives a chat a title.
func (c Chats) Rename(ctx context.Context, id int64, title string) error {
	return c.db.writeQuietly(ctx, func(tx *transaction) error {
		found, err := tx.id(`UPDATE chats SET title = ? WHERE id = ? RETURNING id`, TitleOf(title), id)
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

// New returns a chat that is stored with its first write.
func (c Chats) New() *HeldChat {
	return &HeldChat{db: c.db, wiper: c.deleter.wiper, writing: wait.NewLock()}
}

// Hold takes a saved chat for this process, and writes nothing.
func (c Chats) Hold(ctx context.Context, id int64) (*HeldChat, Chat, error) {
	lock, err := lockChat(c.db.dir, id)
	if err != nil {
		return nil, Chat{}, err
	}
	h := c.New()
	h.lockFile = lock
	h.id.Store(id)
	found, err := collect(ctx, c.db, scanChat, `SELECT id, title, profile, draft, turns, updated FROM chats WHERE id = ?`, id)
	if len(found) == 0 {
		h.Release()
		return nil, Chat{}, cmp.Or(err, errNoChat)
	}
	return h, found[0], nil
}

// Peek returns a saved chat for reading, whoever holds it. Writes to it fail.
func (c Chats) Peek(id int64) *HeldChat {
	h := c.New()
	h.released = true
	h.id.Store(id)
	return h
}

// chatLockName names the lock file of a chat, within the engagement's folder.
func chatLockName(id int64) string { return filepath.Join("locks", "chat-"+strconv.FormatInt(id, 10)) }

func lockChat(dir string, id int64) (lockfile.Lock, error) {
	lock := lockfile.New(dir, chatLockName(id))
	return lock, lock.Take(ErrChatHeld)
}

// Delete deletes a chat that nobody holds, with the secrets and hosts that were seen only in it, and wipes it from the file.
func (c Chats) Delete(ctx context.Context, id int64) error {
	lock, err := lockChat(c.db.dir, id)
	if err != nil {
		return err
	}
	err = c.deleteRows(ctx, id)
	_ = lock.Release()
	if err != nil {
		return err
	}
	if c.db.dir != "" { // an id is never used again, so nobody needs the file
		_ = os.Remove(filepath.Join(c.db.dir, chatLockName(id)))
	}
	return c.deleter.wiper.afterDeletion(ctx)
}

func (c Chats) deleteRows(ctx context.Context, id int64) error {
	entries, err := entriesOf(ctx, c.db, id)
	if err != nil {
		return err
	}
	texts := make([][]byte, len(entries)) // without what the chat quotes of the traffic
	for i, e := range entries {
		texts[i] = e.Data
	}
	return c.deleter.delete(ctx, texts, []string{"chats", "chat_entries"}, func(tx *transaction) error {
		return cmp.Or(
			tx.exec(`DELETE FROM chat_cites WHERE entry IN (SELECT id FROM chat_entries WHERE chat = ?)`, id),
			tx.exec(`DELETE FROM chat_entries WHERE chat = ?`, id),
			tx.exec(`DELETE FROM chats WHERE id = ?`, id),
			tx.exec(`UPDATE OR REPLACE properties SET name = ? WHERE name = ?`, string(rewriteDue), string(oldDrafts)))
	})
}
