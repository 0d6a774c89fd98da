package active

import (
	"maps"
	"testing"
)

func TestANameWithARandomPartCountsTheSameHiddenOrNot(t *testing.T) {
	t.Parallel()
	of := func(name string) traits {
		all := traits{}
		all.addMarkup(`<form name="` + name + `" enctype="multipart">Saved as ` + name + `</form>`)
		return all
	}
	hidden := of("[REDACTED:abcdefgh23]")
	for name, same := range map[string]bool{"account_form-84c23699": true, "row-7f3a9c-open": true, "account_form-2": false} {
		if shown := of(name); maps.Equal(shown, hidden) != same {
			t.Errorf("%s gives %v, and a hidden name %v", name, shown, hidden)
		}
	}
}
