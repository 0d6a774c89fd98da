package privacy

import (
	"strings"

	"belay/internal/httpmsg"
	"belay/privacy/internal/decode"
	"belay/privacy/internal/detect"
	"belay/privacy/internal/known"
	"belay/privacy/internal/word"
)

// RulesVersion must be raised whenever the rules find more than before. Stored traffic is then read again.
const RulesVersion = 3

// Sighting is one occurrence of a secret, personal data, a host or an id: how it was spelled, and where it stood. Sightings
// are what the store keeps of all that the redactor has learned. They fill Known, and say where Restore may put a value.
type Sighting struct {
	Kind     Kind
	Flags    uint8  // how it was found; other packages only store this
	Spelling string // as it stood, with its escapes
	Name     string // of its field, if any
	Place    Place

	// The exchange that held it, if any.
	Exchange int64
	Target   httpmsg.Target
	Guessed  bool // Target is only a guess
}

// newSighting describes a span that was found in the layer l of a piece.
func newSighting(p *piece, l *layer, span detect.Span) Sighting {
	seen := Sighting{Kind: Kind(span.Kind), Flags: uint8(span.Flags), Spelling: string(span.In(l.text))}
	if seen.Kind == Host {
		return Sighting{Kind: Host, Spelling: seen.Value()}
	}
	if seen.Kind == RecordID {
		return seen
	}
	before := l.text[:span.Start]
	if l.depth > 0 {
		seen.Place = Place{Part: p.placeAt(l.outer).Part}
	} else {
		seen.Place = p.placeAt(len(before))
	}
	if span.NameGap > 0 {
		name := before[len(before)-int(span.NameGap):]
		seen.Name = string(decode.Unescape(name[:word.Skip(name, 0, word.Name|word.Subscript)]))
	} else {
		seen.Name = nameIn(leadOf(before))
	}
	return seen
}

func (s *Sighting) locate(x httpmsg.Exchange) {
	if s.Kind != Host {
		s.Exchange = x.ID
		s.Target = x.Target
		s.Guessed = x.Guessed
	}
}

// Value returns what all spellings of the secret or host have in common. It is for comparing, not for sending.
func (s Sighting) Value() string {
	plain := decode.Unescape([]byte(s.Spelling))
	switch s.Kind {
	case Host:
		return strings.ToLower(string(plain))
	case Email:
		return strings.ToLower(string(plusAsSpace(plain)))
	case Phone, Card, IBAN, NationalID:
		return strings.ToUpper(string(known.WithoutSeparators(plain)))
	}
	return string(plusAsSpace(plain))
}

// Whole is false for a value that Burp cut short, which must never be sent.
func (s Sighting) Whole() bool { return detect.Flags(s.Flags)&detect.Cut == 0 }

// Learnable reports whether the sighting should be added to Known. It is false for
// a copy of a known value, a whole range of base64 or hex, and the match of a pattern.
func (s Sighting) Learnable() bool {
	return detect.Flags(s.Flags)&(detect.Copy|detect.Packed) == 0 && detect.Kind(s.Kind) != detect.TooDeep &&
		(s.Kind != Custom || s.Place == Place{})
}
