package agent

import (
	"testing"

	"belay/agent/events"
	"belay/agent/internal/gate"
	"belay/tui/view"
)

func TestEveryToolThatGetsACardHasATitleInWords(t *testing.T) {
	t.Parallel()
	for _, tool := range newRig(t).catalogue() {
		if title := view.Title(&events.Card{Tool: tool.Name}); tool.Tier != gate.Auto && title == "Run "+tool.Name {
			t.Errorf("a card of %s has the title %q; give it one in tui/view/cardtitle.go", tool.Name, title)
		}
	}
}
