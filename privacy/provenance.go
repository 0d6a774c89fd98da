package privacy

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strings"

	"belay/privacy/internal/decode"
	"belay/privacy/internal/detect"
)

// A provenance records the mode that a model wrote a text in, and which of its words may be guesses. It is
// stored beside the text as a string, the mode's name and then the fingerprints, and is never shown to a model.
type provenance struct {
	mode Mode
	// guesses are the known values in the text that its author had never been shown. Hiding one would confirm it.
	guesses fingerprints
	// lookAlikes are the words in the text that could have been a hidden value, whether they are or not.
	lookAlikes fingerprints
	// inherited says that the text edits an earlier draft, which another chat may have written.
	inherited bool
}

// fingerprints is a set of the short hashes that fingerprintOf makes.
type fingerprints map[string]bool

const (
	lookAlikePrefix = "?"
	inheritedField  = "inherited"
)

func (p provenance) String() string {
	fields := append([]string{p.mode.String()}, slices.Sorted(maps.Keys(p.guesses))...)
	for _, fingerprint := range slices.Sorted(maps.Keys(p.lookAlikes)) {
		fields = append(fields, lookAlikePrefix+fingerprint)
	}
	if p.inherited {
		fields = append(fields, inheritedField)
	}
	return strings.Join(fields, " ")
}

// parseProvenance reads what String wrote. A record without a valid mode counts as Off, which is trusted least.
func parseProvenance(text string) provenance {
	name, rest, _ := strings.Cut(text, " ")
	mode, err := ParseMode(name)
	if err != nil {
		return provenance{mode: Off}
	}
	p := provenance{mode: mode, guesses: fingerprints{}, lookAlikes: fingerprints{}}
	for field := range strings.FieldsSeq(rest) {
		switch {
		case field == inheritedField:
			p.inherited = true
		case strings.HasPrefix(field, lookAlikePrefix):
			p.lookAlikes[field[len(lookAlikePrefix):]] = true
		default:
			p.guesses[field] = true
		}
	}
	return p
}

func fingerprintOf(value []byte) string {
	sum := sha256.Sum256([]byte(normalize(value)))
	return hex.EncodeToString(sum[:6])
}

// normalize returns a text with no escapes and no capitals, so that all its spellings compare equal.
func normalize(text []byte) string {
	return fold(string(decode.Unescape(text)))
}

// plusAsSpace replaces each plus, which a form writes for a space, so that both spellings compare equal.
func plusAsSpace(v []byte) []byte { return bytes.ReplaceAll(v, []byte("+"), []byte(" ")) }

// knownValuesIn returns the known values and the matches of patterns in a text, in any encoding.
// Each is normalized, and keyed by its fingerprint.
func knownValuesIn(r *Redactor, text string) map[string]string {
	found := map[string]string{}
	p := newPass(r)
	p.rules = false
	p.search.Hosts = false
	p.onMatch = func(value []byte) { found[fingerprintOf(value)] = normalize(value) }
	p.run([]piece{{text: []byte(text)}}, func(int, spans) {})
	return found
}

// lookAlikesIn returns the words in a text, in any encoding, that have the shape of a hidden value or a pattern.
// The keys are the normalized words, and each value says whether the match is close.
func lookAlikesIn(r *Redactor, text string) map[string]bool {
	found := map[string]bool{}
	shapes := hiddenShapes(r)
	if len(shapes) == 0 {
		return found
	}
	layers := layerReader{detector: detect.Detector{NoSecrets: true}}
	layers.walk(layers.scan(&piece{text: []byte(text)}), func(l *layer) {
		for _, s := range shapes {
			for m := range s.Matches(l.text) {
				words := normalize(l.text[m.Start:m.End])
				found[words] = found[words] || m.Close
			}
		}
	})
	return found
}
