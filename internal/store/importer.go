package store

import (
	"cmp"
	"context"
	"database/sql"
	"hash/maphash"

	"belay/internal/httpmsg"
)

// An Importer stores the exchanges of one file. Each stored exchange accounts
// for one entry of the file at most, so importing twice adds nothing, while
// two identical entries stay two.
type Importer struct {
	store  *Store
	seed   maphash.Seed
	used   map[uint64]int64 // by the hash of an identity: the highest id that an earlier entry took
	cut    *sieve           // the partial exchanges of the endpoints met so far
	echoed map[int64]bool   // the requests of belay's own that an entry stood for
	copies map[digest]int   // of each live WebSocket message and issue so far

	earlier *earlierImports         // nil before the first batch
	alike   map[digest][]completion // by the bytes that Burp had left
	sockets socketCounter
}

type identity struct {
	digest   digest
	captured sql.NullInt64
	target   httpmsg.Target
}

// NewImporter starts the import of one file.
func (s Exchanges) NewImporter() *Importer {
	return &Importer{
		store: s.Store, seed: maphash.MakeSeed(), used: map[uint64]int64{}, cut: newSieve(), copies: map[digest]int{}, echoed: map[int64]bool{},
		alike: map[digest][]completion{}, sockets: socketCounter{seen: idSet{}, repeats: map[digest]int32{}},
	}
}

// Stored says what became of a batch.
type Stored struct {
	Added, Completed int
	Partial          int     // of those that were added
	IDs              []int64 // of each entry
}

// Add stores, in one transaction, those of batch that are not stored yet, each
// in the place of its partial version if there is one. After an error the
// Importer must not be used.
func (im *Importer) Add(ctx context.Context, batch []httpmsg.Exchange) (stored Stored, err error) {
	err = im.store.write(ctx, func(w *writer) error {
		known, err := w.survey(batch)
		if im.earlier == nil && err == nil {
			im.earlier, err = w.earlierImports()
		}
		var unstripped []int64
		for i := 0; i < len(batch) && err == nil; i++ {
			x := batch[i]
			who := identity{known.digests[i], captured(x), x.Target}
			key := maphash.Comparable(im.seed, who)
			var id int64
			if known.stored[who.digest] {
				id, err = w.findImported(x, who, im.used[key])
			}
			if id != 0 && !x.Stripped && !x.Time.IsZero() {
				unstripped = append(unstripped, id)
			}
			if id == 0 && err == nil {
				id, err = im.place(w, x, who.digest, known, &stored)
			}
			im.earlier.taken.add(id)
			known.stored[who.digest] = true
			im.used[key], stored.IDs = max(id, im.used[key]), append(stored.IDs, id)
		}
		return cmp.Or(err, w.unstrip(unstripped))
	})
	if err != nil {
		return Stored{}, err
	}
	return stored, nil
}

// place stores an entry that has no copy in the store.
func (im *Importer) place(w *writer, x httpmsg.Exchange, d digest, known survey, stored *Stored) (id int64, err error) {
	if known.anyProxied {
		if id, err = w.tieExported(x, im.echoed); id != 0 || err != nil {
			return id, err
		}
	}
	id, err = im.placeOnEarlier(w, x, stored)
	if id != 0 || err != nil {
		return id, err
	}
	if known.anyCut && !x.Partial.Any() && holdsTheRest(x) {
		if id, err = w.findPartial(im.cut, x); err != nil {
			return 0, err
		}
	}
	if id != 0 {
		stored.Completed++
		return id, cmp.Or(im.noteCompletion(w, id, x), w.replace(id, x, d))
	}
	stored.Added++
	if x.Partial.Any() {
		stored.Partial++
	}
	id, err = w.insert(x, d)
	if x.Stripped && err == nil {
		err = w.exec(`UPDATE exchanges SET stripped = 1 WHERE id = ?`, id)
	}
	return id, err
}

// placeOnEarlier adds what an entry has to another export of the same exchange, and returns its id or 0.
func (im *Importer) placeOnEarlier(w *writer, x httpmsg.Exchange, stored *Stored) (int64, error) {
	earlier, best, err := im.earlier.find(w, x)
	if earlier.ID == 0 {
		return 0, err
	}
	switch d := digestOf(best); {
	case d != digestOf(earlier) || best.Partial != earlier.Partial:
		stored.Completed++
		err = w.replace(earlier.ID, best, d)
	case best.Stripped != earlier.Stripped:
		err = w.unstrip([]int64{earlier.ID})
	}
	return earlier.ID, err
}

// sameBytes selects exchanges by digest and target; a guess fits any target, as does what was inferred for live history.
const sameBytes = `SELECT id FROM exchanges
	WHERE digest = ? AND (guessed OR source = 'burp' AND captured IS NULL OR ? OR (host, port, tls) = (?, ?, ?))`

func (w *writer) findSame(x httpmsg.Exchange, d digest, condition string, args ...any) (int64, error) {
	return w.id(sameBytes+condition, append([]any{d[:], x.Guessed, x.Target.Host, x.Target.Port, x.Target.TLS}, args...)...)
}

// findImported returns the first stored copy of x with an id above after, or 0.
func (w *writer) findImported(x httpmsg.Exchange, who identity, after int64) (int64, error) {
	if !who.captured.Valid {
		return w.findSame(x, who.digest, ` AND id > ? ORDER BY id LIMIT 1`, after)
	}
	id, err := w.findSame(x, who.digest, ` AND captured = ? AND id > ? ORDER BY id LIMIT 1`, who.captured, after)
	if id != 0 || err != nil {
		return id, err
	}
	// Live history has no time and no scheme. The export supplies both.
	id, err = w.findSame(x, who.digest, ` AND captured IS NULL ORDER BY id LIMIT 1`)
	if id == 0 || err != nil {
		return 0, err
	}
	x, err = w.withBestTarget(id, x)
	if err != nil {
		return 0, err
	}
	return id, w.exec(`UPDATE exchanges SET time = ?, captured = ?, host = ?, port = ?, tls = ?, guessed = ? WHERE id = ?`,
		x.Time.UnixMilli(), who.captured, x.Target.Host, x.Target.Port, x.Target.TLS, x.Guessed, id)
}
