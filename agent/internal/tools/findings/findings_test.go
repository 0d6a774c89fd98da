package findings_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"belay/agent/events"
	"belay/agent/internal/checks"
	"belay/agent/internal/tools/tooltest"
	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/seeded"
	"belay/internal/store"
	"belay/privacy"
)

type object = map[string]any

// A new tool fails this test until it has a sample.
func TestEveryToolPassesTheGate(t *testing.T) {
	t.Parallel()
	b := tooltest.Shop(t)
	b.Record(finding.Finding{Key: "first", Title: "First", Target: b.Demo.Target, Path: "/"})
	b.TryEveryTool("findings", map[string]tooltest.Sample{
		"finding_write":      {Arguments: object{"id": 1, "description": "It is open."}, Want: "Written into finding 1"},
		"ai_findings_recent": {Arguments: object{}, Want: "finding"},
		"finding_add": {
			Arguments: object{"title": "Open", "severity": "low", "detail": "It is.", "exchangeIds": []int{1}},
			Want:      "Recorded as finding",
		},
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

func TestAModelRecordsAFindingWithoutBurpOrTheUnsafeSwitch(t *testing.T) {
	t.Parallel()
	b := tooltest.Offline(t)
	b.Gate.Unsafe.Store(false)
	id := b.Capture("shop.example", "GET /orders/7 HTTP/1.1\r\n\r\n", "HTTP/1.1 200 OK\r\n\r\nbob's rope")
	good := object{"title": "Orders are open", "severity": "Critical", "detail": "Alice reads it.", "exchangeIds": []int64{id}}
	b.RefusedUnasked("finding_add", tooltest.With(maps.Clone(good), object{"exchangeIds": []int{}}), "give exchangeIds")
	b.RefusedUnasked("finding_add", tooltest.With(maps.Clone(good), object{"severity": "dire"}), "high, medium, low or info")
	b.RefusedUnasked("finding_add", tooltest.With(maps.Clone(good), object{"exchangeIds": []int{9}}), "no such exchange")
	b.Ends(events.Failed, "finding_add", tooltest.With(maps.Clone(good), object{"quote": "ladder"}), "nothing was recorded")
	b.Denied("finding_add", good)
	if len(b.Findings()) > 0 {
		t.Fatalf("recorded without approval: %+v", b.Findings())
	}
	good["quote"] = "bob's rope"
	b.Ends(events.OK, "finding_add", good, "Recorded as finding 1.")
	b.Ends(events.OK, "finding_add", good, "Already recorded as finding 1.")
	b.Ends(events.OK, "ai_findings_recent", object{"id": 1},
		"[high, open, by model] Orders are open at https://shop.example/orders/7", "not verified: Alice reads it.", "bob's rope")
}

func TestAQuoteFromAPagesViewMarksItsMarkup(t *testing.T) {
	t.Parallel()
	b := tooltest.Offline(t)
	id := b.Capture("a.example", "GET / HTTP/1.1\r\n\r\n", "HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n"+
		strings.Repeat("<p class=row>Some filler.</p>", 200)+"<p>Salary of <b>the director</b> is public</p>")
	claim := object{"title": "Pay is public", "severity": "low", "detail": "See the page.", "exchangeIds": []int64{id}}
	for _, quote := range []string{"Salary of the director is secret", "reads the markup"} {
		b.Ends(events.Failed, "finding_add", tooltest.With(maps.Clone(claim), object{"quote": quote}), "nothing was recorded")
	}
	b.Ends(events.OK, "finding_add", tooltest.With(claim, object{"quote": "Salary of the director is public"}), "Recorded")
	recorded, err := b.Store.Findings.Get(t.Context(), 1)
	b.Must(err)
	b.WantIn(recorded.Evidence[0].Quote, "Salary of <b>the director</b> is public")
}

func TestAModelIsOfferedTheCheckThatSettlesALead(t *testing.T) {
	t.Parallel()
	b := tooltest.Shop(t)
	id := b.Import(httpmsg.Exchange{
		Request:  b.Request("/find?q=hats"),
		Response: []byte("HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n<p>hats"),
	})
	_, err := checks.Run(t.Context(), b.Store, store.Query{}, func(checks.Progress) {})
	b.Must(err)
	lead := b.Findings()[slices.IndexFunc(b.Findings(), func(f finding.Finding) bool { return f.Path == "/find" })]
	b.Ends(events.OK, "ai_findings_recent", map[string]any{"id": lead.ID},
		fmt.Sprintf(`call active_check with id %d, checks ["reflection"], inputs ["q"]`, id))
}
