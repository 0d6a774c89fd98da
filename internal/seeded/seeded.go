// Package seeded gives tests random-looking input that is the same on every run, so that a commit always gets the same verdict.
package seeded

import (
	"crypto/sha256"
	"encoding/base32"
	"flag"
	"fmt"
	"testing"

	"pgregory.net/rapid"
)

// Token returns 26 characters like those of crypto/rand.Text. Each name has a token of its own.
// The redactor judges unnamed tokens by their looks, so a test with a truly random one would fail now and then.
func Token(name string) string {
	sum := sha256.Sum256([]byte(name))
	return base32.StdEncoding.EncodeToString(sum[:])[:26]
}

// Password returns one as people choose them: a word, digits and a sign.
// No rule hides it for its looks, so it trips the tripwire.
func Password(name string) string {
	sum := sha256.Sum256([]byte(name))
	letters := make([]byte, 6)
	for i := range letters {
		choices := [...]string{"bdfgklmnprstvz", "aeiou"}[i%2]
		letters[i] = choices[int(sum[i])%len(choices)]
	}
	return fmt.Sprintf("Harbor%s%02d!", letters, sum[len(letters)]%100)
}

// Check runs a property with seed 1, unless -rapid.seed or RAPID_SEED gives another.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}
