package main

import (
	"path/filepath"
	"testing"

	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/store"
)

func TestForgetNamesTheTestersFindingsThatGo(t *testing.T) {
	home := t.TempDir()
	st, err := store.Open(t.Context(), filepath.Join(home, "engagements", "default"))
	must(t, err)
	shop := httpmsg.Target{Host: "shop.example", Port: 80}
	id, err := st.Exchanges.Add(t.Context(), httpmsg.Exchange{Target: shop, Request: []byte("GET /admin HTTP/1.1\r\n\r\n")})
	must(t, err)
	_, _, err = st.Findings.Record(t.Context(), finding.Finding{
		Key: "a", Title: "Open\x1b[2J", Target: shop, Source: finding.Tester, Evidence: []finding.Evidence{{Exchange: id}},
	})
	must(t, err)
	must(t, st.Close())
	wantInOrder(t, "the result", string(belay(t, home, "--burp", "off", "forget", "/admin")),
		"1 exchange forgotten\n", `deleted too: f1, which you made: Open\x1b[2J`)
}
