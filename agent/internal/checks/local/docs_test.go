package local

import (
	"cmp"
	"fmt"
	"testing"

	"belay/internal/docstest"
)

func TestTableOfChecksIsCurrent(t *testing.T) {
	table := docstest.Table{{"Finding", "Severity", "CWE", "One for each", "Looks for"}}
	for _, c := range allChecks() {
		each := cmp.Or(c.perCause, "endpoint")
		if c.wholeHost {
			each = "host"
		}
		table.Add(c.title, fmt.Sprint(c.severity), fmt.Sprint(c.cwe), each, c.looksFor)
	}
	docstest.Section(t, "tools.md", "Local checks", table.String())
}
