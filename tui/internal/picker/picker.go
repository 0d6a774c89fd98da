// Package picker lists what can be opened or copied from the chat: replies, their code, tool results,
// and the exchanges that those cite.
package picker

import (
	"cmp"
	"fmt"
	"iter"
	"regexp"
	"strconv"
	"strings"

	"belay/internal/screen"
	"belay/tui/internal/markdown"
	"belay/tui/internal/pager"
	"belay/tui/internal/ui"
)

const (
	listed  ui.SceneID = "picker"
	reading ui.SceneID = "picked text"
)

// Bounds for what the picker lists: in all, and of one reply or result.
const (
	maxPicks     = 500
	maxCitations = 50
)

// citation does not match entities such as &#39; or colours such as #12ab34.
var citation = regexp.MustCompile(`(?:^|[^&\w/])#([1-9]\d{0,17})\b`)

// A pick is one row: a text or, if exchange is not 0, an exchange.
type pick struct {
	kind, text string
	exchange   int64
}

// A Picker is the component. Its zero value is ready for use.
type Picker struct {
	picks ui.List[pick]
	sheet ui.Sheet
}

// Scenes returns the list and the picked text.
func (p *Picker) Scenes() []ui.Scene {
	keys := []ui.Binding{
		ui.Key("Enter", "open the exchange, or read the text as it was written", p.picks.OnSelected(p.read)).InFooter("open"),
		ui.Key("c", "copy the text, or the exchange's request as curl", p.copy(true)).InFooter("copy"),
		ui.Key("C", "copy the exchange's request as its bytes", p.copy(false)),
		ui.Key("Esc", "back to the chat; also q or Tab", ui.GoTo(ui.Composer)).Also("q", "tab").InFooter("back"),
	}
	return []ui.Scene{{
		ID: listed, Draw: p.draw, Beside: true, KeyGroup: ui.KeyGroup{Title: "Picking from the chat", Keys: p.picks.Keys(keys...)},
	}, {
		ID: reading, Draw: p.sheet.Draw,
		KeyGroup: ui.KeyGroup{Title: "A picked text", Keys: p.sheet.Keys(
			ui.Key("c", "copy it", p.copy(false)).InFooter("copy"),
			ui.Key("Esc", "back to the list; also q", ui.GoTo(listed)).Also("q").InFooter("back"),
		)},
	}}
}

// Open lists what is in the chat's passages, which come newest first, each with its kind.
func (p *Picker) Open(passages iter.Seq2[string, string]) ui.Intent {
	var picks []pick
	for kind, text := range passages {
		picks = append(picks, picksIn(kind, text)...)
		if len(picks) >= maxPicks {
			break
		}
	}
	p.picks = ui.List[pick]{Rows: picks}
	return ui.Focus(listed)
}

func picksIn(kind, text string) []pick {
	picks := []pick{{kind: kind, text: text}}
	switch kind {
	case "reply":
		for _, code := range markdown.Code(text) {
			picks = append(picks, pick{kind: "  code", text: code})
		}
	case "attached": // only the exchange that it cites is worth a row
		picks = nil
	}
	seen := map[int64]bool{}
	for _, at := range citation.FindAllStringSubmatchIndex(text, maxCitations) {
		id, _ := strconv.ParseInt(text[at[2]:at[3]], 10, 64) // 18 digits always fit
		if !seen[id] {
			seen[id] = true
			picks = append(picks, pick{kind: fmt.Sprint("  #", id), text: text[at[3]:], exchange: id})
		}
	}
	return picks
}

func (p *Picker) read(_ ui.State, picked pick) ui.Intent {
	if picked.exchange != 0 {
		return ui.OpenExchange{ID: picked.exchange}
	}
	return ui.All(ui.Focus(reading), p.sheet.Load(func() []pager.Block {
		return append([]pager.Block{pager.Rule(strings.TrimSpace(picked.kind))}, pager.Verbatim(picked.text)...)
	}))
}

func (p *Picker) copy(asCurl bool) ui.Action {
	return p.picks.OnSelected(func(_ ui.State, picked pick) ui.Intent {
		if picked.exchange != 0 {
			return ui.CopyRequests{IDs: []int64{picked.exchange}, AsCurl: asCurl}
		}
		return ui.Copy{What: strings.TrimSpace(picked.kind), Text: picked.text}
	})
}

func (p *Picker) draw(_ ui.State, width, height int) []screen.Text {
	title := screen.Join(screen.Fixed("In this chat").Styled(screen.Bold), screen.Fixed(" newest first").Styled(screen.Faint))
	lines := []screen.Text{title}
	if len(p.picks.Rows) == 0 {
		const none = "Nothing yet. Ask something, and replies, code, results and the exchanges that they cite show here."
		return append(lines, screen.Fixed(none).Styled(screen.Faint).Wrap(width)...)
	}
	for row, selected := range p.picks.Visible(height - 1) {
		mark, style := ui.RowMark(selected)
		kind := screen.Format("%-7s ", row.kind).Styled(screen.Cyan)
		start, _, _ := strings.Cut(fmt.Sprintf("%.*s", width, strings.TrimSpace(row.text)), "\n")
		text := screen.Escape(strings.TrimSpace(start)).Styled(cmp.Or(style, screen.Faint))
		lines = append(lines, screen.Join(mark, kind, text).Truncate(width))
	}
	return lines
}
