package needle

import (
	"reflect"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"belay/internal/seeded"
)

func TestANeedleFindsWhatARegexpFinds(t *testing.T) {
	letters := rapid.RuneFrom([]rune("aAbBkK\u212as\u017féÉⱥȺ@`[{ 界"))
	seeded.Check(t, func(t *rapid.T) {
		word := rapid.StringOfN(letters, 1, 4, -1).Draw(t, "word")
		text := []byte(strings.Join(rapid.SliceOf(rapid.OneOf(
			rapid.StringOf(letters), rapid.SampledFrom([]string{word, strings.ToUpper(word), word[1:], word[:len(word)-1], "\xff"}),
		)).Draw(t, "text"), ""))
		var got [][]int
		for start, end := range New(word).All(text) {
			got = append(got, []int{start, end})
		}
		want := regexp.MustCompile("(?i)"+regexp.QuoteMeta(word)).FindAllIndex(text, -1)
		if !reflect.DeepEqual(got, want) || New(word).In(text) != (want != nil) || want != nil && New(word).Index(text) != want[0][0] {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
