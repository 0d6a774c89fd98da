package screen

import (
	"slices"
	"strings"
	"testing"
)

func unstyled(lines []Text) []string {
	plain := make([]string, len(lines))
	for i, line := range lines {
		plain[i] = line.Unstyled()
	}
	return plain
}

func TestEscapeShowsWhatIsHidden(t *testing.T) {
	for source, want := range map[string]string{
		"a\r\n\tb":                          `a\r\n\tb`,
		"\x00\x1b]0;x\a\b\x7f":              `\x00\x1b]0;x\x07\x08\x7f`,
		"\u0085\u009b2J":                    `\u0085\u009b2J`,
		"\x9b\xff\xe4\xb8":                  `\x9b\xff\xe4\xb8`,
		"a\u202eb\u2066\u061c":              `a\u202eb\u2066\u061c`,
		"\u2028\u2029":                      `\u2028\u2029`,
		"a\u200bb\ufeff\u00ad\u2060":        `a\u200bb\ufeff\u00ad\u2060`,
		"\u3164\u115fa\u034f":               `\u3164\u115fa\u034f`,
		"ad\u200dmin\u200c":                 `ad\u200dmin\u200c`,
		"a\ufe0f\ufe01\U000e0100\U000e0041": `a\ufe0f\ufe01\U000e0100\U000e0041`,
		"😀\ufe0f\ufe0f\u200d":               "😀\ufe0f" + `\ufe0f\u200d`,
		"\u0301 \u0301":                     `\u0301 \u0301`,
		"\n\u0301":                          `\n\u0301`,
		"🇫🇷🇫":                               `🇫🇷\U0001f1eb`,
		"e" + strings.Repeat("\u0301", 6):   "e" + strings.Repeat("\u0301", 4) + `\u0301\u0301`,
	} {
		if got := Escape(source).String(); got != want {
			t.Errorf("Escape(%q) = %q, want %q", source, got, want)
		}
	}
	if got := Fixed("\x1b[2J").String(); got != `\x1b[2J` {
		t.Errorf("a constant was not escaped: %q", got)
	}
}

func TestEscapeKeepsReadableText(t *testing.T) {
	for source, width := range map[string]int{
		"": 0, `a\b`: 3, "cafe\u0301": 4, "世界": 4, "\ufffd": 1, "น้ำ": 2, "😀": 2, "❤\ufe0f": 2, "1\ufe0f\u20e3": 2, "🇫🇷": 2,
		"می\u200cروم": 5, "क्\u200dष": 2,
		// Terminals that do not join these draw each half.
		"👩\u200d💻": 4, "👍🏽": 4,
	} {
		if got := Escape(source); got.String() != source || got.Width() != width {
			t.Errorf("Escape(%q) = %q, %d wide; want it unchanged, %d wide", source, got, got.Width(), width)
		}
	}
}

func TestLinesAndPlain(t *testing.T) {
	const source = "a\r\n\tb\rc\x1b\n\r\r\n"
	if got, want := unstyled(Lines(source)), []string{"a", `    b\rc\x1b`, `\r`, ""}; !slices.Equal(got, want) {
		t.Errorf("Lines = %q, want %q", got, want)
	}
	if got, want := Plain(source), "a\n\tb\\rc\\x1b\n\\r\n"; got != want {
		t.Errorf("Plain = %q, want %q", got, want)
	}
}
