package history

import (
	"cmp"
	"slices"

	"belay/agent/internal/tools/visible"
)

// A search across exchanges ranks its hits a stretch at a time, and ends with the stretch that fills its page. A stretch
// ends after so many exchanges with hits, or so many bytes of them. That depends on no page, so all pages have one order.
const stretchExchanges, stretchBytes = 1000, 32 << 20

// maxAlike is how many other exchanges are named for a hit.
const maxAlike = 3

// A hit is one line of a search's result.
type hit struct {
	exchange int64
	index    int     // among the exchange's snippets
	rank     int     // among the exchange's hits
	alike    int     // how many other snippets it stands for
	alikeIn  []int64 // the first other exchanges that have one
	moreIn   bool    // still others do
}

// A tally counts what a search finds, and orders its hits.
type tally struct {
	hits               []*hit
	matches, exchanges int
	limited            bool // there may be more matches in those exchanges
	stopped            bool // older exchanges were not searched

	byLikeness  map[uint64]*hit // nil if alike snippets are not folded
	ranked      int             // how many of hits have their final order
	since, size int             // the exchanges of this stretch, and their bytes
}

func (t *tally) add(found visible.Hits) {
	t.exchanges++
	t.since++
	t.size += found.Size
	t.matches += found.Matches
	t.limited = t.limited || found.Limited
	first := len(t.hits)
	for i, s := range slices.Concat(found.Request, found.Response) {
		if earlier := t.byLikeness[s.Likeness]; earlier != nil {
			earlier.addAlike(found.ID)
			continue
		}
		h := &hit{exchange: found.ID, index: i, rank: len(t.hits) - first}
		t.hits = append(t.hits, h)
		if t.byLikeness != nil {
			t.byLikeness[s.Likeness] = h
		}
	}
}

func (h *hit) addAlike(exchange int64) {
	h.alike++
	switch {
	case exchange == h.exchange || slices.Contains(h.alikeIn, exchange):
	case len(h.alikeIn) < maxAlike:
		h.alikeIn = append(h.alikeIn, exchange)
	default:
		h.moreIn = true
	}
}

func (t *tally) stretchIsFull() bool { return t.since >= stretchExchanges || t.size >= stretchBytes }

// endStretch puts each exchange's first hit before any second one, so that one page cannot crowd out the others.
func (t *tally) endStretch() {
	slices.SortStableFunc(t.hits[t.ranked:], func(a, b *hit) int { return cmp.Compare(a.rank, b.rank) })
	t.ranked, t.since, t.size = len(t.hits), 0, 0
}
