package local

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"testing"
)

// TestTableOfChecksIsCurrent also writes the table, for the docs task.
func TestTableOfChecksIsCurrent(t *testing.T) {
	const name, begin, end = "../../../../docs/scanning.md", "<!-- checks: written by the docs task -->\n", "<!-- end of checks -->"
	saved, err := os.ReadFile(name)
	before, rest, _ := strings.Cut(strings.ReplaceAll(string(saved), "\r\n", "\n"), begin)
	old, after, marked := strings.Cut(rest, end)
	if !marked {
		t.Fatalf("docs/scanning.md has no markers for the table (%v)", err)
	}
	table := "\n| Finding | Severity | CWE | One for each | Looks for |\n|---|---|---|---|---|\n"
	for _, c := range allChecks() {
		each := cmp.Or(c.perCause, "endpoint")
		if c.wholeHost {
			each = "host"
		}
		table += fmt.Sprintf("| %s | %s | %d | %s | %s |\n", c.title, c.severity, c.cwe, each, c.looksFor)
	}
	table += "\n"
	if os.Getenv("BELAY_WRITE_DOCS") != "" {
		if err := os.WriteFile(name, []byte(before+begin+table+end+after), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if old != table {
		t.Error("docs/scanning.md is stale; run: go tool -modfile=task.mod task docs")
	}
}
