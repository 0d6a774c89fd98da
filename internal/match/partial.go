// Package match tells whether two captures are of the same exchange, when one of them was cut, redacted or rewritten
// by a proxy. It knows no extension and no SQL: callers supply the [Placeholders] to look for, and the exchanges.
//
// An [Index] pairs partial exchanges with whole ones. [Merge] joins two exports of one exchange.
// [Placeholders.ChangedHeaders] finds a request of belay's in Burp's history. An [Entry] is what is kept of a row there.
package match

import (
	"bytes"
	"strconv"

	"belay/internal/httpmsg"
	"belay/internal/lazyregexp"
)

const (
	// NeverCut is how many bytes at the start of a message survive any cut, even one that shares 5,000 characters between
	// two messages and a note, and in which each byte takes six. Stored hashes depend on it.
	NeverCut = 360
	// FiledPrefix starts the name under which Burp lists an issue that belay has filed.
	// Every extension that files issues must see to that, since belay knows its own by it.
	FiledPrefix = "[AI]"
)

// A Placeholder is a range of a message in which a source has hidden a value.
type Placeholder struct {
	Start, End int
	IsHost     bool // it is an alias of a host, and not a mark for a secret
}

// Placeholders finds the placeholders in a message, in order. Nil finds none.
type Placeholders func(message []byte) []Placeholder

func (p Placeholders) in(message []byte) []Placeholder {
	if p == nil {
		return nil
	}
	return p(message)
}

// SameMessage reports whether two texts can be what Burp showed of one message at different times.
// A partial text counts up to its cut, or up to its first placeholder.
func (p Placeholders) SameMessage(a []byte, aPartial bool, b []byte, bPartial bool) bool {
	if aPartial {
		a = p.beforeFirst(a)
	}
	if bPartial {
		b = p.beforeFirst(b)
	}
	return bytes.Equal(a, b) || aPartial && bytes.HasPrefix(b, a) || bPartial && bytes.HasPrefix(a, b)
}

// beforeFirst also drops the spaces and the quote before the placeholder, since a redaction may write those anew.
func (p Placeholders) beforeFirst(message []byte) []byte {
	found := p.in(message)
	if len(found) == 0 {
		return message
	}
	return bytes.TrimRight(message[:found[0].Start], ` "`)
}

// oneValue matches what one placeholder can hide. A redaction may run over into the name of the next header.
var oneValue = lazyregexp.New(`^[^\n]*(?:\n\S*)?$`)

// A messagePattern is what is left of one message: pieces, with a hidden value between each two.
type messagePattern struct {
	pieces [][]byte
	open   bool // the message may go on after the last piece
}

// A pattern is one way to read a partial exchange. It has the request first, then the response.
type pattern [2]messagePattern

// patternsOf returns two patterns for an exchange with placeholders, since real traffic can hold their text too.
func (p Placeholders) patternsOf(x httpmsg.Exchange) []pattern {
	requestOpen := !endsAsDeclared(x.Request)
	literal := pattern{splitAt(nil, x.Request, requestOpen), splitAt(nil, x.Response, true)}
	inRequest, inResponse := p.in(x.Request), p.in(x.Response)
	if len(inRequest)+len(inResponse) == 0 {
		return []pattern{literal}
	}
	return []pattern{literal, {
		splitAt(inRequest, x.Request, requestOpen && len(x.Response) == 0),
		splitAt(inResponse, x.Response, true),
	}}
}

func endsAsDeclared(request []byte) bool {
	m := httpmsg.Parse(request)
	length := m.Get("Content-Length")
	return bytes.HasSuffix(m.Head, []byte("\n\r\n")) && m.Get("Transfer-Encoding") == "" &&
		(length == strconv.Itoa(len(m.Body)) || length == "" && len(m.Body) == 0)
}

func splitAt(placeholders []Placeholder, message []byte, open bool) messagePattern {
	var pieces [][]byte
	from := 0
	for _, p := range placeholders {
		pieces = append(pieces, message[from:p.Start])
		from = p.End
	}
	return messagePattern{append(pieces, message[from:]), open}
}

// agreement returns how many bytes of partial show that whole is the same exchange, or 0 if it is another.
func (p Placeholders) agreement(partial, whole httpmsg.Exchange) int {
	for _, pattern := range p.patternsOf(partial) {
		if pattern.fits(whole) {
			return pattern.size()
		}
	}
	return 0
}

func (p pattern) fits(whole httpmsg.Exchange) bool {
	return p[0].fits(whole.Request) && p[1].fits(whole.Response)
}

func (p pattern) size() (n int) {
	for _, message := range p {
		for _, piece := range message.pieces {
			n += len(piece)
		}
	}
	return n
}

func (p messagePattern) fits(whole []byte) bool {
	rest, ok := bytes.CutPrefix(whole, p.pieces[0])
	if !ok {
		return false
	}
	for i := 1; i < len(p.pieces); i++ {
		piece := p.pieces[i]
		at := bytes.Index(rest, piece)
		if i == len(p.pieces)-1 && bytes.HasSuffix(rest, piece) && (!p.open || len(piece) == 0) {
			at = len(rest) - len(piece)
		}
		if at < 0 || !isOneValue(p.pieces[i-1], rest[:at]) {
			return false
		}
		rest = rest[at+len(piece):]
	}
	return p.open || len(rest) == 0
}

// isOneValue reports whether a placeholder can stand for hidden, after the text before it.
func isOneValue(before, hidden []byte) bool {
	nextParameter := bytes.HasSuffix(before, []byte("=")) && bytes.ContainsRune(hidden, '&')
	nextString := bytes.HasSuffix(before, []byte(`"`)) && bytes.ContainsRune(hidden, '"')
	return !nextParameter && !nextString && oneValue().Match(hidden)
}
