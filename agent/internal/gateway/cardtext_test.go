package gateway

import (
	"strings"
	"testing"

	"belay/agent/internal/gate"
	"belay/internal/httpmsg"
	"belay/internal/scope"
	"belay/privacy"
)

func TestALongPlanInAClientHasItsOverviewAndEveryRequest(t *testing.T) {
	r, err := privacy.New(privacy.Options{Mode: privacy.Balanced, Salt: []byte("a made-up salt, long enough")})
	if err != nil {
		t.Fatal(err)
	}
	plan := gate.Call{Overview: []string{"alice, bob and no login"}}
	for _, label := range []string{"#12 as alice", "#12 as bob"} {
		target := httpmsg.Target{Host: "shop.example", Port: 443, TLS: true}
		plan.Requests = append(plan.Requests, gate.Request{Target: target, Label: label, Masked: "GET /orders HTTP/1.1\r\n\r\n"})
	}
	text := cardText(gate.Question{Call: plan, Scope: scope.In}, r).String()
	for _, want := range []string{
		"\nalice, bob and no login\n", "Request 2 of 2 (#12 as bob), to https://shop.example:443:\n  | GET /orders HTTP/1.1",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("want %q in:\n%s", want, text)
		}
	}
}
