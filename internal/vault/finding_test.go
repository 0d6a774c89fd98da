package vault

import (
	"strings"
	"testing"

	"belay/internal/finding"
	"belay/privacy"
)

func TestAQuoteIsFoundAroundItsSecret(t *testing.T) {
	const text = "HTTP/1.1 200 OK\r\nSet-Cookie: sid=[STRIPPED:abc]; Path=/\r\n\r\nkey = [REDACTED:def] and more\n"
	for quote, want := range map[string]string{
		"Path=/":                        "Path=/",
		"Set-Cookie: sid=crumb; Path=/": "Set-Cookie: sid=[STRIPPED:abc]; Path=/",
		"key = hunter22":                "key = [REDACTED:def]",
		"hunter22":                      "HTTP/1.1 200 OK",
		"":                              "HTTP/1.1 200 OK",
	} {
		if start, end, _ := locate(text, quote); text[start:end] != want {
			t.Errorf("%q marks %q", quote, text[start:end])
		}
	}
}

func TestAFindingIsRedactedWithItsEvidence(t *testing.T) {
	v := newVault(t, "balanced")
	cookie := standIn(t, capture(t, v, loggedIn(shop)), privacy.Cookie)
	f := finding.Finding{
		Title: "Reuse of " + session, Steps: []string{"send " + session}, Target: shop, Path: "/account", Count: 1,
		Evidence: []finding.Evidence{
			{Exchange: 99, Part: finding.Request}, // forgotten
			{Exchange: 1, Part: finding.Request, Quote: "sid=" + session},
			{Exchange: 1, Part: finding.Response, Quote: "welcome"},
		},
	}
	shown := must(v.ForPeople(t.Context(), f, must(v.Redactor(t.Context()))))
	if len(shown.Excerpts) != 2 || len(shown.Steps) != 1 {
		t.Fatalf("got %+v", shown)
	}
	request, response := shown.Excerpts[0], shown.Excerpts[1]
	want := func(got privacy.Clean, text string) {
		t.Helper()
		if got.String() != text {
			t.Errorf("got %q, want %q", got, text)
		}
	}
	want(shown.Title, "Reuse of "+cookie.StandIn)
	want(shown.Steps[0], "send "+cookie.StandIn)
	want(shown.URL, "https://shop.example/account")
	want(request.Marked, "sid="+cookie.StandIn)
	want(response.Marked, "welcome")
	want(response.After, " back")
}

func TestPeopleSeeTheHostBehindAnAliasAndModelsDoNot(t *testing.T) {
	v := newVault(t, "strict")
	request := capture(t, v, loggedIn(shop))
	check(t, v.RecordStandIns(t.Context(), request))
	alias := standIn(t, request, privacy.Host).StandIn
	f := finding.Finding{Title: "Open redirect on " + alias, Target: shop, Path: "/go", WrittenIn: privacy.Strict.String()}
	r := must(v.Redactor(t.Context()))

	if got := must(v.ForPeople(t.Context(), f, r.In(privacy.Balanced))).Title.String(); got != "Open redirect on shop.example" {
		t.Errorf("people see %q", got)
	}
	shown := must(v.ForModel(t.Context(), f, r))
	if shown.Title.String() != f.Title || shown.URL.String() != "https://"+alias+"/go" {
		t.Errorf("a model sees %q at %q", shown.Title, shown.URL)
	}
}

func TestAModelGetsNoSecretFromAFindingThatWasWrittenInOff(t *testing.T) {
	v := newVault(t, "balanced")
	capture(t, v, loggedIn(shop))
	f := finding.Finding{Title: "Reused", Observed: "it took " + session, Target: shop, WrittenIn: privacy.Off.String()}
	got := must(v.ForModel(t.Context(), f, must(v.Redactor(t.Context())))).Observed.String()
	if strings.Contains(got, session) || !strings.HasPrefix(got, "it took ") {
		t.Errorf("a model sees %q", got)
	}
}
