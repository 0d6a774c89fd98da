package card

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"belay/agent/events"
	"belay/tui/internal/ui"
	"belay/tui/view"
)

// cutOrMissing counts the warnings, written as <1 … 1>, that a card does not show from start to end.
func cutOrMissing(drawn string, warnings int) (count int) {
	for i := range warnings {
		if !strings.Contains(drawn, fmt.Sprint("<", i)) || !strings.Contains(drawn, fmt.Sprint(i, ">")) {
			count++
		}
	}
	return count
}

// At any size and offset, each warning is in view or counted in the bottom edge, and scrolling brings every line into view.
func TestNoWarningIsOutOfViewUntold(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		question := &events.Card{Tool: "note_add"}
		for i := range random.IntN(30) {
			question.Remarks = append(question.Remarks, fmt.Sprintf("r%d.", i))
		}
		for i := range random.IntN(9) {
			question.Warnings = append(question.Warnings, fmt.Sprintf("<%d %s%[1]d>", i, strings.Repeat("word ", random.IntN(20))))
		}
		c := &Cards{queue: queue{shown: newCard(question)}}
		width, height := 30+random.IntN(90), 6+random.IntN(20)
		var seen strings.Builder
		for range len(view.CardContent(question, false, width-view.CardMargin)) + 1 {
			lines := c.View(ui.State{Focus: ui.Composer}, width, height)
			var drawn string
			for _, line := range lines {
				drawn += line.Unstyled() + "\n"
			}
			hidden := cutOrMissing(drawn, len(question.Warnings))
			told := strings.Contains(lines[len(lines)-1].Unstyled(), fmt.Sprintf("! %d warning", hidden))
			if told != (hidden > 0) || len(lines) > height {
				t.Fatalf("seed %d: %d warnings are out of view in %d rows:\n%s", seed, hidden, height, drawn)
			}
			seen.WriteString(drawn)
			c.Scroll(1)
		}
		for _, line := range view.CardContent(question, false, width-view.CardMargin) {
			if !strings.Contains(seen.String(), line.Unstyled()) {
				t.Fatalf("seed %d: %q never comes into view", seed, line.Unstyled())
			}
		}
	}
}

func TestAWarningStaysInViewOfALongCard(t *testing.T) {
	question := &events.Card{Tool: "note_add", Remarks: strings.Fields(strings.Repeat("line ", 50)), Warnings: []string{"mind this"}}
	c := &Cards{queue: queue{shown: newCard(question)}}
	lines := c.View(ui.State{Focus: ui.Composer}, 50, 12)
	warning, edge := lines[9].Unstyled(), lines[11].Unstyled()
	if !strings.Contains(warning, "! mind this") || !strings.Contains(edge, "↓ 42 more lines ─ Type a letter, then Enter") {
		t.Errorf("the card ends with\n%s\n%s", warning, edge)
	}
}
