package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/binary"
	"errors"
	"time"

	"belay/internal/httpmsg"
)

// Add stores x as a new exchange and returns its id.
func (s Exchanges) Add(ctx context.Context, x httpmsg.Exchange) (id int64, err error) {
	err = s.write(ctx, func(w *writer) error {
		id, err = w.insert(x, digestOf(x))
		return err
	})
	return id, err
}

// A writer changes exchanges within one transaction. It prepares each
// statement once, since an import runs the same few for every entry.
type writer struct {
	ctx        context.Context
	tx         *sql.Tx
	statements map[string]*sql.Stmt
	// Nothing runs after failed is set: on some faults, such as a full disk,
	// SQLite ends the transaction, and would keep a later statement by itself.
	failed error

	writtenByTarget map[httpmsg.Target]int // how many exchanges of each target were added or replaced
}

func (s *Store) write(ctx context.Context, do func(*writer) error) error {
	return s.writeQuietly(ctx, func(w *writer) error {
		if err := do(w); err != nil {
			return err
		}
		if err := w.settleGuesses(); err != nil {
			return err
		}
		return w.exec(`UPDATE properties SET value = value + 1 WHERE name = 'revision'`)
	})
}

// writeQuietly leaves the revision alone, for changes that no screen shows.
func (s *Store) writeQuietly(ctx context.Context, do func(*writer) error) error {
	return s.transact(ctx, func(tx *sql.Tx) error {
		// A newer belay may have migrated the file since it was opened.
		if _, err := formatVersion(tx.QueryRowContext(ctx, `PRAGMA user_version`), len(migrations())); err != nil {
			return err
		}
		// The driver pays for a context that can be cancelled on every
		// statement; the transaction still ends with ctx.
		return do(&writer{
			ctx: context.WithoutCancel(ctx), tx: tx, statements: map[string]*sql.Stmt{}, writtenByTarget: map[httpmsg.Target]int{},
		})
	})
}

func (w *writer) prepare(query string) (*sql.Stmt, error) {
	if w.failed == nil && w.statements[query] == nil {
		w.statements[query], w.failed = w.tx.PrepareContext(w.ctx, query)
	}
	return w.statements[query], w.failed
}

func (w *writer) result(query string, args ...any) (result sql.Result, err error) {
	statement, err := w.prepare(query)
	if err != nil {
		return nil, err
	}
	result, w.failed = statement.ExecContext(w.ctx, args...)
	return result, w.failed
}

func (w *writer) exec(query string, args ...any) error {
	_, err := w.result(query, args...)
	return err
}

// id returns the id that query selects, or 0 if it selects none.
func (w *writer) id(query string, args ...any) (id int64, err error) {
	statement, err := w.prepare(query)
	if err != nil {
		return 0, err
	}
	if err = statement.QueryRowContext(w.ctx, args...).Scan(&id); errors.Is(err, sql.ErrNoRows) {
		return 0, nil
	}
	w.failed = err
	return id, err
}

func (w *writer) insert(x httpmsg.Exchange, d digest) (int64, error) {
	s := Summarize(withProvenTarget(x))
	w.writtenByTarget[s.Target]++
	if s.Time.IsZero() {
		s.Time = time.Now()
	}
	result, err := w.result(`INSERT INTO exchanges
		(time, captured, source, pulled, host, port, tls, guessed, method, path, status, type, size, partial, digest)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		s.Time.UnixMilli(), captured(x), string(s.Source), s.Source == httpmsg.FromBurp, s.Target.Host, s.Target.Port,
		s.Target.TLS, s.Guessed, s.Method, s.Path, s.Status, s.Type, s.Size, partialColumn(s.Partial), d[:])
	if err != nil {
		return 0, err
	}
	id, err := result.LastInsertId()
	if err != nil {
		return 0, err
	}
	return id, w.exec(`INSERT INTO messages VALUES (?, ?, ?, ?, ?, ?, ?)`, id, x.Note, x.Request, x.Response, x.Draft.Text, x.Draft.Stamp, x.Draft.Base)
}

// captured is in whole seconds because Burp's exports have no finer time.
func captured(x httpmsg.Exchange) sql.NullInt64 {
	return sql.NullInt64{Int64: x.Time.Unix(), Valid: !x.Time.IsZero()}
}

// A digest stands for the bytes of a request and its response.
type digest [16]byte

func digestOf(x httpmsg.Exchange) digest {
	h := sha256.New()
	h.Write(binary.BigEndian.AppendUint64(nil, uint64(len(x.Request))))
	h.Write(x.Request)
	h.Write(x.Response)
	return digest(h.Sum(nil))
}
