package privacy

import (
	"bytes"
	"net/textproto"
	"strings"

	"belay/privacy/internal/decode"
	"belay/privacy/internal/detect"
	"belay/privacy/internal/word"
)

// Place is where in a message a value stands. Its strings are stored.
type Place struct {
	Part     string // URL, cookie, body, or a header's name
	Encoding string // how that part escapes a value; empty if the value was inside a further encoding
	Lead     string // the name and the punctuation before the value, as written
}

// The parts that are not a header.
const (
	inURL    = "URL"
	inCookie = "cookie"
	inBody   = "body"
)

// The encodings.
const (
	asIs    = "none"
	asPath  = "path"
	asQuery = "query"
	asJSON  = "json"
	asXML   = "xml"
)

// String names the place for the tester.
func (p Place) String() string {
	name := nameIn(p.Lead)
	switch {
	case p.Part == inCookie:
		return strings.TrimSpace("the cookie " + name)
	case p.Part != inURL && p.Part != inBody:
		return "the " + p.Part + " header"
	case name == "":
		return "the " + p.Part
	}
	return name + " in the " + p.Part
}

// SeenAt reports whether the secret was seen in the same field as at.
func (s Sighting) SeenAt(at Place) bool {
	return s.Place.Part == at.Part && (s.Place.String() == at.String() || s.Name == nameIn(at.Lead))
}

// leadOf returns the name and the punctuation that end the text before a value.
func leadOf(before []byte) string {
	const punctuation, name = 8, 40
	const class = word.Name | word.Subscript
	end := len(before)
	for end > 0 && end > len(before)-punctuation && !word.Is(before[end-1], class) {
		end--
	}
	return string(before[word.SkipBack(before, end, end-name, class):])
}

// nameIn returns the field's name in a lead, or "" if the lead has none.
func nameIn(lead string) string {
	plain := decode.Unescape([]byte(lead))
	end := len(plain)
	for end > 0 && !word.Is(plain[end-1], word.Name|word.Subscript) {
		end--
	}
	if !bytes.ContainsAny(plain[end:], "=:>") { // a word in prose, or in a path
		return ""
	}
	return string(plain[word.SkipBack(plain, end, 0, word.Name|word.Subscript):end])
}

// A lineCursor finds the line of an offset in a head, without going back to the start for each.
type lineCursor struct {
	start, end int
	query      int // the offset of the line's first "?", or end
}

func (c *lineCursor) seek(head []byte, offset int) {
	if offset >= c.start && offset < c.end {
		return
	}
	c.start = bytes.LastIndexByte(head[:offset], '\n') + 1
	c.end = word.Until(head, offset, word.Newline)
	c.query = c.end
	if i := bytes.IndexByte(head[c.start:c.end], '?'); i >= 0 {
		c.query = c.start + i
	}
}

func (p *piece) placeAt(offset int) Place {
	place := Place{Encoding: asIs, Lead: leadOf(p.text[:offset])}
	switch {
	case p.body:
		place.Part, place.Encoding = inBody, bodyEncoding(p.mediaType)
		return place
	case p.form != detect.HTTPHead:
		return Place{Lead: place.Lead, Encoding: asIs}
	}
	line := &p.lines
	line.seek(p.text, offset)
	name := string(p.text[line.start:word.Skip(p.text[:min(offset, line.start+100)], line.start, word.Name)])
	place.Part = textproto.CanonicalMIMEHeaderKey(name)
	switch {
	case line.start == 0:
		place.Part, place.Encoding = inURL, asPath
	case strings.Contains(strings.ToLower(name), "cookie"):
		place.Part = inCookie
		return place
	}
	if offset > line.query {
		place.Encoding = asQuery
	}
	return place
}

func bodyEncoding(mediaType string) string {
	switch {
	case strings.HasSuffix(mediaType, "urlencoded"):
		return asQuery
	case strings.Contains(mediaType, "json") || strings.Contains(mediaType, "script"):
		return asJSON
	case strings.Contains(mediaType, "xml") || strings.Contains(mediaType, "html"):
		return asXML
	}
	return asIs
}
