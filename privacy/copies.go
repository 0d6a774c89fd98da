package privacy

import (
	"strings"

	"belay/internal/httpmsg"
	"belay/privacy/internal/decode"
	"belay/privacy/internal/detect"
	"belay/privacy/internal/known"
)

// Erased stands where a secret has been removed for good.
const Erased = "[forgotten]"

// Copies finds some secrets and hosts wherever a redactor that knows them
// would, also encoded or cut short. It is not safe for concurrent use.
type Copies struct {
	known Known
	pass  *pass
	spans detect.List
}

// NewCopies returns a finder of those sightings that teach a redactor anything.
func NewCopies(of []Sighting) *Copies {
	c := &Copies{}
	for _, s := range of {
		if s.Teaches() {
			c.known.add(s)
		}
	}
	c.known.set.Index()
	c.pass = (&Redactor{mode: Off, known: &c.known}).newPass()
	c.pass.search = known.Search{Secrets: known.Wordlike}
	return c
}

// InExchange calls found for each copy in x. What it passes holds nothing but
// the copy itself, and is enough for a redactor to go on hiding that.
func (c *Copies) InExchange(x httpmsg.Exchange, found func(Sighting)) { c.in(piecesOf(x), found) }

// InText is InExchange for any text.
func (c *Copies) InText(text string, found func(Sighting)) {
	c.in([]piece{{text: []byte(text)}}, found)
}

func (c *Copies) in(pieces []piece, found func(Sighting)) {
	for i := range pieces {
		c.pass.read(&pieces[i])
		c.inLayer(pieces[i].text, &pieces[i].reading, 0, pieces[i].cut, found)
	}
}

func (c *Copies) inLayer(text []byte, reading *detect.Findings, depth int, cut bool, found func(Sighting)) {
	c.spans.Reset()
	c.known.set.Find(&c.spans, text, reading, known.Search{Secrets: known.Wordlike, Hosts: true, Cut: cut, Shortened: true})
	for i := range c.spans.Len() {
		span := c.spans.At(i)
		found(sightingOfCopy(span.In(text), span.Kind, cut && int(span.End) == len(text)))
	}
	if depth == decode.MaxDepth {
		return
	}
	for stretch := range reading.Encoded {
		inner, below := c.pass.open(text, stretch, depth)
		c.inLayer(inner, &below.reading, depth+1, cut && int(stretch.End) == len(text), found)
	}
}

func sightingOfCopy(v []byte, kind detect.Kind, cut bool) Sighting {
	if kind == detect.Host {
		return Sighting{Kind: Host, Flags: uint8(detect.Named), Spelling: strings.ToLower(string(v))}
	}
	flags := detect.Named
	if cut {
		flags |= detect.Cut
	}
	// A small part of a secret, judged by itself, would pass for a common word.
	if known.StrengthOf(decode.Unescape(v), kind, flags) == known.Common {
		kind = detect.Key
	}
	return Sighting{Kind: Kind(kind), Flags: uint8(flags), Spelling: string(v)}
}

// Erase returns text with Erased in the place of each copy of a secret.
func (c *Copies) Erase(text string) string {
	var out strings.Builder
	copied := 0
	c.pass.run([]piece{{text: []byte(text)}}, func(_ int, found spans) {
		for span := range found {
			out.WriteString(text[copied:span.Start] + Erased)
			copied = int(span.End)
		}
	})
	return out.String() + text[copied:]
}
