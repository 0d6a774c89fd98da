package findings_test

import (
	"fmt"
	"strings"
	"testing"

	"belay/agent/events"
	"belay/agent/internal/tools/tooltest"
	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/seeded"
	"belay/privacy"
)

type object = map[string]any

// A new tool fails this test until it has a sample.
func TestEveryToolPassesTheGate(t *testing.T) {
	t.Parallel()
	b := tooltest.Shop(t)
	b.TryEveryTool("findings", map[string]tooltest.Sample{
		"ai_findings_recent": {Arguments: object{}, Want: "finding"},
	})
}

func TestRecentFindingsArePagedRedactedAndInScope(t *testing.T) {
	t.Parallel()
	b := tooltest.Shop(t)
	secret := seeded.Token("secret")
	b.Ends(events.OK, "ai_findings_recent", object{}, "No findings recorded yet")
	for i := range 50 {
		b.Record(finding.Finding{Key: fmt.Sprint(i), Title: fmt.Sprint("password=", secret, " ", strings.Repeat("long ", 200)),
			Target: b.Demo.Target, Path: "/", Source: finding.Burp})
	}
	b.Record(finding.Finding{Key: "out", Title: "Elsewhere", Target: httpmsg.Target{Host: "other.example", Port: 80}},
		finding.Finding{Key: "no", Title: "Mistaken", Target: b.Demo.Target, State: finding.Dismissed})
	b.Vault.SetMode(privacy.Strict)
	b.Ends(events.OK, "ai_findings_recent", object{"n": 2}, "finding 50 ", "finding 49 ", "More from offset 2")
	b.Ends(events.OK, "ai_findings_recent", object{"n": 1000}, "More from offset")
	b.WantNotIn(b.Ends(events.OK, "ai_findings_recent", object{"offset": 49}, "finding 1 "), "More from")
	b.Ends(events.Failed, "ai_findings_recent", object{"id": 51}, "no such finding")
	b.WantNotIn(b.Seen(), secret, "Elsewhere", "Mistaken", b.Demo.Target.Host)
}
