package main

import (
	"path/filepath"
	"strings"
	"testing"

	"belay/internal/access"
	"belay/internal/httpmsg"
	"belay/internal/store"
)

func TestAccessPrintsTheLastTest(t *testing.T) {
	t.Parallel()
	home, ctx := t.TempDir(), t.Context()
	st, err := store.Open(ctx, filepath.Join(home, "engagements", "default"))
	must(t, err)
	defer func() { _ = st.Close() }()
	run := func(args ...string) (stdout, stderr string) {
		var warnings strings.Builder
		command := commandIn(home, "belay", append([]string{"access", "--burp", "off"}, args...)...)
		command.Stderr = &warnings
		out, err := command.Output()
		must(t, err)
		return string(out), warnings.String()
	}
	if out, warnings := run("--json"); out != "" || !strings.Contains(warnings, "type /access") {
		t.Errorf("with no test: %q and %q", out, warnings)
	}

	for _, path := range []string{"/a", "/orders/7?x=\x1b[2J"} {
		target := httpmsg.Target{Host: "shop.example", Port: 443, TLS: true}
		_, err := st.Exchanges.Add(ctx, httpmsg.Exchange{Target: target, Request: []byte("GET " + path + " HTTP/1.1\r\n\r\n")})
		must(t, err)
	}
	must(t, st.Access.Begin(ctx, "", []access.Cell{
		{Exchange: 1, Owner: "bob", As: "alice", Verdict: access.Skipped, Reason: "not sent"},
		{Exchange: 2, Owner: "alice", As: access.Nobody, Verdict: access.Denied, Reason: "gets a 401", Baseline: 3, Sent: 4},
		{Exchange: 2, Owner: "alice", As: "bob", Verdict: access.Exposed, Reason: "gets the order", Baseline: 3, Sent: 5},
	}))
	const grid = `1 exposed, 1 denied, 1 skipped

alice    bob      none     address
(owner)  exposed  denied   #2     GET    https://shop.example/orders/7?x=\x1b[2J
  ↳ bob: gets the order
skipped  (owner)           #1     GET    https://shop.example/a
`
	if out, warnings := run(); out != grid || !strings.Contains(warnings, "stopped part-way") {
		t.Errorf("a stopped test gives\n%s%s", out, warnings)
	}

	must(t, st.Access.Finish(ctx))
	out, warnings := run("--json")
	wantInOrder(t, "the JSON", out, `\u001b[2J","owner":"alice","as":"none","verdict":"denied"`,
		`"as":"bob","verdict":"exposed","reason":"gets the order","sent":5,"baseline":3,"expected":false}`+"\n",
		`{"id":1,"method":"GET","url":"https://shop.example/a",`, `"sent":null,"baseline":null`)
	if warnings != "" {
		t.Errorf("a finished test warns: %s", warnings)
	}
}
