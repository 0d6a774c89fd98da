package agent

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"belay/agent/events"
	"belay/config"
	"belay/internal/demo"
	"belay/internal/demo/standin"
	"belay/internal/engagement"
	"belay/internal/httpmsg"
	"belay/privacy"
)

// withoutBurp gives the rig a new agent on the same store, with Burp switched off.
func (r *rig) withoutBurp(t *testing.T, adjust func(*config.Settings)) {
	settings := r.agent.engagement.Settings
	settings.Burp.URL = config.BurpOff
	adjust(&settings)
	a, err := New(t.Context(), engagement.On(r.store, engagement.Options{Settings: settings, Ephemeral: true}), Options{})
	r.must(err)
	t.Cleanup(func() { _ = a.Close() })
	r.agent, r.chat = a, a.Chats.Temporary()
}

func TestSendingDirectly(t *testing.T) {
	t.Parallel()
	var arrivals atomic.Int32
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprint(w, "arrival ", arrivals.Add(1), " with ", len(r.Header), " headers")
	}))
	defer server.Close()
	target, _, _ := httpmsg.SplitURL(server.URL)
	get := object{"content": "GET / HTTP/1.1\n\n", "targetHostname": target.Host, "targetPort": target.Port, "usesHttps": true}
	r := newRig(t)
	approve := func(tool string, arguments object) (card, result string) {
		r.says(calls(tool, arguments))
		rec := r.turn("go", events.Approve)
		return strings.Join(append(rec.cards[0].Warnings, rec.cards[0].Remarks...), "\n"), rec.results[0].Text
	}

	r.withoutBurp(t, func(s *config.Settings) { s.Scope.Include = []string{server.URL} })
	r.refusedUnasked("http1_request", get, "switched off", "--send direct")

	r.withoutBurp(t, func(s *config.Settings) { s.Burp.Send = config.SendDirectly })
	card, result := approve("http1_request", get)
	wantIn(t, card, "Burp will not see this request")
	wantNotIn(t, card, "not checked", "HTTP/2")
	wantIn(t, result, "not sent", "unverified_hosts")

	r.withoutBurp(t, func(s *config.Settings) { s.Burp.UnverifiedHosts = []string{target.Host} })
	card, result = approve("http1_request", get)
	wantIn(t, card, "Burp will not see this request", "the certificate of 127.0.0.1 is not checked")
	wantIn(t, result, "#22 ", "arrival 1 with 0 headers")
	card, result = approve("exchange_replay", object{"id": 22, "path": "/{{value}}", "values": []string{"a", "b"}})
	wantIn(t, card, "Burp will not see these requests")
	wantIn(t, result, "Sent 2 of 2", "arrival 3")
	r.wantSent(0)
}

func TestARefusalOffersTheLikelyScopeAndConfirmsNoGuess(t *testing.T) {
	t.Parallel()
	for _, host := range []string{"git.acme.example", "intranet", "10.1.2.3"} {
		burp, err := standin.Start(standin.Options{})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = burp.Close() })
		r := newRigAt(t, &demo.Demo{Burp: burp})
		_, err = r.store.Exchanges.Add(t.Context(), httpmsg.Exchange{
			Target:   httpmsg.Target{Host: host, Port: 3000},
			Request:  []byte("GET /?a=1 HTTP/1.1\r\nHost: " + host + ":3000\r\n\r\n"),
			Response: []byte("HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n<p>"),
		})
		r.must(err)
		offer := "/scope add http://" + host + ":3000 "
		wantIn(t, r.run("active_check", object{"id": 1}).Text, "needs a scope", offer)
		wantIn(t, r.run("proxy_http_history", object{"filter": "~scope"}).Text, offer)

		r.agent.engagement.Vault.SetMode(privacy.Strict)
		r.chat = r.agent.Chats.Temporary()
		told := func(tool string, arguments object) string {
			r.run(tool, arguments)
			_, advice, _ := strings.Cut(r.lastRequest().last(), "/scope add")
			return advice
		}
		plain := told("active_check", object{"id": 1})
		wantIn(t, plain, ":3000 ")
		wantNotIn(t, plain, host)
		for _, guess := range []string{"wrong.example", host} {
			if got := told("proxy_http_history", object{"filter": "~scope ~d " + guess}); got != plain {
				t.Errorf("after the guess %s the model is told %q, and otherwise %q", guess, got, plain)
			}
		}
	}
}
