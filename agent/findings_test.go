package agent

import (
	"fmt"
	"strings"
	"testing"

	"belay/agent/events"
	"belay/internal/demo/standin"
	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/seeded"
	"belay/privacy"
)

func (r *rig) filing(more object) object {
	return with(object{"name": "IDOR in `orders`", "detail": "Ids can be guessed", "baseUrl": r.demo.Target.URL("/api"), "severity": "high", "confidence": "firm"}, more)
}

func (r *rig) findings() []finding.Finding {
	r.Helper()
	all, err := r.store.Findings.All(r.Context())
	r.must(err)
	return all
}

func (r *rig) found(all ...finding.Finding) {
	r.Helper()
	_, _, err := r.store.Findings.Record(r.Context(), all...)
	r.must(err)
}

func TestAFiledFindingKeepsItsEvidence(t *testing.T) {
	bothExtensions(t, func(t *testing.T, r *rig) {
		filing := r.filing(object{"exchangeIds": []any{1, "#14"}, "quote": "Dynamic rope", "cwe": 639})
		r.ends(events.OK, "issue_create", filing, "Recorded as finding 1", r.named("Not filed in Burp", "Issue created in Burp"))
		f, shown, err := r.agent.engagement.Finding(t.Context(), 1)
		r.must(err)
		if f.Source != finding.Model || f.WrittenIn != "BALANCED" || f.Supposed != "Ids can be guessed" || f.CWE != 639 || f.Count != 2 ||
			shown.Excerpts[0].Exchange != 14 || shown.Excerpts[0].Marked.String() != "Dynamic rope" {
			t.Errorf("%+v, %+v", f, shown)
		}
		r.ends(events.OK, "ai_findings_recent", object{"id": 1}, "CWE-639", "Supposed by a model, not verified: Ids can", "response of #14: Dynamic rope")
		r.refusedUnasked("issue_create", r.filing(object{"quote": "rope"}), "needs exchangeIds")
		r.refusedUnasked("issue_create", r.filing(object{"exchangeIds": []int{999}}), "999")
	})
}

func TestAQuoteConfirmsNoGuess(t *testing.T) {
	r, secret := newRig(t, unscoped), seeded.Token("secret")
	id := r.capture("a.example", "GET / HTTP/1.1\r\nHost: a.example\r\nCookie: sid="+secret+"\r\n\r\n", fineResponse)
	for _, guess := range []string{"sid=" + secret[:6], secret, "sid=wrong"} {
		r.ends(events.Failed, "issue_create", r.filing(object{"exchangeIds": []string{strings.TrimSpace(id)}, "quote": guess}), "in none of those")
	}
	if all := r.findings(); len(all) > 0 {
		t.Errorf("%+v", all)
	}
}

func TestWhatWasFiledDoesNotComeBackFromBurp(t *testing.T) {
	r := agentRig(t, standin.Agent{})
	r.ends(events.OK, "issue_create", r.filing(nil), "Issue created")
	for _, name := range []string{"[AI] IDOR in orders", "[AI] By another client"} {
		r.demo.Burp.AddIssue(httpmsg.Issue{Name: name, Severity: "LOW", Confidence: "FIRM", Target: r.demo.Target, Path: "/api"}, r.shopRequest("/api"), nil)
	}
	r.ends(events.OK, "scanner_issues", object{}, "[AI] IDOR")
	if all := r.findings(); len(all) != 2 || all[0].Source != finding.Model || all[1].Title != "[AI] By another client" {
		t.Errorf("%+v", all)
	}
}

func TestRecentFindingsArePagedRedactedAndInScope(t *testing.T) {
	r, secret := newRig(t), seeded.Token("secret")
	r.ends(events.OK, "ai_findings_recent", object{}, "No findings recorded yet")
	for i := range 50 {
		r.found(finding.Finding{Key: fmt.Sprint(i), Title: fmt.Sprint("password=", secret, " ", strings.Repeat("long ", 200)), Target: r.demo.Target, Path: "/", Source: finding.Burp})
	}
	r.found(finding.Finding{Key: "out", Title: "Elsewhere", Target: httpmsg.Target{Host: "other.example", Port: 80}},
		finding.Finding{Key: "no", Title: "Mistaken", Target: r.demo.Target, State: finding.Dismissed})
	r.agent.engagement.Vault.SetMode(privacy.Strict)
	r.ends(events.OK, "ai_findings_recent", object{"n": 2}, "finding 50 ", "finding 49 ", "More from offset 2")
	r.ends(events.OK, "ai_findings_recent", object{"n": 1000}, "More from offset")
	wantNotIn(t, r.ends(events.OK, "ai_findings_recent", object{"offset": 49}, "finding 1 "), "More from")
	r.ends(events.Failed, "ai_findings_recent", object{"id": 51}, "no such finding")
	wantNotIn(t, r.wire(), secret, "Elsewhere", "Mistaken", r.demo.Target.Host)
}
