package known

import (
	"bytes"
	"slices"

	"belay/privacy/internal/scan"
	"belay/privacy/internal/word"
)

// Strength says where copies of a value are hidden.
type Strength uint8

// The strengths.
const (
	Common      Strength = iota // nowhere: a target could blank out a page with it
	Wordlike                    // where it stands alone
	Weak                        // anywhere in traffic
	Unguessable                 // even in text that the model made, since a match there confirms no guess
)

// StrengthOf judges a secret's value.
func StrengthOf(v []byte, kind scan.Kind, flags scan.Flags) Strength {
	const unguessable, longWord = 16, 12
	switch {
	case len(v) < Shortest:
		return Common
	case kind == scan.Cookie && flags&scan.Named == 0 && (v[0] == '/' || word.Starts(v, "http")):
		return Common
	case kind == scan.Password && len(v) < 2*unguessable:
	case kind == scan.Key, kind == scan.JWT:
		return Unguessable
	case len(v) >= unguessable && word.Random(v):
		return ofRandom(v, kind)
	case kind == scan.Cookie && flags&scan.Named == 0 && !word.Random(v) && (len(v) < longWord || !word.Only(v, word.Alnum) || word.Only(v, word.Digit)):
		return Common
	}
	return guessable(v, kind == scan.Password)
}

// ofRandom judges a value that looks random. One that a model can make from a
// guess, with an encoder or a hash, is no stronger than the password in it.
func ofRandom(v []byte, kind scan.Kind) Strength {
	if password, isLogin := scan.Login(v); isLogin && StrengthOf(password, scan.Password, 0) != Unguessable {
		return Weak
	}
	if kind == scan.Password && slices.Contains([]int{32, 40, 64, 128}, len(v)) && len(bytes.Trim(v, "0123456789abcdefABCDEF")) == 0 {
		return Weak
	}
	return Unguessable
}

// guessable is stricter with what a target can choose than with a password.
func guessable(v []byte, password bool) Strength {
	long := 12
	if password {
		long = 8
	}
	switch {
	case password && len(v) >= 12 && word.Only(v, word.Lower) && word.RoleOf(v) == word.Plain: // real word or not, it is worth hiding
		return Wordlike
	case word.Ordinary(v, long) || word.Sentence(v) && !password || len(v) < 8 && !password:
		return Common
	case word.Only(v, word.Letter) || word.Only(v, word.Digit):
		return Wordlike
	}
	return Weak
}
