package picker

import (
	"testing"

	"belay/tui/internal/ui"
	"belay/tui/internal/ui/uitest"
)

func TestCodeAndCitedExchangesCanBePicked(t *testing.T) {
	p := New()
	r := uitest.New(t, p.Scenes()...)
	r.Do(p.Open(func(yield func(kind, text string) bool) {
		_ = yield("reply", "See #1 and #1, not &#39; or #12ab34.\n```\n<a>\n```") && yield("attached", "#5 GET /a")
	}))
	r.Shows("> reply", "  code <a>", "#5   GET /a", "!  #39", "!  #12", "!attached")
	r.Press("jc", "jc", "jC", "enter")
	r.Asks(
		ui.Copy{What: "code", Text: "<a>"}, ui.CopyRequests{IDs: []int64{1}, AsCurl: true},
		ui.CopyRequests{IDs: []int64{5}}, ui.OpenExchange{ID: 5},
	)
	r.Press("g", "enter")
	r.Shows("── reply", "```")
}

func TestAnEmptyChatHasNothingToPick(t *testing.T) {
	p := New()
	r := uitest.New(t, p.Scenes()...)
	r.Do(p.Open(func(func(kind, text string) bool) {}))
	r.Press("Gc", "enter")
	r.Asks()
	r.Shows("Nothing to open or copy yet")
}
