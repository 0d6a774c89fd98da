package privacy

import (
	"regexp"
	"slices"
	"sync"

	"belay/internal/httpmsg"
	"belay/privacy/internal/decode"
	"belay/privacy/internal/detect"
	"belay/privacy/internal/known"
	"belay/privacy/internal/word"
)

// RulesVersion rises whenever the rules find more than before, so that stored traffic is read again.
const RulesVersion = 1

// Kind is what was seen. The numbers are stored.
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

// Sighting is a secret or a host where it was seen.
type Sighting struct {
	Kind     Kind
	Flags    uint8  // the scanner's own, to be kept with it
	Spelling string // as it stood, with its escapes
	Name     string // of its field, if any
	Place    Place

	// The exchange that held it, if any.
	Exchange int64
	Target   httpmsg.Target
	Guessed  bool
}

func (s *Sighting) locate(x httpmsg.Exchange) {
	if s.Kind != Host {
		s.Exchange, s.Target, s.Guessed = x.ID, x.Target, x.Guessed
	}
}

func (piece *piece) sighting(s sight) Sighting {
	seen := Sighting{Kind: Kind(s.span.Kind), Flags: uint8(s.span.Flags), Spelling: string(s.span.In(s.text))}
	if seen.Kind == Host {
		return Sighting{Kind: Host, Spelling: seen.Value()}
	}
	before := s.text[:s.span.Start]
	if s.outer >= 0 {
		seen.Place = Place{Part: piece.placeAt(s.outer).Part}
	} else {
		seen.Place = piece.placeAt(len(before))
	}
	if s.span.NameGap > 0 {
		name := before[len(before)-int(s.span.NameGap):]
		seen.Name = string(decode.Unescape(name[:word.Skip(name, 0, word.Name|word.Subscript)]))
	} else {
		seen.Name = nameIn(leadOf(before))
	}
	return seen
}

// Spotter returns a function that gives the secrets and hosts which the rules find in an exchange, whatever the
// mode. Nothing that a model wrote is among them. It keeps its working memory, so it takes one exchange at a time.
func Spotter() func(httpmsg.Exchange) []Sighting { return (&Redactor{}).newPass().spot }

func (p *pass) spot(x httpmsg.Exchange) []Sighting {
	pieces := piecesOf(x)[1:]
	p.own = nil
	if x.Draft.Stamp != "" && parseStamp(x.Draft.Stamp).mode != Off { // in Off, what the model writes may be real
		p.spare(x.Draft.Text)
		pieces = pieces[2:]
	}
	all := p.sightings(pieces)
	for i := range all {
		all[i].locate(x)
	}
	return append(all, Sighting{Kind: Host, Flags: uint8(detect.Named), Spelling: x.Target.Host})
}

func (p *pass) sightings(pieces []piece) (all []Sighting) {
	hosts := map[string]bool{}
	for i := range pieces {
		p.read(&pieces[i])
		p.visitAll(&pieces[i], func(s sight) {
			v := s.span.In(s.text)
			if p.wrote(v, s.span) || s.span.Kind == detect.Host && hosts[string(v)] {
				return
			}
			if all = append(all, pieces[i].sighting(s)); s.span.Kind == detect.Host {
				hosts[string(v)] = true
			}
		})
	}
	return all
}

// Whole is false for a value that Burp cut short, which must never be sent.
func (s Sighting) Whole() bool { return detect.Flags(s.Flags)&detect.Cut == 0 }

// Teaches is false for a sighting that Known has no use for, such as a copy of a known value.
func (s Sighting) Teaches() bool {
	return detect.Flags(s.Flags)&(detect.Copy|detect.Packed) == 0 && s.Kind <= Host && (s.Kind != Custom || s.Place == Place{})
}

// Known is the secrets and hosts of one engagement. The zero value is empty,
// and it is safe for concurrent use.
type Known struct {
	mu     sync.RWMutex
	set    known.Set
	short  []*regexp.Regexp // values that the tester hid, too short for the set
	shapes []shape          // of the values that the tester hid and a model could guess
}

// Add learns sightings.
func (k *Known) Add(seen ...Sighting) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, s := range seen {
		k.add(s)
	}
	k.set.Index()
}

func (k *Known) add(s Sighting) {
	if s.Kind == Custom {
		k.addShape(decode.Unescape([]byte(s.Spelling)))
	}
	switch v, flags := []byte(s.Spelling), detect.Flags(s.Flags); {
	case s.Kind == Host:
		k.set.AddHost(v, flags&detect.Named != 0)
	case s.Kind == Custom && len(decode.Unescape(v)) < known.Shortest:
		k.short = append(k.short, regexp.MustCompile("(?i)"+regexp.QuoteMeta(string([]rune(s.Spelling)))))
		k.set.Version++
	default:
		k.set.AddSecret(v, detect.Kind(s.Kind), flags)
	}
}

func (k *Known) addShape(hidden []byte) {
	if known.StrengthOf(hidden, detect.Pattern, 0) == known.Unguessable {
		return
	}
	const longest = 200 // the start of a longer value stands for it
	letters := []rune(string(hidden))
	pattern := shapeText(string(letters[:min(len(letters), longest)]))
	if len(letters) > longest {
		pattern += `(?s:.*)`
	}
	if !slices.ContainsFunc(k.shapes, func(s shape) bool { return s.String() == pattern }) {
		k.shapes = append(k.shapes, shape{regexp.MustCompile(pattern)})
	}
}

// AddText learns what the rules find in a text, such as one that the tester typed.
func (k *Known) AddText(text string) {
	k.Add((&Redactor{}).newPass().sightings(split([]byte(text)))...)
}

// Version changes whenever text might now be redacted differently.
func (k *Known) Version() int {
	k.mu.RLock()
	defer k.mu.RUnlock()
	return k.set.Version
}
