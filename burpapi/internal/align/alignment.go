package align

import (
	"bytes"
	"slices"

	"belay/internal/httpmsg"
	"belay/internal/match"
)

// maxComparisons bounds the search for a row that is out of order and is shown in another way too.
const maxComparisons = 256

// isNew is the match of a listed row that is none of the known ones.
const isNew = -1

// A listedRow is what is kept in memory of a row while the whole history is read.
type listedRow struct {
	match.Fingerprint
	match int  // the index of the known row, or isNew
	dated bool // its response has a Date, so repeating the request gives other bytes
	clues clues
	// rivals are the answered known rows that this row can be too, if its match is a known row in flight.
	rivals []int
}

// An alignment matches Burp's whole history, oldest first, with the known rows, and uses each of those once.
// Burp only appends and deletes. So the survivors come first, in their old order, and all after them is new, however
// much it resembles a deleted row. But an extension's settings can reorder the history or uncover old rows,
// so the later rows are matched too, as strays.
type alignment struct {
	*recognizer
	known  []match.Entry
	listed []listedRow

	taken   []bool          // whether each known row has a match
	byRoute map[int64][]int // indexes of known rows, in order
	byKeys  map[keys][]int  // likewise
	inOrder int             // how many listed rows came before the first that was new or a stray

	sorted      bool // the requests fall in their byte order, as they do when a sorted history is read from its end
	lastRequest []byte
}

func newAlignment(r *recognizer, known []match.Entry) *alignment {
	a := &alignment{
		recognizer: r, known: known, taken: make([]bool, len(known)),
		byRoute: map[int64][]int{}, byKeys: map[keys][]int{}, sorted: true,
	}
	for i, row := range known {
		route, keys := row.Request&routeBits, keysOf(row.Fingerprint)
		a.byRoute[route] = append(a.byRoute[route], i)
		a.byKeys[keys] = append(a.byKeys[keys], i)
	}
	return a
}

// add matches the next row of the history.
func (a *alignment) add(row *shownRow, c clues) {
	found := isNew
	if a.inOrder == len(a.listed) {
		found = a.nextInOrder(row)
	}
	if found == isNew {
		found = a.findStray(row)
	} else {
		a.inOrder++
	}
	var rivals []int
	if found != isNew {
		a.taken[found] = true
		rivals = a.rivalsOf(found, row)
	}
	x := row.traffic()
	if len(x.Request) > 0 {
		a.sorted = a.sorted && (a.lastRequest == nil || bytes.Compare(x.Request, a.lastRequest) <= 0)
		a.lastRequest = x.Request
	}
	dated := httpmsg.Parse(x.Response).Get("Date") != ""
	a.listed = append(a.listed, listedRow{Fingerprint: row.Fingerprint, match: found, dated: dated, clues: c, rivals: rivals})
}

// nextInOrder returns the first known row after the last match that row can be.
func (a *alignment) nextInOrder(row *shownRow) int {
	candidates := a.byRoute[row.Request&routeBits]
	from := 0
	if a.inOrder > 0 {
		from, _ = slices.BinarySearch(candidates, a.listed[a.inOrder-1].match+1)
	}
	for _, i := range candidates[from:] {
		if a.same(a.known[i], row) {
			return i
		}
	}
	return isNew
}

// rivalsOf returns the answered known rows after the index found that row can be, if row would answer the one at found.
func (a *alignment) rivalsOf(found int, row *shownRow) (rivals []int) {
	if a.known[found].Answered() || !row.Answered() {
		return nil
	}
	candidates := a.byRoute[row.Request&routeBits]
	from, _ := slices.BinarySearch(candidates, found+1)
	for _, i := range candidates[from:min(len(candidates), from+maxComparisons)] {
		if a.known[i].Answered() && a.same(a.known[i], row) {
			rivals = append(rivals, i)
		}
	}
	return rivals
}

// findStray returns any known row that row can be, and an identical one if possible.
func (a *alignment) findStray(row *shownRow) int {
	route, keys := row.Request&routeBits, keysOf(row.Fingerprint)
	a.byKeys[keys] = a.dropTaken(a.byKeys[keys])
	a.byRoute[route] = a.dropTaken(a.byRoute[route])
	for _, candidates := range [][]int{a.byKeys[keys], a.byRoute[route]} {
		for _, i := range candidates[:min(len(candidates), maxComparisons)] {
			if !a.taken[i] && a.same(a.known[i], row) {
				return i
			}
		}
	}
	return isNew
}

// dropTaken removes the rows that have a match from the part of a list that findStray searches.
func (a *alignment) dropTaken(candidates []int) []int {
	var free []int
	end := 0
	for ; end < len(candidates) && len(free) < maxComparisons; end++ {
		if !a.taken[candidates[end]] {
			free = append(free, candidates[end])
		}
	}
	candidates = candidates[end-len(free):]
	copy(candidates, free)
	return candidates
}

// reordered reports whether the strays show that the history is not in the order of the known rows.
func (a *alignment) reordered(mayBeSorted bool) bool {
	strays := 0
	for _, row := range a.listed[a.inOrder:] {
		if row.match != isNew {
			strays++
		}
	}
	return strays > a.inOrder || strays > 0 && mayBeSorted && a.sorted
}

// dismissStrays takes the strays for requests that were made again. A Date rules that out, for its row and all rows before it.
func (a *alignment) dismissStrays() {
	for i := len(a.listed) - 1; i >= a.inOrder; i-- {
		row := &a.listed[i]
		if row.match == isNew {
			continue
		}
		if row.dated && a.known[row.match].Response != 0 {
			return
		}
		a.taken[row.match] = false
		row.match = isNew
	}
}

// dismissUnlessSeenBefore drops every match if all are background, since the browser has then only made the same requests again.
func (a *alignment) dismissUnlessSeenBefore() {
	if !slices.ContainsFunc(a.listed, func(row listedRow) bool { return row.match != isNew && !row.Background }) {
		for i := range a.listed {
			a.listed[i].match = isNew
		}
	}
}

// preferCloser undoes matches such as that of a retry with its failed first attempt, when only the attempt was deleted.
// It moves a match on to a later known row that is identical, or else that has the row's response already.
func (a *alignment) preferCloser() {
	before := len(a.known)
	for i := a.inOrder - 1; i >= 0; i-- {
		row := &a.listed[i]
		closer := lastBelow(a.byKeys[keysOf(row.Fingerprint)], before)
		if closer <= row.match || !identical(a.known[closer].Fingerprint, row.Fingerprint) {
			closer = lastBelow(row.rivals, before)
		}
		if closer > row.match && !a.taken[closer] && a.bringsNews(*row) {
			a.taken[row.match] = false
			a.taken[closer] = true
			row.match = closer
		}
		before = row.match
	}
}

// lastBelow returns the last of some rising indexes that is below limit, or -1.
func lastBelow(indexes []int, limit int) int {
	at, _ := slices.BinarySearch(indexes, limit)
	if at == 0 {
		return -1
	}
	return indexes[at-1]
}

// bringsNews reports whether a listed row is new, or is not as it was known.
func (a *alignment) bringsNews(row listedRow) bool {
	return row.match == isNew || !identical(a.known[row.match].Fingerprint, row.Fingerprint)
}

// survives reports whether a listed row is a known exchange by more than its request.
func (a *alignment) survives(row listedRow) bool {
	if row.match == isNew {
		return false
	}
	known := a.known[row.match]
	return known.ExchangeID != 0 && (known.Answered() || row.Answered() && identical(known.Fingerprint, row.Fingerprint))
}
