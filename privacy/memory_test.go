package privacy

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"maps"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"belay/internal/seeded"
)

// The sketches may only save searches: a search of every passage must give the same answer.
func TestAValueIsAGuessUnlessASearchFindsItInWhatWasShown(t *testing.T) {
	t.Parallel()
	encodings := []func(string) string{
		strings.ToUpper, url.QueryEscape, url.PathEscape, strconv.QuoteToASCII,
		func(s string) string { return strings.ReplaceAll(s, "&", "&amp;") },
		func(s string) string { return base64.StdEncoding.EncodeToString([]byte("the value is " + s)) },
		func(s string) string { return hex.EncodeToString([]byte("the value is " + s)) },
	}
	seeded.Check(t, func(rt *rapid.T) {
		encoded := func(text string) string {
			for _, encode := range rapid.SliceOfN(rapid.SampledFrom(encodings), 0, 2).Draw(rt, "encodings") {
				text = encode(text)
			}
			return text
		}
		c := newTestChat(t)
		value := rapid.StringMatching(`[a-z0-9][a-zA-Z0-9éЖ +&%/"=-]{1,20}[a-z0-9]`).Draw(rt, "value")
		shown := "before " + encoded(value) + " after"
		c.author.memory.add(passage{text: shown, traffic: true})
		c.hide(value)
		written := "is it " + encoded(value) + " then"
		want := fingerprints{}
		for fingerprint := range knownValuesIn(c.Redactor, written) {
			want[fingerprint] = true
		}
		for fingerprint := range knownValuesIn(c.Redactor, shown) {
			delete(want, fingerprint)
		}
		if got := c.author.guessesIn(written, c.Redactor); !maps.Equal(got, want) {
			rt.Fatalf("after %q, the guesses in %q are %v, want %v", shown, written, got, want)
		}
	})
}

func TestAGuessIsFoundWithoutSearchingAllThatWasShown(t *testing.T) {
	allocationsAfter := func(passages int) float64 {
		c, guesses := newTestChat(t), 0
		for i := range passages {
			c.author.RecordShown(c.Text(fmt.Sprint("GET /orders/", i)))
		}
		return testing.AllocsPerRun(5, func() {
			guesses++
			guess := fmt.Sprint("project-falcon-", guesses)
			c.hide(guess)
			if len(c.writes(guess).provenance.guesses) != 1 {
				t.Errorf("%s is not taken for a guess", guess)
			}
		})
	}
	if few, many := allocationsAfter(10), allocationsAfter(1000); many > 1.3*few {
		t.Errorf("a guess takes %.0f allocations after 10 passages, and %.0f after 1000", few, many)
	}
}
