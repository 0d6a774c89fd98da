package vault

import (
	"context"
	"strings"
	"testing"

	"belay/privacy"
)

func TestAModeHoldsHereAtOnceAndElsewhereOnceItIsKept(t *testing.T) {
	v := newVault(t, "balanced")
	other := vaultOn(v.store, "balanced")
	wantModes := func(when string, here, there privacy.Mode) {
		t.Helper()
		if a, b := must(v.Mode(t.Context())), must(other.Mode(t.Context())); a != here || b != there {
			t.Errorf("%s: %s here and %s there, want %s and %s", when, a, b, here, there)
		}
	}
	wantModes("at first", privacy.Balanced, privacy.Balanced)
	v.SetMode(privacy.Off)
	check(t, v.StoreChoices(t.Context()))
	wantModes("when set", privacy.Off, privacy.Balanced)
	check(t, v.KeepMode(t.Context()))
	wantModes("when kept", privacy.Off, privacy.Off)
	other.SetMode(privacy.Strict)
	check(t, other.KeepMode(t.Context()))
	wantModes("when the other has kept its own", privacy.Strict, privacy.Strict)
}

func TestAHiddenValueIsHiddenInEveryModeAndEveryBelay(t *testing.T) {
	v := newVault(t, "off")
	check(t, v.Hide(t.Context(), " bluebird "))
	for _, mode := range []string{"off", "balanced", "strict"} {
		if got := redact(t, vaultOn(v.store, mode), "project bluebird"); strings.Contains(got, "bluebird") {
			t.Errorf("in %s: %q", mode, got)
		}
	}
}

func TestAValueThatIsTooShortHidesNothing(t *testing.T) {
	v := newVault(t, "off")
	wantError(t, v.Hide(t.Context(), "bluebird", "éé"), "3 characters or more")
	if got := redact(t, v, "project bluebird"); got != "project bluebird" {
		t.Errorf("got %q", got)
	}
}

func TestAChoiceThatTheStoreRefusesHoldsHereAndIsStoredLater(t *testing.T) {
	v := newVault(t, "off")
	other := vaultOn(v.store, "off")
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	v.SetMode(privacy.Strict)
	wantError(t, v.KeepMode(ended), "the mode STRICT is not stored")
	wantError(t, v.Hide(ended, "bluebird"), "a value to hide is not stored")
	here := must(privacy.New(privacy.Options{Mode: privacy.Off, Salt: []byte("salt"), Known: v.known}))
	if must(v.Mode(t.Context())) != privacy.Strict || here.Text("bluebird").String() == "bluebird" {
		t.Error("the choices do not hold in this process")
	}
	if must(other.Mode(t.Context())) != privacy.Off || redact(t, other, "bluebird") != "bluebird" {
		t.Error("the choices were stored after all")
	}
	must(v.Redactor(t.Context())) // which tries again
	if must(other.Mode(t.Context())) != privacy.Strict || redact(t, other, "bluebird") == "bluebird" {
		t.Error("the choices were not stored later")
	}
}
