package judge

import (
	"bytes"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// maxOpen bounds the elements that are followed, since a page may close none.
const maxOpen = 200

// An element is an open tag.
type element struct {
	tag    hash
	atom   atom.Atom
	self   hash // of the tag and its first class
	slot   hash // of self and the two elements around it
	traits trait
	isJSON bool // a script that holds data
	inMain bool // within the page's main content, where a header, a footer or an aside is no landmark
}

// A markupReader follows the open elements of an HTML or XML document.
type markupReader struct {
	reader
	tokens *html.Tokenizer
	isXML  bool
	open   []element // the first stands for the document
}

func (r reader) readMarkup(body []byte, isXML bool) {
	m := markupReader{reader: r, tokens: html.NewTokenizer(bytes.NewReader(body)), isXML: isXML, open: make([]element, 1, maxOpen)}
	if isXML {
		m.open[0].traits = isValue
		m.tokens.AllowCDATA(true)
	}
	for {
		switch kind := m.tokens.Next(); kind {
		case html.ErrorToken:
			return
		case html.StartTagToken, html.SelfClosingTagToken:
			m.startTag(kind == html.SelfClosingTagToken)
		case html.EndTagToken:
			m.endTag()
		case html.TextToken:
			m.text()
		default:
		}
	}
}

func (m *markupReader) startTag(selfClosing bool) {
	name, hasAttributes := m.tokens.TagName()
	e := element{tag: hashOf(string(name))}
	if m.isXML {
		m.tokens.NextIsNotRawText()
	} else {
		e.atom = atom.Lookup(name)
	}
	if top := len(m.open) - 1; top > 0 && m.open[top].tag == e.tag && closesItsLike(e.atom) {
		m.open = m.open[:top]
	}
	parent, grandparent := m.open[len(m.open)-1], m.open[max(0, len(m.open)-2)]
	e.inMain = parent.inMain || e.atom == atom.Main || e.atom == atom.Article || e.atom == atom.Section
	e.traits = parent.traits | traitsOf(e.atom, e.inMain)
	e.self = e.tag
	if hasAttributes && e.atom != atom.Svg && parent.atom != atom.Svg { // icons are much of a page, and say nothing
		m.readAttributes(&e)
	}
	e.slot = grandparent.self.followedBy(parent.self).followedBy(e.self)
	m.isPage = m.isPage || e.atom == atom.Html || e.atom == atom.Title || e.atom == atom.Body
	if !selfClosing && !isVoid(e.atom) && len(m.open) < maxOpen {
		m.open = append(m.open, e)
	}
}

// readAttributes adds the links and the values in a tag, and completes its element.
func (m *markupReader) readAttributes(e *element) {
	var inputType, inputName, value string
	for more := true; more; {
		var key, text []byte
		key, text, more = m.tokens.TagAttr()
		switch name := atom.Lookup(key); {
		case m.isXML && name != atom.Href:
			m.addText(string(text), e.tag.plus(string(key)), isValue)
		case name == atom.Class:
			first, _, _ := bytes.Cut(text, []byte(" "))
			e.self = e.tag.plus(string(first))
		case name == atom.Href || name == atom.Src || name == atom.Action:
			m.addLink(string(text), e.traits)
		case name == atom.Type:
			inputType = strings.ToLower(string(text))
		case name == atom.Name:
			inputName = string(text)
		case name == atom.Value:
			value = string(text)
		case string(key) == "role" && slices.Contains([]string{"navigation", "banner", "contentinfo", "menu"}, string(text)):
			e.traits |= inLandmark
		case bytes.HasPrefix(text, []byte("/")): // scripts fetch what attributes such as data-url name
			m.addLink(string(text), e.traits)
		case string(key) == "data-page" && gjson.ValidBytes(text): // Inertia's whole page
			m.readJSON(gjson.ParseBytes(text), e.tag, 0)
		}
	}
	e.isJSON = strings.Contains(inputType, "json") && !strings.Contains(inputType, "ld+")
	if inputName != "" && (e.atom == atom.Input && inputType != "hidden" && inputType != "submit" || e.atom == atom.Select) {
		m.add(phrase{text: e.tag.plus(inputName), slot: e.tag, piece: -1, length: 1, traits: e.traits&inLandmark | isField | isLabel})
	}
	if e.atom != atom.Input {
		return
	}
	switch inputType {
	case "password":
		m.hasLogin = true
	case "hidden", "checkbox", "radio":
	case "submit", "button", "reset":
		m.addText(value, e.tag, e.traits|isLabel)
	default:
		m.addText(value, e.tag.plus(inputName), e.traits&inLandmark|isValue)
	}
}

func (m *markupReader) endTag() {
	name, _ := m.tokens.TagName()
	tag := hashOf(string(name))
	for i := len(m.open) - 1; i > 0; i-- {
		if m.open[i].tag == tag {
			m.open = m.open[:i]
			return
		}
	}
}

func (m *markupReader) text() {
	in := m.open[len(m.open)-1]
	if in.atom == atom.Style || in.atom == atom.Noscript || len(bytes.TrimSpace(m.tokens.Raw())) == 0 {
		return
	}
	text := m.tokens.Text()
	switch {
	case in.atom != atom.Script:
		m.addText(string(text), in.slot, in.traits)
	case in.isJSON:
		m.readJSON(gjson.ParseBytes(text), in.tag, 0)
	default:
		m.readScript(string(text), in.tag)
	}
}

// readScript adds the texts between double quotes, where a page's script has the data that it starts with.
func (m *markupReader) readScript(script string, slot hash) {
	quoted := false
	for text := range strings.SplitSeq(script, `"`) {
		switch {
		case !quoted:
		case strings.HasPrefix(text, "/"):
			m.addLink(text, inScript)
		default:
			m.addText(text, slot, inScript)
		}
		if !strings.HasSuffix(text, `\`) {
			quoted = !quoted
		}
	}
}

func traitsOf(tag atom.Atom, inMain bool) trait {
	switch tag {
	case atom.Td, atom.Dd, atom.Pre, atom.Textarea, atom.Blockquote, atom.Address, atom.Output:
		return isValue
	case atom.Label, atom.Th, atom.Dt, atom.Button, atom.Select, atom.Legend, atom.Svg, atom.Template, atom.Dialog:
		return isLabel
	case atom.Nav:
		return inLandmark
	case atom.Header, atom.Footer, atom.Aside:
		if !inMain {
			return inLandmark
		}
	default:
	}
	return 0
}

// closesItsLike reports whether a tag ends an open element of its own kind.
func closesItsLike(tag atom.Atom) bool {
	return tag == atom.P || tag == atom.Li || tag == atom.Td || tag == atom.Option || tag == atom.Dd || tag == atom.Tr
}

func isVoid(tag atom.Atom) bool {
	switch tag {
	case atom.Area, atom.Base, atom.Br, atom.Col, atom.Embed, atom.Hr, atom.Img, atom.Input, atom.Link, atom.Meta,
		atom.Source, atom.Track, atom.Wbr:
		return true
	default:
		return false
	}
}
