package mcphttp

import (
	"io"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"belay/agent/events"
	"belay/config"
)

func TestLocalRoutes(t *testing.T) {
	b := newTestServer(t, newEngagement(t), config.Serve{}).start("localhost:0")
	if !strings.HasPrefix(b.state.URL, "http://127.0.0.1:") || strings.HasSuffix(b.state.URL, ":0/mcp") || b.state.Warning != "" {
		t.Errorf("the state is %+v", b.state)
	}
	for _, path := range []string{"/mcp", "/mcp/", "/sse?sessionid=1"} {
		if _, body := b.expect(200, "POST "+path); body != "ping" {
			t.Errorf("%s answered %q", path, body)
		}
	}
	if head, _ := b.expect(200, "GET "+healthPath); head.Get("X-Belay") != "mcp" {
		t.Errorf("health has %v", head)
	}
	b.expect(404, "GET /")
	b.expect(403, "GET /", "Origin: null")
	b.expect(405, "POST "+healthPath)
	b.expect(401, "POST "+shutdownPath)
	b.expect(405, "GET "+shutdownPath, "Authorization: Bearer "+b.token())
	answer, _ := io.ReadAll(b.send("OPTIONS * HTTP/1.1\r\nHost: evil.example\r\n\r\n"))
	if !strings.HasPrefix(string(answer), "HTTP/1.1 403") {
		t.Errorf("OPTIONS * got %q", answer)
	}

	stream := b.open("GET", "/sse", nil)
	defer func() { _ = stream.Body.Close() }()
	b.expect(200, "POST "+shutdownPath, "Authorization: Bearer "+b.token())
	_, _ = io.Copy(io.Discard, stream.Body) // returns, as streams end with the server
	if err := <-b.done; err != nil || b.next() != (events.ServerStatus{Problem: errShutDown.Error()}) {
		t.Errorf("got %v, and the state %+v", err, b.state)
	}
}

func TestExternalRoutes(t *testing.T) {
	b := newTestServer(t, newEngagement(t), config.Serve{External: true, Origins: []string{"https://app.example"}}).start("0")
	auth := "Authorization: Bearer " + b.token()
	b.expect(200, "POST /mcp", auth)
	if head, _ := b.expect(200, "GET "+healthPath); head.Get("X-Belay") != "" {
		t.Errorf("health names belay: %v", head)
	}
	head, _ := b.expect(401, "GET /sse", "Origin: https://app.example")
	if !strings.HasPrefix(head.Get("WWW-Authenticate"), "Bearer") ||
		head.Get("Access-Control-Allow-Origin") != "https://app.example" {
		t.Errorf("a listed page cannot read its refusal: %v", head)
	}
	asks := []string{"Access-Control-Request-Method: POST", "Access-Control-Request-Headers: authorization"}
	for _, path := range []string{"/mcp", shutdownPath} {
		head, _ = b.expect(204, "OPTIONS "+path, append(asks, "Origin: https://app.example")...)
		if head.Get("Access-Control-Allow-Headers") != "authorization" {
			t.Errorf("the preflight has %v", head)
		}
	}
	head, _ = b.expect(403, "OPTIONS /mcp", append(asks, "Origin: https://evil.example")...)
	if head.Get("Access-Control-Allow-Origin") != "" {
		t.Errorf("a foreign page is allowed: %v", head)
	}
	answer, _ := io.ReadAll(b.send("GET /mcp HTTP/1.1\r\nHost: localhost\r\n\r\n"))
	if !strings.Contains(string(answer), "HTTP request to an HTTPS server") {
		t.Errorf("plain HTTP got %q", answer)
	}
	b.expect(200, "POST /mcp", auth)
}

func TestOnlyExternalModeBindsBeyondLoopback(t *testing.T) {
	for _, address := range []string{":4000", "0.0.0.0:4000", "[::]:4000", "192.0.2.1:4000", "box.example:4000"} {
		b := newInMemory(t, config.Paths{}, config.Serve{})
		wantError(t, b.try(address), "external = true")
		if b.network.binds != 0 || b.state.Phase != events.ServerFailed || !strings.Contains(b.state.Problem, address) {
			t.Errorf("%s: %d binds, and the state %+v", address, b.network.binds, b.state)
		}
	}
	if b := newInMemory(t, config.Paths{}, config.Serve{External: true}).start(":4000"); strings.Contains(b.state.URL, "0.0.0.0") {
		t.Errorf("no client can connect to %s", b.state.URL)
	}
}

func TestFailedServerRestartsFourTimes(t *testing.T) {
	onFakeClock(t, func(t *testing.T) {
		b := newInMemory(t, config.Paths{}, config.Serve{}).start("4000")
		for range 2 * maxRestarts { // serving for stableAfter resets the count
			b.network.breakPort(nil)
			if b.next().Phase != events.ServerRestarting || b.next().Phase != events.ServerServing {
				t.Fatalf("the state is %+v", b.state)
			}
			b.expect(200, "POST /mcp")
			time.Sleep(stableAfter)
		}
		since := time.Now()
		b.network.breakPort(syscall.EADDRINUSE)
		var pauses []time.Duration
		for b.next().Phase == events.ServerRestarting {
			pauses = append(pauses, time.Since(since)/time.Second)
		}
		if !slices.Equal(pauses, []time.Duration{0, 2, 4, 6}) || time.Since(since) != 8*time.Second ||
			b.state.Phase != events.ServerFailed {
			t.Errorf("restarted at %d s, and ended after %v as %+v", pauses, time.Since(since), b.state)
		}
		wantError(t, <-b.done, "gave up after 4 restarts")
	})
}

func TestStopDuringARestartIsNoFailure(t *testing.T) {
	onFakeClock(t, func(t *testing.T) {
		b := newInMemory(t, config.Paths{}, config.Serve{}).start("4000")
		b.network.breakPort(nil)
		b.next()
		b.stop()
		if err := <-b.done; err != nil || b.next() != (events.ServerStatus{}) || b.network.binds != 1 {
			t.Errorf("got %v after %d binds, and the state %+v", err, b.network.binds, b.state)
		}
	})
}
