package store

import "belay/internal/httpmsg"

// A survey is what the store holds that bears on a batch. It spares most entries every query.
type survey struct {
	digests            []digest        // of each entry
	stored             map[digest]bool // an exchange has it, or a forgotten one had
	anyCut, anyProxied bool
}

func (w *writer) survey(batch []httpmsg.Exchange) (survey, error) {
	s := survey{stored: map[digest]bool{}}
	var list []byte
	for _, x := range batch {
		d := digestOf(x)
		s.digests, list = append(s.digests, d), append(list, d[:]...)
	}
	found, err := collect(w.ctx, w.tx, scanID, `WITH RECURSIVE entries (i) AS (VALUES (0) UNION ALL SELECT i + 1 FROM entries LIMIT ?1)
		SELECT i FROM entries WHERE EXISTS (SELECT 1 FROM exchanges WHERE digest = substr(?2, 1 + i * ?3, ?3))
		OR EXISTS (SELECT 1 FROM forgotten WHERE digest = substr(?2, 1 + i * ?3, ?3))`, len(batch), list, len(digest{}))
	if err != nil {
		return s, err
	}
	for _, i := range found {
		s.stored[s.digests[i]] = true
	}
	err = w.tx.QueryRowContext(w.ctx, `SELECT EXISTS (SELECT 1 FROM exchanges WHERE `+isPartial+`), EXISTS (SELECT 1 FROM proxied)`).Scan(&s.anyCut, &s.anyProxied)
	return s, err
}
