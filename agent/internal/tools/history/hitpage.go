package history

import (
	"context"
	"slices"

	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/agent/internal/tools/show"
	"belay/agent/internal/tools/visible"
	"belay/internal/store"
	"belay/privacy"
)

// A hitPage is one page of a search's result. It finds its snippets afresh for each redactor, so that their offsets hold.
type hitPage struct {
	traffic *visible.Traffic
	makers  store.Makers
	search  visible.Search
	tool    privacy.Clean
	call    gate.Call

	totals        privacy.Clean
	hits          []*hit
	offset, count int // of the first of hits, and of all the search's
}

func (p *hitPage) fill(t tally, page show.Page) {
	p.hits, p.offset, p.count = slices.Clone(show.OnPage(t.hits, page)), page.Offset, len(t.hits)
	var atLeast, older privacy.Clean
	if t.limited || t.stopped {
		atLeast = privacy.Fixed("At least ")
	}
	if t.stopped {
		older = privacy.Fixed(" so far")
	}
	p.totals = privacy.Format("%s%s in %s, as %s%s", atLeast, counted(t.matches, privacy.Fixed("match"), privacy.Fixed("es")),
		counted(t.exchanges, privacy.Fixed("exchange"), privacy.Fixed("s")),
		counted(len(t.hits), privacy.Fixed("hit"), privacy.Fixed("s")), older)
}

func counted(n int, noun, pluralEnding privacy.Clean) privacy.Clean {
	if n == 1 {
		pluralEnding = privacy.Clean{}
	}
	return privacy.Format("%s %s%s", privacy.Number(n), noun, pluralEnding)
}

func (p *hitPage) render(ctx context.Context, r *privacy.Redactor) (privacy.Clean, error) {
	if len(p.hits) == 0 {
		return privacy.Format("%s. Nothing from this offset on; offset 0 is the start", p.totals), nil
	}
	// The hits of one exchange stand together under its line.
	var order []int64
	lines := map[int64][]privacy.Clean{}
	type searched struct {
		visible.Hits
		show.Redacted
	}
	exchanges := map[int64]searched{}
	shown, room := 0, tools.MaxResult-2*show.MaxNextPage
	for _, h := range p.hits {
		x, loaded := exchanges[h.exchange]
		var headline privacy.Clean
		if !loaded {
			var err error
			x.Hits, x.Redacted, err = p.traffic.SearchOne(ctx, h.exchange, p.search, r)
			if err != nil {
				return privacy.Clean{}, err
			}
			headline = privacy.Format("%s%s matches=%s\n", x.Headline(r), show.MadeBy(p.makers, h.exchange, r), privacy.Number(x.Matches))
		}
		text := privacy.Join(headline, h.line(x.Hits, x.Redacted))
		room -= len(text.String())
		if room < 0 {
			break
		}
		if !loaded {
			order, exchanges[h.exchange] = append(order, h.exchange), x
		}
		lines[h.exchange] = append(lines[h.exchange], text)
		shown++
	}
	var parts []privacy.Clean
	for _, id := range order {
		parts = append(parts, lines[id]...)
	}
	return privacy.Join(append(parts, p.lastLine(p.offset+shown, r))...), nil
}

// line shows a hit. All of belay's words stand before the snippet, which takes the rest of the line.
func (h *hit) line(found visible.Hits, x show.Redacted) privacy.Clean {
	index := h.index - len(found.Request)
	var at int
	var side, text privacy.Clean
	switch {
	case index < 0:
		s := found.Request[h.index]
		at, side, text = s.Start, privacy.Fixed(" request"), s.In(x.Request)
	case index < len(found.Response):
		s := found.Response[index]
		at, text = len(x.Whole().String())-len(x.Response.String())+s.Start, s.In(x.Response)
	default:
		return privacy.Fixed("  [a hit that is hidden now]\n")
	}
	return privacy.Format("  @%s%s%s: %s\n", privacy.Number(at), side, h.others(), text)
}

// others says what else a hit stands for.
func (h *hit) others() privacy.Clean {
	if h.alike == 0 {
		return privacy.Clean{}
	}
	parts := []privacy.Clean{privacy.Format(" (+%s alike", privacy.Number(h.alike))}
	for _, id := range h.alikeIn {
		parts = append(parts, privacy.Format(" #%s", privacy.Number(id)))
	}
	if h.moreIn {
		parts = append(parts, privacy.Fixed(" …"))
	}
	return privacy.Join(append(parts, privacy.Fixed(")"))...)
}

// lastLine gives the totals, and the call that shows the hits from next on, if there are any.
func (p *hitPage) lastLine(next int, r *privacy.Redactor) privacy.Clean {
	if next >= p.count {
		return privacy.Format("%s.\n", p.totals)
	}
	return privacy.Format("%s. %s\n", p.totals, show.NextPage(p.tool, p.call, next, r))
}
