package privacy

import (
	"bytes"
	"encoding/gob"
	"testing"
)

func TestAResultSavedWithoutTreatmentsOpensWholeAndHidesWhatWasHiddenSince(t *testing.T) {
	// The types as the first release stored them.
	type origin struct {
		Own, Derived bool
		Base, Spared string
	}
	type stretch struct {
		Text   string
		Hidden *Hidden
		Origin int
	}
	type frozen struct {
		Stretches []stretch
		Origins   []origin
		Suspects  []Suspect
	}
	saved := frozen{
		Origins: []origin{{}, {Own: true}, {Derived: true}, {Spared: "GET /?q=4711"}},
		Stretches: []stretch{
			{Text: "traffic 4711 4712; "}, {Text: "note 4711 4712; ", Origin: 1},
			{Text: "decoded 4711 4712; ", Origin: 2}, {Text: "echo 4711", Origin: 3},
		},
	}
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode([3]frozen{saved, saved, saved}); err != nil {
		t.Fatal(err)
	}
	engagement := &Known{}
	r, err := New(Options{Mode: Balanced, Known: engagement})
	if err != nil {
		t.Fatal(err)
	}
	const whole = "traffic 4711 4712; note 4711 4712; decoded 4711 4712; echo 4711"
	if got, err := r.Thaw(data.Bytes(), Words{}); err != nil || got.String() != whole {
		t.Errorf("got %q, %v", got, err)
	}
	hidden := Sighting{Kind: Custom, Spelling: "4711"}
	engagement.Add(hidden)
	want := "traffic " + Marker(Custom, r.keys.Handle(hidden)) + " 4712; " +
		"note [REDACTED] [REDACTED]; decoded [REDACTED] [REDACTED]; echo [REDACTED]"
	if got, err := r.Thaw(data.Bytes(), Words{}); err != nil || got.String() != want {
		t.Errorf("got %q, %v", got, err)
	}
}
