package filter

import (
	"reflect"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"belay/internal/seeded"
)

func TestShortcutsChangeNoAnswer(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"a", "ab", "B", "é", "k", ".", `\.`, "|", "|", "+", "*", "?", "{2}", "{0,2}", "(ab|c)", "(?-i:aB)", "^", "$",
		`\b`, `\B`, "(?m)", "(?s)", "(?P<n>a)", `\Q(`, "[ab]", "[Kk]", "[^a]", "[aé]{3}", `\x{fffd}`,
	})
	letters := rapid.SampledFrom([]string{
		"a", "A", "b", "B", "c", "É", "\u212a", ".", " ", "\n", "\xff", strings.Repeat("a", 17), strings.Repeat("ab", 45),
	})
	seeded.Check(t, func(t *rapid.T) {
		expr := strings.Join(rapid.SliceOfN(pieces, 0, 5).Draw(t, "expr"), "")
		plain, wantErr := regexp.Compile("(?i)" + expr)
		p, err := Compile(expr)
		if (err == nil) != (wantErr == nil) {
			t.Fatalf("got %v, want %v", err, wantErr)
		}
		for i := 0; i < 20 && err == nil; i++ {
			text := []byte(strings.Join(rapid.SliceOfN(letters, 0, 8).Draw(t, "text"), ""))
			if want := plain.Match(text); p.Match(text) != want ||
				!reflect.DeepEqual(p.Find(text, 200), plain.FindAllIndex(text, 200)) {
				t.Fatalf("%q in %q: want %v", expr, text, want)
			}
		}
	})
}
