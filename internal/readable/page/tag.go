package page

import (
	"strings"

	"golang.org/x/net/html/atom"
)

// A tag is a start tag. The tokenizer does not say where attributes stand, so they are read here.
type tag struct {
	span
	name       string // in lower case
	nameAt     span
	atom       atom.Atom
	attributes []attribute
	rel        span
	guard      attribute // its integrity or its sandbox
	method     span      // with which a script requests the addresses in the attributes
}

type attribute struct {
	name          string // in lower case
	nameAt, value span   // the value has no spaces at its ends
}

func isTagSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\t' || c == '\r' || c == '\f' }

// skipUntil returns the first place in s of a space or one of the stops, or else its end.
func (d *document) skipUntil(s span, stops string) int {
	for s.start < s.end && !isTagSpace(d.source[s.start]) && strings.IndexByte(stops, d.source[s.start]) < 0 {
		s.start++
	}
	return s.start
}

func (d *document) skipSpaces(s span) int {
	for s.start < s.end && isTagSpace(d.source[s.start]) {
		s.start++
	}
	return s.start
}

// readTag reads the start tag at s into t, by the rules of the HTML standard.
func (d *document) readTag(t *tag, s span) {
	end := s.end - len(">")
	at := d.skipUntil(span{s.start + 1, end}, "/")
	*t = tag{span: s, nameAt: span{s.start + 1, at}, attributes: t.attributes[:0]}
	t.name = strings.ToLower(d.at(t.nameAt))
	t.atom = atom.Lookup([]byte(t.name))
	for at < end && len(t.attributes) < mostEntries {
		if isTagSpace(d.source[at]) || d.source[at] == '/' {
			at++
			continue
		}
		name := span{at, d.skipUntil(span{at + 1, end}, "/=")}
		a := attribute{name: strings.ToLower(d.at(name)), nameAt: name}
		at = d.skipSpaces(span{name.end, end})
		if at < end && d.source[at] == '=' {
			a.value, at = d.readValue(span{d.skipSpaces(span{at + 1, end}), end})
		}
		t.attributes = append(t.attributes, a)
	}
	t.method, t.rel = t.get("data-method", "data-turbo-method").ifShort(), t.get("rel").ifShort()
	if sandbox, found := t.find("sandbox"); found {
		t.guard = sandbox
	} else if integrity, _ := t.find("integrity"); !integrity.value.empty() {
		t.guard.nameAt = integrity.nameAt
	}
}

func (d *document) readValue(s span) (value span, next int) {
	if s.empty() || d.source[s.start] != '"' && d.source[s.start] != '\'' {
		next = d.skipUntil(s, "")
		return span{s.start, next}, next
	}
	value = span{s.start + 1, s.end}
	if i := strings.IndexByte(d.at(value), d.source[s.start]); i >= 0 {
		value.end = value.start + i
	}
	return d.trim(value), value.end + 1
}

// isStray reports whether a tag is neither HTML's nor a custom element's. It may be a payload, or text that was not escaped.
func (t *tag) isStray() bool { return t.atom == 0 && !strings.ContainsAny(t.name, "-:") }

func (t *tag) find(name string) (attribute, bool) {
	for _, a := range t.attributes {
		if a.name == name {
			return a, true
		}
	}
	return attribute{}, false
}

func (t *tag) has(name string) bool {
	_, found := t.find(name)
	return found
}

// get returns the value of the first of the attributes that has one.
func (t *tag) get(names ...string) span {
	for _, name := range names {
		if a, _ := t.find(name); !a.value.empty() {
			return a.value
		}
	}
	return span{}
}

// caption returns what stands for an element that has no text, such as an icon.
func (t *tag) caption() span {
	return t.get("aria-label", "title", "alt", "data-tooltip-content", "data-tooltip")
}
