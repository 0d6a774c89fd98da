package privacy

import (
	"bytes"
	"io"
	"strings"

	"belay/privacy/internal/detect"
	"belay/privacy/internal/known"
	"belay/privacy/internal/word"
)

// output is where redacted text goes. Its errors are looked at once, at the end.
type output interface {
	io.Writer
	io.StringWriter
}

func (p *pass) write(out output, piece *piece, found spans) {
	p.replace(out, piece, found, func(span detect.Span) { _, _ = out.WriteString(p.marker(piece.text, span, "")) })
}

// replace copies a piece to out, and leaves it to standIn to write something for each span.
func (p *pass) replace(out output, piece *piece, found spans, standIn func(detect.Span)) {
	text, at, end := piece.text, piece.before, len(piece.text)-piece.after
	for span := range detect.KeepJSONValid(text, found) {
		if int(span.End) <= piece.before && piece.before > 0 || int(span.Start) >= end && piece.after > 0 {
			continue
		}
		_, _ = out.Write(text[at:max(at, int(span.Start))])
		if span.Flags&detect.BareNumber == 0 {
			standIn(span)
		} else {
			_, _ = out.WriteString(`"`)
			standIn(span)
			_, _ = out.WriteString(`"`)
		}
		at = min(int(span.End), end)
	}
	if piece.cut && p.rules {
		// These few bytes could start a known value, and are too few to tell.
		end = word.SkipBack(text, end, max(at, end-known.Shortest+1), word.Token)
	}
	_, _ = out.Write(text[at:end])
}

func (p *pass) marker(text []byte, span detect.Span, handle string) string {
	v := span.In(text)
	if span.Kind != detect.Host || p.wrote(v, span) {
		return Marker(Kind(span.Kind), handle)
	}
	if p.origin.Blind {
		return blindAlias
	}
	slot := p.recentHost(v)
	if slot.name != string(v) || slot.alias == "" {
		*slot = recentHost{string(v), p.keys.Handle(Sighting{Kind: Host, Spelling: string(v)})}
	}
	return slot.alias
}

func (p *pass) clean(pieces []piece) []Clean {
	cleaned := make([]Clean, len(pieces))
	collect := func(i int, found spans) { cleaned[i] = p.collectText(&pieces[i], found) }
	p.run(pieces, collect)
	if len(p.later) > 0 { // only now is it known which shapes must go
		p.surveyed = true
		p.run(pieces, collect)
	}
	return cleaned
}

// cleanText unpacks the bodies of HTTP messages, unless a model made the text, which must then stay as it is.
func (p *pass) cleanText(text string) Clean {
	if p.origin.Derived {
		return p.clean([]piece{{text: []byte(text)}})[0]
	}
	return Join(p.clean(split([]byte(text)))...)
}

// collectText is collect, but withholds a body that hiding leaves binary.
func (p *pass) collectText(piece *piece, found spans) Clean {
	c := p.collect(piece, found)
	if m := piece.nearlyBinary; m != nil {
		if line, withheld := m.WithheldIfBinary([]byte(c.text)); withheld {
			return Clean{text: string(line)}
		}
	}
	return c
}

// stream is collectText with plain markers. It holds back only a body that may be withheld.
func (p *pass) stream(out output, piece *piece, found spans) {
	if piece.nearlyBinary == nil {
		p.write(out, piece, found)
		return
	}
	redacted := bytes.NewBuffer(make([]byte, 0, len(piece.text)))
	p.write(redacted, piece, found)
	text, _ := piece.nearlyBinary.WithheldIfBinary(redacted.Bytes())
	_, _ = out.Write(text)
}

// collect writes a piece with handles and marks, if there is an engagement to give them meaning.
func (p *pass) collect(piece *piece, found spans) (c Clean) {
	var out strings.Builder
	out.Grow(len(piece.text))
	if p.known == nil {
		p.write(&out, piece, found)
		return Clean{text: out.String()}
	}
	p.replace(&out, piece, found, func(span detect.Span) {
		hidden := &Hidden{Sighting: piece.sighting(sight{piece.text, span, -1}), Rule: ruleOf(span)}
		if p.restorable(piece, span) {
			hidden.Handle = p.keys.Handle(hidden.Sighting)
		}
		hidden.StandIn = p.marker(piece.text, span, hidden.Handle)
		c.marks = append(c.marks, mark{start: out.Len(), end: out.Len() + len(hidden.StandIn), hidden: hidden})
		out.WriteString(hidden.StandIn)
	})
	c.text = out.String()
	if p.rules && !p.origin.Derived {
		c.markSuspects()
	}
	return c.from(p.origin)
}

// restorable is false for half a secret, and where a handle would let the model test a guess.
func (p *pass) restorable(piece *piece, span detect.Span) bool {
	byValue := span.Kind == detect.Pattern || span.Flags&(detect.Copy|detect.Packed) != 0
	besideGuesses := p.hidesLookAlikes() || span.Kind == detect.Pattern && p.written != ""
	if besideGuesses && byValue && span.Kind != detect.Host && (span.Flags&detect.Packed != 0 || !isUnguessable(piece.text, span)) {
		return false
	}
	if p.origin.Derived {
		return span.Flags&detect.Copy != 0 && !p.origin.Blind
	}
	return (!piece.cut || int(span.End) < len(piece.text) || span.Kind == detect.Host) && !p.partlyWrote(span.In(piece.text), span)
}

func (c *Clean) markSuspects() {
	const context = 40
	for span := range detect.Suspects([]byte(c.text)) {
		start, end := int(span.Start), int(span.End)
		before := c.text[c.runeStart(max(0, start-context)):start]
		suspect := &Suspect{Value: c.text[start:end], Before: before[strings.LastIndexByte(before, '\n')+1:]}
		c.marks = append(c.marks, mark{start: start, end: end, suspect: suspect})
	}
}

func ruleOf(span detect.Span) string {
	switch {
	case span.Flags&detect.Packed != 0:
		return "base64 or hex that holds something hidden"
	case span.Kind == detect.Pattern && span.Flags&detect.Copy != 0:
		return "a value that you hid"
	case span.Kind != detect.Host && span.Flags&detect.Copy != 0:
		return "a copy of a known secret"
	}
	return [...]string{
		detect.Cookie: "a cookie", detect.JWT: "a JWT", detect.Password: "a password's name", detect.Credential: "a credential's name",
		detect.Key: "a key's shape", detect.Pattern: "your pattern", detect.Host: "a host", detect.TooDeep: "over 8 encodings deep",
	}[span.Kind]
}

// Marker returns the stand-in for a secret. No other place spells one out.
func Marker(kind Kind, handle string) string {
	marker := "[REDACTED]"
	switch kind {
	case Cookie:
		marker = "[STRIPPED]"
	case JWT:
		marker = "[JWT_REDACTED]"
	}
	if handle == "" {
		return marker
	}
	return marker[:len(marker)-1] + ":" + handle + "]"
}
