package shape

import (
	"strings"
	"testing"
)

func closeMatches(s Shape, text string) string {
	var words []string
	for m := range s.Matches([]byte(text)) {
		if m.Close {
			words = append(words, text[m.Start:m.End])
		}
	}
	return strings.Join(words, "|")
}

func TestAValueMatchesItsLookAlikes(t *testing.T) {
	for _, c := range []struct{ value, text, want string }{
		{value: "4711", text: "4711, 0000, 123 and id98765", want: "4711|0000|id98765"},
		{value: "oak", text: "elm, émü or birch", want: "elm|émü"},
		{value: "Al Bo", text: "xx yy+zz", want: "xx yy|yy+zz"},
		{value: "REDACTED", text: "[REDACTED] elephant", want: "elephant"},
	} {
		if got := closeMatches(MustCompile(Expression(c.value)), c.text); got != c.want {
			t.Errorf("%s in %q matches %q", c.value, c.text, got)
		}
	}
}

func TestAPatternIsWidenedToAnyLetterAndDigit(t *testing.T) {
	s, err := OfPattern(`ACME-[1-3]{2}[a-c]`)
	if err != nil {
		t.Fatal(err)
	}
	if got := closeMatches(s, "ACME-12a shop-99z shop_99z shop-9zz"); got != "ACME-12a|shop-99z" {
		t.Errorf("got %q", got)
	}
}

func TestContainsWordsNeedsWholeWords(t *testing.T) {
	for part, want := range map[string]bool{"47": true, "a 47": true, "471": false, "": false} {
		if got := ContainsWords("4711, a 47.", part); got != want {
			t.Errorf("%q: got %t", part, got)
		}
	}
}
