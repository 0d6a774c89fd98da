package prepare_test

import (
	"fmt"
	"strings"
	"testing"

	"belay/agent/internal/tools/tooltest"
	"belay/config"
)

type object = map[string]any

func TestRequestsAreRepairedBeforeTheCard(t *testing.T) {
	t.Parallel()
	tooltest.BothExtensions(t, func(t *testing.T, b *tooltest.Bench) {
		card, _ := b.Sends("http1_request", b.Raw("POST /search?q=a b HTTP/2\nContent-Length: 99\n\na\nb"))
		sent := b.LastSent()
		if sent.Line != "POST /search?q=a%20b HTTP/1.1" || sent.Get("Content-Length") != fmt.Sprint(len(sent.Body)) ||
			string(sent.Body) != b.Named("a\nb", "a\r\nb") {
			t.Errorf("sent %q", card.Requests[0].Bytes)
		}
		b.WantIn(card.Requests[0].Repairs, "version to HTTP/1.1", "spaces", "set Host", "Content-Length from 99",
			b.Named("", "as Burp's extension would"))
		if card.Requests[0].Masked != card.Requests[0].Bytes {
			t.Errorf("the card shows %q", card.Requests[0].Masked)
		}
	})
}

func TestASecretThatARepairMovesIntoTheBodyIsWarnedOf(t *testing.T) {
	t.Parallel()
	b := tooltest.Shop(t)
	b.Run("exchange_get", object{"id": 14})
	marker := b.Find(`(\[STRIPPED:\w+\])`)
	card, _ := b.Sends("http1_request", b.Raw("POST /search HTTP/1.1\nno colon\nq=a\nCookie: sid="+marker))
	b.WantIn(card.Requests[0].Repairs, "empty line before the body")
	b.WantIn(strings.Join(card.Warnings, "\n"), "the body", "has no colon")
	b.WantIn(string(b.LastSent().Body), "q=a", b.CookieOf(14))
}

func TestARawRequestIsComparedWithTheNearestCapturedOne(t *testing.T) {
	t.Parallel()
	b := tooltest.Shop(t)
	for path, want := range map[string]int64{"/api/orders/1041": 14, "/api/orders/7": 14, "/reviews?page=2": 7,
		"/new/deep/path/here": 0} {
		if card, _ := b.Sends("http1_request", b.Get(path)); card.From != want {
			t.Errorf("%s is from #%d", path, card.From)
		}
	}
}

func TestOwnHeadersAreOnTheCard(t *testing.T) {
	t.Parallel()
	b := tooltest.Shop(t, func(s *config.Settings) { s.Tools.Headers = []string{"X-Bug-Bounty: me"} })
	b.WantIn(b.Denied("http1_request", b.Get("/")).Cards[0].Requests[0].Bytes, "\r\nX-Bug-Bounty: me\r\n",
		"\r\nHost: "+b.Demo.Target.Authority())
}
