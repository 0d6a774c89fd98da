package active

import (
	"testing"

	"belay/internal/docstest"
)

func TestTableOfChecksIsCurrent(t *testing.T) {
	table := docstest.Table{{"Check", "Looks for", "Fits a request that has", "Runs"}}
	for _, c := range allChecks() {
		runs := "by default"
		if c.onlyIfNamed {
			runs = "only if named"
		}
		table.Add(docstest.Code(c.name.String()), Purposes()[c.name.String()], c.requires, runs)
	}
	docstest.Section(t, "tools.md", "Active checks", table.String())
}
