package mcpserver

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"belay/agent/internal/backend"
	"belay/agent/internal/tools"
	"belay/privacy"
)

// A fakeHost has the tool "read", which takes a second, and "ask", which waits until its client leaves.
type fakeHost struct{ present context.Context }

func (fakeHost) Ready(context.Context) []string                 { return []string{"read", "ask"} }
func (fakeHost) Connect(present context.Context, _ bool) Caller { return fakeHost{present} }

func (fakeHost) Tools() (all []tools.Hinted) {
	for _, name := range []privacy.Clean{privacy.Fixed("read"), privacy.Fixed("ask")} {
		all = append(all, tools.Hinted{Tool: backend.Tool{Name: name, Schema: privacy.Schema{Type: privacy.Fixed("object")}}})
	}
	return all
}

func (h fakeHost) Call(ctx context.Context, r Request) Result {
	if r.Tool == "ask" {
		<-h.present.Done()
		return Result{Text: privacy.Fixed("withdrawn")}
	}
	select {
	case <-time.After(time.Second):
		return Result{Text: privacy.Fixed("was read")}
	case <-ctx.Done():
		return Result{Text: privacy.Fixed("cancelled")}
	}
}

const (
	initialize = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":` +
		`{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"c","version":"1"}}}`
	ping = `{"jsonrpc":"2.0","id":"last","method":"ping"}`
	pong = `"id":"last","result":{}`
)

func callOf(tool string) string {
	return `{"jsonrpc":"2.0","id":"` + tool + `","method":"tools/call","params":{"name":"` + tool + `"}}`
}

// withServer runs a test with a new server, on synctest's clock.
func withServer(t *testing.T, test func(*testing.T, *Server)) {
	synctest.Test(t, func(t *testing.T) { test(t, New(t.Context(), fakeHost{}, "1")) })
}

func overStream(t *testing.T, s *Server, lines ...string) string {
	var out bytes.Buffer
	if err := s.ServeStream(strings.NewReader(strings.Join(lines, "\r\n")), &out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func send(ctx context.Context, to http.Handler, method, session, body string) *httptest.ResponseRecorder {
	request := httptest.NewRequestWithContext(ctx, method, "/", strings.NewReader(body))
	request.Header = http.Header{
		"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}, sessionHeader: {session},
	}
	response := httptest.NewRecorder()
	to.ServeHTTP(response, request)
	return response
}

func openSession(t *testing.T, to http.Handler) string {
	return send(t.Context(), to, http.MethodPost, "", initialize).Header().Get(sessionHeader)
}

func isAlive(t *testing.T, to http.Handler, session string) bool {
	return send(t.Context(), to, http.MethodPost, session, ping).Code != http.StatusNotFound
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s is missing from %.600s", part, text)
		}
	}
}

func TestABrokenMessageGetsItsErrorAndTheSessionGoesOn(t *testing.T) {
	for _, c := range []struct {
		message, want string
		status        int
	}{
		{`{"jsonrpc":`, `"id":null,"error":{"code":-32700`, 400},
		{"\x00\xff", `"id":null,"error":{"code":-32700`, 400},
		{`[` + ping + `]`, `"id":null,"error":{"code":-32600`, 400},
		{`null`, `"id":null,"error":{"code":-32600`, 400},
		{`{"id":7,"method":"ping"}`, `"id":7,"error":{"code":-32600`, 400},
		{`{"jsonrpc":"2.0","id":7}`, `"id":7,"error":{"code":-32600`, 400},
		{`{"jsonrpc":"2.0","id":{},"method":"ping"}`, `"id":null,"error":{"code":-32600`, 400},
		{
			`{"jsonrpc":"2.0","id":7,"method":"ping","params":"` + strings.Repeat("a", maxMessage) + `"}`,
			`"id":7,"error":{"code":-32600,"message":"the message is over the 4 MiB`, 413,
		},
		{`{"jsonrpc":"2.0","id":7,"method":"nothing"}`, `"id":7,"error":{"code":-32601`, 200},
		{`{"jsonrpc":"2.0","id":7,"method":"resources/list"}`, `"id":7,"error":{"code":-32601`, 200},
		{
			`{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":3}}`,
			`"id":7,"error":{"code":-32602,"message":"params.name cannot be a JSON number;`, 200,
		},
		{
			`{"jsonrpc":"2.0","id":7,"method":"initialize","params":{"clientInfo":{"name":[]}}}`,
			`-32602,"message":"params.clientInfo.name cannot be a JSON array;`, 200,
		},
		{`{"jsonrpc":"2.0","id":7,"method":"tools/list","params":[]}`, `-32602,"message":"this method needs an object`, 200},
		{`{"jsonrpc":"2.0","id":9007199254740992,"method":"ping"}`, `"id":9007199254740992,"result"`, 200},
		{`{"jsonrpc":"2.0","id":9007199254740993,"method":"ping"}`, `"id":9007199254740993,"error":{"code":-32600`, 400},
		{`{"jsonrpc":"2.0","id":1.5,"method":"ping"}`, `"id":1.5,"error":{"code":-32600`, 400},
		{`{"jsonrpc":"2.0","id":7,"method":"tools/call"}`, `"id":7,"error":{"code":-32602`, 200},
		{callOf("nothing"), `"id":"nothing","error":{"code":-32602`, 200},
	} {
		withServer(t, func(t *testing.T, s *Server) {
			wantIn(t, overStream(t, s, "\ufeff"+initialize, "", c.message, ping), c.want, pong)
			web := s.Streamable()
			session := openSession(t, web)
			response := send(t.Context(), web, http.MethodPost, session, c.message)
			wantIn(t, response.Body.String(), c.want)
			if response.Code != c.status || !isAlive(t, web, session) {
				t.Errorf("%.60s got the status %d, or ended the session", c.message, response.Code)
			}
			if c.status != http.StatusOK {
				wantIn(t, send(t.Context(), s.SSE(), http.MethodPost, "", c.message).Body.String(), c.want)
			}
		})
	}
}

func TestTheEndOfInputWithdrawsCardsAndLetsReadsFinish(t *testing.T) {
	withServer(t, func(t *testing.T, s *Server) {
		wantIn(t, overStream(t, s, initialize, callOf("ask"), callOf("read")), "withdrawn", "was read")
	})
}

func TestAClientThatDoesNotReadCannotHoldAStream(t *testing.T) {
	withServer(t, func(t *testing.T, s *Server) {
		unread, out := io.Pipe()
		if err := s.ServeStream(strings.NewReader(initialize), out); err != nil || s.connections.hasAny() {
			t.Errorf("the connection is left, or %v", err)
		}
		_ = unread.Close()
	})
}

func TestASessionEndsWhenItIsDeletedOrAbandoned(t *testing.T) {
	withServer(t, func(t *testing.T, s *Server) {
		web := s.Streamable()
		deleted, idle, listening := openSession(t, web), openSession(t, web), openSession(t, web)
		go send(t.Context(), web, http.MethodGet, listening, "")
		asked := make(chan any)
		go func() { asked <- send(t.Context(), web, http.MethodPost, deleted, callOf("ask")) }()
		synctest.Wait()
		send(t.Context(), web, http.MethodDelete, deleted, "")
		<-asked
		time.Sleep(maxIdle + time.Second)
		if isAlive(t, web, deleted) || isAlive(t, web, idle) || !isAlive(t, web, listening) {
			t.Error("only the session that listens should be left")
		}
		left := 0
		for range s.mcp.Sessions() {
			left++
		}
		if left != 1 {
			t.Errorf("the SDK keeps %d sessions", left)
		}
	})
}

func TestSessionsAreBounded(t *testing.T) {
	withServer(t, func(t *testing.T, s *Server) {
		web := s.Streamable()
		atWork := openSession(t, web)
		send(t.Context(), web, http.MethodPost, atWork, callOf("read"))
		unused := openSession(t, web)
		for range maxConnections {
			time.Sleep(time.Second)
			openSession(t, web)
		}
		if !isAlive(t, web, atWork) || isAlive(t, web, unused) {
			t.Error("the oldest unused session should have made room")
		}
		for range maxConnections {
			go send(t.Context(), s.SSE(), http.MethodGet, "", "")
		}
		synctest.Wait()
		if response := send(t.Context(), web, http.MethodPost, "", initialize); response.Code != http.StatusServiceUnavailable {
			t.Errorf("one more got %d", response.Code)
		}
	})
}

func TestACallThatWaitsReportsProgress(t *testing.T) {
	withServer(t, func(t *testing.T, s *Server) {
		web := s.Streamable()
		ctx, cancel := context.WithTimeout(t.Context(), progressInterval+time.Second)
		defer cancel()
		call := strings.Replace(callOf("ask"), `"name"`, `"_meta":{"progressToken":"p"},"name"`, 1)
		wantIn(t, send(ctx, web, http.MethodPost, openSession(t, web), call).Body.String(), "notifications/progress")
	})
}
