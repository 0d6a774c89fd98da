package connect_test

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"belay/burpapi"
	"belay/internal/demo/standin"
	"belay/internal/httpmsg"
)

func everyExtension(t *testing.T, test func(*testing.T, standin.Options)) {
	bothGenerations(t, test)
	t.Run("1.1.1", func(t *testing.T) { test(t, standin.Options{Older: true}) })
	t.Run("agent", func(t *testing.T) { test(t, agent(standin.Agent{})) })
}

func toolNamed(name string) burpapi.Tool {
	takes := map[string]burpapi.Input{
		"http2_request": burpapi.HTTP2Request, "create_repeater_tab_http2": burpapi.HTTP2Request,
		"intruder": burpapi.MarkedRequest, "intruder_prepare": burpapi.MarkedRequest, "scan_audit_start_mode": burpapi.RawRequests,
	}
	return burpapi.Tool{Name: name, Takes: takes[name]}
}

func TestNormalizeKeepsWhatTheTesterMeant(t *testing.T) {
	t.Parallel()
	const post = "POST / HTTP/1.1\r\n"
	for _, c := range []struct{ tool, given, official, agent string }{ // an error is "!" and its words
		{"http1_request", post + "content-length:3\n\na\nb", post + "content-length:3\r\n\r\na\nb",
			post + "Content-Length: 4\r\n\r\na\r\nb"},
		{"http1_request", post + "Content-Length: 9\r\n\r\nab", post + "Content-Length: 9\r\n\r\nab", `!send = "proxy"`},
		{"http1_request", post + "Content-Length: 2\r\n\r\né", post + "Content-Length: 2\r\n\r\né", "!not ASCII"},
		{"http1_request", post + "Transfer-Encoding: chunked\r\n\r\n1\r\n\n\r\n",
			post + "Transfer-Encoding: chunked\r\n\r\n1\r\n\n\r\n", "!chunked"},
		{"http1_request", "GET /a\\name HTTP/2\r\n\r\n", "!%5C", "GET /a\\name HTTP/1.1\r\n\r\n"},
		{"repeater_tab", post + "Content-Length: 9\n\né\n", post + "Content-Length: 9\r\n\r\né\n", ""},
		{"http2_request", "GET https://a/b?c HTTP/1.1\nZ: 1\nCookie: a=1\nConnection: close\nHOST: a\ncookie: b=2\nA: 2\n\né\n",
			"GET /b?c HTTP/2\r\nHost: a\r\nz: 1\r\ncookie: a=1; b=2\r\na: 2\r\n\r\né\n", ""},
		{"http2_request", "GET / HTTP/2\nHost: a\nHost: b\n\n", "!one host", ""},
		{"http2_request", "GET / HTTP/2\n:path: /b\n\n", "!pseudo-headers", ""},
	} {
		for _, o := range []standin.Options{{}, agent(standin.Agent{})} {
			_, client := startBurp(t, o)
			wantError(t, client.Source.Connect(t.Context()), nil, "")
			want := c.official
			if o.Agent != nil && c.agent != "" {
				want = c.agent
			}
			got, err := client.Actions.Controls.Normalize(t.Context(), toolNamed(c.tool), []byte(c.given))
			if words, refused := strings.CutPrefix(want, "!"); refused {
				wantError(t, err, nil, words)
			} else if string(got) != want {
				t.Errorf("%s, %q: got %q, %v; want %q", client.Source.Extension().Name, c.given, got, err, want)
			}
		}
	}
}

func TestEveryToolGetsTheNormalizedBytes(t *testing.T) {
	t.Parallel()
	lines := []string{"GET / HTTP/1.1\r\n", "POST /é a HTTP/2\n", "PUT http://a/b HTTP/2.0 \n", ""}
	pieces := []string{
		"A: b\r\n", "Host: h\n", "Z:\n", "cookie: c\n", "Content-Length: 1\n",
		"content-length:2\r\n", "\r\n", "\n", "\n", "\r", `\n`, "x", " ", "é", "\xff\x00",
	}
	everyExtension(t, func(t *testing.T, o standin.Options) {
		burp, client := startBurp(t, o)
		wantError(t, client.Source.Connect(t.Context()), nil, "")
		random := rand.New(rand.NewPCG(7, 8))
		for _, tool := range []string{
			"http1_request", "http2_request", "repeater_tab", "create_repeater_tab_http2",
			"intruder", "intruder_prepare", "scan_audit_start_mode",
		} {
			before := len(burp.Sent())
			for i := 0; i < 120 && client.Source.Lacks(tool) == nil; i++ {
				given := lines[random.IntN(len(lines))]
				for range random.IntN(8) {
					given += pieces[random.IntN(len(pieces))]
				}
				approved, err := client.Actions.Controls.Normalize(t.Context(), toolNamed(tool), []byte(given))
				if err != nil {
					continue
				}
				_, err = client.Actions.Controls.Stage(t.Context(), burpapi.Staged{
					Tool: toolNamed(tool), Target: shop(), Contents: [][]byte{approved}, Arguments: map[string]any{"mode": "active"},
				})
				if sent := burp.Sent(); err != nil || !bytes.Equal(sent[len(sent)-1].Request, approved) {
					t.Fatalf("%s: %q became %q, and Burp got %+v, %v", tool, given, approved, sent[max(0, len(sent)-1):], err)
				}
			}
			if n := len(burp.Sent()) - before; n < 20 && client.Source.Lacks(tool) == nil {
				t.Errorf("%s took only %d requests", tool, n)
			}
		}
	})
}

func echoing(t *testing.T, o standin.Options) standin.Options {
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("Content-Length", fmt.Sprint(len(body)))
		_, _ = w.Write(body)
	}))
	t.Cleanup(echo.Close)
	o.Routes = map[string]string{"shop.example:8443": echo.Listener.Addr().String()}
	return o
}

func posting(version, body string) []byte {
	return fmt.Appendf(nil, "POST / HTTP/%s\r\nHost: a\r\ncontent-length: %d\r\n\r\n%s", version, len(body), body)
}

func TestHTTP2CarriesAnyBytes(t *testing.T) {
	t.Parallel()
	everyExtension(t, func(t *testing.T, o standin.Options) {
		burp, client := startBurp(t, echoing(t, o))
		response, err := client.Actions.Sender.Send(t.Context(), shop(), posting("2", everyByte()))
		m := httpmsg.Parse(response.Bytes)
		if err != nil || m.Line != "HTTP/2 200 OK" || string(m.Body) != everyByte() ||
			!strings.HasSuffix(burp.Sent()[0].Tool, "http2_request") {
			t.Errorf("got %q, %v", response, err)
		}
	})
}

func TestAResponseThatAgentAltered(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		agent      standin.Agent
		body, want string
		altered    bool
	}{
		{standin.Agent{}, "a=[REDACTED], httpResponse=x", "a=[REDACTED], httpResponse=x", false},
		{standin.Agent{Privacy: "STRICT"}, "a, httpResponse=x&token=1", "a, httpResponse=x&token=[REDACTED]", true},
		{standin.Agent{PageLimit: 2000}, strings.Repeat("x", 1000), "xxx", true},
	} {
		_, client := startBurp(t, echoing(t, agent(c.agent)))
		response, err := client.Actions.Sender.Send(t.Context(), shop(), posting("2", c.body))
		m := httpmsg.Parse(response.Bytes)
		if err != nil || m.Status() != 200 || !strings.HasPrefix(string(m.Body), c.want) ||
			(response.Loss != "") != c.altered || bytes.Contains(response.Bytes, []byte("Annotations")) {
			t.Errorf("%+v: got %q, %v", c.agent, response, err)
		}
	}
}
