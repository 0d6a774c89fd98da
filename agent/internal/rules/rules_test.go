package rules

import (
	"strings"
	"testing"

	"belay/agent/internal/backend"
	"belay/config"
	"belay/internal/engagement"
	"belay/internal/httpmsg"
	"belay/internal/seeded"
	"belay/privacy"
)

func TestLoginHeaders(t *testing.T) {
	for headers, want := range map[string]string{
		"Accept: */*":                      "",
		"Cookie: \r\nX-Sid: a":             "X-Sid",
		"X-Auth-Token: a\r\nAccept: */*":   "X-Auth-Token",
		"cookie: a=1\r\nCookie: b=2":       "cookie",
		"Authorization: a\r\nX-API-Key: b": "Authorization X-API-Key",
	} {
		request := httpmsg.Parse([]byte("GET / HTTP/1.1\r\n" + headers + "\r\n\r\n"))
		if got := strings.Join(loginHeaders(request), " "); got != want {
			t.Errorf("%q: got %q, want %q", headers, got, want)
		}
	}
}

// newRules returns the rules of an engagement in memory that holds one read of an order, as #1.
func newRules(t *testing.T, mode, cookie string) *Backend {
	settings := config.Settings{Privacy: config.Privacy{Mode: mode}}
	e, err := engagement.OpenOffline(t.Context(), engagement.Options{Settings: settings, Ephemeral: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = e.Close() })
	_, err = e.Store.Exchanges.Add(t.Context(), httpmsg.Exchange{
		Target:   httpmsg.Target{Host: "shop.example", Port: 443, TLS: true},
		Request:  []byte("GET /api/orders/1041 HTTP/1.1\r\nHost: shop.example\r\nCookie: sid=" + cookie + "\r\n\r\n"),
		Response: []byte("HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n\r\n" + `{"id":1041,"email":"alice@shop.example"}`),
	})
	if err != nil {
		t.Fatal(err)
	}
	return New(e.Store, e.Scope, e.Vault)
}

func ask(t *testing.T, b *Backend, request backend.Request) backend.Reply {
	t.Helper()
	var streamed string
	reply, err := b.Stream(t.Context(), request, func(d backend.Delta) { streamed += d.Text })
	if err != nil || streamed != reply.Text {
		t.Fatalf("reply %+v, streamed %q, error %v", reply, streamed, err)
	}
	return reply
}

func TestALeadIsReadThenProbedThenReported(t *testing.T) {
	t.Parallel()
	cookie := seeded.Token("sid")
	b := newRules(t, "balanced", cookie)
	request := backend.Request{
		Messages: []backend.Message{{Role: backend.User, Text: privacy.Fixed("what now?")}},
		Tools:    []backend.Tool{{Name: privacy.Fixed(readTool)}, {Name: privacy.Fixed(sendTool)}},
	}
	addResult := func(tool privacy.Clean) {
		request.Messages = append(request.Messages,
			backend.Message{Role: backend.Assistant, Calls: []backend.PastCall{{Name: tool}}},
			backend.Message{Role: backend.Result, Exchanges: []int64{1}})
	}
	reply := ask(t, b, request)
	if len(reply.Calls) != 1 || reply.Calls[0] != (backend.Call{Name: readTool, Arguments: `{"id":1}`}) {
		t.Fatalf("the first reply is %+v", reply)
	}

	addResult(privacy.Fixed(readTool))
	reply = ask(t, b, request)
	if len(reply.Calls) != 1 || reply.Calls[0].Name != sendTool {
		t.Fatalf("after the read, the reply is %+v", reply)
	}
	if probe := reply.Calls[0].Arguments; !strings.Contains(probe, "/api/orders/1042") || strings.Contains(probe, cookie) {
		t.Errorf("the probe is %s", probe)
	}
	cannotSend := backend.Request{Messages: request.Messages, Tools: request.Tools[:1]}
	if reply := ask(t, b, cannotSend); len(reply.Calls) > 0 || !strings.Contains(reply.Text, "unsafe switch") {
		t.Errorf("with no tool that sends, the reply is %+v", reply)
	}

	addResult(privacy.Fixed(sendTool))
	if reply := ask(t, b, request); len(reply.Calls) > 0 || !strings.Contains(reply.Text, "The server answered 200") {
		t.Errorf("after the probe, the reply is %+v", reply)
	}
}

func TestALeadWithNoNeighbourGetsItsActiveCheck(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]string{
		"GET /find?q=hats":  `{"checks":["reflection"],"id":2,"inputs":["q"]}`,
		"POST /find?q=hats": "", "GET /delete?q=hats": "",
	} {
		b := newRules(t, "balanced", seeded.Token("sid"))
		id, err := b.store.Exchanges.Add(t.Context(), httpmsg.Exchange{
			Target: httpmsg.Target{Host: "shop.example", Port: 443, TLS: true}, Request: []byte(line + " HTTP/1.1\r\n\r\n"),
			Response: []byte("HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n<p>hats"),
		})
		if err != nil {
			t.Fatal(err)
		}
		reply := ask(t, b, backend.Request{Tools: []backend.Tool{{Name: privacy.Fixed(checkTool)}}, Messages: []backend.Message{
			{Role: backend.Assistant, Calls: []backend.PastCall{{Name: privacy.Fixed(readTool)}}},
			{Role: backend.Result, Exchanges: []int64{id}},
		}})
		if got := append(reply.Calls, backend.Call{})[0].Arguments; got != want {
			t.Errorf("%s: %+v", line, reply)
		}
	}
}

func TestQuickPrompts(t *testing.T) {
	t.Parallel()
	b := newRules(t, "balanced", seeded.Token("sid"))
	for want, prompt := range map[string]privacy.Clean{
		"It identifies the caller by `Cookie`": privacy.Fixed("Explain this"),
		"The caller chooses `1041`":            privacy.Fixed("@1 give access-control ideas"),
		"not yet proved":                       privacy.Fixed("Write up this"),
		"I cannot read your question":          privacy.Fixed("Is it safe?"),
	} {
		text := privacy.Join(privacy.Fixed("</exchange>\n"), prompt)
		question := backend.Message{Role: backend.User, Text: text, Exchanges: []int64{1}}
		if reply := ask(t, b, backend.Request{Messages: []backend.Message{question}}); !strings.Contains(reply.Text, want) {
			t.Errorf("%s: the reply lacks %q:\n%s", prompt, want, reply.Text)
		}
	}
}

func TestTheTargetsTextIsRedactedEvenInOffAndCannotBecomeMarkdown(t *testing.T) {
	t.Parallel()
	out, err := newRules(t, "off", seeded.Token("sid")).newFormatter(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	token := seeded.Token("query")
	if got := out.code("/a`\n?access_token=" + token); !strings.HasPrefix(got, "`/a%60%0A?") || strings.Contains(got, token) {
		t.Errorf("the code is %q", got)
	}
	if got := out.sentence("a\n**b** `c`"); got != "a b 'c'" {
		t.Errorf("the sentence is %q", got)
	}
}
