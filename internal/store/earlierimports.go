package store

import (
	"cmp"
	"database/sql"
	"hash/maphash"
	"slices"

	"belay/internal/httpmsg"
	"belay/internal/match"
)

// earlierImports finds the exchange that an entry is another export of, where one of the two lacks something.
// It holds what was stored before this import, since two entries of one file are never the same exchange.
type earlierImports struct {
	seed       maphash.Seed
	lastID     int64
	newest     int64           // the latest time of capture, in Unix seconds
	anyUntimed bool            // some have no time of capture
	sorted     []earlierImport // nil until an entry needs it
	taken      idSet           // the ids that entries of this import have matched
	passed     map[int]int     // for an index of sorted, the first index from there that was not taken
}

type earlierImport struct {
	address     uint64 // a hash of the host, the method and the path
	millis      int64  // of capture, or noTime
	id          int64
	lacking     bool // it is marked as partial or stripped
	uncorrected bool // format 13 or older stored it, so it may lack something and not be marked
}

const noTime = -1 << 62

// fromFile is an SQL condition. It leaves out Burp's partial rows, which a match.Index pairs.
const fromFile = `source != 'belay' AND (source != 'burp' OR captured IS NOT NULL AND NOT partial)`

func newEarlierImports(w *exchangeWriter) (*earlierImports, error) {
	e := &earlierImports{seed: maphash.MakeSeed(), taken: idSet{}, passed: map[int]int{}}
	err := w.queryRow(`SELECT ifnull(max(id), 0), ifnull(max(captured), 0), ifnull(max(captured IS NULL), 0)
		FROM exchanges WHERE `+fromFile).Scan(&e.lastID, &e.newest, &e.anyUntimed)
	return e, err
}

func (e *earlierImports) addressOf(host, method, path string) uint64 {
	return maphash.Comparable(e.seed, [3]string{host, method, path})
}

func (e *earlierImports) load(w *exchangeWriter) (err error) {
	e.sorted, err = collect(w.ctx, w, func(rows *sql.Rows) (one earlierImport, err error) {
		var host, method, path string
		err = rows.Scan(&one.id, &one.millis, &host, &method, &path, &one.lacking, &one.uncorrected)
		one.address = e.addressOf(host, method, path)
		return one, err
	}, `SELECT id, iif(captured IS NULL, ?, time), host, method, path, partial OR stripped,
		source = 'har' AND id IN (SELECT exchange FROM unmended)
		FROM exchanges WHERE id <= ? AND `+fromFile, int64(noTime), e.lastID)
	slices.SortFunc(e.sorted, func(a, b earlierImport) int { return cmp.Or(compareEarlier(a, b), cmp.Compare(a.id, b.id)) })
	return err
}

func compareEarlier(a, b earlierImport) int {
	return cmp.Or(cmp.Compare(a.address, b.address), cmp.Compare(a.millis, b.millis))
}

// between returns the free exchanges of an address from one millisecond up to, but without, another.
func (e *earlierImports) between(address uint64, from, to int64) []earlierImport {
	start, _ := slices.BinarySearchFunc(e.sorted, earlierImport{address: address, millis: from}, compareEarlier)
	end, _ := slices.BinarySearchFunc(e.sorted, earlierImport{address: address, millis: to}, compareEarlier)
	// A long run of equal keys is taken from its start, which must not be passed over again for each.
	free := max(start, e.passed[start])
	for free < end && e.taken.has(e.sorted[free].id) {
		free++
		e.passed[start] = free
	}
	return e.sorted[min(free, end):end]
}

// candidates returns the first few exchanges that have the address of x, and no other time.
func (e *earlierImports) candidates(x httpmsg.Exchange) (found []earlierImport) {
	request := httpmsg.Parse(x.Request)
	address := e.addressOf(x.Target.Host, request.Method(), request.Path())
	lists := [2][]earlierImport{e.between(address, noTime, -noTime)}
	if !x.Time.IsZero() {
		second := x.Time.Unix() * 1000
		lists = [2][]earlierImport{e.between(address, second, second+1000), e.between(address, noTime, noTime+1)}
	}
	for _, list := range lists {
		for _, one := range list {
			// Burp's exports have whole seconds, a HAR has milliseconds.
			bothExact := x.Time.Nanosecond() != 0 && one.millis != noTime && one.millis%1000 != 0
			otherTime := bothExact && one.millis != x.Time.UnixMilli()
			if otherTime || e.taken.has(one.id) || !one.lacking && !one.uncorrected && !match.IsLacking(x) {
				continue
			}
			found = append(found, one)
			if len(found) == match.MaxMisfits {
				return found
			}
		}
	}
	return found
}

// find returns the stored exchange that x is another export of, and the best of the two.
// Both are zero if there is none.
func (e *earlierImports) find(w *exchangeWriter, x httpmsg.Exchange) (stored, best httpmsg.Exchange, err error) {
	var none httpmsg.Exchange
	if e.lastID == 0 || x.Source == httpmsg.FromBurp || !e.anyUntimed && x.Time.Unix() > e.newest {
		return none, none, nil
	}
	if e.sorted == nil {
		if err := e.load(w); err != nil {
			return none, none, err
		}
	}
	for _, one := range e.candidates(x) {
		stored, err := w.exchange(one.id)
		if err != nil {
			return none, none, err
		}
		// With no time to vouch for it, an entry is only taken for what its own kind of file brought.
		otherSource := x.Time.IsZero() && stored.Source != x.Source
		otherTarget := !stored.Guessed && !x.Guessed && stored.Target != x.Target
		if stored.ID == 0 || otherSource || otherTarget {
			continue
		}
		if best, same := match.Merge(stored, x, one.uncorrected); same {
			return stored, best, nil
		}
	}
	return none, none, nil
}
