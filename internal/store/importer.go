package store

import (
	"cmp"
	"context"
	"database/sql"
	"hash/maphash"

	"belay/internal/httpmsg"
	"belay/internal/match"
)

// An Importer stores the exchanges of one file. Each stored exchange accounts
// for one entry of the file at most, so importing twice adds nothing, while
// two identical entries stay two.
type Importer struct {
	placeholders match.Placeholders
	db           *database
	seed         maphash.Seed
	used         map[uint64]int64 // by the hash of an entryKey: the highest id that an earlier entry took
	partials     *match.Index     // the partial exchanges of the endpoints met so far
	tiedSent     map[int64]bool   // the requests of belay's own that an entry stood for

	earlier     *earlierImports         // nil before the first batch
	completions map[digest][]completion // by the digest of what Burp had left of the exchange
}

// An entryKey is equal for entries that cannot be told apart.
type entryKey struct {
	digest   digest
	captured sql.NullInt64
	target   httpmsg.Target
}

// NewImporter starts the import of one file. placeholders finds what a source may have hidden
// in the stored exchanges, which the file can then complete. It may be nil.
func (e Exchanges) NewImporter(placeholders match.Placeholders) *Importer {
	return &Importer{
		db:           e.db,
		placeholders: placeholders,
		partials:     match.NewIndex(placeholders),
		seed:         maphash.MakeSeed(),
		used:         map[uint64]int64{},
		tiedSent:     map[int64]bool{},
		completions:  map[digest][]completion{},
	}
}

// Stored says what became of a batch.
type Stored struct {
	Added, Completed int
	Partial          int     // of those that were added
	IDs              []int64 // of each entry
}

// Add stores, in one transaction, the entries of batch that are not stored yet, each
// in the place of its partial version if there is one. After an error the
// Importer must not be used.
func (im *Importer) Add(ctx context.Context, batch []httpmsg.Exchange) (stored Stored, err error) {
	err = writeExchanges(ctx, im.db, func(w *exchangeWriter) error {
		known, err := w.lookUpBatch(batch)
		if im.earlier == nil && err == nil {
			im.earlier, err = newEarlierImports(w)
		}
		var withAllHeaders []int64
		for i := 0; i < len(batch) && err == nil; i++ {
			x := batch[i]
			key := entryKey{digest: known.digests[i], captured: captured(x), target: x.Target}
			hash := maphash.Comparable(im.seed, key)
			var id int64
			if known.stored[key.digest] {
				id, err = findCopy(w, x, key, im.used[hash])
			}
			if id != 0 && !x.Stripped && !x.Time.IsZero() {
				withAllHeaders = append(withAllHeaders, id)
			}
			if id == 0 && err == nil {
				id, err = im.addEntry(w, x, key.digest, known, &stored)
			}
			im.earlier.taken.add(id)
			known.stored[key.digest] = true
			im.used[hash] = max(id, im.used[hash])
			stored.IDs = append(stored.IDs, id)
		}
		return cmp.Or(err, w.clearStripped(withAllHeaders))
	})
	if err != nil {
		return Stored{}, err
	}
	return stored, nil
}

// addEntry stores an entry that has no exact copy in the store, counts it in stored, and returns its id.
func (im *Importer) addEntry(w *exchangeWriter, x httpmsg.Exchange, d digest, known batchLookup, stored *Stored) (int64, error) {
	if known.anyProxied {
		id, err := sentMatcher{w, im.placeholders}.tieEntry(x, im.tiedSent)
		if id != 0 || err != nil {
			return id, err
		}
	}
	if id, err := im.mergeWithEarlier(w, x, stored); id != 0 || err != nil {
		return id, err
	}
	if known.anyCut && !x.Partial.Any() && match.HasWholeResponse(x) {
		id, err := im.partials.FindPartial(exchangePool{w, isPartial}, x)
		if err != nil {
			return 0, err
		}
		if id != 0 {
			stored.Completed++
			return id, cmp.Or(im.noteCompletion(w, id, x), w.replace(id, x, d))
		}
	}
	stored.Added++
	if x.Partial.Any() {
		stored.Partial++
	}
	id, err := w.insert(x, d)
	if x.Stripped && err == nil {
		err = w.exec(`UPDATE exchanges SET stripped = 1 WHERE id = ?`, id)
	}
	return id, err
}

// mergeWithEarlier adds what an entry has to another export of the same exchange, and returns its id or 0.
func (im *Importer) mergeWithEarlier(w *exchangeWriter, x httpmsg.Exchange, stored *Stored) (int64, error) {
	earlier, best, err := im.earlier.find(w, x)
	if earlier.ID == 0 {
		return 0, err
	}
	d := digestOf(best)
	switch {
	case d != digestOf(earlier) || best.Partial != earlier.Partial:
		stored.Completed++
		err = w.replace(earlier.ID, best, d)
	case best.Stripped != earlier.Stripped:
		err = w.clearStripped([]int64{earlier.ID})
	}
	return earlier.ID, err
}

// findCopy returns the first stored copy of x with an id above after, or 0.
func findCopy(w *exchangeWriter, x httpmsg.Exchange, key entryKey, after int64) (int64, error) {
	if !key.captured.Valid {
		return w.findSame(x, key.digest, ` AND id > ? ORDER BY id LIMIT 1`, after)
	}
	id, err := w.findSame(x, key.digest, ` AND captured = ? AND id > ? ORDER BY id LIMIT 1`, key.captured, after)
	if id != 0 || err != nil {
		return id, err
	}
	// Live history has no time and no scheme. The export supplies both.
	id, err = w.findSame(x, key.digest, ` AND captured IS NULL ORDER BY id LIMIT 1`)
	if id == 0 || err != nil {
		return 0, err
	}
	x, err = withBestTarget(w, id, x)
	if err != nil {
		return 0, err
	}
	return id, w.exec(`UPDATE exchanges SET time = ?, captured = ?, host = ?, port = ?, tls = ?, guessed = ? WHERE id = ?`,
		x.Time.UnixMilli(), key.captured, x.Target.Host, x.Target.Port, x.Target.TLS, x.Guessed, id)
}

// A Correction is an entry of a file, both as the file has it and as belay repairs or marks it.
type Correction struct{ AsWritten, Corrected httpmsg.Exchange }

// Correct replaces the exchanges that a database of format 13 or older took from a file as they
// were written, which the table "unmended" lists. It returns how many had been wrong.
func (e Exchanges) Correct(ctx context.Context, corrections []Correction) (wrong int, err error) {
	if len(corrections) == 0 {
		return 0, nil
	}
	err = writeExchanges(ctx, e.db, func(w *exchangeWriter) error {
		if first, err := w.id(`SELECT exchange FROM unmended LIMIT 1`); first == 0 {
			return err
		}
		for _, c := range corrections {
			was, is := digestOf(c.AsWritten), digestOf(c.Corrected)
			id, err := w.findSame(c.AsWritten, was,
				` AND captured IS ? AND source = ? AND id IN (SELECT exchange FROM unmended) ORDER BY id LIMIT 1`,
				captured(c.AsWritten), string(c.AsWritten.Source))
			if id != 0 {
				err = w.replace(id, c.Corrected, is)
			}
			if err != nil {
				return err
			}
			if id != 0 && (was != is || c.AsWritten.Target != c.Corrected.Target || c.Corrected.Partial.Any()) {
				wrong++
			}
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	return wrong, nil
}

// ClearStripped notes that exchanges which were marked as Stripped have all their headers after all.
func (e Exchanges) ClearStripped(ctx context.Context, ids []int64) error {
	return writeExchanges(ctx, e.db, func(w *exchangeWriter) error { return w.clearStripped(ids) })
}
