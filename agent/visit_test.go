package agent

import (
	"slices"
	"strings"
	"testing"

	"belay/agent/events"
	"belay/config"
	"belay/internal/httpmsg"
	"belay/internal/seeded"
	"belay/internal/sitemap"
	"belay/privacy"
)

func (r *rig) entries() []sitemap.Entry {
	m, err := sitemap.Load(r.Context(), r.store)
	r.must(err)
	return m.Entries
}

func (r *rig) entry(method, template string) sitemap.Entry {
	r.Helper()
	all := r.entries()
	at := slices.IndexFunc(all, func(e sitemap.Entry) bool { return e.Method == method && e.Template == template })
	if at < 0 {
		r.Fatalf("the map has no %s %s", method, template)
	}
	return all[at]
}

func (r *rig) visit(e sitemap.Entry, decide func(*events.Card)) turnRecord {
	return recorded(decide, func(emit func(events.Event)) error { return r.chat.Visit(r.Context(), e.Key(), emit) })
}

// respondAtShop stores a response of the demo's shop to a visitor.
func (r *rig) respondAtShop(path, mediaType, body string) {
	_, err := r.store.Exchanges.Add(r.Context(), httpmsg.Exchange{
		Target: r.demo.Target, Source: httpmsg.FromHAR,
		Request:  []byte("GET " + path + " HTTP/1.1\r\nHost: " + r.demo.Target.Authority() + "\r\n\r\n"),
		Response: []byte("HTTP/1.1 200 OK\r\nContent-Type: " + mediaType + "\r\n\r\n" + body),
	})
	r.must(err)
}

func TestAnOperationIsVisitedAsAUserWithAKnownID(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.respondAtShop("/openapi.json", "application/json", `{"openapi":"3.0.0","paths":{"/api/orders/{number}/invoice":{"get":{}}}}`)
	e := r.entry("GET", "/api/orders/{number}/invoice")
	r.visit(e, func(card *events.Card) { card.Decide(events.Deny) })
	r.wantSent(0)

	rec := r.visit(e, approveCard)
	r.must(rec.err)
	r.wantSent(1)
	card := rec.cards[0]
	wantMatch(t, card.Editable, `^GET /api/orders/\d{2,}/invoice HTTP`, `Cookie: sid=\[STRIPPED:`)
	wantIn(t, strings.Join(card.Remarks, "\n"), "uses alice's session")
	if e := r.entry("GET", e.Template); e.Source != sitemap.Belay || e.Seen() != 1 {
		t.Errorf("after the visit: %+v", e)
	}
}

func TestAFormIsVisitedWithItsTokenWhichNoModelSees(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	token := seeded.Token("form")
	r.respondAtShop("/gift", "text/html", `<form method=post><input type=hidden name=csrf_token value="`+token+`">
		<input name="to&#13;&#10;X-Evil: 1" value="a b"><button name=do value=send></button></form>`)
	rec := r.visit(r.entry("POST", "/gift"), approveCard)
	r.must(rec.err)
	sent := rec.cards[0].Requests[0]
	wantIn(t, sent.Bytes, "\r\n\r\ncsrf_token="+token+"&to%0D%0AX-Evil%3A+1=a+b&do=send")
	wantIn(t, strings.Join(rec.cards[0].Warnings, "\n"), "may change state")
	wantNotIn(t, sent.Masked, token)
	r.endpoints(object{})
	wantIn(t, r.wire(), "POST /gift")
	wantNotIn(t, r.wire(), token)
}

func TestAVisitNeedsTheUnsafeSwitchAndTheScope(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.capture("shop.example", "GET / HTTP/1.1\r\n\r\n", "HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n<a href=/elsewhere>")
	r.respondAtShop("/gift", "text/html", "<a href=/here>")
	outside := r.visit(r.entry("GET", "/elsewhere"), approveCard)
	r.agent.Tools.SetUnsafe(false)
	safe := r.visit(r.entry("GET", "/here"), approveCard)
	if len(outside.cards)+len(safe.cards) > 0 || len(outside.results) != 1 || len(safe.results) != 1 {
		t.Fatalf("%+v\n%+v", outside, safe)
	}
	wantIn(t, outside.results[0].Text, "out_of_scope")
	wantIn(t, safe.results[0].Text, "unsafe_blocked")
	r.wantSent(0)
}

func TestTheMapShowsAModelNoSecretOfAPage(t *testing.T) {
	t.Parallel()
	r := newRig(t, unscoped, func(s *config.Settings) { s.Privacy.Patterns = []string{`falcon\w*`} })
	r.respond("/home", "200 OK\r\nContent-Type: text/html\r\n\r\n"+`<a href="/falconplan/view">x</a>
		<form method=post action=/note><input name=falconfield><input name="text&#10;GET /forged"></form>`)
	r.respond("/falconry?falconkey=1", "200 OK\r\n\r\n")
	got := r.endpoints(object{"filter": "~d shop.example"})
	wantIn(t, got, "/note not yet visited; in form #21; fields: ", " text GET /forged")
	wantNotIn(t, got, "falcon", "\nGET /forged")

	r.agent.engagement.Vault.SetMode(privacy.Strict)
	wantMatch(t, r.endpoints(object{"filter": "note"}), `POST https://host-\w+\.local/note not yet`)
	wantNotIn(t, r.lastRequest().body, "shop.example")
}
