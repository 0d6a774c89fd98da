package compare

import (
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

const (
	maxUnits  = 40_000
	maxRounds = 30
	longUnit  = 120
)

// A unit is a line, or less of one: a tag with the text after it, or a piece of a long line.
type unit struct {
	Span
	line int
}

type side struct {
	units []unit
	texts []string
	cut   bool
}

func split(text string, s Span, line int) (out side) {
	start := s.Start
	for i := s.Start; i <= s.End; i++ {
		if i < s.End && !breaks(text, start, i) {
			continue
		}
		if u := trim(text, Span{start, i}); u.Start < u.End {
			if out.cut = len(out.units) == maxUnits; out.cut {
				break
			}
			out.units, out.texts = append(out.units, unit{u, line}), append(out.texts, u.in(text))
		}
		if start = i; i < s.End && text[i] == '\n' {
			line++
		}
	}
	return out
}

// breaks goes by the bytes at i alone where it can, so that both texts break alike after a change.
func breaks(text string, start, i int) bool {
	c := text[i]
	return c == '\n' || c == '<' && !strings.HasPrefix(text[i:], "</") ||
		i-start > 20 && (text[i-1] == ';' || text[i-1] == '}' || text[i-1] == '.' && c == ' ') || i-start > longUnit && (c == ' ' || c == ',')
}

// texts ignores the white space around units.
func (c *comparison) texts(a, b Span) {
	x, y := a.in(c.a), b.in(c.b)
	same := 0
	for same < min(len(x), len(y)) && x[same] == y[same] {
		same++
	}
	// The limit on units should be spent where the texts differ.
	same = max(0, strings.LastIndexAny(x[:same], "\n;,"))
	if same < maxUnits {
		same = 0
	}
	line := 1 + strings.Count(x[:same], "\n")
	from, to := split(c.a, Span{a.Start + same, a.End}, line), split(c.b, Span{b.Start + same, b.End}, line)
	c.Cut = from.cut || to.cut
	rounds := maxRounds
	for _, d := range refine(from.texts, to.texts, lcs.Diff{End: len(from.units), ReplEnd: len(to.units)}, &rounds) {
		atCut := from.cut && d.End == len(from.units) || to.cut && d.ReplEnd == len(to.units)
		if !atCut || d.Start == 0 { // else it shows only where the reading stopped
			c.hunk(from.units[d.Start:d.End], to.units[d.ReplStart:d.ReplEnd])
		}
	}
}

// refine compares again what the library, which stops at a hundred edits, has left as one piece.
func refine(a, b []string, whole lcs.Diff, rounds *int) (all []lcs.Diff) {
	*rounds--
	for _, d := range lcs.DiffLines(a[whole.Start:whole.End], b[whole.ReplStart:whole.ReplEnd]) {
		d = lcs.Diff{Start: whole.Start + d.Start, End: whole.Start + d.End, ReplStart: whole.ReplStart + d.ReplStart, ReplEnd: whole.ReplStart + d.ReplEnd}
		if d != whole && *rounds > 0 && min(d.End-d.Start, d.ReplEnd-d.ReplStart) > 3 {
			all = append(all, refine(a, b, d, rounds)...)
		} else {
			all = append(all, d)
		}
	}
	return all
}

func (c *comparison) hunk(a, b []unit) {
	if len(a) == len(b) {
		for i := range a {
			if a[i].in(c.a) != b[i].in(c.b) {
				c.note(Change{A: a[i].Span, B: b[i].Span, Line: a[i].line})
			}
		}
		return
	}
	for _, u := range joined(a) {
		c.note(Change{Kind: Removed, A: u.Span, Line: u.line})
	}
	for _, u := range joined(b) {
		c.note(Change{Kind: Added, B: u.Span, Line: u.line})
	}
}

// joined makes one of the short units on a line.
func joined(units []unit) (all []unit) {
	for _, u := range units {
		if last := len(all) - 1; last >= 0 && all[last].line == u.line && u.End-all[last].Start <= longUnit {
			all[last].End = u.End
		} else {
			all = append(all, u)
		}
	}
	return all
}
