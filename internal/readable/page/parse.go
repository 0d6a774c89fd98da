package page

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// A document is what a view may show of a page, as spans of its source.
type document struct {
	source  string
	read    int // how much of the source was read
	title   span
	hasBase bool // a base element changes what a path means
	blocks  []*block
	forms   []*form
	loose   []*field // the fields of no form
	items   []*item
	// frameCode reports whether a line of an inline script belongs to the site's frame. It is nil without a frame.
	frameCode func(line string) bool
}

func (d *document) at(s span) string { return d.source[s.start:s.end] }

func (d *document) lower(s span) string { return strings.ToLower(d.at(s)) }

func (d *document) trim(s span) span {
	s.start = s.end - len(strings.TrimLeftFunc(d.at(s), isBlank))
	s.end = s.start + len(strings.TrimRightFunc(d.at(s), isBlank))
	return s
}

// mostEntries bounds the words, fields and links that are kept of one page, and so the memory that it takes.
const mostEntries = 300_000

// A parser reads a page's tokens into a document. It builds no tree, so no nesting makes it slow.
type parser struct {
	*document
	tokens  *html.Tokenizer
	tag     tag // the last start tag
	isXML   bool
	ended   bool // the end tag of the body or of the page has come
	rawText bool
	entries int
	nesting
	flow
	formState
	itemsByText map[itemText]*item
}

// parse reads a page. In XML, any element may close itself.
func parse(source string, isXML bool) *document {
	p := &parser{
		isXML:    isXML,
		document: &document{source: source}, tokens: html.NewTokenizer(strings.NewReader(source)),
		nesting: nesting{stack: []element{{}}, open: map[string]int{}}, itemsByText: map[itemText]*item{},
	}
	for p.entries < mostEntries {
		p.tokens.AllowCDATA(p.top().foreign)
		kind := p.tokens.Next()
		if kind == html.ErrorToken {
			p.unfinishedTag(span{p.read, len(source)})
			break
		}
		s := span{p.read, p.read + len(p.tokens.Raw())}
		p.read = s.end
		p.token(kind, s)
	}
	if p.form != nil && !p.ended {
		p.form.unfinished = true
	}
	p.closeDownTo(1)
	p.endBlock()
	p.assignFields()
	return p.document
}

// unfinishedTag keeps a tag that never ends. A browser drops it, but it may be a payload, or hide the rest of the page.
func (p *parser) unfinishedTag(s span) {
	p.read = s.end
	p.addCode(Comments, unfinished, s)
}

func (p *parser) token(kind html.TokenType, s span) {
	raw := p.rawText
	p.rawText = false
	switch kind {
	case html.StartTagToken, html.SelfClosingTagToken:
		p.readTag(&p.tag, s)
		p.startTag(&p.tag, kind == html.SelfClosingTagToken)
	case html.EndTagToken:
		p.endTag(p.lower(span{s.start + 2, p.skipUntil(span{s.start + 2, s.end}, "/>")}))
	case html.CommentToken:
		if inside, isProper := strings.CutPrefix(p.at(s), "<!--"); isProper {
			s = span{s.end - len(inside), s.end - len(inside) + len(strings.TrimSuffix(inside, "-->"))}
		}
		p.addCode(Comments, comment, s)
	case html.TextToken:
		if raw {
			p.contentOf(&p.tag, s)
		} else {
			p.text(s)
		}
	}
}

func (p *parser) startTag(t *tag, selfClosing bool) {
	p.closeImplied(t.atom)
	e := p.newElement(t)
	switch t.atom {
	case atom.Script, atom.Style, atom.Textarea, atom.Title:
		p.rawText = !e.foreign || t.atom == atom.Script
	case atom.Xmp, atom.Plaintext:
		p.rawText = !e.foreign
	}
	isEmpty := selfClosing && (e.foreign || p.isXML)
	p.rawText = p.rawText && !isEmpty
	if !p.rawText {
		p.tokens.NextIsNotRawText()
	}
	p.startInFlow(t, &e)
	p.startInForm(t, &e)
	p.addAttributes(t, &e)
	if t.isStray() && !e.foreign && !p.isXML {
		p.addText(t.span)
	}
	if isVoid(t.atom) || isEmpty || len(p.stack) > deepest {
		p.closed(&e)
		return
	}
	p.push(e)
}

// contentOf takes the content of an element that holds no markup.
func (p *parser) contentOf(t *tag, s span) {
	switch t.atom {
	case atom.Script:
		p.addScript(t, s)
	case atom.Title:
		if p.title.empty() {
			p.title = p.trim(s)
		} else {
			p.text(s)
		}
	case atom.Textarea:
		p.fields[len(p.fields)-1].value = p.trim(s)
		if p.trim(s).len() > briefValue {
			p.text(s)
		}
	default:
		p.text(s)
	}
}

func (p *parser) text(s span) {
	switch e := p.top(); {
	case e.atom == atom.Style:
		if s := p.trim(s); !s.empty() {
			p.add(item{part: Data, kind: style, value: s, minor: true, place: place{landmark: true}})
		}
	case !p.takeLabel(e, s):
		p.addText(s)
	}
}

func (p *parser) endTag(name string) {
	switch name {
	case "form":
		p.form = nil
	case "body", "html": // what follows them still belongs to the body
		p.ended = true
		return
	case "br", "p":
		p.breakLine()
	}
	p.closeNamed(name)
}

// closed finishes an element.
func (p *parser) closed(e *element) {
	if e.atom == atom.Template {
		p.form = e.outerForm
	}
	p.endInFlow(e)
}
