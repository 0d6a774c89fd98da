package privacy

import (
	"strings"

	"belay/internal/httpmsg"
	"belay/privacy/internal/decode"
	"belay/privacy/internal/detect"
	"belay/privacy/internal/word"
)

// RulesVersion must be raised whenever the rules find more than before. Stored traffic is then read again.
const RulesVersion = 1

// Kind is the kind of a secret, or Host. The numbers are stored.
type Kind uint8

// The kinds.
const (
	Cookie     = Kind(detect.Cookie)
	JWT        = Kind(detect.JWT)
	Password   = Kind(detect.Password)
	Credential = Kind(detect.Credential)
	Key        = Kind(detect.Key)
	Custom     = Kind(detect.Pattern) // hidden by the tester, in every mode
	Host       = Kind(detect.Host)
)

// Sighting is one occurrence of a secret or a host: how it was spelled, and where it stood. Sightings are what the
// store keeps of all that the redactor has learned. They fill Known, and say where Restore may put a secret.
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
	if s.Kind == Host {
		return strings.ToLower(string(plain))
	}
	return string(plusAsSpace(plain))
}

// Whole is false for a value that Burp cut short, which must never be sent.
func (s Sighting) Whole() bool { return detect.Flags(s.Flags)&detect.Cut == 0 }

// Learnable reports whether the sighting should be added to Known. It is false for
// a copy of a known value, a whole range of base64 or hex, and the match of a pattern.
func (s Sighting) Learnable() bool {
	return detect.Flags(s.Flags)&(detect.Copy|detect.Packed) == 0 && s.Kind <= Host && (s.Kind != Custom || s.Place == Place{})
}

// A SightingFinder lists the secrets and hosts that the rules find in traffic, whatever the mode.
// The zero value is ready. It keeps its working memory between calls, so it is not safe for concurrent use.
type SightingFinder struct{ layers layerReader }

// InExchange returns the sightings in an exchange, and one of its host. Nothing that a model wrote is among them.
func (f *SightingFinder) InExchange(x httpmsg.Exchange) []Sighting {
	var written writtenIndex
	first := requestHead
	if parseProvenance(x.Draft.Provenance).mode != Off { // in Off, what the model writes may be real
		written = newWrittenIndex(x.Draft.Text)
		first = responseHead
	}
	all := f.inPieces(exchangePieces(x)[first:], written)
	for i := range all {
		all[i].locate(x)
	}
	return append(all, Sighting{Kind: Host, Flags: uint8(detect.Named), Spelling: x.Target.Host})
}

// InSocketMessage returns the sightings in a WebSocket message. It does not copy the payload, which can be very large.
func (f *SightingFinder) InSocketMessage(m httpmsg.SocketMessage) []Sighting {
	body := untypedPiece(m.Payload)
	body.body = true
	body.mediaType = "text/plain"
	body.cut = m.Partial && !body.withheld()
	body.dropHalfEscape()
	return f.inPieces([]piece{body}, writtenIndex{})
}

// inPieces lists each host only once, and leaves out the guessable values that a model wrote.
func (f *SightingFinder) inPieces(pieces []piece, written writtenIndex) (all []Sighting) {
	f.layers.detector.Hosts = true
	hosts := map[string]bool{}
	for i := range pieces {
		f.layers.walk(f.layers.scan(&pieces[i]), func(l *layer) {
			l.eachFound(func(span detect.Span) {
				v := span.In(l.text)
				if written.holds(v, span) || span.Kind == detect.Host && hosts[string(v)] {
					return
				}
				all = append(all, newSighting(&pieces[i], l, span))
				if span.Kind == detect.Host {
					hosts[string(v)] = true
				}
			})
		})
	}
	return all
}
