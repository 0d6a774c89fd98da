package tui

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"belay/internal/screen"
	"belay/tui/internal/markdown"
	"belay/tui/view"
)

// Bounds for what the picker lists: in all, and of one reply or result.
const (
	maxPicks     = 500
	maxCitations = 50
)

// citation leaves alone entities such as &#39; and colours such as #12ab34.
var citation = regexp.MustCompile(`(?:^|[^&\w/])#([1-9]\d{0,17})\b`)

// A pick is something in the chat that can be opened or copied: a text, or an exchange.
type pick struct {
	kind, text string
	exchange   int64
}

// The picker lists them, newest first.
type picker struct {
	picks       []pick
	cursor, top int
}

func pickerKeys() []binding {
	return append([]binding{
		{[]string{"enter"}, "Enter", "open the exchange, or read the text as it was written", "open", (*model).openPick},
		{[]string{"c"}, "c", "copy the text, or the exchange's request as curl", "copy", func(m *model) tea.Cmd { return m.copyPick(m.copyCurl) }},
		{[]string{"C"}, "C", "copy the exchange's request as its bytes", "", func(m *model) tea.Cmd { return m.copyPick(m.copyRaw) }},
		{[]string{"esc", "q", "tab"}, "Esc", "back to the chat; also q or Tab", "back", focusOn(onComposer)},
	}, motion(func(m *model, n int) { m.picker.move(n) }, func(m *model, toEnd bool) {
		if m.picker.cursor = 0; toEnd {
			m.picker.move(len(m.picker.picks))
		}
	})...)
}

func (p *picker) move(n int) { p.cursor = max(0, min(p.cursor+n, len(p.picks)-1)) }

func (m *model) openPicker() {
	m.picker, m.focus = picker{}, onPicker
	for _, p := range slices.Backward(m.transcript.passages) {
		if m.picker.picks = append(m.picker.picks, picksIn(p.kind, p.text())...); len(m.picker.picks) >= maxPicks {
			break
		}
	}
}

func picksIn(kind, text string) []pick {
	picks := []pick{{kind: kind, text: text}}
	switch kind {
	case "reply":
		for _, code := range markdown.Code(text) {
			picks = append(picks, pick{kind: "  code", text: code})
		}
	case "attached":
		picks = nil
	}
	listed := map[int64]bool{}
	for _, at := range citation.FindAllStringSubmatchIndex(text, maxCitations) {
		id, _ := strconv.ParseInt(text[at[2]:at[3]], 10, 64) // 18 digits always fit
		if !listed[id] {
			listed[id], picks = true, append(picks, pick{fmt.Sprint("  #", id), text[at[3]:], id})
		}
	}
	return picks
}

func (m *model) openPick() tea.Cmd {
	if len(m.picker.picks) == 0 {
		return nil
	}
	p := m.picker.picks[m.picker.cursor]
	if p.exchange != 0 {
		return m.openExchange(p.exchange)
	}
	return m.openSheet(onPicked, func() []block {
		blocks := []block{ruled(screen.Escape(strings.TrimSpace(p.kind)))}
		for _, line := range screen.Lines(p.text) {
			blocks = append(blocks, cached(line.Break))
		}
		return blocks
	})
}

func pickedKeys() []binding {
	return append([]binding{
		{[]string{"c"}, "c", "copy it", "copy", func(m *model) tea.Cmd { return m.copyPick(m.copyRaw) }},
		{[]string{"esc", "q"}, "Esc", "back to the list; also q", "back", focusOn(onPicker)},
	}, sheetMotion()...)
}

func (m *model) copyPick(copyExchange func([]int64) tea.Cmd) tea.Cmd {
	if len(m.picker.picks) == 0 {
		return nil
	}
	p := m.picker.picks[m.picker.cursor]
	if p.exchange != 0 {
		return copyExchange([]int64{p.exchange})
	}
	return m.copyText(strings.TrimSpace(p.kind), p.text)
}

func (m *model) drawPicker(width, height int) []screen.Text {
	p := &m.picker
	lines := []screen.Text{screen.Join(screen.Fixed("In this chat").Styled(screen.Bold), screen.Fixed(" newest first").Styled(screen.Faint))}
	if len(p.picks) == 0 {
		return append(lines, screen.Fixed("Nothing yet. Ask something, and replies, code, results and the exchanges that they cite show here.").Styled(screen.Faint).Wrap(width)...)
	}
	rows := max(1, height-1)
	p.top = max(0, min(p.top, p.cursor), p.cursor-rows+1)
	for i := p.top; i < min(len(p.picks), p.top+rows); i++ {
		mark, style := screen.Spaces(view.Indent), screen.Faint
		if i == p.cursor {
			mark, style = screen.Fixed("> ").Styled(screen.Cyan|screen.Bold), screen.Bold
		}
		start, _, _ := strings.Cut(fmt.Sprintf("%.*s", width, strings.TrimSpace(p.picks[i].text)), "\n")
		lines = append(lines, screen.Join(mark, screen.Escape(fmt.Sprintf("%-7s ", p.picks[i].kind)).Styled(screen.Cyan),
			screen.Escape(strings.TrimSpace(start)).Styled(style)).Truncate(width))
	}
	return lines
}

// openCited opens the exchange that a draft such as "#12" names, and reports whether the draft is one.
func (m *model) openCited(draft string) (tea.Cmd, bool) {
	digits, marked := strings.CutPrefix(strings.TrimSpace(draft), "#")
	id, err := strconv.ParseInt(digits, 10, 64)
	if !marked || err != nil || id < 1 {
		return nil, false
	}
	m.composer.set("")
	return m.openExchange(id), true
}
