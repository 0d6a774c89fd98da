package page

import (
	"slices"
	"strings"

	"golang.org/x/net/html/atom"
)

// deepest is how many elements may be open. Deeper ones are read as if they were empty, as browsers do.
const deepest = 512

// An element is an open element.
type element struct {
	name string
	atom atom.Atom
	surroundings
	link      *item // where it leads, if it is a link
	caption   span
	words     int   // how many words the page had before it
	outerForm *form // of a template
}

// surroundings is what an element hands down to those inside it.
type surroundings struct {
	place
	foreign      bool // SVG or MathML
	preformatted bool
	code         bool
	inRow        bool
	inContent    bool    // in a main or an article element
	label        *[]span // takes the text of a button or an option
	action       *item   // is named by the first text
	choice       *field  // the select that takes options
}

// A place is where in a page something stands.
type place struct {
	path     uint64 // a hash of the names of the elements around it
	hidden   bool
	landmark bool // in a navigation bar or a footer
	alert    bool // in a message, such as an error
}

// nesting is the open elements. The first stands for the document.
type nesting struct {
	stack []element
	open  map[string]int // how many there are of each name
}

func (n *nesting) top() *element { return &n.stack[len(n.stack)-1] }

func (n *nesting) push(e element) {
	n.stack = append(n.stack, e)
	n.open[e.name]++
}

func (p *parser) closeDownTo(depth int) {
	for len(p.stack) > depth {
		e := *p.top()
		p.stack = p.stack[:len(p.stack)-1]
		p.open[e.name]--
		if p.open[e.name] == 0 {
			delete(p.open, e.name)
		}
		p.closed(&e)
	}
}

// closeNamed closes the innermost element of a name, and all inside it.
func (p *parser) closeNamed(name string) {
	for n := p.open[name]; n > 0 && p.open[name] == n; {
		p.closeDownTo(len(p.stack) - 1)
	}
}

// closeImplied closes the elements whose end tag may be left out before a start tag.
func (p *parser) closeImplied(next atom.Atom) {
	switch next {
	case atom.A, atom.Button, atom.Option:
		p.closeNamed(next.String())
	case atom.Body:
		p.closeNamed("head")
	case atom.Input, atom.Select, atom.Textarea:
		p.closeNamed("select")
	}
	// An open element such as font or a does not keep its cell or its paragraph from ending.
	const reach = 30
	for depth := len(p.stack) - 1; isBlock(next) || isCell(next); depth-- {
		switch open := p.stack[depth].atom; {
		case endsBefore(open, next):
			p.closeDownTo(depth)
		case depth == 0 || len(p.stack)-depth > reach || shields(open, next):
			return
		}
	}
}

func isCell(a atom.Atom) bool { return a == atom.Td || a == atom.Th }

// shields reports whether an open element keeps a start tag from ending those around it.
func shields(open, next atom.Atom) bool {
	switch {
	case open == atom.Table || open == atom.Template:
		return true
	case next == atom.Tr || isCell(next):
		return false
	}
	return isCell(open) || open == atom.Button || open == atom.Object || open == atom.Noscript || isBlock(open) && open != atom.Div
}

func endsBefore(open, next atom.Atom) bool {
	switch open {
	case atom.P, atom.Head:
		return isBlock(next) && next != atom.Br
	case atom.Li, atom.Tr:
		return next == open
	case atom.Dt, atom.Dd:
		return next == atom.Dt || next == atom.Dd
	case atom.Td, atom.Th:
		return next == atom.Td || next == atom.Th || next == atom.Tr
	}
	return false
}

func (p *parser) newElement(t *tag) element {
	e := element{name: t.name, atom: t.atom, surroundings: p.top().surroundings, caption: t.caption(), words: p.words}
	for i := range len(t.name) {
		e.path = (e.path + uint64(t.name[i])) * 1099511628211
	}
	switch t.atom {
	case atom.Svg, atom.Math:
		e.foreign = true
	case atom.Pre, atom.Textarea, atom.Xmp, atom.Plaintext, atom.Listing:
		e.preformatted, e.code = true, true
	case atom.Code:
		e.code = true
	case atom.Tr:
		e.inRow = true
	case atom.Table:
		e.inRow = false
	case atom.Template:
		e.hidden = e.hidden || p.top().name != "turbo-stream" && !t.has("shadowrootmode")
	case atom.Noscript, atom.Noframes, atom.Noembed, atom.Iframe, atom.Datalist:
		e.hidden = true
	}
	e.foreign = e.foreign && !isBlock(t.atom) && t.name != "foreignobject"
	role := p.at(t.get("role"))
	e.inContent = e.inContent || t.atom == atom.Main || t.atom == atom.Article || role == "main"
	e.landmark = e.landmark ||
		!e.inContent && (t.atom == atom.Nav || t.atom == atom.Footer || role == "navigation" || role == "contentinfo")
	e.alert = e.alert || role == "alert" || role == "status"
	e.hidden = e.hidden || t.has("hidden") || hidesByStyle(p.lower(t.get("style")))
	if t.atom != atom.Body && t.atom != atom.Html {
		e.readClasses(p.at(t.get("class")))
	}
	return e
}

func hidesByStyle(style string) bool {
	style = strings.ReplaceAll(style, " ", "")
	return strings.Contains(style, "display:none") || strings.Contains(style, "visibility:hidden")
}

// readClasses goes by the names that the common style sheets use.
func (p *place) readClasses(classes string) {
	for class := range strings.FieldsSeq(classes) {
		switch class {
		case "hidden", "hide", "d-none", "tw-hidden", "is-hidden":
			p.hidden = p.hidden || !showsOnWideScreens(classes)
		}
		p.alert = p.alert || slices.ContainsFunc([]string{"error", "alert", "flash", "warning", "danger"},
			func(word string) bool { return strings.Contains(class, word) })
	}
}

// showsOnWideScreens reports whether one of the classes is such as md:block or d-lg-flex.
func showsOnWideScreens(classes string) bool {
	for class := range strings.FieldsSeq(classes) {
		for _, width := range []string{"sm", "md", "lg", "xl"} {
			display := strings.TrimPrefix(strings.TrimPrefix(class, width+":"), "d-"+width+"-")
			if display != class && slices.Contains([]string{"block", "flex", "grid", "inline", "inline-block", "inline-flex",
				"table", "table-cell"}, display) {
				return true
			}
		}
	}
	return false
}

func isVoid(a atom.Atom) bool {
	switch a {
	case atom.Area, atom.Base, atom.Br, atom.Col, atom.Embed, atom.Frame, atom.Hr, atom.Img, atom.Input, atom.Link, atom.Meta,
		atom.Param, atom.Source, atom.Track, atom.Wbr:
		return true
	}
	return false
}

func isBlock(a atom.Atom) bool {
	switch a {
	case atom.Address, atom.Article, atom.Aside, atom.Blockquote, atom.Br, atom.Caption, atom.Center, atom.Dd, atom.Details,
		atom.Dialog, atom.Div, atom.Dl, atom.Dt, atom.Fieldset, atom.Figcaption, atom.Figure, atom.Footer, atom.Form, atom.H1,
		atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Header, atom.Hr, atom.Legend, atom.Li, atom.Main, atom.Menu, atom.Nav,
		atom.Ol, atom.P, atom.Pre, atom.Section, atom.Summary, atom.Table, atom.Tr, atom.Ul, atom.Xmp:
		return true
	}
	return false
}
