package privacy

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strings"

	"belay/privacy/internal/decode"
)

// A stamp says how things stood when a model wrote a text. It is stored beside
// the text, as the mode's name and then the fingerprints, and is never shown.
type stamp struct {
	mode Mode
	// guesses are the known values in the text that its author had never read. To hide one would confirm it.
	guesses fingerprints
	// lookAlikes are the words in it that could have been a hidden value, whether they are or not.
	lookAlikes fingerprints
	// inherited says that it edits an earlier draft, which another chat may have written.
	inherited bool
}

type fingerprints map[string]bool

const (
	lookAlikePrefix = "?"
	inheritedField  = "inherited"
)

func (s stamp) String() string {
	fields := append([]string{s.mode.String()}, slices.Sorted(maps.Keys(s.guesses))...)
	for _, fingerprint := range slices.Sorted(maps.Keys(s.lookAlikes)) {
		fields = append(fields, lookAlikePrefix+fingerprint)
	}
	if s.inherited {
		fields = append(fields, inheritedField)
	}
	return strings.Join(fields, " ")
}

// parseStamp takes a text with no mode for one written in Off, which is trusted least.
func parseStamp(text string) stamp {
	name, rest, _ := strings.Cut(text, " ")
	mode, err := ParseMode(name)
	if err != nil {
		return stamp{mode: Off}
	}
	s := stamp{mode: mode, guesses: fingerprints{}, lookAlikes: fingerprints{}}
	for field := range strings.FieldsSeq(rest) {
		switch {
		case field == inheritedField:
			s.inherited = true
		case strings.HasPrefix(field, lookAlikePrefix):
			s.lookAlikes[field[len(lookAlikePrefix):]] = true
		default:
			s.guesses[field] = true
		}
	}
	return s
}

func fingerprintOf(value []byte) string {
	sum := sha256.Sum256([]byte(folded(value)))
	return hex.EncodeToString(sum[:6])
}

// folded returns a text with no escapes and no capitals, so that all its spellings are one.
func folded(text []byte) string { return strings.ToLower(string(spaced(decode.Unescape(text)))) }
