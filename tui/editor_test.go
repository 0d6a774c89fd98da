package tui

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	tea "github.com/charmbracelet/bubbletea"

	"belay/internal/screen"
)

func typed(text string) tea.KeyMsg { return tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(text)} }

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
		{"a|", typed("home\t\x1b"), "ahome\t\x1b|"},
		{"0123456789abc\nx|", tea.KeyMsg{Type: tea.KeyUp}, "0123456789a|bc\nx"},
		{"0123456789a|bc", tea.KeyMsg{Type: tea.KeyUp}, "0|123456789abc"},
		{"01234|56789abc", tea.KeyMsg{Type: tea.KeyDown}, "0123456789abc|"},
		{"ab|c\nx\nlong", tea.KeyMsg{Type: tea.KeyDown}, "abc\nx|\nlong"},
	} {
		e := editorWith(strings.Replace(c.from, "|", "", 1))
		e.at, e.width = strings.Index(c.from, "|"), 10
		e.key(c.key)
		if got := e.buffer[:e.at] + "|" + e.buffer[e.at:]; got != c.want {
			t.Errorf("%s on %q gave %q, want %q", c.key, c.from, got, c.want)
		}
	}
}

func TestTheCursorIsAlwaysInView(t *testing.T) {
	keys := []tea.KeyType{tea.KeyLeft, tea.KeyRight, tea.KeyUp, tea.KeyDown, tea.KeyHome, tea.KeyEnd, tea.KeyBackspace, tea.KeyDelete, tea.KeyCtrlW, tea.KeyCtrlLeft}
	for seed := range uint64(30) {
		random, e := rand.New(rand.NewPCG(seed, 0)), newEditor()
		for range 100 {
			switch random.IntN(12) {
			case 0:
				e.insert(awkwardText(random))
			case 1:
				e.splice(e.at, e.at, chipMark, folded("a\nb"))
			case 2:
				e.openChip()
			default:
				e.key(tea.KeyMsg{Type: keys[random.IntN(len(keys))]})
			}
			width, height := 10+random.IntN(60), 1+random.IntN(6)
			lines := e.view(screen.Fixed(">"), width, height, true)
			frame := screen.Frame(lines, width, len(lines))
			if len(lines) > height || strings.Count(frame, "▏") != 1 || !utf8.ValidString(e.text()) || len(e.chips) != strings.Count(e.buffer, chipMark) {
				t.Fatalf("seed %d, %dx%d, at %d of %q:\n%s", seed, width, height, e.at, e.buffer, frame)
			}
		}
	}
}

func BenchmarkKeyInALongDraft(b *testing.B) {
	for name, piece := range map[string]string{"ascii": "word", "wide": "界a", "lines": "abc\n"} {
		b.Run(name, func(b *testing.B) {
			m := &model{ctx: b.Context(), width: 100, height: 50, transcript: newTranscript(), composer: editorWith(strings.Repeat(piece, 1<<18))}
			keys := []tea.KeyMsg{typed("x"), {Type: tea.KeyUp}, {Type: tea.KeyBackspace}, {Type: tea.KeyDown}}
			for i := 0; b.Loop(); i++ {
				m.key(keys[i%len(keys)])
				m.View()
			}
		})
	}
}
