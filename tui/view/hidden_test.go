package view

import (
	"strings"
	"testing"

	"belay/agent/events"
)

// withHeader returns a request with one header, in which <a> stands for a secret.
func withHeader(header string) events.Request {
	request := "GET / HTTP/1.1\r\n" + header + "\r\n\r\n"
	return events.Request{
		Bytes:  strings.NewReplacer("<", "real-", ">", "").Replace(request),
		Masked: strings.NewReplacer("<", "[STRIPPED:aaaaaaaaa", ">", "]").Replace(request),
	}
}

func wantShown(t *testing.T, card *events.Card, wanted ...string) {
	t.Helper()
	got := text(CardContent(card, false, 100))
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			t.Errorf("%q is missing from\n%s", want, got)
		}
	}
}

func TestSummingUpCookiesHidesNoChange(t *testing.T) {
	for header, want := range map[string]string{
		"Cookie:admin=1; x: lang=en; sid=<b>":       "admin=1",
		"Cookie: lang=en; sid=<a>; <b>=[' OR 1=1 ]": "OR 1=1",
		"Cookie: sid=<b>; lang=en":                  "another order",
	} {
		card := &events.Card{From: 1, Captured: withHeader("Cookie: lang=en; sid=<a>"), Requests: []events.Request{withHeader(header)}}
		wantShown(t, card, want)
	}
}

func TestEveryNewLineOfAVariantShows(t *testing.T) {
	variant := withHeader("A: 1\r\nB: 2\r\nC: 3\r\nD: 4\r\nX-HTTP-Method-Override: DELETE")
	variant.Label = "value 2"
	wantShown(t, &events.Card{Requests: []events.Request{withHeader("A: 0"), variant}}, "+ X-HTTP-Method-Override: DELETE")
}

func TestOnlyTheSameBytesAreExactlyAsCaptured(t *testing.T) {
	of := func(key string) events.Request {
		return events.Request{Bytes: "POST / HTTP/1.1\r\n\r\n" + key, Masked: "POST / HTTP/1.1\r\n\r\n[key]"}
	}
	card := &events.Card{From: 1, Captured: of("real\nkey"), Requests: []events.Request{of("altered\nkey")}}
	wantShown(t, card, "a secret is altered")
}

func TestEachSendNamesItsDestinationIfThereAreSeveral(t *testing.T) {
	var sends []*events.Card
	for _, to := range []string{"https://shop.example:443", "http://shop.example:443"} {
		r := withHeader("Host: shop.example")
		r.Destination = to
		sends = append(sends, &events.Card{Tool: "exchange_replay", From: 1, Captured: r, Requests: []events.Request{r}})
	}
	wantShown(t, events.SharedCard(sends, 0), "─\n  to https://shop.example:443\n", "─\n  to http://shop.example:443\n")
}

func TestAnExternalToolsArgumentKeepsItsWhiteSpace(t *testing.T) {
	card := &events.Card{Tool: "ext:files:write", Arguments: []events.Argument{{Name: "script", Value: " echo a\nrm b\n"}}}
	wantShown(t, card, `script:  echo a\nrm b\n`)
}

func TestACallWithBrokenArgumentsShowsNoTemplate(t *testing.T) {
	call := ToolCall{Call: events.Call{Tool: "finding_add", Arguments: "oops"}}
	wantText(t, call.Line(60).Wrap(60), "▸ record a finding")
}
