package screen

import (
	"os"
	"testing"

	"github.com/charmbracelet/lipgloss"
	"github.com/muesli/termenv"
)

func TestMain(m *testing.M) {
	lipgloss.SetColorProfile(termenv.ANSI)
	os.Exit(m.Run())
}

func sgr(codes, text string) string { return "\x1b[" + codes + "m" + text + "\x1b[0m" }

func TestEachStyle(t *testing.T) {
	for style, codes := range map[Style]string{
		Bold: "1", Faint: "2", Italic: "3", Underline: "4", Reverse: "7", Red: "31", Green: "32",
		Yellow: "33", Blue: "34", Magenta: "35", Cyan: "36", Bold | Blue | Green: "1;32",
	} {
		if got := Fixed("a").Styled(style).String(); got != sgr(codes, "a") {
			t.Errorf("style %b draws %q, want codes %s", style, got, codes)
		}
	}
}

func TestStylesNestAndSurviveLayout(t *testing.T) {
	inner := Join(Fixed("a "), Fixed("bb cc").Styled(Cyan), Fixed(" d"))
	outer := inner.Styled(Bold | Red)
	for _, c := range []struct{ got, want string }{
		{outer.String(), sgr("1;31", "a ") + sgr("1;36", "bb cc") + sgr("1;31", " d")},
		{inner.String(), "a " + sgr("36", "bb cc") + " d"},
		{Frame(inner.Wrap(4), 4, 2), "a " + sgr("36", "bb") + "\n" + sgr("36", "cc") + " d"},
		{inner.Truncate(4).String(), "a " + sgr("36", "b…")},
		{Fixed("-").Styled(Faint).Repeat(3).Pad(4).String(), sgr("2", "---") + " "},
		{Text{}.Styled(Bold).String(), ""},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func TestNoStylesWithoutColour(t *testing.T) {
	lipgloss.SetColorProfile(termenv.Ascii)
	defer lipgloss.SetColorProfile(termenv.ANSI)
	if got := Fixed("a").Styled(Bold | Red).String(); got != "a" {
		t.Errorf("got %q", got)
	}
}
