package tui

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestKeysPageIsCurrent(t *testing.T) {
	m := emptyChat(t, 80)
	var page strings.Builder
	page.WriteString("# Keys\n\nThis page is generated from the screen's own table by `go tool -modfile=task.mod task docs`. F1 shows the same.\n")
	cell := strings.NewReplacer("|", `\|`).Replace
	for _, topic := range m.keys.help(m.commands) {
		fmt.Fprintf(&page, "\n## %s\n\n| Type | To |\n|---|---|\n", topic.Title)
		for _, b := range topic.Keys {
			fmt.Fprintf(&page, "| `%s` | %s |\n", cell(b.Label), cell(b.Help))
		}
	}
	wantFile(t, "../docs/keys.md", page.String())
}

func TestNoKeyHasTwoJobsOrBelongsToTmux(t *testing.T) {
	table := emptyChat(t, 80).keys
	for _, scene := range table.scenes {
		taken := map[string]bool{"ctrl+b": true, "ctrl+h": true, "ctrl+k": true, "ctrl+l": true}
		for _, b := range slices.Concat(scene.Keys, scene.Shared.Keys, table.everywhere) {
			for _, key := range b.Names {
				if taken[key] {
					t.Errorf("%s: %s is taken", scene.Title, key)
				}
				taken[key] = true
			}
		}
	}
}
