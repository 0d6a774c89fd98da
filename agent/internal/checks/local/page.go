package local

import (
	"bytes"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"belay/internal/needle"
)

// maxElements bounds what is kept of one page.
const maxElements = 500

// A page is what the checks need of an HTML document, read as a browser reads it. Markup that is in a comment, or is
// escaped, does not count.
type page struct {
	loads   []element // scripts, styles, frames and objects
	media   []element // only those that may load over plain HTTP, since pages hold many
	forms   []form
	scripts []byte // the text of the inline scripts
	policy  string // the content security policy of a meta element
	// settings has the html, head, body and meta tags as written, which is where a page leaves values for its scripts.
	settings []byte
}

type element struct {
	html.Token
	raw string
}

func (e element) attribute(name string) string {
	for _, a := range e.Attr {
		if a.Key == name {
			return strings.TrimSpace(a.Val)
		}
	}
	return ""
}

func (e element) is(attribute, value string) bool {
	return strings.EqualFold(e.attribute(attribute), value)
}

// address returns what the element loads.
func (e element) address() string {
	switch {
	case e.Data == "object":
		return e.attribute("data")
	case e.Data != "link":
		return e.attribute("src")
	case e.is("rel", "stylesheet"):
		return e.attribute("href")
	}
	return ""
}

type form struct {
	element
	fields []element
	closed bool
}

func (f form) passwords() (n int) {
	for _, field := range f.fields {
		if field.is("type", "password") {
			n++
		}
	}
	return n
}

var notableMarkup = []needle.Needle{
	needle.New("<script"), needle.New("<form"), needle.New("<link"),
	needle.New("<iframe"), needle.New("<object"), needle.New("<embed"),
	needle.New("<img"), needle.New("<audio"), needle.New("<video"), needle.New("http-equiv"),
}

var plainScheme = needle.New("http://")

// markup returns the parsed page, which is empty if the response is not HTML.
func (x *exchange) markup() *page {
	return x.page.get(x, func(x *exchange) *page {
		if !x.isPage() || !slices.ContainsFunc(notableMarkup, func(n needle.Needle) bool { return n.In(x.body) }) {
			return &page{}
		}
		return readPage(x.body)
	})
}

func readPage(body []byte) *page {
	p := &page{}
	z := html.NewTokenizer(bytes.NewReader(body))
	inScript := false
	for kind := z.Next(); kind != html.ErrorToken; kind = z.Next() {
		if kind == html.TextToken && inScript {
			p.scripts = append(append(p.scripts, z.Raw()...), '\n')
		}
		inScript = false
		switch kind {
		case html.StartTagToken, html.SelfClosingTagToken:
			inScript = p.addStartTag(z)
		case html.EndTagToken:
			if name, _ := z.TagName(); string(name) == "form" && len(p.forms) > 0 {
				p.forms[len(p.forms)-1].closed = true
			}
		}
	}
	return p
}

// addStartTag records the tokenizer's start tag, and reports whether it starts a script.
func (p *page) addStartTag(z *html.Tokenizer) bool {
	raw := z.Raw()
	name := strings.ToLower(string(raw[1:bytes.IndexAny(raw, " \t\r\n\f/>")]))
	read := func() element {
		written := string(raw) // copied first, because Token changes raw in place
		return element{z.Token(), written}
	}
	switch last := len(p.forms) - 1; name {
	case "script", "link", "iframe", "object", "embed":
		if len(p.loads) < maxElements {
			p.loads = append(p.loads, read())
		}
	case "img", "audio", "video", "source":
		if len(p.media) < maxElements && plainScheme.In(raw) {
			p.media = append(p.media, read())
		}
	case "form":
		if len(p.forms) < maxElements {
			p.forms = append(p.forms, form{element: read()})
		}
	case "input":
		if last >= 0 && !p.forms[last].closed && len(p.forms[last].fields) < maxElements {
			p.forms[last].fields = append(p.forms[last].fields, read())
		}
	case "html", "head", "body":
		p.settings = append(p.settings, raw...)
	case "meta":
		p.settings = append(p.settings, raw...)
		if e := read(); e.is("http-equiv", "content-security-policy") {
			p.policy = e.attribute("content")
		}
	}
	return name == "script"
}
