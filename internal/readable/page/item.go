package page

import (
	"slices"
	"strings"

	"golang.org/x/net/html/atom"
)

// An item is a link, a script, a comment or some data. Equal ones are one item.
type item struct {
	place
	part    Part
	kind    itemKind
	element span // its name, where the attribute's name does not say enough
	name    span // of the attribute or the meta tag
	value   span
	label   span
	method  span      // that a script sends it with
	guard   attribute // that limits what it loads: a script's integrity or a frame's sandbox
	minor   bool      // the overview only counts it
	inText  bool      // it is a link whose target the text gives
	inFrame bool
}

type itemKind int

const (
	named itemKind = iota // an attribute or a meta tag
	inline
	style
	comment
	unfinished
)

// itemText is what equal items have in common.
type itemText struct {
	part                                Part
	kind                                itemKind
	element, name, value, method, guard string
}

func (d *document) textOf(it *item) itemText {
	return itemText{it.part, it.kind, d.at(it.element), d.at(it.name), d.at(it.value), d.at(it.method), d.at(it.guard.nameAt)}
}

// add returns the document's item that equals it, which may be a new one.
func (p *parser) add(it item) *item {
	text := p.textOf(&it)
	if known := p.itemsByText[text]; known != nil {
		known.landmark = known.landmark && it.landmark
		return known
	}
	added := new(it)
	p.itemsByText[text] = added
	p.items = append(p.items, added)
	p.entries++
	return added
}

func (p *parser) addCode(part Part, kind itemKind, s span) {
	// Frameworks leave empty comments, and ones such as <!--[--> and <!--/$-->, to mark places.
	s = p.trim(s)
	if strings.Trim(p.at(s), "[]/$!?->") != "" {
		p.add(item{part: part, kind: kind, value: s, place: p.top().place})
	}
}

func (p *parser) addScript(t *tag, content span) {
	content = p.trim(content)
	if content.empty() {
		return
	}
	it := item{part: Scripts, kind: inline, name: t.get("id", "type"), value: content}
	if kind, _, _ := strings.Cut(p.lower(t.get("type")), ";"); kind != "" && kind != "module" && !strings.HasSuffix(kind, "script") {
		it.part = Data
	} else {
		it.name = span{}
	}
	p.add(it)
}

func (p *parser) addAttribute(part Part, t *tag, a attribute, e *element) *item {
	it := item{part: part, name: a.nameAt, value: a.value, place: e.place}
	if isAddress(a.name) && t.atom != atom.A && t.atom != atom.Script || isHandler(a.name) {
		it.element = t.nameAt.ifShort()
	}
	if part == Links {
		it.method = t.method
	}
	if a.name == "src" || a.name == "srcdoc" {
		it.guard = t.guard
	}
	return p.add(it)
}

// addAttributes keeps those of a tag's attributes that lead somewhere, run something or hold data.
func (p *parser) addAttributes(t *tag, e *element) {
	if t.atom == atom.Meta || t.atom == atom.Param {
		p.addMeta(t)
	}
	for _, a := range t.attributes {
		value := p.at(a.value)
		switch {
		case t.atom == atom.Form && a.name == "action", bindsField(a.name) && !t.has("name") && isField(t.atom):
		case value == "":
			p.addOther(t, a, e)
		case t.atom == atom.Script && a.name == "src":
			p.addAttribute(Scripts, t, a, e).landmark = true
		case isAddress(a.name):
			p.addAddress(t, a, e)
		case isHandler(a.name) && !opensJSON(value) || isAction(a.name, value):
			p.addAction(t, a, e)
		case a.name == "srcdoc" || holdsData(a.name, value):
			p.addAttribute(Data, t, a, e)
		case strings.HasPrefix(a.name, "data-"):
			p.addAttribute(Data, t, a, e).minor = true
		default:
			p.addOther(t, a, e)
		}
	}
}

func isField(a atom.Atom) bool { return a == atom.Input || a == atom.Select || a == atom.Textarea }

// addOther keeps an attribute that HTML does not define: a framework's, a component's or an injected one.
func (p *parser) addOther(t *tag, a attribute, e *element) {
	switch a.name {
	case "v-html", "x-html", "ng-bind-html", "[innerhtml]", "ng-app", "data-ng-app": // these make markup or code of text
		p.addAttribute(Data, t, a, e)
	case "role":
	default:
		if !e.foreign && atom.Lookup([]byte(a.name)) == 0 && !hasAnyPrefix(a.name, "aria-", "xmlns", "data-", "_ng") {
			p.addAttribute(Data, t, a, e).minor = true
		}
	}
}

// opensJSON reports whether an attribute's value starts as a JSON object does, or as an array of objects or strings.
func opensJSON(value string) bool {
	inside := strings.TrimLeft(value, "[{ \t\r\n")
	return len(inside) < len(value) && hasAnyPrefix(inside, `"`, "&quot;", "&#34;", "&#x22;")
}

func (p *parser) addAction(t *tag, a attribute, e *element) {
	it := p.addAttribute(Links, t, a, e)
	if t.atom == atom.A || t.atom == atom.Button {
		e.action = it
	}
	if t.atom == atom.Form && p.form != nil && p.form.start == t.start && !isHandler(a.name) {
		p.form.scripted = it
	}
	if it.label.empty() {
		it.label = e.caption
	}
}

func (p *parser) addAddress(t *tag, a attribute, e *element) {
	it, value := p.addAttribute(Links, t, a, e), p.at(a.value)
	switch t.atom {
	case atom.A:
		// A fragment such as #/orders or #!orders is an application's route.
		it.minor = value[0] == '#' && !strings.ContainsAny(value, "/!=")
		e.action = it
		if !it.minor && e.link == nil {
			it.inText, e.link = true, it
		}
	case atom.Base:
		p.hasBase = true
	case atom.Link:
		rel := p.lower(t.rel)
		it.minor = !slices.Contains([]string{"alternate", "search", "pingback", "edituri", "next", "prev", "import"}, rel) &&
			!strings.Contains(rel, "/")
		it.landmark = it.minor
	case atom.Img, atom.Source, atom.Image, atom.Input:
		it.minor = !hasTellingQuery(value)
	default:
		it.minor = e.foreign
	}
}

// hasTellingQuery reports whether an image's address has a parameter besides its version, its size and its fallback.
func hasTellingQuery(address string) bool {
	_, query, _ := strings.Cut(address, "?")
	for parameter := range strings.SplitSeq(query, "&") {
		name, _, hasValue := strings.Cut(strings.TrimPrefix(parameter, "amp;"), "=")
		if hasValue && !slices.Contains(strings.Fields("v ver version t s size w h width height d r"), name) {
			return true
		}
	}
	return false
}

func (p *parser) addMeta(t *tag) {
	it := item{part: Data, element: t.nameAt, name: t.get("name", "http-equiv", "property", "itemprop")}
	it.value = t.get("content", "value")
	if it.value.empty() {
		return
	}
	switch name := p.lower(it.name); name {
	case "refresh":
		it.part = Links
	case "viewport", "keywords", "description", "theme-color", "color-scheme", "content-type", "x-ua-compatible",
		"robots", "format-detection":
		it.minor = true
	default:
		it.minor = hasAnyPrefix(name, "og:", "twitter:", "article:", "msapplication", "apple-", "mobile-")
	}
	p.add(it)
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// isAddress reports whether HTML defines an attribute as an address.
func isAddress(name string) bool {
	switch name {
	case "href", "xlink:href", "src", "data", "action", "ping", "poster", "cite":
		return true
	}
	return false
}

// isHandler reports whether an attribute holds code that an event runs, in HTML or in a common framework.
func isHandler(name string) bool {
	return len(name) > len("on") && hasAnyPrefix(name, "on", "@", "v-on:", "x-on:", "hx-on", "ng-click", "ng-submit", "wire:", "(")
}

// isAction reports whether an attribute holds an address for a script to use.
func isAction(name, value string) bool {
	name = strings.TrimPrefix(name, "data-")
	switch name {
	case "hx-get", "hx-post", "hx-put", "hx-patch", "hx-delete", "routerlink", "ng-href", ":href":
		return true
	case "value", "placeholder", "title", "alt", "content", "formaction", "srcset", "pattern", "aria-label", "d":
		return false
	}
	if strings.HasPrefix(name, "xmlns") || strings.HasPrefix(name, "item") || value[0] == '#' || value[0] == '{' {
		return false
	}
	return len(value) > 1 && hasAnyPrefix(value, "/", "./", "../", "?", "http://", "https://", "ws://", "wss://", "javascript:") ||
		slices.ContainsFunc([]string{"url", "uri", "href", "endpoint"}, func(end string) bool { return strings.HasSuffix(name, end) })
}

// holdsData reports whether an attribute holds JSON, or a marker.
func holdsData(name, value string) bool {
	switch name {
	case "value", "content", "placeholder", "title", "alt", "class", "id", "name", "pattern", "aria-label", "nonce", "integrity":
		return false
	}
	return len(value) > len("{}") && (value[0] == '{' || value[0] == '[')
}
