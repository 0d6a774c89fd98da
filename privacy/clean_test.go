package privacy

import (
	"reflect"
	"testing"
)

func TestFormatGivesWhatJoinDoes(t *testing.T) {
	t.Parallel()
	hidden := Clean{text: "a [REDACTED] %s", marks: []mark{{start: 2, end: 12, hidden: &Hidden{StandIn: "[REDACTED]"}}}}
	suspect := Clean{text: "b zq8", marks: []mark{{start: 2, end: 5, suspect: &Suspect{Value: "zq8"}}}}
	got := Format("%s, 100%d of %s%s.", hidden, Number(7), suspect)
	if want := Join(hidden, Fixed(", 100%d of "), Number(7), suspect, Fixed(".")); !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, want %#v", got, want)
	}
	if got := Format("%s and ", Number(1), Number(2)).String(); got != "1 and 2" {
		t.Errorf("a part with no %%s of its own must not be lost: %q", got)
	}
}
