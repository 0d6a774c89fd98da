package tui

import (
	"fmt"
	"strings"
	"testing"
)

func TestKeysPageIsCurrent(t *testing.T) {
	var page strings.Builder
	page.WriteString("# Keys\n\nThis page is generated from the screen's own table by `go tool -modfile=task.mod task docs`. F1 shows the same.\n")
	cell := strings.NewReplacer("|", `\|`).Replace
	for _, topic := range topics() {
		fmt.Fprintf(&page, "\n## %s\n\n| Type | To |\n|---|---|\n", topic.title)
		for _, b := range topic.keys() {
			fmt.Fprintf(&page, "| `%s` | %s |\n", cell(b.label), cell(b.help))
		}
	}
	wantFile(t, "../docs/keys.md", page.String())
}

func TestNoKeyHasTwoJobsOrBelongsToTmux(t *testing.T) {
	for f := range sceneCount {
		taken := map[string]bool{"ctrl+b": true, "ctrl+h": true, "ctrl+k": true, "ctrl+l": true}
		for _, b := range (&model{focus: f}).bindings() {
			for _, key := range b.keys {
				if taken[key] {
					t.Errorf("%s: %s is taken", sceneOf(f).title, key)
				}
				taken[key] = true
			}
		}
	}
}
