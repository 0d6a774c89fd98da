// Package document lays out an exchange for reading. It keeps bytes and lays
// out only the rows in view, so a frame costs the same whatever the size. Start with Of and Document.Page.
package document

import (
	"bytes"
	"errors"
	"fmt"
	"time"

	"belay/internal/httpmsg"
	"belay/internal/screen"
	"belay/internal/store"
	"belay/tui/view"
)

// Form is a way to show a message.
type Form int

// The forms.
const (
	Pretty Form = iota // the body unpacked and decoded, JSON indented, binary in hex
	Exact              // as captured, with the line ends spelled out
	Hex
	forms
)

// Next returns the form after f, going round.
func (f Form) Next() Form { return (f + 1) % forms }

func (f Form) String() string { return [forms]string{"pretty", "exact bytes", "hex"}[f] }

type kind int

const (
	prose kind = iota
	rule       // a title in a line across the pane
	head       // this kind and those below are the traffic itself, which a search reads
	text
	words    // text that is wrapped at its spaces
	indented // JSON, a value to a line
	dump
)

// A part is a run of bytes that are drawn alike. It is never empty.
type part struct {
	kind  kind
	data  []byte
	style screen.Style // of prose, or of a head's first line
	exact bool
	marks []Mark // in their order
}

// A Document is notes and messages. Once they are added, it is safe for concurrent use.
type Document struct{ parts []part }

// Of returns an exchange: when and where it was captured, what a reader must know to trust it, and its two messages.
func Of(x httpmsg.Exchange, form Form) Document {
	var d Document
	source := "from " + string(x.Source)
	switch {
	case x.Number != 0:
		source = view.BurpNumber(x.Number)
	case x.Source == httpmsg.FromBelay:
		source = "sent by belay"
	case x.Source == httpmsg.FromHAR:
		source = "from a HAR file"
	}
	d.Note(fmt.Sprintf("%s · %s · %s", x.Time.Format(time.DateTime), source, view.BodySize(store.Summarize(x))), screen.Faint)
	for _, remark := range view.Remarks(x) {
		d.Note("! "+remark, screen.Bold)
	}
	d.Message("request", x.Request, form)
	d.Message("response", x.Response, form)
	return d
}

func (d *Document) add(p part) {
	if len(p.data) > 0 {
		d.parts = append(d.parts, p)
	}
}

// Note adds a paragraph.
func (d *Document) Note(note string, style screen.Style) {
	d.add(part{kind: prose, data: []byte(note), style: style})
}

// Message adds a request or a response, unless it is empty.
func (d *Document) Message(title string, raw []byte, form Form) {
	if len(raw) == 0 {
		return
	}
	m := httpmsg.Parse(raw)
	start := part{kind: head, data: m.Head, style: screen.Bold | StatusColour(m.Status()), exact: form == Exact}
	body := part{kind: text, data: m.Body, exact: true}
	switch {
	case form == Hex:
		start = part{}
		body = part{kind: dump, data: raw}
	case form == Pretty && len(m.Body) > 0:
		var done string
		body, done = prettyBody(m)
		title += done
	}
	d.add(part{kind: rule, data: []byte(title)})
	d.add(start)
	d.add(body)
}

// prettyBody returns the body in its readable form, and says for the title what was done to it.
func prettyBody(m httpmsg.Message) (body part, done string) {
	readable, err := m.Text()
	if err != nil {
		content, unpackErr := m.Content()
		switch {
		case errors.Is(unpackErr, httpmsg.ErrTooLarge):
			return part{kind: dump, data: m.Body}, " · still packed: it is over 64 MiB"
		case unpackErr != nil:
			return part{kind: dump, data: m.Body}, " · still packed: damaged or cut"
		case !bytes.Equal(content, m.Body):
			done = " · decoded"
		}
		return part{kind: dump, data: content}, done + " · binary"
	}
	if !bytes.Equal(readable, m.Body) {
		done = " · decoded"
	}
	if json, ok := indentJSON(readable); ok {
		return part{kind: indented, data: json}, done + " · indented"
	}
	return part{kind: text, data: readable}, done
}

// A Place is a byte of a document, and so survives a change of width. The zero value is the start.
type Place struct{ part, at int }

// Before reports whether p comes first.
func (p Place) Before(other Place) bool {
	return p.part < other.part || p.part == other.part && p.at < other.at
}

// End returns the place after the last row.
func (d *Document) End() Place { return Place{part: len(d.parts)} }

// Percent returns how much of the document lies before p.
func (d *Document) Percent(p Place) int {
	before, all := p.at, 0
	for i, one := range d.parts {
		all += len(one.data)
		if i < p.part {
			before += len(one.data)
		}
	}
	return int(100 * int64(before) / int64(max(all, 1)))
}

// Response returns the title of the second message, or the start if there is none.
func (d *Document) Response() Place {
	titles := 0
	for i, p := range d.parts {
		if p.kind == rule {
			titles++
		}
		if titles == 2 {
			return Place{part: i}
		}
	}
	return Place{}
}

// InResponse reports whether p lies at or below the title of the second message.
func (d *Document) InResponse(p Place) bool {
	return d.Response() != Place{} && !p.Before(d.Response())
}
