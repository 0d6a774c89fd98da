package ingest_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"belay/burpapi"
	"belay/burpapi/proxy"
	"belay/internal/demo/standin"
	"belay/internal/httpmsg"
	"belay/internal/ingest"
	"belay/internal/store"
)

func shopOver(tls bool) httpmsg.Target {
	return httpmsg.Target{Host: "shop.example", Port: 8443, TLS: tls}
}

// stored stores a request as a sending tool does, before it leaves.
func (r *fixture) stored(target httpmsg.Target, request string, proxied bool) int64 {
	id, err := r.store.Exchanges.Add(r.Context(), httpmsg.Exchange{
		Time: time.Now(), Target: target, Request: []byte(request), Source: httpmsg.FromBelay,
		Draft: httpmsg.Draft{Text: request, Provenance: "BALANCED"},
	})
	r.must(err)
	if proxied {
		r.must(r.store.Sent.Expect(r.Context(), id))
	}
	return id
}

func (r *fixture) wantSent(id int64, request string, response []byte) {
	r.Helper()
	x, err := r.store.Exchanges.Get(r.Context(), id)
	r.must(err)
	if string(x.Request) != request || !bytes.Equal(x.Response, response) || x.Partial.Any() || x.Draft.Text == "" {
		r.Errorf("#%d is %.200q, %.200q, partial %t", id, x.Request, x.Response, x.Partial.Any())
	}
}

type proxiedCase struct {
	version      string
	tls          bool
	cookie, body int // their sizes
}

func (r *fixture) sendThrough(sender *proxy.Sender, c proxiedCase) {
	cookie, body := strings.Repeat("c", c.cookie), strings.Repeat("b", c.body)
	const format = "POST /a?b HTTP/%s\r\nHost: other.example\r\nProxy-Connection: x\r\n" +
		"cookie: %s\r\nContent-Length: %d\r\n\r\n%s"
	request := fmt.Sprintf(format, c.version, cookie, c.body, body)
	if c.version == "2" {
		request = strings.Replace(request, "Proxy-Connection: x\r\n", "", 1)
	}
	id := r.stored(shopOver(c.tls), request, true)
	answer, err := sender.Send(r.Context(), shopOver(c.tls), []byte(request))
	response := answer.Bytes
	r.must(errors.Join(err, r.store.Sent.Finish(r.Context(), id, response, false, "")))
	content, _ := httpmsg.Parse(response).Content()
	if !bytes.HasPrefix(response, []byte("HTTP/"+c.version+" 200 OK\r\n")) ||
		string(content) != fmt.Sprint("other.example", c.cookie, " ", body) {
		r.Errorf("%+v: %.200q", c, response)
	}
	if got, err := r.syncer.Sync(r.Context(), nil); got.Added != 0 || err != nil {
		r.Errorf("%+v: pulled %+v, %v", c, got, err)
	}
	r.wantSent(id, request, response)
}

func TestARequestThroughTheListenerStaysOneExchange(t *testing.T) {
	t.Parallel()
	var r *fixture
	var inFlight bool
	shop := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if inFlight {
			if got, err := r.syncer.Sync(r.Context(), nil); got.Added != 0 || err != nil {
				t.Errorf("in flight, pulled %+v, %v", got, err)
			}
		}
		body, _ := io.ReadAll(request.Body)
		_, _ = fmt.Fprint(w, request.Host, len(request.Header.Get("Cookie")), " ", string(body))
	}))
	defer shop.Close()
	for _, newer := range []bool{false, true} {
		r = newFixture(t, standin.Options{Newer: newer, Routes: map[string]string{"shop.example:8443": shop.Listener.Addr().String()}})
		address, err := r.burp.Listen()
		r.must(err)
		sender, err := proxy.New(address, "")
		r.must(err)
		for _, c := range []proxiedCase{
			{version: "1.1", tls: false, cookie: 9, body: 1},
			{version: "1.1", tls: true, cookie: 9, body: 1},
			{version: "1.1", tls: true, cookie: 40_000, body: 1},
			{version: "2", tls: true, cookie: 9, body: 1},
			{version: "2", tls: true, cookie: 40_000, body: 2 << 20},
		} {
			for _, inFlight = range []bool{false, true} {
				r.sendThrough(sender, c)
			}
		}
		_, err = sender.Send(t.Context(), httpmsg.Target{Host: "down.example", Port: 443, TLS: true}, get(""))
		if !errors.Is(err, burpapi.ErrNoResponse) {
			t.Errorf("a target that is down: %v", err)
		}
	}
}

func TestEachProxiedRequestAccountsForOneRow(t *testing.T) {
	t.Parallel()
	const request = "POST /a?b=1 HTTP/1.1\r\nHost: shop.example\r\nCookie: a=1; b=2\r\nAccept-Encoding: zstd\r\n\r\nbody"
	const response = "HTTP/1.1 200 OK\r\nDate: noon\r\n\r\n"
	changed := func(pairs ...string) []byte { return []byte(strings.NewReplacer(pairs...).Replace(request)) }
	for name, c := range map[string]struct {
		request  []byte
		response string
		ours     bool
	}{
		"the same": {changed(), response, true},
		"upgraded": {changed("HTTP/1.1", "HTTP/2", "zstd", "gzip\r\nConnection: keep-alive", "Cookie: a=1; ",
			"cookie: a=1\r\ncookie: "), response, true},
		"a header added":  {changed("Cookie", "X-Bug-Bounty: me\r\nCookie"), response, true},
		"redacted":        {changed("b=1 HTTP/1.1\r\nHost:", "b=[REDACTED]"), response, true},
		"another user":    {changed("a=1", "a=2"), response, false},
		"another host":    {changed("shop.", "api."), response, false},
		"another query":   {changed("b=1", "b=12"), response, false},
		"another body":    {changed("body", "text"), response, false},
		"another time":    {changed(), strings.Replace(response, "noon", "dawn", 1), false},
		"a whole browser": {changed("Cookie", "User-Agent: a\r\nAccept: b\r\nReferer: c\r\nCookie"), response, false},
	} {
		t.Run(name, func(t *testing.T) {
			r := newFixture(t, standin.Options{})
			r.stored(shopOver(true), request, false) // went through the extension, so it has no row
			id := r.stored(shopOver(true), request, true)
			r.must(r.store.Sent.Finish(t.Context(), id, []byte(response), false, ""))
			r.burp.Add(c.request, []byte(c.response))
			r.burp.Add(c.request, []byte(c.response))
			want := 2
			if c.ours {
				want = 1
			}
			got, err := r.syncer.Sync(t.Context(), nil)
			if err != nil || got.Added != want {
				t.Errorf("pulled %+v, %v", got, err)
			}
			r.wantSent(id, request, []byte(response))
		})
	}
}

func TestAnExactRecordBeatsANearMissAndBringsALostResponse(t *testing.T) {
	t.Parallel()
	r := newFixture(t, standin.Options{})
	id := r.stored(shopOver(true), string(get("a")), true)
	r.must(r.store.Sent.Finish(t.Context(), id, nil, false, "outcome unknown"))
	r.burp.Add(bytes.Replace(get("a"), []byte("Host"), []byte("Accept: */*\r\nHost"), 1), ok("the browser's"))
	r.burp.Add(get("a"), nil)
	r.sync(ingest.Pulled{Added: 1})
	r.burp.Answer(1, ok("forwarded at last"))
	r.sync(ingest.Pulled{})
	r.wantSent(id, string(get("a")), ok("forwarded at last"))
}

func TestADroppedRequestLeavesNoTrace(t *testing.T) {
	t.Parallel()
	r := newFixture(t, standin.Options{})
	request := "GET / HTTP/1.1\r\nHost: shop.example\r\nCookie: sid=" + strings.Repeat("ab12", 6) + "\r\n\r\n"
	id, err := r.store.Exchanges.Add(t.Context(),
		httpmsg.Exchange{Target: shopOver(true), Request: []byte(request), Source: httpmsg.FromBelay})
	r.must(errors.Join(err, r.store.Sent.Expect(t.Context(), id), r.store.Sightings.Learn(t.Context()),
		r.store.Sent.Drop(t.Context(), id)))
	if _, err := r.store.Exchanges.Get(t.Context(), id); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("it is still there: %v", err)
	}
	seen, err := r.store.Sightings.After(t.Context(), 0)
	r.must(err)
	for _, s := range seen {
		if s.Exchange != 0 {
			t.Errorf("a secret still counts as carried to %v", s.Target)
		}
	}
	r.burp.Add([]byte(request), ok(""))
	r.sync(ingest.Pulled{Added: 1})
}

func TestAnExportBringsNoCopyOfAProxiedRequest(t *testing.T) {
	t.Parallel()
	r := newFixture(t, standin.Options{})
	request, whole := string(get("a")), ok(strings.Repeat("x", 9000))
	id := r.stored(shopOver(true), request, true)
	upgraded := bytes.Replace(get("a"), []byte("HTTP/1.1"), []byte("HTTP/2"), 1)
	r.burp.Add(upgraded, whole)
	r.sync(ingest.Pulled{Cut: 1}) // belay got no response, so it takes Burp's
	entry := func(at time.Time, response []byte) httpmsg.Exchange {
		return httpmsg.Exchange{Time: at, Target: shopOver(true), Request: upgraded, Response: response, Source: httpmsg.FromBurpXML}
	}
	file := []httpmsg.Exchange{
		entry(time.Now().Add(-time.Hour), ok("earlier")), entry(time.Now(), whole), entry(time.Now(), ok("later")),
	}
	for _, added := range []int{2, 0} {
		stored, err := r.store.Exchanges.NewImporter(nil).Add(t.Context(), file)
		if err != nil || stored.Added != added || stored.IDs[1] != id {
			t.Errorf("imported %+v, %v", stored, err)
		}
		r.wantSent(id, request, whole)
	}
}
