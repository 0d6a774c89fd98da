package privacy

import (
	"bytes"
	"encoding/gob"
	"reflect"
	"strings"
	"testing"

	"belay/internal/httpmsg"
	"belay/internal/seeded"
)

func TestAResultSavedByTheFirstReleaseOpensWholeAndHidesWhatWasHiddenSince(t *testing.T) {
	t.Parallel()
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
	type savedText struct {
		Stretches []stretch
		Origins   []origin
		Suspects  []Suspect
	}
	saved := savedText{
		Origins: []origin{{}, {Own: true}, {Derived: true}, {Spared: "GET /?q=4711"}},
		Stretches: []stretch{
			{Text: "traffic 4711 4712; "}, {Text: "note 4711 4712; ", Origin: 1},
			{Text: "decoded 4711 4712; ", Origin: 2}, {Text: "echo 4711", Origin: 3},
		},
	}
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode([3]savedText{saved, saved, saved}); err != nil {
		t.Fatal(err)
	}
	engagement := &Known{}
	r, err := New(Options{Mode: Balanced, Known: engagement})
	if err != nil {
		t.Fatal(err)
	}
	const whole = "traffic 4711 4712; note 4711 4712; decoded 4711 4712; echo 4711"
	if got, err := r.UnmarshalResult(data.Bytes(), ModelText{}); err != nil || got.String() != whole {
		t.Errorf("got %q, %v", got, err)
	}
	hidden := Sighting{Kind: Custom, Spelling: "4711"}
	engagement.Add(hidden)
	want := "traffic " + Marker(Custom, r.keys.Handle(hidden)) + " 4712; " +
		"note [REDACTED] [REDACTED]; decoded [REDACTED] [REDACTED]; echo [REDACTED]"
	if got, err := r.UnmarshalResult(data.Bytes(), ModelText{}); err != nil || got.String() != want {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestASavedResultFollowsTheModeTheSaltAndLaterSecrets(t *testing.T) {
	t.Parallel()
	const text = "https://shop.example/?password=Summer2024x for Zelda Quill"
	engagement := &Known{}
	before := mustRedactor(t, Options{Mode: Balanced, Salt: []byte("old"), Known: engagement})
	data, err := before.MarshalResult(func(r *Redactor) (Clean, error) { return r.Text(text), nil })
	if err != nil {
		t.Fatal(err)
	}
	engagement.Add(Sighting{Kind: Custom, Spelling: "Zelda Quill"})
	for mode := Strict; mode <= Off; mode++ {
		now := mustRedactor(t, Options{Mode: mode, Salt: []byte("new"), Known: engagement})
		got, err := now.UnmarshalResult(data, ModelText{})
		if want := now.Text(text).String(); err != nil || got.String() != want {
			t.Errorf("%v: got %q, want %q: %v", mode, got, want, err)
		}
	}
}

func TestASavedResultLosesWhatItsRulesOrSettingsLeftInIt(t *testing.T) {
	t.Parallel()
	token, r := seeded.Token("saved"), mustRedactor(t, Options{Mode: Balanced, Known: &Known{}})
	text := "write to ann@mailbox.test, quoting " + token
	keeping := mustRedactor(t, Options{Mode: Balanced, KeepPersonal: true, Known: &Known{}})
	kept, err := keeping.MarshalResult(func(r *Redactor) (Clean, error) { return r.Text(text), nil })
	if err != nil {
		t.Fatal(err)
	}
	var older bytes.Buffer
	unruled := savedText{Stretches: []segment{{Text: text}}, Origins: []savedPolicy{{}}}
	if err := gob.NewEncoder(&older).Encode([...]savedText{unruled, unruled, unruled}); err != nil {
		t.Fatal(err)
	}
	for _, data := range [][]byte{kept, older.Bytes()} {
		if got, err := r.UnmarshalResult(data, ModelText{}); err != nil || got.String() != r.Text(text).String() {
			t.Errorf("got %q, %v", got, err)
		}
	}
}

// Package gob matches fields by name, and silently drops one that was renamed. New fields may be added.
func TestTheStoredFieldsKeepTheirNames(t *testing.T) {
	t.Parallel()
	for stored, names := range map[reflect.Type]string{
		reflect.TypeFor[savedText]():      "Stretches Origins Suspects Rules KeptPersonal",
		reflect.TypeFor[segment]():        "Text Hidden Origin Before After",
		reflect.TypeFor[savedPolicy]():    "Treatment Stamp Derived Blind RealHosts Base Spared Looser Legible Own",
		reflect.TypeFor[Hidden]():         "Sighting StandIn Handle Rule",
		reflect.TypeFor[Sighting]():       "Kind Flags Spelling Name Place Exchange Target Guessed",
		reflect.TypeFor[Place]():          "Part Encoding Lead",
		reflect.TypeFor[Suspect]():        "Value Before",
		reflect.TypeFor[httpmsg.Target](): "Host Port TLS",
	} {
		for name := range strings.FieldsSeq(names) {
			if _, found := stored.FieldByName(name); !found {
				t.Errorf("%v has lost the stored field %s", stored, name)
			}
		}
	}
}
