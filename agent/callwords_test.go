package agent

import (
	"strings"
	"testing"

	"belay/agent/events"
	"belay/tui/view"
)

func TestTheChatHasWordsForEveryTool(t *testing.T) {
	t.Parallel()
	for _, tool := range newRig(t).catalogue() {
		line := view.ToolCall{Call: events.Call{Tool: tool.Name}}.Line(80)
		if strings.Contains(line.Text.Unstyled(), "call "+tool.Name) {
			t.Errorf("%s has no row in tui/view/callwords.go", tool.Name)
		}
	}
}
