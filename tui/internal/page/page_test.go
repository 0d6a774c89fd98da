package page

import (
	"strings"
	"testing"

	"belay/tui/internal/pager"
	"belay/tui/internal/ui"
	"belay/tui/internal/ui/uitest"
)

func TestTheHelpOpensAtASection(t *testing.T) {
	p := &Pages{}
	r := uitest.New(t, p.Scenes()...)
	r.State.Height = 3
	r.Do(p.OpenHelp([]ui.KeyGroup{
		{Title: "First", Keys: []ui.Binding{ui.Explain("a", "does one thing")}},
		{Title: "Second", Keys: []ui.Binding{ui.Explain("b", "does another")}},
	}, "Second"))
	r.Shows("── Second ─", "  b          does another", "!First")
	r.Press("g")
	r.Shows("First")
	r.Press("q")
	r.Asks(ui.ToggleHelp{})
}

func TestAPageCanOpenAtItsEnd(t *testing.T) {
	p := &Pages{}
	r := uitest.New(t, p.Scenes()...)
	draw := func() []pager.Block { return pager.Verbatim("first" + strings.Repeat("\n", 50) + "last") }
	r.Do(p.Open(ui.OpenPage{Draw: draw, AtEnd: true}))
	r.Shows("last", "!first")
	r.Do(p.Open(ui.OpenPage{Draw: draw}))
	r.Shows("first", "!last")
}
