package tui

import (
	"strings"
	"testing"

	"belay/agent/events"
)

func TestTextThatTurnsOutToBeReasoningIsFolded(t *testing.T) {
	shown := newTranscript()
	for _, text := range []events.Text{
		{Delta: "let me ponder"}, {Restart: true, Reasoning: true}, {Delta: "let me ponder", Reasoning: true}, {Delta: "An answer."},
	} {
		shown.show(text)
	}
	var lines []string
	for _, line := range shown.view(80, 20) {
		lines = append(lines, strings.TrimSpace(line.Unstyled()))
	}
	drawn := strings.TrimSpace(strings.Join(lines, "\n"))
	if !strings.Contains(lines[0], "reasoning, 13 B") || !strings.HasSuffix(drawn, "\n◆\nAn answer.") || len(shown.passages) != 1 {
		t.Errorf("with %d passages, the transcript is\n%s", len(shown.passages), drawn)
	}
}
