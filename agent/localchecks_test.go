package agent

import (
	"strings"
	"testing"

	"belay/agent/events"
	"belay/config"
	"belay/internal/finding"
	"belay/internal/seeded"
	"belay/internal/store"
	"belay/privacy"
)

func (r *rig) runChecks() {
	_, err := RunChecks(r.Context(), r.store, store.Query{}, func(CheckProgress) {})
	r.must(err)
}

func TestEndpointsInScriptsReachTheModelRedacted(t *testing.T) {
	t.Parallel()
	r := newRig(t, unscoped, func(s *config.Settings) { s.Privacy.Patterns = []string{`private\("[^"]*"\)`} })
	secret := strings.ToLower(strings.Map(func(c rune) rune { return max(c, 'G') }, seeded.Token("secret")))
	r.respond("/app.js", "200 OK\r\nContent-Type: text/javascript\r\n\r\n"+
		`fetch("/v9/refunds/"+id,{method:"POST"});fetch("/v9/seen/"+id);apiKey="`+secret+`";fetch("/hook/`+secret+
		`");private("/api/merger")`)
	r.respond("/v9/seen/4", "200 OK\r\n\r\n")
	got := r.endpoints(object{"filter": "~d shop.example"})
	wantIn(t, got, "\nPOST https://api.shop.example/v9/refunds/{id} not yet visited; in script #21\n")
	wantNotIn(t, got, secret, "merger")
	wantNotIn(t, r.endpoints(object{"filter": "merger"}), "not yet visited")

	r.agent.engagement.Vault.SetMode(privacy.Strict)
	wantMatch(t, r.endpoints(object{"filter": "refunds"}), `POST https://host-\w+\.local/v9/refunds/\{id\} not yet`)
	wantNotIn(t, r.lastRequest().body, "shop.example")

	r.capture("api.shop.example", "POST /v9/refunds/7 HTTP/1.1\r\n\r\n", "HTTP/1.1 200 OK\r\n\r\n")
	wantNotIn(t, r.endpoints(object{"filter": "refunds"}), "not yet visited")
}

func TestEndpointsInScriptsKeepToTheScope(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(s *config.Settings) { s.Scope.Include = []string{"https://api.shop.example"} })
	const answer = "200 OK\r\nContent-Type: text/javascript\r\n\r\n"
	r.respond("/app.js", answer+`fetch("/inside");fetch("https://other.example/outside")`)
	r.capture("other.example", "GET /a.js HTTP/1.1\r\n\r\n", "HTTP/1.1 "+answer+`fetch("https://api.shop.example/told-outside")`)
	got := r.endpoints(object{})
	wantIn(t, got, "/inside not yet visited")
	wantNotIn(t, got, "outside")
}

func TestTheRulesListWhatStandsInScope(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(s *config.Settings) { s.Backend = "" })
	r.capture("other.example", "GET /orders/77 HTTP/1.1\r\nCookie: sid=1\r\n\r\n",
		"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n\r\n{\"owner\":\"x\"}")
	r.runChecks()
	text := r.turn("anything?", events.Deny).text
	wantIn(t, text, "reflected unescaped", "in 20 exchanges", "6 informative") // of 21, and the other host has a seventh
	all, err := r.store.Findings.All(t.Context())
	r.must(err)
	for _, f := range all {
		r.must(r.store.Findings.SetState(t.Context(), f.ID, finding.Dismissed))
	}
	wantIn(t, r.turn("and now?").text, "No flaw shows")
}

func TestTheRulesCutNoSecretInTwo(t *testing.T) {
	t.Parallel()
	r := newRig(t, unscoped, func(s *config.Settings) { s.Backend = "" })
	r.agent.engagement.Vault.SetMode(privacy.Off)
	secret := seeded.Token("first half") + "/" + seeded.Token("second half")
	id := r.capture("shop.example",
		"GET /"+strings.Repeat("a", 60)+"/"+secret+" HTTP/1.1\r\nCookie: sid="+secret+"\r\n\r\n", "HTTP/1.1 200 OK\r\n\r\n")
	text := r.turn(id + " explain this").text
	wantIn(t, text, "aaaa")
	wantNotIn(t, text, secret[:12])
}
