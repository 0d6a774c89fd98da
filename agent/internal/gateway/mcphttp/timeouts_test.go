package mcphttp

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"belay/config"
	"belay/internal/wait"
)

func postHead(length int) string {
	return fmt.Sprintf("POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n", length)
}

func TestOversizedBodies(t *testing.T) {
	b := newTestServer(t, config.Paths{}, config.Serve{}).start("0")
	for size, want := range map[int]int{maxBody: 200, maxBody + 1: 413} {
		text := strings.Repeat("x", size)
		// with a length, and chunked
		for _, body := range []io.Reader{strings.NewReader(text), io.MultiReader(strings.NewReader(text))} {
			response := b.open("POST", "/mcp", body)
			_ = response.Body.Close()
			if response.StatusCode != want {
				t.Errorf("%d bytes got %d", size, response.StatusCode)
			}
		}
	}
	response, err := http.ReadResponse(bufio.NewReader(b.send(postHead(1<<30))), nil)
	must(t, err)
	defer func() { _ = response.Body.Close() }()
	if text, _ := io.ReadAll(response.Body); response.StatusCode != http.StatusRequestEntityTooLarge ||
		!strings.Contains(string(text), "4 MiB") {
		t.Errorf("a body that was only announced got %d %q", response.StatusCode, text)
	}
	b.expect(200, "POST /mcp")
}

func TestSlowClientsAreCutOff(t *testing.T) {
	for _, c := range []struct {
		name, sent, answer string
		after              time.Duration
	}{
		{"silent", "", "", headTimeout},
		{"half a head", "POST /mcp HTTP/1.1\r\n", "", headTimeout},
		{"half a body", postHead(9) + "half", "HTTP/1.1 408", ioTimeout + lingerTime},
		{"a stranger's body", strings.Replace(postHead(9), "localhost", "evil.example", 1), "HTTP/1.1 403", lingerTime},
		{"a body for health", strings.Replace(postHead(9), "POST /mcp", "GET "+healthPath, 1), "HTTP/1.1 200", lingerTime},
		{"idle", postHead(0), "HTTP/1.1 200", idleTimeout},
	} {
		onFakeClock(t, func(t *testing.T) {
			b := newInMemory(t, config.Paths{}, config.Serve{}).start("4000")
			conn, since := b.send(c.sent), time.Now()
			b.expect(200, "POST /mcp")
			answer, _ := io.ReadAll(conn)
			if took := time.Since(since); !strings.HasPrefix(string(answer), c.answer) || took.Truncate(time.Second) != c.after {
				t.Errorf("%s: got %q after %v", c.name, answer, took)
			}
		})
	}
}

func TestStreamsAndWaitingCallsOutlastTheTimeouts(t *testing.T) {
	onFakeClock(t, func(t *testing.T) {
		b := newInMemory(t, newEngagement(t), config.Serve{External: true})
		b.SSE = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			for _, word := range []string{"still ", "here"} {
				if wait.For(r.Context(), 2*idleTimeout) == nil {
					_, _ = io.WriteString(w, word)
					w.(http.Flusher).Flush()
				}
			}
			_ = wait.For(r.Context(), 2*idleTimeout)
		})
		b.start("4000")
		for _, line := range []string{"GET /sse", "POST /sse"} {
			if _, body := b.expect(200, line, "Authorization: Bearer "+b.token()); body != "still here" {
				t.Errorf("%s got %q", line, body)
			}
		}
	})
}

func TestStreamEndsWhenItsClientStallsOrVanishes(t *testing.T) {
	onFakeClock(t, func(t *testing.T) {
		b := newInMemory(t, config.Paths{}, config.Serve{})
		ended := make(chan time.Time)
		b.SSE = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			echo(w, r)
			ended <- time.Now()
		})
		b.start("4000")
		const get = "GET /sse HTTP/1.1\r\nHost: localhost\r\n\r\n"
		since := time.Now()
		b.send(get)
		must(t, b.send(get).Close())
		if vanished, stalled := (<-ended).Sub(since), (<-ended).Sub(since); vanished != 0 || stalled != ioTimeout {
			t.Errorf("the streams ended after %v and %v", vanished, stalled)
		}
	})
}

func TestSilentConnectionsMakeWay(t *testing.T) {
	onFakeClock(t, func(t *testing.T) {
		b := newInMemory(t, config.Paths{}, config.Serve{}).start("4000")
		stream := b.open("GET", "/sse", nil)
		defer func() { _ = stream.Body.Close() }()
		cut := make(chan bool, 1)
		go func() { _, _ = io.Copy(io.Discard, stream.Body); cut <- true }()
		oldest, since := b.send(""), time.Now()
		for range maxWaiting {
			b.send("")
		}
		_, _ = io.ReadAll(oldest)
		b.expect(200, "POST /mcp")
		synctest.Wait()
		if time.Since(since) != 0 || len(cut) > 0 {
			t.Errorf("the oldest went after %v, and %d streams with it", time.Since(since), len(cut))
		}
	})
}

func TestFloodLeavesTheLogSmall(t *testing.T) {
	onFakeClock(t, func(t *testing.T) {
		b := newInMemory(t, newEngagement(t), config.Serve{External: true}).start("4000")
		for range 50 {
			b.expect(401, "GET /sse", "Authorization: Bearer "+newToken())
			_, _ = io.ReadAll(b.send("\x1b[2J is no TLS"))
		}
		b.expect(200, "POST /mcp", "Authorization: Bearer "+b.token())
		b.expect(401, "GET /sse")
		expect := func(want ...string) {
			t.Helper()
			synctest.Wait()
			if got := slices.Sorted(slices.Values(b.logged())); !slices.Equal(got, want) {
				t.Errorf("the log has %q, want %q", got, want)
			}
			b.mu.Lock()
			defer b.mu.Unlock()
			b.lines = nil
		}
		expect("refused a request without a token from 127.0.0.1", "refused a wrong token from 127.0.0.1",
			"saw a TLS handshake fail; a client must use https and trust the certificate")
		time.Sleep(throttleInterval)
		b.expect(401, "GET /sse", "Authorization: Bearer "+newToken())
		expect("refused a wrong token (49 more left out)", "saw a TLS handshake fail (49 more left out)")
		b.expect(401, "GET /sse")
		expect("refused a request without a token from 127.0.0.1")
		b.stop()
		expect("refused a wrong token (1 more left out)")
	})
}

func TestPanicCostsOneRequest(t *testing.T) {
	b := newTestServer(t, config.Paths{}, config.Serve{})
	b.SSE = http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic("text from traffic") })
	b.start("0")
	_, _ = io.ReadAll(b.send("GET /sse HTTP/1.1\r\nHost: localhost\r\n\r\n"))
	b.expect(200, "POST /mcp")
	if got := b.logged(); !slices.Equal(got, []string{"dropped a request after a fault in belay"}) {
		t.Errorf("the log has %q", got)
	}
}

func TestRefusedClientMayFinishSending(t *testing.T) {
	onFakeClock(t, func(t *testing.T) {
		b := newInMemory(t, config.Paths{}, config.Serve{}).start("4000")
		conn := b.send(postHead(2 * maxBody))
		go func() { _, _ = io.Copy(io.Discard, conn) }() // as a socket's buffer would take the answer
		_, err := conn.Write(make([]byte, 2*maxBody))
		must(t, err)
	})
}
