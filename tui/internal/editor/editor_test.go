package editor

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	tea "github.com/charmbracelet/bubbletea"

	"belay/internal/screen"
	"belay/tui/internal/awkward"
)

func TestEditorKeys(t *testing.T) {
	alt := func(letter string) tea.KeyMsg {
		return tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(letter), Alt: true}
	}
	for _, c := range []struct {
		from string // | is the cursor
		key  tea.KeyMsg
		want string
	}{
		{"aé|b", tea.KeyMsg{Type: tea.KeyBackspace}, "a|b"},
		{"a|éb", tea.KeyMsg{Type: tea.KeyCtrlD}, "a|b"},
		{"a\nb c|d", tea.KeyMsg{Type: tea.KeyCtrlU}, "a\n|d"},
		{"a\n|d", tea.KeyMsg{Type: tea.KeyCtrlU}, "a|d"},
		{"a|b\nc", tea.KeyMsg{Type: tea.KeyCtrlK}, "a|\nc"},
		{"one two |x", tea.KeyMsg{Type: tea.KeyCtrlW}, "one |x"},
		{"a\nbc|", tea.KeyMsg{Type: tea.KeyCtrlA}, "a\n|bc"},
		{"|ab\nc", tea.KeyMsg{Type: tea.KeyEnd}, "ab|\nc"},
		{"one two|", alt("b"), "one |two"},
		{"| one two", alt("d"), "| two"},
		{"a|b", tea.KeyMsg{Type: tea.KeyEnter, Alt: true}, "a\n|b"},
		{"a|", tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune("home\t\x1b")}, "ahome\t\x1b|"},
		{"0123456789abc\nx|", tea.KeyMsg{Type: tea.KeyUp}, "0123456789a|bc\nx"},
		{"0123456789a|bc", tea.KeyMsg{Type: tea.KeyUp}, "0|123456789abc"},
		{"01234|56789abc", tea.KeyMsg{Type: tea.KeyDown}, "0123456789abc|"},
		{"ab|c\nx\nlong", tea.KeyMsg{Type: tea.KeyDown}, "abc\nx|\nlong"},
	} {
		e := With(strings.Replace(c.from, "|", "", 1))
		e.cursor.At = strings.Index(c.from, "|")
		e.width = 10
		e.Key(c.key)
		if got := e.cursor.Buffer[:e.cursor.At] + "|" + e.cursor.Buffer[e.cursor.At:]; got != c.want {
			t.Errorf("%s on %q gave %q, want %q", c.key, c.from, got, c.want)
		}
	}
}

func TestTheCursorIsAlwaysInView(t *testing.T) {
	keys := []tea.KeyType{tea.KeyLeft, tea.KeyRight, tea.KeyUp, tea.KeyDown, tea.KeyHome, tea.KeyEnd,
		tea.KeyBackspace, tea.KeyDelete, tea.KeyCtrlW, tea.KeyCtrlLeft}
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 0))
		var e Editor
		for range 100 {
			switch random.IntN(12) {
			case 0:
				e.Insert(awkward.Text(random))
			case 1:
				e.InsertChip(&Chip{Label: "paste", Text: "a\nb", Opened: "a\nb"})
			case 2:
				e.OpenChip()
			default:
				e.Key(tea.KeyMsg{Type: keys[random.IntN(len(keys))]})
			}
			width, height := 10+random.IntN(60), 1+random.IntN(6)
			lines := e.View(screen.Fixed(">"), width, height, true)
			frame := screen.Frame(lines, width, len(lines))
			if len(lines) > height || strings.Count(frame, "▏") != 1 || !utf8.ValidString(e.Text()) ||
				len(e.chips) != strings.Count(e.cursor.Buffer, chipMark) {
				t.Fatalf("seed %d, %dx%d, at %d of %q:\n%s", seed, width, height, e.cursor.At, e.cursor.Buffer, frame)
			}
		}
	}
}
