package markdown

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"belay/internal/screen"
	"belay/internal/seeded"
)

const reply = "## Findings\n\nThe **session** cookie in #12 has no `Secure` flag, so it can travel in clear.\n\n" +
	"1. Replay it:\n   ```http\n   GET /account HTTP/1.1\n   ```\n2. Compare\n   - the *status*\n\n" +
	"| Issue | Severity |\n|---|---|\n| Cookie flags | Low |\n\n> See [the guide](https://a.test/cookies).\n\n"

var ownStyle = regexp.MustCompile("\x1b\\[[0-9;]+m")

func alphanumerics(s string) []rune {
	return slices.DeleteFunc([]rune(s), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// checkStream holds what must be true of any source, however it is split.
func checkStream(t rapid.TB, source string, width int, nextDelta func() int) {
	var s Stream
	for rest := source; rest != ""; {
		n := min(nextDelta(), len(rest))
		s.Append(rest[:n])
		s.Lines(width)
		rest = rest[n:]
	}
	lines := s.Lines(width)
	if got, want := join(lines, screen.Text.String), join(whole(source, width), screen.Text.String); got != want {
		t.Fatalf("streamed %q, whole %q", got, want)
	}
	for _, line := range lines {
		bare := ownStyle.ReplaceAllString(line.String(), "")
		if bare != line.Unstyled() || !utf8.ValidString(bare) || strings.ContainsFunc(bare, unicode.IsControl) {
			t.Fatalf("a control got through: %q", line.String())
		}
		if max(line.Width(), ansi.StringWidth(line.String())) > max(width, 1) {
			t.Fatalf("%q is wider than %d", bare, width)
		}
	}
	missing := map[rune]int{}
	for _, r := range alphanumerics(screen.Plain(source)) {
		missing[r]++
	}
	for _, r := range alphanumerics(unstyled(source, 200)) {
		missing[r]--
	}
	for r, n := range missing {
		if n > 0 {
			t.Fatalf("%q was lost from %q", r, source)
		}
	}
}

func TestAnySourceInAnyDeltas(t *testing.T) {
	piece := rapid.OneOf(rapid.StringN(0, 3, -1), rapid.SampledFrom([]string{
		"\n", "\n", "\n\n", "\r\n", " ", "   ", "\t", "word", "- ", "1. ", "> ", "# ", "```", "\n```\n", "`", "*", "**",
		"---", "|", "\na|b\n-|-\n", "[", "](http://a)", "<div>", "<!--", "-->",
		"\x1b[31m", "&#27;", "\xff", "世界", "👩‍💻", "\u0301", reply,
	}))
	seeded.Check(t, func(t *rapid.T) {
		source := strings.Join(rapid.SliceOfN(piece, 10, 60).Draw(t, "source"), "")
		checkStream(t, source, rapid.IntRange(-1, 50).Draw(t, "width"), func() int { return rapid.IntRange(1, 20).Draw(t, "delta") })
	})
}

func FuzzStream(f *testing.F) {
	f.Add(reply, uint8(30), uint8(3))
	f.Add("> - <!--\n\n>\t1. ```\n\x1b[2J -->", uint8(0), uint8(0))
	f.Fuzz(func(t *testing.T, source string, width, delta uint8) {
		checkStream(t, source, int(width), func() int { return 1 + int(delta) + len(source)/50 })
	})
}

// hostile returns replies of about size bytes that are dear to parse or draw.
func hostile(size int) map[string]string {
	fill := func(unit string) string { return strings.Repeat(unit, size/len(unit)+1) }
	lines := func(unit string) string { return fill(strings.Repeat(unit, (maxLine-1)/len(unit)) + "\n") }
	return map[string]string{
		"ordinary":     fill(reply),
		"one line":     fill("word é "),
		"open fence":   "```\n" + fill("GET /a/b/c HTTP/1.1\n"),
		"fenced line":  "```\n" + fill("世a"),
		"quotes":       lines("> "),
		"deep lists":   fill(strings.Repeat("- ", 30) + "a\n"),
		"brackets":     lines("["),
		"open links":   lines("—[](http://"),
		"stars":        lines("*a **b "),
		"tiny items":   fill("- a\n"),
		"tiny lines":   fill("a\n"),
		"wide table":   fill("a|b|c\n-|-|-\n" + strings.Repeat("d|e|f\n", 2000) + "\n"),
		"marks":        "a" + fill("\u0301"),
		"blank in gap": fill(strings.Repeat("- ", 30) + "a" + strings.Repeat("\n", 16000) + "  b\n"),
	}
}

func TestPastTheLimits(t *testing.T) {
	for name, source := range hostile(2 * maxBlock) {
		t.Run(name, func(t *testing.T) { checkStream(t, source, 40, func() int { return maxLine - 3 }) })
	}
	source := strings.Repeat("a\n\n", maxFormatted/3) + "\n**b**"
	if got := unstyled(source, 40); !strings.HasSuffix(got, "a\n\n**b**") {
		t.Errorf("the end of a huge reply is %q", got[len(got)-20:])
	}
}

func TestOverlongLineKeepsEveryCharacter(t *testing.T) {
	line := strings.Repeat("é *a* ", maxLine)
	lines := whole(line+"\r\n", 50)
	for _, row := range lines[:len(lines)-1] {
		if row.Width() != 50 {
			t.Fatalf("a row is %d wide", row.Width())
		}
	}
	if strings.ReplaceAll(join(lines, screen.Text.Unstyled), "\n", "") != line {
		t.Error("the line was altered")
	}
}

func TestEveryPrefixShowsAtOnce(t *testing.T) {
	var s Stream
	for i := range len(reply) {
		s.Append(reply[i : i+1])
		width := 30 + i/100
		if got, want := join(s.Lines(width), screen.Text.String), join(whole(reply[:i+1], width), screen.Text.String); got != want {
			t.Fatalf("after %d bytes: got %q, want %q", i+1, got, want)
		}
	}
	s.Append("unfinish")
	if got := join(s.Lines(30), screen.Text.Unstyled); !strings.HasSuffix(got, "\nunfinish") {
		t.Errorf("text was held back: %q", got)
	}
}

// BenchmarkWhole is the cost of a change of width at the limit for a reply.
func BenchmarkWhole(b *testing.B) {
	for name, source := range hostile(8 << 20) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				whole(source, 80)
			}
		})
	}
}

// BenchmarkDelta is the cost of one 64-byte delta, over a reply of 1 MiB.
func BenchmarkDelta(b *testing.B) {
	for name, source := range hostile(1 << 20) {
		b.Run(name, func(b *testing.B) {
			var s Stream
			for at := 0; b.Loop(); at += 64 {
				if at+64 > len(source) {
					s, at = Stream{}, 0
				}
				s.Append(source[at : at+64])
				s.Lines(80)
			}
		})
	}
}
