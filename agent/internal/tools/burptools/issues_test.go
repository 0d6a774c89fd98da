package burptools_test

import (
	"testing"

	"belay/agent/events"
	"belay/agent/internal/tools/tooltest"
	"belay/internal/demo/standin"
	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/seeded"
	"belay/privacy"
)

func issueWith(b *tooltest.Bench, more object) object {
	return tooltest.With(object{"name": "IDOR in `orders`", "detail": "Ids can be guessed",
		"baseUrl": b.Demo.Target.URL("/api"), "severity": "high", "confidence": "firm"}, more)
}

func TestAFiledFindingKeepsItsEvidence(t *testing.T) {
	t.Parallel()
	tooltest.BothExtensions(t, func(t *testing.T, b *tooltest.Bench) {
		issue := issueWith(b, object{"exchangeIds": []any{1, "#14"}, "quote": "Dynamic rope", "cwe": 639})
		b.Ends(events.OK, "issue_create", issue, "Recorded as finding 1", b.Named("Not filed in Burp", "Issue created in Burp"))
		f, shown, err := b.Engagement.Finding(t.Context(), 1)
		b.Must(err)
		if f.Source != finding.Model || f.WrittenIn != "BALANCED" || f.Supposed != "Ids can be guessed" ||
			f.CWE != 639 || f.Count != 2 ||
			shown.Evidence[0].Exchange != 14 || shown.Evidence[0].Marked != "Dynamic rope" {
			t.Errorf("%+v, %+v", f, shown)
		}
		b.Ends(events.OK, "ai_findings_recent", object{"id": 1}, "CWE-639",
			"Supposed by a model, not verified: Ids can", "response of #14: Dynamic rope")
		b.RefusedUnasked("issue_create", issueWith(b, object{"quote": "rope"}), "needs exchangeIds")
		b.RefusedUnasked("issue_create", issueWith(b, object{"exchangeIds": []int{999}}), "999")
	})
}

func TestAQuoteConfirmsNoGuess(t *testing.T) {
	t.Parallel()
	b := tooltest.Shop(t, tooltest.Unscoped)
	secret := seeded.Token("secret")
	id := b.Capture("a.example", "GET / HTTP/1.1\r\nHost: a.example\r\nCookie: sid="+secret+"\r\n\r\n", tooltest.FineResponse)
	for _, guess := range []string{"sid=" + secret[:6], secret, "sid=wrong"} {
		b.Ends(events.Failed, "issue_create", issueWith(b, object{"exchangeIds": []int64{id}, "quote": guess}), "in none of those")
	}
	if all := b.Findings(); len(all) > 0 {
		t.Errorf("%+v", all)
	}
}

func TestWhatWasFiledDoesNotComeBackFromBurp(t *testing.T) {
	t.Parallel()
	b := tooltest.ShopOnAgent(t, standin.Agent{})
	b.Ends(events.OK, "issue_create", issueWith(b, nil), "Issue created")
	for _, name := range []string{"[AI] IDOR in orders", "[AI] By another client"} {
		b.Demo.Burp.AddIssue(httpmsg.Issue{Name: name, Severity: "LOW", Confidence: "FIRM", Target: b.Demo.Target, Path: "/api"},
			b.Request("/api"), nil)
	}
	b.Ends(events.OK, "scanner_issues", object{}, "[AI] IDOR")
	if all := b.Findings(); len(all) != 2 || all[0].Source != finding.Model || all[1].Title != "[AI] By another client" {
		t.Errorf("%+v", all)
	}
}

func TestIssuesAndComparerGetNoRealSecret(t *testing.T) {
	t.Parallel()
	b := tooltest.ShopOnAgent(t, standin.Agent{})
	b.Vault.SetMode(privacy.Strict)
	b.Run("exchange_get", object{"id": 12})
	host, marker := b.Find(`(host-\w+\.local)`), b.Find(`(\[STRIPPED:\w+\])`)
	b.Ends(events.OK, "comparer_send", object{"items": []string{marker, "b"}}, "2 item")
	b.WantIn(b.LastBurpCall(), marker)
	issue := object{"name": "IDOR", "detail": marker + " at " + host, "baseUrl": "http://" + host + "/api",
		"severity": "high", "confidence": "firm"}
	b.Ends(events.OK, "issue_create", issue)
	b.WantIn(b.LastBurpCall(), marker+" at "+b.Demo.Target.Host, "baseUrl:http://"+b.Demo.Target.Host+"/api", "severity:HIGH")
	b.Ends(events.OK, "issue_create", issue, "Already recorded", "already has")
	issue["baseUrl"] = "http://" + b.Demo.Target.Host
	b.RefusedUnasked("issue_create", issue, "aliases")
	issue["severity"] = "critical"
	b.RefusedUnasked("issue_create", issue, "INFORMATION")
}
