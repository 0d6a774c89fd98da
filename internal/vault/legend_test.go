package vault

import (
	"fmt"
	"strings"
	"testing"

	"belay/internal/seeded"
	"belay/privacy"
)

func TestALegendExplainsEachStandInOnce(t *testing.T) {
	v := newVault(t, "strict")
	request := capture(t, v, loggedIn(shop))
	r := must(v.Redactor(t.Context()))
	handle, alias := standIn(t, request, privacy.Cookie).Handle, standIn(t, request, privacy.Host).Handle

	legend, explained, err := v.Legend(t.Context(), r, privacy.Join(request, request), nil)
	check(t, err)
	text := legend.String()
	if strings.Count(text, handle) != 1 || strings.Contains(text, session) || strings.Contains(text, shop.Host) {
		t.Errorf("the legend is %q", text)
	}
	if len(explained) != 2 || explained[alias] != shop.Host {
		t.Errorf("it explains %v", explained)
	}
	legend, explained, err = v.Legend(t.Context(), r, request, explained)
	if err != nil || legend.String() != "" || len(explained) != 0 {
		t.Errorf("the second legend is %q, for %v: %v", legend, explained, err)
	}
}

func TestALongLegendLeavesTheRestForLater(t *testing.T) {
	v, x := newVault(t, "balanced"), loggedIn(shop)
	cookies := session
	for i := range maxLegend + 2 {
		cookies += fmt.Sprintf("; c%d=%s", i, seeded.Token(fmt.Sprint(i)))
	}
	x.Request = []byte(withCookie(shop.Host, cookies))
	request := capture(t, v, x)
	r := must(v.Redactor(t.Context()))
	_, first, err := v.Legend(t.Context(), r, request, nil)
	check(t, err)
	_, second, err := v.Legend(t.Context(), r, request, first)
	if len(first) != maxLegend || len(second) != 3 || err != nil {
		t.Errorf("the legends explain %d and %d: %v", len(first), len(second), err)
	}
}

func TestAnAliasIsRevealedOnceItHasLeft(t *testing.T) {
	v := newVault(t, "strict")
	request := capture(t, v, loggedIn(shop))
	alias := standIn(t, request, privacy.Host).StandIn
	if got := v.Reveal(alias); got != alias {
		t.Errorf("before it has left: %q", got)
	}
	check(t, v.RecordStandIns(t.Context(), request))
	text := "see " + strings.ToUpper(alias) + " and host-0123456789ab.local now"
	const want = "see shop.example and host-0123456789ab.local now"
	if got := v.Reveal(text); got != want {
		t.Errorf("got %q", got)
	}
	for cut := range len(text) {
		shown, held := v.RevealStart(text[:cut])
		if got := shown + v.Reveal(held+text[cut:]); got != want {
			t.Errorf("streamed with a break at %d: %q", cut, got)
		}
	}
}
