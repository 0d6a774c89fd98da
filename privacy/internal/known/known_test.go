package known

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"belay/privacy/internal/detect"
)

// covered says of each byte of text whether Find hides it.
func covered(s *Set, text []byte, search Search) []bool {
	var found detect.List
	s.Find(&found, text, &detect.Findings{}, search)
	hidden := make([]bool, len(text))
	for span := range detect.Merge(&found) {
		for i := span.Start; i < span.End; i++ {
			hidden[i] = true
		}
	}
	return hidden
}

func coveredNaively(values [][]byte, text []byte) []bool {
	hidden, text := make([]bool, len(text)), bytes.ToLower(text)
	for _, v := range values {
		v = bytes.ToLower(v)
		for start := range text {
			for i := 0; i < len(v) && bytes.HasPrefix(text[start:], v); i++ {
				hidden[start+i] = true
			}
		}
	}
	return hidden
}

func TestFindAgreesWithANaiveSearch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	letters := func(n int) (made []byte) {
		for range n {
			made = append(made, "abA1"[random.IntN(4)])
		}
		return made
	}
	for range 30 {
		var set Set
		values := [][]byte{letters(20)}
		startOfOne := func() []byte {
			v := values[random.IntN(len(values))]
			return v[:min(len(v), random.IntN(2*len(v)))]
		}
		set.Add(values[0], detect.Pattern, 0)
		for range 5 { // values arrive between searches
			for range 10 {
				v := slices.Concat(startOfOne(), letters(random.IntN(8)))
				if len(v) >= Shortest {
					set.Add(v, detect.Pattern, 0)
					values = append(values, v)
				}
			}
			set.Index()
			var text []byte
			for range 30 {
				text = slices.Concat(text, letters(random.IntN(4)), startOfOne())
			}
			if !slices.Equal(covered(&set, text, Search{}), coveredNaively(values, text)) {
				t.Fatalf("the searches differ for %q in %q", values, text)
			}
		}
	}
}

func TestLongAndSelfSimilarValuesAreCoveredWhole(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	long := make([]byte, 3*maxPart+5)
	for i := range long {
		long[i] = "abcdefgh01234567"[random.IntN(16)]
	}
	var set Set
	set.Add(long, detect.Key, 0)
	set.Add([]byte(strings.Repeat("a1", 500)+"z"), detect.Key, 0)
	set.Index()
	// The run uses up the budget, and the value starts in a part that is skipped.
	for _, lead := range []string{"see ", strings.Repeat("a1", 20_000)} {
		hidden := covered(&set, slices.Concat([]byte(lead), long, []byte(" .")), Search{Secrets: Wordlike})
		if slices.Contains(hidden[len(lead):][:len(long)], false) || hidden[0] || hidden[len(hidden)-1] {
			t.Errorf("after %d bytes, the value is not what is hidden", len(lead))
		}
	}
}

func TestValuesAreFoundAfterTheFiltersGrow(t *testing.T) {
	var set Set
	var text []byte
	random := rand.New(rand.NewPCG(3, 3))
	for i := range 9000 {
		start := len(text)
		for range Shortest + i%9 {
			text = append(text, byte('a'+random.IntN(26)))
		}
		set.Add(text[start:], detect.Pattern, 0)
		if i%500 == 499 {
			set.Index()
		}
	}
	if i := slices.Index(covered(&set, text, Search{}), false); i >= 0 {
		t.Errorf("byte %d is not hidden", i)
	}
}
