// Package page shows text that fills the terminal and only scrolls: the help, and the pages that commands open.
package page

import (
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
	return []ui.Scene{
		{ID: reading, Draw: p.page.Draw, KeyGroup: ui.KeyGroup{Title: "Other pages", Keys: p.page.Keys(ui.BackToChat())}},
		{ID: ui.Help, Draw: p.help.Draw, KeyGroup: ui.KeyGroup{Title: "The help", Keys: p.help.Keys(closeHelp)}},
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
		help.Add(pager.Prose(screen.Escape(title).Styled(screen.Bold)))
	}
	for _, section := range sections {
		heading(section.Title)
		for _, b := range section.Keys {
			help.Add(pager.Entry(b.Label, b.Help))
		}
	}
	heading("Filters")
	for _, line := range screen.Lines(filter.Help()) {
		help.Add(pager.Block{Draw: line.Wrap, Indent: view.Indent})
	}
	return ui.Focus(ui.Help)
}
