package compare

import (
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

const (
	maxChunks = 40_000
	maxRounds = 30
	longChunk = 120
)

// A chunk is the unit in which texts are compared: a line, a tag with the text after it, or a piece of a long line.
type chunk struct {
	Span
	line int
}

type chunkList struct {
	chunks []chunk
	texts  []string
	cut    bool
}

func splitChunks(text string, s Span, line int) (out chunkList) {
	start := s.Start
	for i := s.Start; i <= s.End; i++ {
		if i < s.End && !startsChunk(text, start, i) {
			continue
		}
		if u := trim(text, Span{start, i}); u.Start < u.End {
			if len(out.chunks) == maxChunks {
				out.cut = true
				break
			}
			out.chunks = append(out.chunks, chunk{u, line})
			out.texts = append(out.texts, u.in(text))
		}
		start = i
		if i < s.End && text[i] == '\n' {
			line++
		}
	}
	return out
}

// splitLines makes a chunk of each line from an offset on. The lines get no numbers.
func splitLines(text string, at int) (out chunkList) {
	for line := range strings.Lines(text[at:]) {
		out.cut = len(out.chunks) == maxChunks
		if out.cut {
			break
		}
		u := trim(text, Span{at, at + len(line)})
		out.chunks, out.texts = append(out.chunks, chunk{Span: u}), append(out.texts, u.in(text))
		at += len(line)
	}
	return out
}

// startsChunk reports whether a new chunk starts at i. Where it can, it goes only by the bytes at i, so that both texts
// split the same way after a change.
func startsChunk(text string, start, i int) bool {
	c := text[i]
	return c == '\n' || c == '<' && !strings.HasPrefix(text[i:], "</") ||
		i-start > 20 && (text[i-1] == ';' || text[i-1] == '}' || text[i-1] == '.' && c == ' ') ||
		i-start > longChunk && (c == ' ' || c == ',')
}

// texts compares two bodies chunk by chunk, and ignores the white space around chunks.
func (c *comparison) texts(a, b Span) {
	x, y := a.in(c.a), b.in(c.b)
	same := 0
	for same < min(len(x), len(y)) && x[same] == y[same] {
		same++
	}
	// A long common start is skipped, so that the limit on chunks is spent where the texts differ.
	same = max(0, strings.LastIndexAny(x[:same], "\n;,"))
	if same < maxChunks {
		same = 0
	}
	line := 1 + strings.Count(x[:same], "\n")
	c.chunks(splitChunks(c.a, Span{a.Start + same, a.End}, line), splitChunks(c.b, Span{b.Start + same, b.End}, line))
}

func (c *comparison) chunks(from, to chunkList) {
	c.Cut = from.cut || to.cut
	rounds := maxRounds
	for _, d := range refine(from.texts, to.texts, lcs.Diff{End: len(from.chunks), ReplEnd: len(to.chunks)}, &rounds) {
		atCut := from.cut && d.End == len(from.chunks) || to.cut && d.ReplEnd == len(to.chunks)
		if !atCut || d.Start == 0 { // a difference at the cut shows only where the reading stopped
			c.hunk(from.chunks[d.Start:d.End], to.chunks[d.ReplStart:d.ReplEnd])
		}
	}
}

// refine compares the ranges of whole. The library gives up after a hundred edits and leaves the rest as one piece, so
// refine compares such pieces again.
func refine(a, b []string, whole lcs.Diff, rounds *int) (all []lcs.Diff) {
	*rounds--
	for _, d := range lcs.DiffLines(a[whole.Start:whole.End], b[whole.ReplStart:whole.ReplEnd]) {
		d.Start += whole.Start
		d.End += whole.Start
		d.ReplStart += whole.ReplStart
		d.ReplEnd += whole.ReplStart
		if d != whole && *rounds > 0 && min(d.End-d.Start, d.ReplEnd-d.ReplStart) > 3 {
			all = append(all, refine(a, b, d, rounds)...)
		} else {
			all = append(all, d)
		}
	}
	return all
}

func (c *comparison) hunk(a, b []chunk) {
	if len(a) == len(b) {
		for i := range a {
			if a[i].in(c.a) != b[i].in(c.b) {
				c.add(Change{A: a[i].Span, B: b[i].Span, Line: a[i].line})
			}
		}
		return
	}
	for _, u := range mergeShortChunks(a) {
		c.add(Change{Kind: Removed, A: u.Span, Line: u.line})
	}
	for _, u := range mergeShortChunks(b) {
		c.add(Change{Kind: Added, B: u.Span, Line: u.line})
	}
}

// mergeShortChunks joins neighbouring short chunks of one line.
func mergeShortChunks(chunks []chunk) (all []chunk) {
	for _, u := range chunks {
		if last := len(all) - 1; last >= 0 && u.line > 0 && all[last].line == u.line && u.End-all[last].Start <= longChunk {
			all[last].End = u.End
		} else {
			all = append(all, u)
		}
	}
	return all
}
