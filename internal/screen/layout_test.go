package screen

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"belay/internal/seeded"
)

func TestLayout(t *testing.T) {
	for _, c := range []struct {
		source            string
		width             int
		pad, wrap, broken string
	}{
		{"", 2, "  ", "", ""},
		{"ab cd", 5, "ab cd", "ab cd", "ab cd"},
		{"ab cd  ef", 5, "ab c…", "ab cd|ef", "ab cd|  ef"},
		{"a bcdefg h", 4, "a b…", "a|bcde|fg h", "a bc|defg| h"},
		{"  abcd e", 4, "  a…", "  ab|cd e", "  ab|cd e"},
		{"      ", 4, "   …", "", "    |  "},
		{"世界世", 4, "世… ", "世界|世", "世界|世"},
		{"abe\u0301f", 3, "ab…", "abe\u0301|f", "abe\u0301|f"},
		{"ab", -1, "", "a|b", "a|b"},
		{"世", 1, "…", `\|u|4|e|1|6`, `\|u|4|e|1|6`},
	} {
		text := Escape(c.source)
		got := []string{text.Pad(c.width).String(), strings.Join(unstyled(text.Wrap(c.width)), "|"),
			strings.Join(unstyled(text.Break(c.width)), "|")}
		if want := []string{c.pad, c.wrap, c.broken}; !slices.Equal(got, want) {
			t.Errorf("%q at %d: pad, wrap and break are %q, want %q", c.source, c.width, got, want)
		}
	}
}

func TestFrameKeepsTheTop(t *testing.T) {
	lines := Lines("one\nsecond\nthree")
	for height, want := range map[int]string{-1: "", 0: "", 2: "one\nsec…", 9: "one\nsec…\nthr…"} {
		if got := Frame(lines, 4, height); got != want {
			t.Errorf("height %d: got %q, want %q", height, got, want)
		}
	}
}

var ownStyle = regexp.MustCompile("\x1b\\[[0-9;]+m")

func checkLayout(t rapid.TB, first, second string, width int) {
	text := Join(Escape(first).Styled(Red), Escape(second))
	if again := Escape(Escape(first).Unstyled()); again.Unstyled() != Escape(first).Unstyled() {
		t.Fatalf("escaping %q twice gives %q", first, again)
	}
	padded := text.Pad(width)
	if padded.Width() != max(width, 0) {
		t.Fatalf("padded to %d, not %d", padded.Width(), width)
	}
	for _, line := range slices.Concat(text.Wrap(width), text.Break(width), []Text{padded}) {
		bare := ownStyle.ReplaceAllString(line.String(), "")
		if bare != line.Unstyled() || !utf8.ValidString(bare) || strings.ContainsFunc(bare, unicode.IsControl) {
			t.Fatalf("a control got through: %q", line)
		}
		if max(line.Width(), ansi.StringWidth(line.String())) > max(width, 1) {
			t.Fatalf("%q is wider than %d", line, width)
		}
	}
	if got := Join(text.Break(maxCluster + max(width, 0))...); got.String() != text.String() {
		t.Fatalf("breaking %q gives %q", text, got)
	}
	wrapped := Join(text.Wrap(maxCluster + max(width, 0))...)
	if strings.ReplaceAll(wrapped.Unstyled(), " ", "") != strings.ReplaceAll(text.Unstyled(), " ", "") {
		t.Fatalf("wrapping %q gives %q", text, wrapped)
	}
}

func TestAnyTextFits(t *testing.T) {
	pieces := rapid.SliceOfN(rapid.OneOf(rapid.StringN(0, 4, -1), rapid.SampledFrom([]string{
		" ", " ", "word", "世", "\u0301", "\u200d", "\ufe0f", "\u20e3", "❤", "👩", "🏽", "🇫", "\u1100", "क", "ि",
		"\u0d4e", "\x1b[1m", "\xff",
	})), 0, 80)
	seeded.Check(t, func(t *rapid.T) {
		first, second := strings.Join(pieces.Draw(t, "first"), ""), strings.Join(pieces.Draw(t, "second"), "")
		checkLayout(t, first, second, rapid.IntRange(-1, 30).Draw(t, "width"))
	})
}

func FuzzLayout(f *testing.F) {
	f.Add("a 世界 👩\u200d💻 \x1b[2J", "🇫🇷 क्\u200dषि \u0d4e ❤\ufe0f", int8(3))
	f.Add(strings.Repeat("\u1100", 99), strings.Repeat("👩\u200d", 99), int8(80))
	f.Add("👩\u200d\xf0", "👩\u200d🇫", int8(9))
	f.Fuzz(func(t *testing.T, first, second string, width int8) { checkLayout(t, first, second, int(width)) })
}

func BenchmarkFrame(b *testing.B) {
	row := Join(Fixed("#12 ").Styled(Faint), Fixed("GET ").Styled(Bold), Fixed("200 ").Styled(Green), Fixed("/path/é").Repeat(20))
	lines := slices.Repeat([]Text{row}, 50)
	for b.Loop() {
		Frame(lines, 100, 50)
	}
}

func BenchmarkWrapMegabyte(b *testing.B) {
	for name, unit := range map[string]string{"prose": "word ", "wide": "世", "marks": "\u0301", "one cluster": "\u1100"} {
		line := strings.Repeat(unit, 1<<20/len(unit))
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Escape(line).Wrap(80)
			}
		})
	}
}
