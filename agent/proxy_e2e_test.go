//go:build e2e

package agent

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"belay/agent/events"
	"belay/internal/demo/mitm"
	"belay/internal/engagement"
	"belay/internal/httpmsg"
)

func TestTheGateSendsThroughRealMitmproxyWithBurpOff(t *testing.T) {
	var arrivals atomic.Int32
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprint(w, "arrival ", arrivals.Add(1), " as ", r.Proto, " with ", len(r.Header), " headers")
	}))
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()
	target, _, _ := httpmsg.SplitURL(server.URL)
	r, m := newRig(t), mitm.Start(t)
	settings := r.agent.engagement.Settings
	settings.Burp.URL, settings.Burp.Send, settings.Burp.Proxy, settings.Burp.CA = "off", "proxy", m.URL, m.CA
	settings.Scope.Include = []string{server.URL, r.demo.Target.URL("/")}
	a, err := New(t.Context(), engagement.On(r.store, engagement.Options{Settings: settings, Ephemeral: true}), Options{})
	r.must(err)
	defer func() { _ = a.Close() }()
	r.agent, r.chat = a, a.Chats.Temporary()
	to := func(more object) object {
		more["targetHostname"], more["targetPort"], more["usesHttps"] = target.Host, target.Port, true
		return more
	}
	get := to(object{"content": "GET / HTTP/1.1\n\n"})

	r.says(calls("http1_request", get))
	r.turn("go", events.Deny)
	r.ends(events.OK, "http1_request", get, "arrival 1 as HTTP/1.1 with 0 headers")
	r.ends(events.OK, "http2_request",
		to(object{"pseudoHeaders": object{"method": "GET", "path": "/"}, "headers": object{"x-a": "1"}, "requestBody": ""}),
		"arrival 2 as HTTP/2.0 with 1 headers")
	r.ends(events.OK, "exchange_replay", object{"id": 14, "path": "/api/orders/1042"}, "Harness") // with alice's real cookie
	r.refusedUnasked("http1_request", to(object{"content": "GET " + r.demo.Target.URL("/") + " HTTP/1.1\n\n"}), "request line")

	m.Stop()
	before, _ := r.store.Exchanges.Count(t.Context())
	r.ends(events.Failed, "http1_request", get, "nothing answers at the listener "+strings.TrimPrefix(m.URL, "http://"))
	if after, _ := r.store.Exchanges.Count(t.Context()); after != before || arrivals.Load() != 2 {
		t.Errorf("with the listener down, %d were stored and %d had arrived", after-before, arrivals.Load())
	}
}
