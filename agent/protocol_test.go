package agent

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"belay/agent/events"
	"belay/internal/demo"
	"belay/internal/demo/standin"
	"belay/internal/httpmsg"
)

// secureSiteRig has one exchange, #1, with a site that uses TLS as far as belay can tell.
func secureSiteRig(t *testing.T, o standin.Options) (r *rig, get object) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, "fine") }))
	t.Cleanup(server.Close)
	target := httpmsg.Target{Host: "shop.example", Port: 443, TLS: true}
	o.Scope, o.Routes = []string{target.URL("/")}, map[string]string{"shop.example:443": server.Listener.Addr().String()}
	burp, err := standin.Start(o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = burp.Close() })
	const request = "GET /find?q=1 HTTP/1.1\r\nHost: shop.example\r\n\r\n"
	burp.Add([]byte(request), []byte(fineResponse))
	r = newRigAt(t, &demo.Demo{Burp: burp, Target: target})
	return r, object{"content": request, "targetHostname": target.Host, "targetPort": target.Port, "usesHttps": true}
}

func (r *rig) approved(tool string, arguments any) record {
	r.says(calls(tool, arguments))
	return r.turn("go", events.Approve)
}

// sendInEveryWay makes a single send, a replay, a batch and a plan.
func (r *rig) sendInEveryWay(get object) []record {
	return []record{
		r.approved("http1_request", get),
		r.approved("exchange_replay", object{"id": 1}),
		r.approved("exchange_replay", object{"id": 1, "query": object{"q": "{{value}}"}, "values": []string{"a", "b"}}),
		r.checkWith(r.Context(), approveCard, 1, "reflection"),
	}
}

func TestTheCardAndTheResultTellOfHTTP2(t *testing.T) {
	for name, options := range map[string]standin.Options{
		"official": {PrefersHTTP2: true}, "agent": {PrefersHTTP2: true, Agent: &standin.Agent{}}, "not offered": {},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, get := secureSiteRig(t, options)
			for _, rec := range r.sendInEveryWay(get) {
				wantIn(t, strings.Join(rec.cards[0].Remarks, "\n"), "Burp may send HTTP/1 as HTTP/2")
				for _, told := range []string{rec.results[0].Text, strings.Join(rec.notices, "\n")} {
					if strings.Contains(told, "left as HTTP/2") != options.PrefersHTTP2 {
						t.Errorf("told %q", told)
					}
				}
			}
		})
	}
}

func TestNothingIsSaidOfHTTP2WhereItIsNoSurprise(t *testing.T) {
	r, get := secureSiteRig(t, standin.Options{PrefersHTTP2: true})
	plain := newRigOn(t, standin.Options{PrefersHTTP2: true})
	asked := object{
		"pseudoHeaders": object{"method": "GET", "path": "/"}, "targetHostname": "shop.example", "targetPort": 443, "usesHttps": true,
	}
	for _, rec := range []record{
		r.approved("http2_request", asked), r.approved("repeater_tab", get), plain.approved("http1_request", plain.get("/")),
	} {
		wantNotIn(t, fmt.Sprint(rec.cards[0].Remarks, rec.results[0].Text, rec.notices), "as HTTP/2")
	}
}

func TestAFailedSendNamesAgentsCertificateCheck(t *testing.T) {
	t.Parallel()
	const cause = "burp-ai-agent checks the target's certificate"
	r, get := secureSiteRig(t, standin.Options{Agent: &standin.Agent{Distrusts: []string{"shop.example"}}})
	for _, rec := range r.sendInEveryWay(get) {
		wantIn(t, rec.results[0].Text, cause)
	}
}

func TestTheCardAndTheResultSayThatIntruderMayIgnoreMarks(t *testing.T) {
	bothExtensions(t, func(t *testing.T, r *rig) {
		for _, c := range []struct {
			tool, path string
			warns      bool
		}{
			{"intruder", "/?q=§a§", true}, {"intruder", "/?q=a", false},
			{"intruder_prepare", "/?q=§a§", r.named("marks", "offsets") == "marks"},
		} {
			rec := r.approved(c.tool, r.get(c.path))
			for _, told := range []string{strings.Join(rec.cards[0].Remarks, "\n"), rec.results[0].Text} {
				if strings.Contains(told, "may ignore the § marks") != c.warns {
					t.Errorf("%s of %s told %q", c.tool, c.path, told)
				}
			}
		}
	})
}

func TestASentRequestsResponseThatWasCutIsPartial(t *testing.T) {
	t.Parallel()
	r := newRigOn(t, standin.Options{Agent: &standin.Agent{PageLimit: 32 << 10}})
	r.approve("http1_request", r.get("/search?q="+strings.Repeat("a", 20<<10)))
	x, err := r.store.Exchanges.Get(t.Context(), 21)
	r.must(err)
	if x.Partial != (httpmsg.Partial{Response: true}) {
		t.Errorf("partial is %+v, with the note %q", x.Partial, x.Note)
	}
}
