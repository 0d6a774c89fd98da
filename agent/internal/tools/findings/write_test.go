package findings_test

import (
	"maps"
	"strings"
	"testing"

	"belay/agent/events"
	"belay/agent/internal/tools/tooltest"
	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/seeded"
	"belay/privacy"
)

func benchWithFinding(t *testing.T, request string) *tooltest.Bench {
	b := tooltest.Offline(t)
	id := b.Capture("shop.example", request, "HTTP/1.1 200 OK\r\n\r\nrope")
	b.Record(finding.Finding{
		Key: "a", Title: "Open", Target: httpmsg.Target{Host: "shop.example", Port: 443, TLS: true}, Source: finding.Check,
		Observed: "It was served to marigold77.", Fix: "Check the owner.",
		Evidence: []finding.Evidence{{Exchange: id, Part: finding.Response}},
	})
	return b
}

func TestAWriteUpGoesIntoAFindingAfterACardAndIsSupposedUntilConfirmed(t *testing.T) {
	t.Parallel()
	b := benchWithFinding(t, "GET / HTTP/1.1\r\n\r\n")
	b.Must(b.Store.Findings.SetState(t.Context(), 1, finding.Confirmed))
	good := object{"id": 1, "description": "Anyone reads it.", "impact": "Grave.", "steps": []string{"Send #1."},
		"cvss": "CVSS:3.1/AV:N/AC:L/PR:L/UI:N/S:U/C:H/I:N/A:N"}
	b.RefusedUnasked("finding_write", tooltest.With(maps.Clone(good), object{"id": 2}), "no such finding")
	b.RefusedUnasked("finding_write", tooltest.With(maps.Clone(good), object{"cvss": "6.5"}), "starts with CVSS:3.1/")
	b.Denied("finding_write", good)
	if b.Findings()[0].Edited {
		t.Fatal("written without approval")
	}
	b.Ends(events.OK, "finding_write", good, "Written into finding 1")
	b.Ends(events.OK, "ai_findings_recent", object{"id": 1}, "confirmed", "CVSS 6.5", "Observed: It was served",
		"not verified: Anyone reads it.", "Impact: Grave.", "Step: Send #1.", "Fix: Check the owner.", "Evidence")
	b.Must(b.Store.Findings.SetState(t.Context(), 1, finding.Confirmed))
	b.WantNotIn(b.Ends(events.OK, "ai_findings_recent", object{"id": 1}, "Observed: Anyone reads it."), "not verified")
}

func TestAWriteUpConfirmsNoGuessAndLeaksNothingOfTheTesters(t *testing.T) {
	t.Parallel()
	const right, wrong = "marigold77", "daffodil88"
	session, typed := seeded.Token("session"), seeded.Token("typed")
	b := benchWithFinding(t, "POST / HTTP/1.1\r\nCookie: sid="+session+
		"\r\nContent-Type: application/x-www-form-urlencoded\r\n\r\npassword="+right)
	b.Vault.SetMode(privacy.Strict)
	const guesses = "Try " + right + " and " + wrong + " at shop.example and other.example"
	b.Ends(events.OK, "finding_write", object{"id": 1, "description": guesses}, "Written")
	b.Ends(events.OK, "finding_write", object{"id": 1, "description": "Again.", "impact": guesses}, "Written")
	alias := b.Redactor().Host("shop.example").String()
	read := func() string {
		t.Helper()
		result := b.Ends(events.OK, "ai_findings_recent", object{"id": 1}, "Try "+right+" and "+wrong)
		_, impact, _ := strings.Cut(result, "Impact: ")
		impact, _, _ = strings.Cut(impact, "\n")
		b.WantNotIn(impact, alias)
		return result
	}
	b.WantNotIn(read(), "served to "+right)
	b.Must(b.Store.Findings.SetState(t.Context(), 1, finding.Confirmed))
	b.WantNotIn(read(), "served to "+right)

	document, err := b.Engagement.WriteUp(t.Context(), 1)
	b.Must(err)
	mine := "Check the owner of " + session + ", key " + typed + ", and tell dana.quill@corp.example."
	b.Must(b.Engagement.SaveWriteUp(t.Context(), 1, strings.Replace(document, "Check the owner.", mine, 1)))
	b.WantNotIn(read(), session, typed, "dana.quill")

	_, forPeople, err := b.Engagement.Finding(t.Context(), 1)
	b.Must(err)
	b.WantNotIn(forPeople.Impact+forPeople.Fix, right, session, typed, "shop.example")
}
