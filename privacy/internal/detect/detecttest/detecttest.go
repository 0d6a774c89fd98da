// Package detecttest reads the tables in detect/testdata, and makes up the secrets in them. The tests of package
// detect check each table against its family of rules. Those of package privacy check the same cases under
// encodings, cuts and random changes.
//
// A table has one case on each line, written as a Go string literal. Lines that start with # are comments. What
// stands in «» is a slot: it must be hidden, and all other text must stay. A case without a slot is a near miss.
// The slots «tok», «hex», «uuid», «base64», «pw», «jwt», «aws», «github», «login» and «host» get made-up values.
package detecttest

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// ReadTable returns the cases in one file.
func ReadTable(t testing.TB, path string) (cases []string) {
	t.Helper()
	table, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(table)) {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		c, err := strconv.Unquote(line)
		if err != nil {
			t.Fatalf("%s: %s is not a Go string literal", path, line)
		}
		cases = append(cases, c)
	}
	return cases
}

// ReadTables returns the cases of all tables in a folder, in the fixed order that seeded tests need.
func ReadTables(t testing.TB, folder string) (cases []string) {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(folder, "*.txt"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("%s holds no tables: %v", folder, err)
	}
	for _, path := range paths {
		cases = append(cases, ReadTable(t, path)...)
	}
	return cases
}

// Slot matches a slot in a case.
var Slot = regexp.MustCompile("«[^»]*»")

// Fill returns the text of a case, and the values that it made up for the slots.
func Fill(random *rand.Rand, c string) (text string, madeUp []string) {
	values := map[string]string{} // equal slots get equal values
	text = Slot.ReplaceAllStringFunc(c, func(slot string) string {
		name := strings.Trim(slot, "«»")
		if values[name] == "" {
			values[name] = valueFor(random, name)
		}
		if values[name] != name {
			madeUp = append(madeUp, values[name])
		}
		return values[name]
	})
	return text, madeUp
}

func valueFor(random *rand.Rand, slot string) string {
	switch slot {
	case "tok":
		return Token(random, 32)
	case "hex":
		return String(random, 32, "abcdef", Digits)
	case "uuid":
		hex := valueFor(random, "hex")
		return strings.Join([]string{hex[:8], hex[8:12], hex[12:16], hex[16:20], hex[20:]}, "-")
	case "base64":
		return Token(random, 11) + "+" + Token(random, 19) + "/" + Token(random, 11) + "="
	case "pw":
		return Token(random, 14)
	case "jwt":
		return JWT(random)
	case "aws":
		return "AK" + "IA" + String(random, 16, Capitals, "234567")
	case "github":
		return "gh" + "p_" + Token(random, 36)
	case "login":
		return base64.StdEncoding.EncodeToString([]byte("alice:" + Token(random, 12)))
	case "host":
		return String(random, 8, SmallLetters) + ".shop.example"
	}
	return slot
}

// The alphabets.
const (
	SmallLetters     = "abcdefghijklmnopqrstuvwxyz"
	Capitals         = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	Digits           = "0123456789"
	LettersAndDigits = SmallLetters + Capitals + Digits
)

// String returns n random characters, taken from each alphabet in turn.
func String(random *rand.Rand, n int, alphabets ...string) string {
	made := make([]byte, n)
	for i := range made {
		alphabet := alphabets[i%len(alphabets)]
		made[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(made)
}

// Token returns n characters that cannot pass for a word, since letters and digits take turns.
func Token(random *rand.Rand, n int) string { return String(random, n, SmallLetters, Digits, Capitals) }

// JWT returns a token with a random subject and signature.
func JWT(random *rand.Rand) string {
	encode := base64.RawURLEncoding.EncodeToString
	header, claims := []byte(`{"alg":"HS256","typ":"JWT"}`), fmt.Appendf(nil, `{"sub":"%d"}`, random.Uint64())
	return encode(header) + "." + encode(claims) + "." + Token(random, 43)
}
