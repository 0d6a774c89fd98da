package vault

import (
	"context"
	"strings"
	"testing"

	"belay/config"
	"belay/internal/httpmsg"
	"belay/internal/scope"
	"belay/internal/seeded"
	"belay/internal/store"
	"belay/privacy"
)

var (
	shop    = httpmsg.Target{Host: "shop.example", Port: 443, TLS: true}
	session = seeded.Token("session")
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want one with %q", err, text)
	}
}

// newVault returns a vault on a store of its own, with shop.example in scope.
func newVault(t *testing.T, mode string) *Vault {
	st := must(store.OpenMemory(t.Context()))
	t.Cleanup(func() { _ = st.Close() })
	return vaultOn(st, mode)
}

// vaultOn returns what another belay has that opens the same engagement.
func vaultOn(st *store.Store, mode string) *Vault {
	shopOnly := func(context.Context) (scope.Scope, error) { return scope.FromPrefixes([]string{shop.Host}, nil) }
	return New(&privacy.Known{}, st, config.Privacy{Mode: mode}, shopOnly)
}

func withCookie(host, value string) string {
	return "GET /account HTTP/1.1\r\nHost: " + host + "\r\nCookie: sid=" + value + "\r\n\r\n"
}

// loggedIn returns an exchange that carries the session cookie to target.
func loggedIn(target httpmsg.Target) httpmsg.Exchange {
	return httpmsg.Exchange{
		Source: httpmsg.FromHAR, Target: target, Request: []byte(withCookie(target.Host, session)),
		Response: []byte("HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\n\r\nwelcome back"),
	}
}

// capture stores x, and returns its request as a model gets it.
func capture(t *testing.T, v *Vault, x httpmsg.Exchange) privacy.Clean {
	x.ID = must(v.store.Exchanges.Add(t.Context(), x))
	_, request, _ := must(v.Redactor(t.Context())).Exchange(x)
	return request
}

// standIn returns the first secret or host of a kind that is hidden in text.
func standIn(t *testing.T, text privacy.Clean, kind privacy.Kind) privacy.Hidden {
	t.Helper()
	for _, hidden := range text.Hidden() {
		if hidden.Kind == kind {
			return hidden
		}
	}
	t.Fatalf("nothing of kind %d is hidden in %q", kind, text)
	return privacy.Hidden{}
}

func redact(t *testing.T, v *Vault, text string) string {
	return must(v.Redactor(t.Context())).Text(text).String()
}

func TestTheRedactorHidesCopiesOfWhatTheTrafficHolds(t *testing.T) {
	v := newVault(t, "balanced")
	must(v.store.Exchanges.Add(t.Context(), loggedIn(shop)))
	if got := redact(t, v, "it echoed "+session+" back"); strings.Contains(got, session) {
		t.Errorf("got %q", got)
	}
}

func TestTheRedactorIsReplacedOnlyWhenItsOutputMayChange(t *testing.T) {
	ctx := t.Context()
	for name, change := range map[string]func(*Vault){
		"a new mode":     func(v *Vault) { v.SetMode(privacy.Strict) },
		"a new salt":     func(v *Vault) { check(t, v.store.Sightings.Rotate(ctx)) },
		"a hidden value": func(v *Vault) { check(t, v.Hide(ctx, "bluebird")) },
		"a typed secret": func(v *Vault) { v.LearnText("Authorization: Bearer " + seeded.Token("typed")) },
		"a deletion":     func(v *Vault) { must(v.store.Forget(ctx, []int64{1}, nil)) },
	} {
		v := newVault(t, "balanced")
		must(v.store.Exchanges.Add(ctx, loggedIn(shop)))
		before := must(v.Redactor(ctx))
		if must(v.Redactor(ctx)) != before {
			t.Errorf("before %s, the redactor is replaced for no reason", name)
		}
		change(v)
		if must(v.Redactor(ctx)) == before {
			t.Errorf("after %s, the redactor is the same", name)
		}
	}
}

func TestARedactedExchangeHoldsNoSecretAndInStrictNoHost(t *testing.T) {
	v, x := newVault(t, "strict"), loggedIn(shop)
	x.Note = "try " + session + " on shop.example"
	got := must(v.Redacted(t.Context(), must(v.store.Exchanges.Add(t.Context(), x))))
	all := string(got.Request) + string(got.Response) + got.Note
	if strings.Contains(all, session) || strings.Contains(all, shop.Host) || !privacy.IsAlias(got.Target.Host) {
		t.Errorf("got %q at %s", all, got.Target.Host)
	}
	if !strings.Contains(all, "welcome back") {
		t.Errorf("the body is lost from %q", all)
	}
}

func TestARecordIsRedactedEvenInOff(t *testing.T) {
	v := newVault(t, "off")
	if got := v.ForRecord(withCookie(shop.Host, session)); strings.Contains(got, session) {
		t.Errorf("before any redactor was made: %q", got)
	}
	capture(t, v, loggedIn(shop))
	if got := v.ForRecord(session + " at shop.example"); strings.Contains(got, session) || !strings.Contains(got, shop.Host) {
		t.Errorf("got %q", got)
	}
}

func TestAnEditableRequestRestoresToTheCapturedOne(t *testing.T) {
	v, x := newVault(t, "strict"), loggedIn(shop)
	x.ID = must(v.store.Exchanges.Add(t.Context(), x))
	e := must(v.Editable(t.Context(), x))
	hostsRight := strings.Contains(e.Masked, shop.Host) && !strings.Contains(e.Shown, shop.Host)
	if strings.Contains(e.Masked+e.Shown, session) || !hostsRight {
		t.Errorf("got %+v", e)
	}
	if e.Earlier.Base != e.Shown {
		t.Errorf("an edit would be compared with %q", e.Earlier.Base)
	}
	if got := must(restore(t, v, e.Masked, shop, shop)).Request; got != string(x.Request) {
		t.Errorf("it restores to %q", got)
	}
}
