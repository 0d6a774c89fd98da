package privacy

import (
	"regexp"
	"slices"
	"sync"

	"belay/privacy/internal/decode"
	"belay/privacy/internal/detect"
	"belay/privacy/internal/known"
	"belay/privacy/internal/shape"
)

// Known is the secrets, personal data and hosts of one engagement, whose copies a redactor hides wherever they
// stand. It also holds the ids that need not be hidden.
// The zero value is empty, and it is safe for concurrent use.
type Known struct {
	mu     sync.RWMutex
	set    known.Set
	short  []*regexp.Regexp // values that the tester hid, too short for the set
	shapes []shape.Shape    // of the values that the tester hid and a model could guess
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

// AddText learns what the rules find in a text, such as one that the tester typed.
func (k *Known) AddText(text string) {
	var finder SightingFinder
	k.Add(finder.inPieces(splitMessages([]byte(text)), writtenIndex{})...)
}

// Version changes whenever text might now be redacted differently.
func (k *Known) Version() int {
	k.mu.RLock()
	defer k.mu.RUnlock()
	return k.set.Version
}

func (k *Known) add(s Sighting) {
	if s.Kind == Custom {
		k.addShape(decode.Unescape([]byte(s.Spelling)))
	}
	switch v, flags := []byte(s.Spelling), detect.Flags(s.Flags); {
	case s.Kind == Host:
		k.set.AddHost(v, flags&detect.Named != 0)
	case s.Kind == Custom && len(decode.Unescape(v)) < known.Shortest:
		k.short = append(k.short, regexp.MustCompile("(?i)"+literalPattern(s.Spelling)))
		k.set.Version++
	default:
		k.set.Add(v, detect.Kind(s.Kind), flags)
	}
}

func (k *Known) addShape(hidden []byte) {
	if known.StrengthOf(hidden, detect.Pattern, 0) == known.Unguessable {
		return
	}
	const longest = 200 // a longer value is matched by the shape of its start
	letters := []rune(string(hidden))
	expression := shape.Expression(string(letters[:min(len(letters), longest)]))
	if len(letters) > longest {
		expression += `(?s:.*)`
	}
	if !slices.ContainsFunc(k.shapes, func(s shape.Shape) bool { return s.String() == expression }) {
		k.shapes = append(k.shapes, shape.MustCompile(expression))
	}
}
