// Package page shows text that fills the terminal and only scrolls: the help, and the pages that commands open.
package page

import (
	"strings"

	"belay/internal/screen"
	"belay/internal/store/filter"
	"belay/tui/internal/pager"
	"belay/tui/internal/ui"
	"belay/tui/view"
)

const reading ui.SceneID = "page"

// Pages is the component. Its zero value is ready for use.
type Pages struct{ page, help ui.Sheet }

// Scenes returns a command's page, and the help.
func (p *Pages) Scenes() []ui.Scene {
	closeHelp := ui.Key("Esc", "close", ui.Emit(ui.ToggleHelp{})).Also("q").InFooter("close")
	toTop := ui.Explain("g", "go to its top, which has the keys that work in every view").InFooter("to the top")
	return []ui.Scene{
		{ID: reading, Draw: p.page.Draw, KeyGroup: ui.KeyGroup{Title: "Other pages", Keys: p.page.Keys(ui.BackToChat())}},
		{ID: ui.Help, Draw: p.help.Draw, KeyGroup: ui.KeyGroup{Title: "The help", Keys: p.help.Keys(toTop, closeHelp)}},
	}
}

// Open shows a page.
func (p *Pages) Open(o ui.OpenPage) ui.Intent {
	load := p.page.Load(o.Draw)
	p.page.AtEnd = o.AtEnd
	return ui.All(ui.Focus(reading), load)
}

// OpenHelp shows the help, scrolled to the section with the title at.
func (p *Pages) OpenHelp(sections []ui.KeyGroup, at string) ui.Intent {
	help := &p.help.Pager
	*help = pager.Pager{}
	heading := func(title string) {
		if len(help.Blocks) > 0 {
			help.Add(pager.Prose(screen.Text{}))
		}
		if title == at {
			help.StartHere()
		}
		help.Add(pager.Rule(title))
	}
	for _, section := range sections {
		heading(section.Title)
		for _, b := range section.Keys {
			help.Add(pager.Entry(b.Label, b.Help))
		}
	}
	heading("Filters of the history and the map")
	for line := range strings.SplitSeq(filter.Help(), "\n") {
		if line[0] == '~' || line[0] == '!' {
			const formWidth = 11 // as filter.Help aligns its lines
			help.Add(pager.Entry(strings.TrimSpace(line[:formWidth]), line[formWidth:]))
		} else {
			help.Add(pager.Block{Draw: screen.Escape(line).Wrap, Indent: view.Indent})
		}
	}
	return ui.Focus(ui.Help)
}
