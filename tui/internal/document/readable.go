package document

import (
	"bytes"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"belay/internal/httpmsg"
	"belay/internal/screen"
)

// Response returns a response alone, in the form Pretty.
func Response(raw []byte) (d Document) {
	m := httpmsg.Parse(raw)
	d.add(part{kind: head, data: m.Head, style: screen.Bold | StatusColour(m.Status())})
	if len(m.Body) > 0 {
		body, _ := prettyBody(m)
		d.add(body)
	}
	return d
}

// View returns the text of a view that was made for a model.
func View(view string) (d Document) {
	d.add(part{kind: words, data: []byte(view)})
	return d
}

// Content returns what a response has to say: where it redirects to, and its body, of which a page keeps only its
// text and the values of its forms.
func Content(raw []byte) (d Document) {
	m := httpmsg.Parse(raw)
	if to := m.Get("Location"); to != "" {
		d.add(part{kind: words, data: []byte("Location: " + to)})
	}
	if len(m.Body) == 0 {
		return d
	}
	body, _ := prettyBody(m)
	if body.kind == text && strings.Contains(m.MediaType(), "html") {
		body = part{kind: words, data: pageText(body.data)}
	}
	d.add(body)
	return d
}

// pageText returns the text of a page with a line for each block, and each form field as [name: value].
func pageText(markup []byte) []byte {
	var out []byte
	separator := "" // goes before the next text
	write := func(text string) {
		text = strings.Join(strings.Fields(text), " ")
		if text != "" {
			out = append(append(out, separator...), text...)
			separator = " "
		}
	}
	var last atom.Atom // the tag just before, if that opened an element
	for tokens := html.NewTokenizer(bytes.NewReader(markup)); tokens.Next() != html.ErrorToken; {
		token := tokens.Token()
		if startsLine(token.DataAtom) && len(out) > 0 {
			separator = "\n"
		}
		switch {
		case token.Type == html.TextToken && last != atom.Script && last != atom.Style && last != atom.Noscript:
			write(token.Data)
		case token.DataAtom == atom.Input:
			write(fieldText(token))
		}
		last = 0
		if token.Type == html.StartTagToken {
			last = token.DataAtom
		}
	}
	return out
}

func startsLine(tag atom.Atom) bool {
	switch tag {
	case atom.Title, atom.P, atom.Div, atom.Br, atom.Hr, atom.Li, atom.Tr, atom.Dt, atom.Dd, atom.Pre, atom.Blockquote,
		atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Header, atom.Footer, atom.Nav, atom.Main, atom.Aside,
		atom.Section, atom.Article, atom.Summary, atom.Table, atom.Form, atom.Legend, atom.Select, atom.Textarea:
		return true
	}
	return false
}

// fieldText returns "" for a field with no value.
func fieldText(input html.Token) string {
	var name, value string
	for _, attribute := range input.Attr {
		switch attribute.Key {
		case "name":
			name = attribute.Val + ": "
		case "value":
			value = attribute.Val
		}
	}
	if value == "" {
		return ""
	}
	return "[" + name + value + "]"
}
