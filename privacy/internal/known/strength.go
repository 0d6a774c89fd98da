package known

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strings"

	"belay/privacy/internal/detect"
	"belay/privacy/internal/word"
)

// Strength says where copies of a value are hidden.
type Strength uint8

// The strengths.
const (
	Common      Strength = iota // nowhere: a target could blank out a page by setting such a value as a cookie
	Wordlike                    // where it is a whole word
	Weak                        // anywhere in traffic
	Unguessable                 // even in text that the model made, since a match there confirms no guess
)

// unguessable is the least length of a random value that nobody could guess.
const unguessable = 16

// StrengthOf returns the strength of a secret's value.
func StrengthOf(v []byte, kind detect.Kind, flags detect.Flags) Strength {
	const longWord = 12
	plainCookie := kind == detect.Cookie && flags&detect.Named == 0
	switch {
	case kind.IsPersonal():
		return strengthOfPersonal(v, kind)
	case len(v) < Shortest, kind != detect.Key && len(v) < unguessable && word.WellKnown(v):
		return Common
	case plainCookie && (v[0] == '/' || word.Starts(v, "http")):
		return Common
	case kind == detect.Password && len(v) < 2*unguessable:
	case kind == detect.Key, kind == detect.JWT:
		return Unguessable
	case len(v) >= unguessable && word.Random(v):
		return strengthOfRandom(v, kind)
	case plainCookie && !word.Random(v) && (len(v) < longWord || !word.Only(v, word.Alnum) || word.Only(v, word.Digit)):
		return Common
	}
	return strengthOfGuessable(v, kind == detect.Password)
}

// strengthOfRandom rates a value that looks random. A value that a model can make from a
// guess, with an encoder or a hash, is no stronger than the password in it.
func strengthOfRandom(v []byte, kind detect.Kind) Strength {
	if password, isLogin := detect.BasicPassword(v); isLogin && StrengthOf(password, detect.Password, 0) != Unguessable {
		return Weak
	}
	if kind == detect.Password && slices.Contains([]int{32, 40, 64, 128}, len(v)) && word.Only(v, word.HexDigit) { // a hash
		return Weak
	}
	if readsAsWords(v) || encodesWords(v) {
		return Weak
	}
	// What the tester hides is mostly a name, a number or an address, unless the tripwire found it.
	const shortestSuspect = 25
	if kind == detect.Pattern && (len(v) < shortestSuspect || bytes.ContainsAny(v, "@ ")) {
		return Weak
	}
	return Unguessable
}

// readsAsWords reports whether a value could be words of any language, with a number at the end.
// Only English is known by its pairs of letters, so this goes by vowels and capitals.
func readsAsWords(v []byte) bool {
	const longest = 48
	var vowels, capitals, small int
	for _, c := range bytes.TrimRight(v, "0123456789") {
		switch {
		case word.Is(c, word.Upper):
			capitals++
		case word.Is(c, word.Lower):
			small++
		case !word.Is(c, word.Dash|word.Dot):
			return false
		}
		if strings.IndexByte("aeiouyAEIOUY", c) >= 0 {
			vowels++
		}
	}
	letters := capitals + small
	return letters <= longest && vowels*7 >= letters && (small == 0 || capitals*5 <= letters)
}

// encodesWords reports whether a value is base64 or hex of a text with nothing random in it.
func encodesWords(v []byte) bool {
	const longest = 256
	if len(v) > longest {
		return false
	}
	var buffer [longest]byte
	unpadded := bytes.TrimRight(v, "=")
	decoders := []func(to, from []byte) (int, error){hex.Decode, base64.RawStdEncoding.Decode, base64.RawURLEncoding.Decode}
	for _, decode := range decoders {
		n, err := decode(buffer[:], unpadded)
		if text := buffer[:n]; err == nil && !bytes.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
			return !holdsRandomWord(text)
		}
	}
	return false
}

func holdsRandomWord(text []byte) bool {
	for w := range bytes.FieldsFuncSeq(text, func(r rune) bool { return !word.Is(byte(r), word.Alnum|word.Dash) }) {
		if len(w) >= unguessable && word.Random(w) && !readsAsWords(w) {
			return true
		}
	}
	return false
}

// strengthOfGuessable rates a value that does not look random. A password needs less than other values
// to be hidden, since a target can choose those.
func strengthOfGuessable(v []byte, password bool) Strength {
	long := 12
	if password {
		long = 8
	}
	switch {
	case password && len(v) >= 12 && word.Only(v, word.Lower) && word.RoleOf(v) == word.NoRole:
		return Wordlike // real word or not, it is worth hiding
	case word.Classes(v)&word.Digit == 0 && word.Classes(v)&word.NonASCII != 0: // a word of some language
		if password && len(v) >= 2*long {
			return Wordlike
		}
		return Common
	case !password && bytes.ContainsAny(v, "({") && !word.Random(v): // code that a rule took for a value
		return Common
	case password && len(v) >= 8 && word.Only(v, word.Upper|word.Dash) && !word.ReadsAsWords(v):
		return Wordlike // a code to type in, such as WDJB-MJHT
	case word.Ordinary(v, long) || word.Sentence(v) && !password || len(v) < 8 && !password:
		return Common
	case word.Only(v, word.Letter) || word.Only(v, word.Digit):
		return Wordlike
	}
	return Weak
}
