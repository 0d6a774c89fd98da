package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"belay/internal/httpmsg"
)

// Notes holds the notes that outlive a chat: the tester's, which are orders, and those that models wrote.
type Notes struct {
	db      *database
	deleter textDeleter
}

const (
	// MaxOrders is the most bytes of all the tester's notes together. Every request holds them whole.
	MaxOrders = 2000
	// maxModelNotes is how many notes of models an engagement keeps.
	maxModelNotes = 200
)

// ErrNoNote says that no note has an id.
var ErrNoNote = errors.New("there is no such note; /notes and belay notes list them")

// A Note is unredacted, so code that shows one to a model must go through the vault.
type Note struct {
	ID      int64
	Written time.Time
	ByModel bool // a model wrote it and the tester has not adopted it, so it is no order
	Text    string
	Draft   httpmsg.Draft // what a model wrote, if the note began as a model's
}

// IsTyped reports whether the tester wrote any of the text.
func (n Note) IsTyped() bool { return n.Text != n.Draft.Text }

// NoteReference returns what a chat keeps of a note that its model was shown. A copy would outlast the note.
func NoteReference(id int64) string { return fmt.Sprint("note ", id) }

const selectNotes = `SELECT id, written, by_model, text, draft, written_in FROM notes`

func scanNote(rows *sql.Rows) (n Note, err error) {
	var millis int64
	err = rows.Scan(&n.ID, &millis, &n.ByModel, &n.Text, &n.Draft.Text, &n.Draft.Provenance)
	n.Written = time.UnixMilli(millis)
	return n, err
}

// All returns the tester's notes and then the models', each oldest first.
func (s Notes) All(ctx context.Context) ([]Note, error) {
	return collect(ctx, s.db, scanNote, selectNotes+` ORDER BY by_model, id`)
}

// Orders returns the tester's notes, oldest first.
func (s Notes) Orders(ctx context.Context) ([]Note, error) {
	return collect(ctx, s.db.cached, scanNote, selectNotes+` WHERE NOT by_model ORDER BY id`)
}

// Add stores a note that the tester typed, and returns its id.
func (s Notes) Add(ctx context.Context, text string) (id int64, err error) {
	text = strings.TrimSpace(text)
	err = s.db.write(ctx, func(tx *transaction) error {
		if err := checkOrder(tx, 0, text); err != nil {
			return err
		}
		id, err = tx.id(`INSERT INTO notes (written, by_model, text) VALUES (?, 0, ?) RETURNING id`, time.Now().UnixMilli(), text)
		return err
	})
	return id, err
}

// checkOrder refuses a text for the note with this id, or for a new one, unless it fits beside the tester's other notes.
func checkOrder(tx *transaction, id int64, text string) error {
	if text == "" {
		return errors.New("the note is empty; write what every chat should keep to")
	}
	others, err := tx.id(`SELECT ifnull(sum(octet_length(text)), 0) FROM notes WHERE NOT by_model AND id != ?`, id)
	if over := int(others) + len(text) - MaxOrders; over > 0 {
		return fmt.Errorf("your notes go whole into every request, so they may hold %d bytes together, and this makes %d too many; "+
			"shorten it, or delete another in /notes or with belay notes delete", MaxOrders, over)
	}
	return err
}

// CheckRoomForModel fails if the engagement has as many notes of models as it keeps.
func (s Notes) CheckRoomForModel(ctx context.Context) error { return checkRoomForModel(ctx, s.db) }

func checkRoomForModel(ctx context.Context, from querier) error {
	count, err := queryValue[int](ctx, from, `SELECT count(*) FROM notes WHERE by_model`)
	if count >= maxModelNotes {
		return fmt.Errorf("models have written %d notes, which is the limit; the tester can delete some in /notes", count)
	}
	return err
}

// AddByModel stores a note that a model wrote, and returns its id. chat is the saved chat that it was written in, or 0.
func (s Notes) AddByModel(ctx context.Context, written httpmsg.Draft, chat int64) (id int64, err error) {
	const insert = `INSERT INTO notes (written, by_model, text, draft, written_in, chat, entry)
		VALUES (?1, 1, ?2, ?2, ?3, ?4, (SELECT ifnull(max(id), 0) FROM chat_entries WHERE chat = ?4)) RETURNING id`
	err = s.db.write(ctx, func(tx *transaction) error {
		if err := checkRoomForModel(tx.ctx, tx); err != nil {
			return err
		}
		id, err = tx.id(insert, time.Now().UnixMilli(), written.Text, written.Provenance, chat)
		return err
	})
	return id, err
}

// Adopt makes a model's note the tester's own, as it stands.
func (s Notes) Adopt(ctx context.Context, id int64) error {
	return s.db.write(ctx, func(tx *transaction) error {
		text, err := textOfNote(tx.ctx, tx, id)
		if err != nil {
			return err
		}
		return setOrder(tx, id, text)
	})
}

// Edit gives a note the text that the tester typed, which makes it theirs, and wipes the old text from the file.
func (s Notes) Edit(ctx context.Context, id int64, text string) error {
	return s.replaceText(ctx, id, func(tx *transaction) error { return setOrder(tx, id, strings.TrimSpace(text)) })
}

// Delete deletes a note, with the secrets and hosts that were seen only in it, and wipes it from the file.
func (s Notes) Delete(ctx context.Context, id int64) error {
	return s.replaceText(ctx, id, func(tx *transaction) error { return tx.exec(`DELETE FROM notes WHERE id = ?`, id) })
}

func (s Notes) replaceText(ctx context.Context, id int64, change func(*transaction) error) error {
	text, err := textOfNote(ctx, s.db, id)
	if err != nil {
		return err
	}
	if err := s.deleter.delete(ctx, [][]byte{[]byte(text)}, []string{"notes"}, change); err != nil {
		return err
	}
	return s.deleter.wiper.afterDeletion(ctx)
}

func textOfNote(ctx context.Context, from querier, id int64) (string, error) {
	found, err := collect(ctx, from, scanNote, selectNotes+` WHERE id = ?`, id)
	if len(found) == 0 {
		return "", cmp.Or(err, ErrNoNote)
	}
	return found[0].Text, nil
}

func setOrder(tx *transaction, id int64, text string) error {
	if err := checkOrder(tx, id, text); err != nil {
		return err
	}
	found, err := tx.id(`UPDATE notes SET by_model = 0, text = ? WHERE id = ? RETURNING id`, text, id)
	if found == 0 {
		return cmp.Or(err, ErrNoNote)
	}
	return err
}

// forgetModelNotes deletes each note of a model's that has something of the forgotten exchanges.
// A note that the tester has made their own stays, but not the model's wording that they have replaced.
func forgetModelNotes(tx *transaction, forgotten ForgottenContent) (err error) {
	for _, n := range forgotten.notes {
		switch written := n.Draft.Text; {
		case !forgotten.AppearsIn(written) && forgotten.EraseSecrets(written) == written:
		case n.ByModel:
			err = cmp.Or(err, tx.exec(`DELETE FROM notes WHERE id = ?`, n.ID))
		case n.IsTyped():
			err = cmp.Or(err, tx.exec(`UPDATE notes SET draft = '' WHERE id = ?`, n.ID))
		}
	}
	return err
}
