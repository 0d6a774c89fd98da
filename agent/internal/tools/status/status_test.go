package status_test

import (
	"strings"
	"testing"

	"belay/agent/events"
	"belay/agent/internal/tools/tooltest"
	"belay/privacy"
)

type object = map[string]any

func TestRedactPreviewGivesNothingToCompare(t *testing.T) {
	t.Parallel()
	b := tooltest.Offline(t)
	token := tooltest.StrongToken("token")
	b.Capture("shop.example", "GET /?token="+token+" HTTP/1.1\r\n\r\n", "")
	text := "GET /" + token + " HTTP/1.1\nHost: shop.example\nCookie: a=guess1; b=[STRIPPED:abcdefghij]\n\n"
	const balanced = "GET /[REDACTED] HTTP/1.1\nHost: shop.example\nCookie: a=[STRIPPED]; b=[STRIPPED:abcdefghij]\n\n"
	for mode, want := range map[string]string{
		"":         strings.Replace(balanced, "shop.example", "host-000000000000.local", 1),
		"balanced": balanced,
		"OFF":      "[shown in the current mode, which is tighter]\n" + balanced,
	} {
		if got, _ := b.Unasked("redact_preview", object{"text": text, "mode": mode}); got != want {
			t.Errorf("%q:\n got %q\nwant %q", mode, got, want)
		}
	}
}

func TestStatusWithBurpOff(t *testing.T) {
	t.Parallel()
	b := tooltest.Offline(t)
	b.Capture("shop.example", "GET / HTTP/1.1\r\n\r\n", "")
	b.Vault.SetMode(privacy.Strict)
	b.Ends(events.OK, "status", "", "belay_version=unknown\nburp_extension=none (switched off)\nexchanges=1\nprivacy_mode=STRICT")
}
