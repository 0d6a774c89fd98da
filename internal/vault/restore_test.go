package vault

import (
	"errors"
	"strings"
	"testing"

	"belay/internal/httpmsg"
	"belay/privacy"
)

const (
	neverSeen = "was never seen at this host and port"
	needsTLS  = "is not known to have travelled without TLS"
)

func targetOf(url string) httpmsg.Target {
	target, _, err := httpmsg.SplitURL(url)
	return must(target, err)
}

// wantDestinations checks where a cookie may go. want has the reason for a refusal by URL, or "" where the cookie may go.
func wantDestinations(t *testing.T, v *Vault, marker string, want map[string]string) {
	t.Helper()
	for url, reason := range want {
		target := targetOf(url)
		restored, err := restore(t, v, withCookie(target.Host, marker), target, target)
		_, refused := errors.AsType[*RefusedError](err)
		switch {
		case reason == "" && (err != nil || restored.Request != withCookie(target.Host, session)):
			t.Errorf("to %s: %q, %v", url, restored.Request, err)
		case reason != "" && (!refused || !strings.Contains(err.Error(), reason) || restored.Request != ""):
			t.Errorf("to %s: %q, %v; want a refusal with %q", url, restored.Request, err, reason)
		}
	}
}

func TestASecretGoesOnlyWhereItWasSeen(t *testing.T) {
	v := newVault(t, "balanced")
	wantDestinations(t, v, standIn(t, capture(t, v, loggedIn(shop)), privacy.Cookie).StandIn, map[string]string{
		"https://shop.example":      "",
		"https://SHOP.example.":     "",
		"https://shop.example:8443": neverSeen,
		"https://api.shop.example":  neverSeen,
		"https://other.example":     neverSeen,
		"http://shop.example":       neverSeen,
		"http://shop.example:443":   needsTLS,
	})
}

func TestAGuessedTargetCountsOnlyInScope(t *testing.T) {
	v := newVault(t, "balanced")
	inScope, outside := loggedIn(shop), loggedIn(targetOf("https://other.example"))
	inScope.Guessed, outside.Guessed = true, true
	capture(t, v, outside)
	wantDestinations(t, v, standIn(t, capture(t, v, inScope), privacy.Cookie).StandIn, map[string]string{
		"https://shop.example":  "",
		"http://shop.example":   needsTLS,
		"https://other.example": neverSeen,
	})
}

func TestTheTesterCanAllowAnotherHost(t *testing.T) {
	v := newVault(t, "balanced")
	cookie := standIn(t, capture(t, v, loggedIn(shop)), privacy.Cookie)
	check(t, v.Allow(t.Context(), []string{cookie.Handle}, "any-port.example"))
	check(t, v.Allow(t.Context(), []string{cookie.StandIn}, "one-port.example:8443"))
	check(t, v.Allow(t.Context(), []string{strings.ToUpper(cookie.Handle)}, "http://plain.example"))
	wantDestinations(t, v, cookie.StandIn, map[string]string{
		"https://any-port.example":      "",
		"https://any-port.example:9443": "",
		"http://any-port.example":       needsTLS,
		"https://one-port.example:8443": "",
		"https://one-port.example":      neverSeen,
		"http://plain.example":          "",
		"http://plain.example:8080":     neverSeen,
	})
	wantDestinations(t, vaultOn(v.store, "balanced"), cookie.StandIn, map[string]string{"https://any-port.example": neverSeen})
}

func TestABadAllowAllowsNothing(t *testing.T) {
	v := newVault(t, "strict")
	request := capture(t, v, loggedIn(shop))
	cookie, host := standIn(t, request, privacy.Cookie), standIn(t, request, privacy.Host)
	wantError(t, v.Allow(t.Context(), []string{cookie.Handle, "aaaaaaaaaa"}, "other.example"), "no handle or alias")
	wantError(t, v.Allow(t.Context(), []string{cookie.Handle, host.Handle}, "other.example"), "a host's alias")
	wantError(t, v.Allow(t.Context(), []string{cookie.Handle}, "other.example:port"), "write it as shop.example")
	wantDestinations(t, v, cookie.StandIn, map[string]string{"https://other.example": neverSeen})
}

func TestARefusalNamesEverySecretAndOnlyTheHostThatTheModelWrote(t *testing.T) {
	v := newVault(t, "balanced")
	second := loggedIn(shop)
	second.Request = []byte(withCookie(shop.Host, strings.ToLower(session)+"2"))
	a, b := standIn(t, capture(t, v, loggedIn(shop)), privacy.Cookie), standIn(t, capture(t, v, second), privacy.Cookie)
	written := targetOf("https://host-0123456789ab.local")
	_, err := restore(t, v, withCookie("a", a.StandIn+"; b="+b.StandIn), targetOf("https://other.example"), written)
	wantError(t, err, "/allow "+a.Handle+" "+b.Handle+" "+written.String())
}

func TestACardSaysWhatIsRestoredAndWhatMoves(t *testing.T) {
	v := newVault(t, "balanced")
	marker := standIn(t, capture(t, v, loggedIn(shop)), privacy.Cookie).StandIn
	inPlace := must(restore(t, v, withCookie(shop.Host, marker), shop, shop))
	if len(inPlace.Secrets) != 1 || inPlace.Secrets[0] != (Secret{marker, "cookie", 1}) || len(inPlace.Moves) != 0 {
		t.Errorf("in its place: %+v", inPlace)
	}
	moved := must(restore(t, v, "GET /?q="+marker+" HTTP/1.1\r\nHost: shop.example\r\n\r\n", shop, shop))
	if len(moved.Moves) != 1 || !strings.Contains(moved.Request, session) || strings.Contains(moved.Masked, session) {
		t.Fatalf("in the URL: %+v", moved)
	}
	move := moved.Moves[0]
	if !strings.Contains(move.Text, "sid") || move.WithoutPlaces != marker+" moves to a place where it was never seen" {
		t.Errorf("the move is %+v", move)
	}
}

func TestAnUnknownOrBareHandleIsNotSent(t *testing.T) {
	v := newVault(t, "balanced")
	cookie := standIn(t, capture(t, v, loggedIn(shop)), privacy.Cookie)
	_, err := restore(t, v, withCookie(shop.Host, cookie.Handle), shop, shop)
	wantError(t, err, "write the whole marker, "+cookie.StandIn)
	_, err = restore(t, v, withCookie(shop.Host, privacy.Marker(privacy.Cookie, "aaaaaaaaaa")), shop, shop)
	wantError(t, err, "no handle or alias")
}

func TestInStrictAModelNamesAHostOnlyByItsAlias(t *testing.T) {
	v := newVault(t, "strict")
	alias := standIn(t, capture(t, v, loggedIn(shop)), privacy.Host).StandIn
	if got := must(v.Host(t.Context(), strings.ToUpper(alias), privacy.Strict)); got != shop.Host {
		t.Errorf("the alias stands for %q", got)
	}
	for _, name := range []string{shop.Host, "other.example"} { // a right guess and a wrong one get the same answer
		_, err := v.Host(t.Context(), name, privacy.Strict)
		wantError(t, err, "hosts have aliases in this chat")
		if got := must(v.Host(t.Context(), name, privacy.Balanced)); got != name {
			t.Errorf("in BALANCED, %s stands for %q", name, got)
		}
	}
}

func restore(t *testing.T, v *Vault, request string, target, written httpmsg.Target) (Restored, error) {
	t.Helper()
	return must(v.Restorer(t.Context())).Restore(t.Context(), request, target, written)
}

func TestASecretThatGoesToAnAllowedHostIsAMove(t *testing.T) {
	v, other := newVault(t, "balanced"), targetOf("https://other.example")
	cookie := standIn(t, capture(t, v, loggedIn(shop)), privacy.Cookie)
	if err := v.Allow(t.Context(), []string{cookie.Handle}, other.Host); err != nil {
		t.Fatal(err)
	}
	moves := must(restore(t, v, withCookie(other.Host, cookie.StandIn), other, other)).Moves
	if len(moves) != 1 || !strings.Contains(moves[0].Text, "goes to a host where it was never seen") {
		t.Errorf("the moves are %+v", moves)
	}
}
