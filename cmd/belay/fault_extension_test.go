//go:build linux

package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"sync/atomic"
	"testing"

	"belay/internal/burptest"
	"belay/internal/demo"
	"belay/internal/httpmsg"
	"belay/internal/seeded"
)

func TestFaultKillEitherSideOfASyncThroughTheExtension(t *testing.T) {
	t.Parallel()
	const rows = 8000
	h := newFaultHome(t)
	burp := burptest.Start(t, burptest.Options{Home: h.dir})
	for i := range rows {
		burp.Hold(httpmsg.Exchange{
			Target:   httpmsg.Target{Host: "shop.example", Port: 443, TLS: true},
			Request:  fmt.Appendf(nil, "GET /%d HTTP/1.1\r\nHost: shop.example\r\n\r\n", i),
			Response: fmt.Appendf(nil, "HTTP/1.1 200 OK\r\n\r\n%4000s", seeded.Token(fmt.Sprint(i))),
		})
	}
	h.run("history")
	stored := 0
	for _, killBurp := range []bool{false, true, false, true} {
		s := start(t, h.command("--burp", burp.URL(), "sync"))
		waitBriskly(t, "more rows", func() bool { return h.countRows("exchanges") > stored || stored == rows })
		if killBurp {
			burp = burp.Restart()
		}
		s.kill()
		h.awaitEnd()
		first := stored == 0
		stored = h.countRows("exchanges")
		if first && stored == rows {
			t.Fatal("the first kill came after the sync")
		}
		h.wantExchanges(stored)
	}
	h.run("--burp", burp.URL(), "sync")
	h.wantExchanges(rows)
}

// waitBriskly is waitUntil with no pause, for a moment that soon passes.
func waitBriskly(t *testing.T, what string, holds func() bool) {
	t.Helper()
	waitUntil(t, what, func() bool {
		for range 1000 {
			if holds() {
				return true
			}
		}
		return false
	})
}

func TestFaultKillEitherSideOfASendThroughTheExtension(t *testing.T) {
	t.Parallel()
	for _, victim := range []string{"belay", "Burp"} {
		t.Run(victim, func(t *testing.T) {
			h, pause := newFaultHome(t), newBurpPause()
			var arrived atomic.Int64
			site := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
				arrived.Add(1)
				pause.reached <- struct{}{}
				<-pause.resume
			}))
			t.Cleanup(site.Close)
			target, _, err := httpmsg.SplitURL(site.URL)
			must(t, err)
			burp := burptest.Start(t, burptest.Options{Home: h.dir})
			burp.SetScope(site.URL)
			for _, path := range []string{"/a", "/b"} {
				burp.Hold(httpmsg.Exchange{Target: target, Request: []byte("GET " + path + " HTTP/1.1\r\n\r\n")})
			}
			h.setModel(sendingModel(t, &demo.Demo{Target: target}))
			open := func() (pane, *os.Process) {
				p := openPane(t, 80, 50, h.dir, "--burp", burp.URL(), "--unsafe")
				return p, h.linkedProcessWith(p, int(2+arrived.Load()))
			}
			p, process := open()
			p.sends("send it")
			p.answers("y")
			receive(t, pause.reached, "the request")
			if victim == "belay" {
				must(t, process.Kill())
				h.awaitEnd()
				p, _ = open()
				p.sends("and now?")
			} else {
				burp.Restart()
			}
			close(pause.resume)
			p.sees("Noted.", "Burp ● 3")
			h.wantText(h.lastRequest(), "unknown")
			h.wantExchanges(3)
			if arrived.Load() != 1 {
				t.Errorf("the target got %d requests", arrived.Load())
			}
		})
	}
}
