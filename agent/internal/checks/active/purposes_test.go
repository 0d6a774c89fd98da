package active

import (
	"maps"
	"slices"
	"testing"
)

func TestEachCheckHasAPurposeForTheReport(t *testing.T) {
	if got, want := slices.Sorted(maps.Keys(Purposes())), slices.Sorted(slices.Values(Names())); !slices.Equal(got, want) {
		t.Errorf("Purposes has %v, and the checks are %v", got, want)
	}
}
