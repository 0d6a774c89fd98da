package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"fmt"

	"belay/internal/endpoint"
)

// recordScript keeps each list of mentions once, since a script is fetched again and again.
func (w *writer) recordScript(script int64, mentions []endpoint.Mention) error {
	hash := sha256.New()
	for _, m := range mentions {
		_, _ = fmt.Fprintln(hash, m.Method, m.Target, m.Template)
	}
	list := hash.Sum(nil)[:len(digest{})]
	if err := w.exec(`DELETE FROM scripts WHERE exchange = ?`, script); err != nil {
		return err
	}
	known, err := w.id(`SELECT exchange FROM scripts WHERE list = ? LIMIT 1`, list)
	if err != nil {
		return err
	}
	stored, err := w.id(`INSERT INTO scripts SELECT id, ? FROM exchanges WHERE id = ? RETURNING exchange`, list, script)
	if known != 0 || stored == 0 {
		return err
	}
	for _, m := range mentions {
		err = cmp.Or(err, w.exec(`INSERT INTO mentions VALUES (?, ?, ?, ?, ?, ?)`, list, m.Method, m.Target.Host, m.Target.Port, m.Target.TLS, m.Template))
	}
	return err
}

// Mentions returns the endpoints that the checked scripts name, each with the newest copy of its script.
func (s Checks) Mentions(ctx context.Context) ([]endpoint.Mention, error) {
	return collect(ctx, s.db, func(rows *sql.Rows) (m endpoint.Mention, err error) {
		err = rows.Scan(&m.Script, &m.Method, &m.Target.Host, &m.Target.Port, &m.Target.TLS, &m.Template)
		return m, err
	}, `SELECT (SELECT max(exchange) FROM scripts WHERE scripts.list = mentions.list), method, host, port, tls, template FROM mentions`)
}

// SiftMentions returns those that q selects, each taken as an exchange with no status and empty messages.
func (s Checks) SiftMentions(q Query, mentions []endpoint.Mention) (kept []endpoint.Mention, err error) {
	sifter := s.newSifter(q)
	for _, m := range mentions {
		sifter.summary, sifter.loaded = Summary{ID: m.Script, Target: m.Target, Method: m.Method, Path: m.Template}, true
		if sifter.passes() {
			kept = append(kept, m)
		}
	}
	return kept, sifter.err
}

// SiftMentions returns those that the pass's filter selects.
func (p *Pass) SiftMentions(mentions []endpoint.Mention) ([]endpoint.Mention, error) {
	return p.sifter.store.Checks.SiftMentions(p.sifter.query, mentions)
}
