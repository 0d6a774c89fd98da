package page

import (
	"strings"

	"golang.org/x/net/html/atom"

	"belay/privacy"
)

// A block is one line of a page's text.
type block struct {
	place
	lead    atom.Atom // the heading or the list item that it starts
	runs    []run
	length  int
	inFrame bool
}

// A run is some words of a block, a link's target, a form's place or the start of a table's cell.
type run struct {
	span       // the words; for a link, what to call it if it has none
	link       *item
	form       *form
	cell       bool
	glued      bool // no space stands before it
	keepSpaces bool
}

// flow is the state of the text that is being read.
type flow struct {
	block   *block
	lead    atom.Atom // for the next block
	cells   int       // how many cells have started since the last run
	spaced  bool      // a space has come since the last run
	words   int       // counts the runs of words
	heading bool
}

func isHeading(a atom.Atom) bool {
	return a == atom.H1 || a == atom.H2 || a == atom.H3 || a == atom.H4 || a == atom.H5 || a == atom.H6
}

func (p *parser) startInFlow(t *tag, e *element) {
	switch {
	case t.atom == atom.Tr:
		p.endBlock()
		p.cells = -1
	case t.atom == atom.Td || t.atom == atom.Th:
		p.cells++
	case isHeading(t.atom):
		p.breakLine()
		p.lead, p.heading = t.atom, true
	case t.atom == atom.Li:
		p.breakLine()
		p.lead = t.atom
	case t.atom == atom.Img:
		p.nameByImage(e.caption)
	case t.atom == atom.Dd: // it goes on its term's line
		p.cells = min(1, len(p.blocks))
	case isBlock(t.atom) || t.atom == atom.Textarea:
		p.breakLine()
	}
}

// nameByImage lets an image name the link that it stands in.
func (p *parser) nameByImage(caption span) {
	for i := len(p.stack) - 1; i >= max(0, len(p.stack)-3); i-- {
		if e := &p.stack[i]; e.link != nil && e.caption.empty() {
			e.caption = caption
		}
	}
}

func (p *parser) endInFlow(e *element) {
	switch {
	case e.link != nil:
		r := run{link: e.link}
		if e.words == p.words {
			r.span = e.caption
		}
		if e.link.label.empty() {
			e.link.label = e.caption
		}
		p.addLink(r, e)
	case e.atom == atom.Tr || e.atom == atom.Table:
		p.endBlock()
		p.cells = 0
	case isHeading(e.atom) || e.atom == atom.Li:
		p.heading = false
		p.breakLine()
		p.lead = 0
	case isBlock(e.atom) && e.atom != atom.Dt || e.atom == atom.Textarea:
		p.breakLine()
	}
}

// addLink puts a link's target after its words, also if a block inside the link has ended their line.
func (p *parser) addLink(r run, e *element) {
	if e.words == p.words {
		p.addRun(r, e.place)
		return
	}
	ended := p.block == nil
	p.block = p.blocks[len(p.blocks)-1]
	p.addRun(r, p.block.place)
	if ended {
		p.endBlock()
	}
}

// breakLine ends the block, unless that would take a table's row or a heading apart.
func (p *parser) breakLine() {
	const longCell = 200
	p.spaced = true
	if p.block != nil && (p.top().inRow || p.heading) && p.block.length < longCell && !p.top().preformatted {
		return
	}
	p.endBlock()
}

func (p *parser) endBlock() { p.block = nil }

func (p *parser) addRun(r run, at place) {
	const mostEmptyCells = 20
	weight := min(r.len(), lineLength) + 1
	switch {
	case r.link != nil:
		weight = min(r.len(), briefValue) + min(r.link.value.len(), longestTarget) + min(r.link.method.len(), briefValue) + len(" →")
	case r.form != nil:
		weight = len(" {form 1000}")
	}
	room := lineLength + briefValue
	if r.link != nil { // it stays with its words if at all possible
		room += 2 * briefValue
	}
	if b := p.block; b != nil && (b.hidden != at.hidden || b.length+weight > room) {
		p.endBlock()
	}
	if p.block == nil {
		p.block = &block{place: at, lead: p.lead}
		p.blocks, p.lead = append(p.blocks, p.block), 0
	}
	b := p.block
	r.glued = r.glued && len(b.runs) > 0
	for range min(p.cells, mostEmptyCells) {
		b.runs, b.length = append(b.runs, run{cell: true}), b.length+len(" |")
	}
	b.runs, b.length = append(b.runs, r), b.length+weight
	b.alert, b.landmark = b.alert || at.alert, b.landmark && at.landmark
	p.cells, p.spaced = 0, false
	p.entries++
}

func (p *parser) addText(s span) {
	if !p.top().preformatted {
		words := p.trim(s)
		p.spaced = p.spaced || words.start > s.start
		p.addWords(words)
		p.spaced = p.spaced || words.end < s.end
		return
	}
	for text := range strings.Lines(p.at(s)) {
		if p.entries >= mostEntries {
			p.read = s.start
			return
		}
		p.addWords(span{s.start, s.start + len(strings.TrimRight(text, "\r\n"))})
		if strings.HasSuffix(text, "\n") {
			p.endBlock()
		}
		s.start += len(text)
	}
}

func (p *parser) addWords(s span) {
	e := p.top()
	if e.preformatted && p.lead == atom.Li { // a listing with numbered lines
		p.lead = 0
	}
	if e.action != nil && e.action.label.empty() {
		e.action.label = p.trim(s)
	}
	for !s.empty() {
		words := s
		if words.len() > lineLength {
			words.end = p.cutBefore(s.start, s.start+lineLength)
		}
		p.addRun(run{span: words, glued: p.isGlued(words), keepSpaces: e.preformatted}, e.place)
		p.words++
		s.start = words.end
		if !s.empty() {
			p.endBlock()
		}
	}
}

// isGlued reports whether words follow the last ones with no space. Words that tags kept apart stay apart, except for
// punctuation and in code. So the view does not put a value together of which the redactor saw only the halves.
func (p *parser) isGlued(words span) bool {
	if p.spaced || p.block == nil || p.cells > 0 {
		return false
	}
	last := p.block.runs[len(p.block.runs)-1]
	if last.link != nil || last.empty() {
		return false
	}
	before, text := p.source[last.end-1], p.at(words)
	if p.top().code {
		return !isWordByte(before) || !isWordByte(text[0])
	}
	return before == '(' || strings.IndexByte(".,:;!?)", text[0]) >= 0 && (len(text) == 1 || text[1] == ' ')
}

func isWordByte(c byte) bool {
	return c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z' || c == '_' || c == '-' || c == '@' || c >= 0x80
}

// textLines returns the text of the site's frame, or else the rest. Each link's target is given once.
func (v *viewer) textLines(ofFrame bool) (lines []line) {
	given := map[*item]bool{}
	for _, b := range v.blocks {
		if b.inFrame != ofFrame {
			continue
		}
		l := line{pieces: make([]piece, 1, 2*len(b.runs)+2), number: len(lines), list: b.path, hidden: b.hidden}
		l.pieces[0] = own(b.start())
		for _, r := range b.runs {
			l.pieces = v.appendRun(l.pieces, r, given)
		}
		if len(l.pieces) > 1 {
			lines = append(lines, l)
		}
	}
	return lines
}

func (v *viewer) appendRun(to []piece, r run, given map[*item]bool) []piece {
	space := own(privacy.Fixed(" "))
	switch {
	case r.cell:
		return append(to, own(privacy.Fixed(" |")))
	case r.form != nil:
		return append(to, own(privacy.Format(" {form %s}", privacy.Number(r.form.number))))
	case r.link == nil && r.glued:
		return append(to, piece{span: r.span, keepSpaces: r.keepSpaces})
	case r.link == nil:
		return append(to, space, piece{span: r.span, keepSpaces: r.keepSpaces})
	case given[r.link]:
		return to
	}
	given[r.link] = true
	if !r.empty() {
		to = append(append(to, space), v.clipped(r.span, briefName)...)
	}
	return append(append(to, own(privacy.Fixed(" →"))), v.destination(r.link)...)
}

// start returns what stands before a block's words.
func (b *block) start() privacy.Clean {
	margin := privacy.Fixed("|")
	if b.hidden {
		margin = privacy.Fixed("~")
	}
	switch {
	case b.lead == atom.Li:
		return privacy.Join(margin, privacy.Fixed(" -"))
	case b.lead == atom.H1:
		return privacy.Join(margin, privacy.Fixed(" #"))
	case b.lead == atom.H2:
		return privacy.Join(margin, privacy.Fixed(" ##"))
	case isHeading(b.lead):
		return privacy.Join(margin, privacy.Fixed(" ###"))
	}
	return margin
}
