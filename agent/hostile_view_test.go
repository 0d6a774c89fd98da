package agent_test

import (
	"testing"

	"belay/agent"
	"belay/internal/screen"
	"belay/privacy"
	"belay/tui/view"
)

// This file is outside package agent because view imports that.
func TestAHostileModelBreaksNoPromise(t *testing.T) { agent.PlayHostile(t, draw) }

func draw(event agent.Event, whole bool, width int) []screen.Text {
	switch event := event.(type) {
	case agent.Attached:
		return view.Attached(event).Wrap(width)
	case agent.Call:
		return view.Call(event).Wrap(width)
	case agent.Notice:
		return view.Notice(event.Text).Wrap(width)
	case agent.Decided:
		return view.Decision(event).Wrap(width)
	case agent.Ended:
		return view.Notice(event.String()).Wrap(width)
	case agent.Text:
		return view.Hang(screen.Text{}, screen.Escape(event.Delta).Wrap(width-view.Indent))
	case agent.Result:
		if whole {
			return view.WholeResult(event, width)
		}
		return view.Result(event).Wrap(width)
	case *agent.Card:
		inner := width - view.CardMargin
		content := append(view.Asker(event, inner), view.CardContent(event, whole, inner)...)
		return append(view.CardBox(event, privacy.Balanced, content, screen.Text{}, width), view.Withdrawn(event).Wrap(width)...)
	}
	return nil
}
