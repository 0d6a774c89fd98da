package ingest

import (
	"bytes"
	"slices"

	"belay/internal/httpmsg"
	"belay/internal/store"
)

// mostComparisons bounds the search for a row that is out of order and shown otherwise too.
const mostComparisons = 256

// isNew is the match of a listed row that is none of the known ones.
const isNew = -1

// A listedRow is what is kept in memory of a row while the whole history is read.
type listedRow struct {
	store.BurpRow
	match int  // the index of the known row, or isNew
	dated bool // its response has a Date, so repeating the request gives other bytes
	clues clues
}

// An alignment matches Burp's whole history, oldest first, with the known rows, and gives out each of those once.
// Burp only appends and deletes. So the survivors come first, in their old order, and all after them is new, however
// much it resembles a deleted row. But some of burp-ai-agent's settings reorder the history or uncover old rows,
// so the later rows are matched too, as strays.
type alignment struct {
	*recognizer
	known  []store.BurpRow
	listed []listedRow

	taken   []bool             // of each known row
	byRoute map[int64][]int    // indexes of known rows, in order
	byKeys  map[[2]int64][]int // likewise
	inOrder int                // how many listed rows came before the first that was new or a stray

	sorted      bool // by request, backwards, as burp-ai-agent's determinism mode gives them to a reader
	lastRequest []byte
}

func newAlignment(r *recognizer, known []store.BurpRow) *alignment {
	a := &alignment{
		recognizer: r, known: known, taken: make([]bool, len(known)),
		byRoute: map[int64][]int{}, byKeys: map[[2]int64][]int{}, sorted: true,
	}
	for i, row := range known {
		a.byRoute[row.Request&routeBits] = append(a.byRoute[row.Request&routeBits], i)
		a.byKeys[keysOf(row)] = append(a.byKeys[keysOf(row)], i)
	}
	return a
}

func (a *alignment) add(item *store.Pulled, c clues) {
	match := isNew
	if a.inOrder == len(a.listed) {
		match = a.nextInOrder(item)
	}
	if match == isNew {
		match = a.stray(item)
	} else {
		a.inOrder++
	}
	if match != isNew {
		a.taken[match] = true
	}
	if request := item.Exchange.Request; len(request) > 0 {
		a.sorted = a.sorted && (a.lastRequest == nil || bytes.Compare(request, a.lastRequest) <= 0)
		a.lastRequest = request
	}
	dated := httpmsg.Parse(item.Exchange.Response).Get("Date") != ""
	a.listed = append(a.listed, listedRow{BurpRow: item.Row, match: match, dated: dated, clues: c})
}

// nextInOrder returns the first known row after the last match that the item can be.
func (a *alignment) nextInOrder(item *store.Pulled) int {
	candidates := a.byRoute[item.Row.Request&routeBits]
	from := 0
	if a.inOrder > 0 {
		from, _ = slices.BinarySearch(candidates, a.listed[a.inOrder-1].match+1)
	}
	for _, i := range candidates[from:] {
		if a.same(a.known[i], item) {
			return i
		}
	}
	return isNew
}

// stray returns any known row that the item can be, an identical one if possible.
func (a *alignment) stray(item *store.Pulled) int {
	keys, route := keysOf(item.Row), item.Row.Request&routeBits
	a.byKeys[keys], a.byRoute[route] = a.dropTaken(a.byKeys[keys]), a.dropTaken(a.byRoute[route])
	for _, candidates := range [][]int{a.byKeys[keys], a.byRoute[route]} {
		for _, i := range candidates[:min(len(candidates), mostComparisons)] {
			if !a.taken[i] && a.same(a.known[i], item) {
				return i
			}
		}
	}
	return isNew
}

// dropTaken removes the rows that are given out from the part of a list that stray searches.
func (a *alignment) dropTaken(candidates []int) []int {
	var free []int
	end := 0
	for ; end < len(candidates) && len(free) < mostComparisons; end++ {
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

// dismissStrays takes them for requests that were made again. A Date rules that out, for its row and all before it.
func (a *alignment) dismissStrays() {
	for i := len(a.listed) - 1; i >= a.inOrder; i-- {
		row := &a.listed[i]
		if row.match == isNew {
			continue
		}
		if row.dated && a.known[row.match].Response != 0 {
			return
		}
		a.taken[row.match], row.match = false, isNew
	}
}

// preferIdentical undoes matches such as that of a retry with its failed first attempt, when only the attempt was deleted.
func (a *alignment) preferIdentical() {
	before := len(a.known)
	for i := a.inOrder - 1; i >= 0; i-- {
		row := &a.listed[i]
		candidates := a.byKeys[keysOf(row.BurpRow)]
		at, _ := slices.BinarySearch(candidates, before)
		if at > 0 && !identical(a.known[row.match], row.BurpRow) {
			if better := candidates[at-1]; better > row.match && !a.taken[better] && identical(a.known[better], row.BurpRow) {
				a.taken[row.match], a.taken[better], row.match = false, true, better
			}
		}
		before = row.match
	}
}

// bringsNews reports whether a listed row is new, or is not as it was known.
func (a *alignment) bringsNews(row listedRow) bool {
	return row.match == isNew || !identical(a.known[row.match], row.BurpRow)
}
