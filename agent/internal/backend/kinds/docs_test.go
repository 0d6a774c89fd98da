package kinds

import (
	"testing"

	"belay/internal/docstest"
)

func TestTableOfKindsIsCurrent(t *testing.T) {
	table := docstest.Table{{"`kind`", "Usual `base_url`", "Usual key variable", "Program", "Needs a `model`"}}
	for _, kind := range All() {
		needsModel := "no"
		if kind.NeedsModel {
			needsModel = "yes"
		}
		table.Add(docstest.Code(kind.Name), docstest.Code(kind.BaseURL), docstest.Code(kind.KeyEnv), docstest.Code(kind.Program),
			needsModel)
	}
	docstest.Section(t, "settings.md", "Kinds of backend", table.String())
}
