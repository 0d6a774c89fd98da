package activecheck_test

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"sync/atomic"
	"testing"

	"belay/agent/events"
	"belay/agent/internal/tools/tooltest"
	"belay/internal/demo/standin"
)

func TestCallsOutOfBand(t *testing.T) {
	t.Parallel()
	entity := regexp.MustCompile(`^<\?xml version="1.0"\?><!DOCTYPE \w+ \[<!ENTITY % (\w+) SYSTEM "(.*)">%belay;]><feed>`)
	const preview = "GET /preview?url=https://news.example/&q=a"
	const feed = `POST /feed|Content-Type: text/xml||<?xml version="1.0"?><feed>a</feed>`
	for name, c := range map[string]struct {
		request, method string
		serve           func(*standin.Burp, *http.Request)
		want            string
		tested          bool
	}{
		"a fetched address": {
			preview, "", func(burp *standin.Burp, r *http.Request) { burp.Fetch(r.FormValue("url")) },
			"medium: Server-side request forgery", true,
		},
		"an address that is ignored": {preview, "", func(*standin.Burp, *http.Request) {}, "nothing proved", true},
		"a lookup alone": {
			preview, "", func(burp *standin.Burp, _ *http.Request) { burp.CallBack() }, `"type":"DNS"`, false,
		},
		"a loaded entity": {feed, "POST", func(burp *standin.Burp, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			if match := entity.FindSubmatch(body); match != nil {
				burp.Fetch(string(match[2]))
			}
		}, "high: XML external entities", true},
	} {
		var burp atomic.Pointer[standin.Burp]
		site := http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { c.serve(burp.Load(), r) })
		b := tooltest.Site(t, site)
		burp.Store(b.Demo.Burp)
		id := capture(b, site, c.request)
		b.WantIn(b.Check(t.Context(), tooltest.Approve, id, c.method, "callback").Text, "collaborator_generate first")
		b.Ends(events.OK, "collaborator_generate", object{})
		b.WantNotIn(fmt.Sprint(b.Check(t.Context(), tooltest.Deny, id, c.method).Cards[0].Requests), "oast.example")

		got := b.Check(t.Context(), tooltest.Approve, id, c.method, "callback")
		b.WantIn(fmt.Sprint(got.Cards[0].Remarks), "some ask the target to call")
		b.WantIn(got.Text, c.want)
		if tested, _ := b.Store.Tested.All(t.Context()); (len(tested) > 0) != c.tested {
			t.Errorf("%s: %v", name, tested)
		}
	}
}
