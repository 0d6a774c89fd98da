package agent_test

import (
	"testing"

	"belay/agent"
	"belay/agent/events"
	"belay/internal/screen"
	"belay/privacy"
	"belay/tui/view"
)

// This file is outside package agent because view imports that.
func TestAHostileModelBreaksNoPromise(t *testing.T) {
	t.Parallel()
	agent.PlayHostile(t, draw)
}

func draw(event events.Event, whole bool, width int) []screen.Text {
	switch event := event.(type) {
	case events.Attached:
		return view.Attached(event).Wrap(width)
	case events.Call:
		return view.Call(event).Wrap(width)
	case events.Notice:
		return view.Notice(event.Text).Wrap(width)
	case events.Decided:
		return view.Decision(event).Wrap(width)
	case events.Ended:
		return view.Notice(event.String()).Wrap(width)
	case events.Text:
		return view.Hang(screen.Text{}, screen.Escape(event.Delta).Wrap(width-view.Indent))
	case events.Result:
		if whole {
			return view.WholeResult(event, width)
		}
		return view.Result(event).Wrap(width)
	case *events.Card:
		inner := width - view.CardMargin
		content := append(view.Asker(event, inner), view.CardContent(event, whole, inner)...)
		return append(view.CardBox(event, privacy.Balanced, content, screen.Text{}, width), view.Withdrawn(event).Wrap(width)...)
	}
	return nil
}
