// Package picker lists what can be opened or copied from the chat: replies, their code, tool results,
// and the exchanges that those cite.
package picker

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"belay/internal/lazyregexp"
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
var citation = lazyregexp.New(`(?:^|[^&\w/])#([1-9]\d{0,17})\b`)

// A pick is one row: a text or, if exchange is not 0, an exchange.
type pick struct {
	kind, text string
	exchange   int64
}

// start returns the start of the text as one line. A reply or a citation loses its Markdown marks there.
func (p pick) start(width int) screen.Text {
	const mostBytes = 8192
	text := p.text[:min(len(p.text), mostBytes)]
	if p.kind == "reply" || p.exchange != 0 {
		text = strings.NewReplacer("`", "", "**", "").Replace(text)
	}
	return ui.OneLine(text, width)
}

// A Picker is the component.
type Picker struct {
	all    []pick
	picks  ui.List[pick] // those that the filter lets through
	filter ui.Filter
	sheet  ui.Sheet
}

// New returns a picker with nothing in it.
func New() *Picker {
	p := &Picker{}
	p.filter = ui.NewFilter(listed, "words near the start of a text", p.refilter)
	return p
}

// refilter reads only the start of each text, since a result can be huge.
func (p *Picker) refilter() {
	const start = 1000
	words := p.filter.Words()
	p.picks = ui.List[pick]{Rows: slices.DeleteFunc(slices.Clone(p.all), func(one pick) bool {
		return len(words) > 0 && !words.Match(one.kind+" "+one.text[:min(len(one.text), start)])
	})}
}

// Scenes returns the list, its filter and the picked text.
func (p *Picker) Scenes() []ui.Scene {
	keys := []ui.Binding{
		ui.Key("Enter", "open the exchange, or read the text as it was written", p.picks.OnSelected(p.read)).InFooter("open"),
		p.filter.Key("filter by words near the start of the text; !word leaves out"),
		ui.Key("c", "copy the text, or the exchange's request as curl", p.copy(true)).InFooter("copy"),
		ui.Key("C", "copy the exchange's request as its bytes", p.copy(false)),
		p.filter.Esc(ui.GoTo(ui.Composer)),
		ui.ToChat(),
	}
	return []ui.Scene{{
		ID: listed, Draw: p.draw, Beside: true, KeyGroup: ui.KeyGroup{Title: "Picking from the chat", Keys: p.picks.Keys(keys...)},
	}, p.filter.Scene(p.draw), {
		ID: reading, Draw: p.sheet.Draw,
		KeyGroup: ui.KeyGroup{Title: "A picked text", Keys: p.sheet.Keys(
			ui.Key("c", "copy it", p.copy(false)).InFooter("copy"),
			ui.Key("Esc", "back to the list; also q", ui.GoTo(listed)).Also("q").InFooter("back"),
			ui.ToChat(),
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
	p.all = picks
	p.filter.Set("")
	p.refilter()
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
	for _, at := range citation().FindAllStringSubmatchIndex(text, maxCitations) {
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

func (p *Picker) draw(s ui.State, width, height int) []screen.Text {
	const stripHeight = 5
	pane := p.picks.Pane(s, []ui.Column{{Least: len("result")}, {Main: true}}, func(one pick) ui.Row {
		return ui.Row{
			Main:  one.start,
			Cells: []screen.Text{screen.Escape(one.kind).Styled(screen.Blue)},
		}
	})
	pane.Above, pane.Empty, pane.StripHeight = p.filter.Lines(s, width), ui.NoMatch, stripHeight
	pane.Strip = func(width int) []screen.Text {
		return ui.Paragraph(p.picks.Rows[p.picks.At].start(stripHeight*width), width, stripHeight)
	}
	pane.Summary = []screen.Text{screen.Fixed("In this chat").Styled(screen.Bold), ui.Faint("newest first")}
	if len(p.all) == 0 {
		pane.Summary = nil
		pane.Empty = "Nothing to open or copy yet.\n" +
			"Ask something, and replies, code, results and the exchanges that they cite show here."
	}
	return pane.Draw(width, height)
}
