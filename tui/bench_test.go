package tui

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/lipgloss"
	"github.com/muesli/termenv"

	"belay/agent/events"
	"belay/internal/store"
	"belay/tui/internal/ui"
)

const richReply = "## Findings\n\nThe ids in #12 are **sequential**, so `GET /orders/1042` is worth a try as another user.\n\n" +
	"- one\n- two\n\n| Path | Status |\n|---|---|\n| /orders/1 | 200 |\n\n" +
	"```http\nGET /orders/1042 HTTP/1.1\nHost: shop.example\n```\n\n"

func emptyChat(b testing.TB, width int) *model {
	st := must(store.OpenMemory(b.Context()))
	b.Cleanup(func() { _ = st.Close() })
	options := optionsFor(b.Context(), st, "http://127.0.0.1:1", "http://127.0.0.1:1")
	m := must(newModel(b.Context(), options, terminal{}, &sync.WaitGroup{}))
	m.Update(tea.WindowSizeMsg{Width: width, Height: 50})
	return m
}

// longChat returns a screen in colour whose chat has 500 messages.
func longChat(b *testing.B) *model {
	lipgloss.SetColorProfile(termenv.ANSI)
	b.Cleanup(func() { lipgloss.SetColorProfile(termenv.Ascii) })
	m := emptyChat(b, 160)
	fillChat(m)
	return m
}

func fillChat(m *model) {
	for i := range 250 {
		m.chat.Transcript().Show(events.Asked{Text: fmt.Sprint("What about @", i)})
		m.chat.Transcript().Show(events.Text{Delta: strings.Repeat(richReply, 3)})
	}
	m.View()
}

func reportFrames(b *testing.B, times []time.Duration) {
	slices.Sort(times)
	b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
	b.ReportMetric(times[len(times)*99/100].Seconds()*1000, "p99-ms")
}

// BenchmarkKeyToFrame times Update and View, which are all that stands between a key and its frame.
func BenchmarkKeyToFrame(b *testing.B) {
	letter := func(i int) tea.Msg {
		if i%100 == 99 {
			return tea.KeyMsg{Type: tea.KeyCtrlU}
		}
		return tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune{'x'}}
	}
	for _, c := range []struct {
		name    string
		message func(i int) tea.Msg
		streams bool
	}{
		{"typing", letter, false},
		{"typing-while-streaming", letter, true},
		{"paging-while-streaming",
			func(i int) tea.Msg { return tea.KeyMsg{Type: []tea.KeyType{tea.KeyPgUp, tea.KeyPgDown}[i/200%2]} }, true},
		{"resizing", func(i int) tea.Msg { return tea.WindowSizeMsg{Width: 60 + i%100, Height: 50} }, false},
	} {
		b.Run(c.name, func(b *testing.B) {
			m := longChat(b)
			var times []time.Duration
			for i := 0; b.Loop(); i++ {
				start := time.Now()
				if at := i * 20 % len(richReply); c.streams { // at worst a key waits for a delta and its frame
					m.chat.Transcript().Show(events.Text{Delta: richReply[at:min(at+20, len(richReply))]})
					m.View()
				}
				m.Update(fromKeyboard(c.message(i)))
				m.View()
				times = append(times, time.Since(start))
			}
			reportFrames(b, times)
		})
	}
}

func BenchmarkKeyInALongDraft(b *testing.B) {
	for name, piece := range map[string]string{"ascii": "word", "wide": "界a", "lines": "abc\n"} {
		b.Run(name, func(b *testing.B) {
			m := emptyChat(b, 100)
			m.composer.EnterChat(ui.EnterChat{Draft: strings.Repeat(piece, 1<<18)})
			keys := []tea.KeyMsg{typed("x"), {Type: tea.KeyUp}, {Type: tea.KeyBackspace}, {Type: tea.KeyDown}}
			for i := 0; b.Loop(); i++ {
				m.press(keys[i%len(keys)])
				m.View()
			}
		})
	}
}
