package screen

import (
	"math/bits"
	"os"
	"strconv"
	"strings"

	"github.com/charmbracelet/lipgloss"
	"github.com/muesli/termenv"
)

// Style is a set of looks, combined with |. Of two colours, the one listed
// first is drawn. The colours are the terminal's own, so they suit its theme.
type Style uint16

// The styles. A colour's bit number is its ANSI number less one.
const (
	Red Style = 1 << iota
	Green
	Yellow
	Blue
	Magenta
	Cyan
	Bold
	Faint
	Italic
	Underline
	Reverse

	colours = Red | Green | Yellow | Blue | Magenta | Cyan
)

// UseTerminal has text drawn with the styles that a terminal takes. Left to guess,
// lipgloss draws none wherever the variable CI is set, whatever its value.
func UseTerminal(terminal *os.File) {
	lipgloss.SetColorProfile(termenv.NewOutput(terminal, termenv.WithTTY(true)).EnvColorProfile())
}

// Styled returns t with style added throughout. A part that has a colour
// already keeps it.
func (t Text) Styled(style Style) Text {
	styled := Text{plain: t.plain, width: t.width}
	for _, r := range t.runs {
		outer := style
		if r.style&colours != 0 {
			outer &^= colours
		}
		styled.styleUpTo(r.end, r.style|outer)
	}
	styled.styleUpTo(len(t.plain), style)
	return styled
}

// String returns t for drawing, with its styles if the terminal takes any.
func (t Text) String() string {
	if len(t.runs) == 0 {
		return t.plain
	}
	var b strings.Builder
	at := 0
	for _, r := range t.runs {
		b.WriteString(r.style.paint(t.plain[at:r.end]))
		at = r.end
	}
	b.WriteString(t.plain[at:])
	return b.String()
}

// paint goes to lipgloss's colour profile directly, since a lipgloss.Style
// measures and aligns what it renders and underlines it rune by rune.
func (s Style) paint(text string) string {
	if s == 0 {
		return text
	}
	profile := lipgloss.ColorProfile()
	look := profile.String()
	if s&Bold != 0 {
		look = look.Bold()
	}
	if s&Faint != 0 {
		look = look.Faint()
	}
	if s&Italic != 0 {
		look = look.Italic()
	}
	if s&Underline != 0 {
		look = look.Underline()
	}
	if s&Reverse != 0 {
		look = look.Reverse()
	}
	if s&colours != 0 {
		look = look.Foreground(profile.Color(strconv.Itoa(bits.TrailingZeros16(uint16(s)) + 1)))
	}
	return look.Styled(text)
}
