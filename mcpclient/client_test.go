package mcpclient_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"belay/internal/demo/standin"
	"belay/mcpclient"
)

func start(t *testing.T, o standin.Options) *standin.Burp {
	t.Helper()
	burp, err := standin.Start(o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = burp.Close() })
	return burp
}

func connect(t *testing.T, address string) *mcpclient.Client {
	t.Helper()
	client, err := mcpclient.New(mcpclient.Options{Endpoint: address, Version: "test"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// inFrontOf passes all to burp, but for the tool calls that intercept answers itself.
func inFrontOf(t *testing.T, burp *standin.Burp, intercept func(http.ResponseWriter, *http.Request) bool) string {
	address, _ := url.Parse(burp.URL())
	proxy := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(address) }}
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if !bytes.Contains(body, []byte("tools/call")) || !intercept(w, r) {
			proxy.ServeHTTP(w, r)
		}
	})
}

func bothGenerations(t *testing.T, test func(*testing.T, standin.Options)) {
	t.Run("1.3.0", func(t *testing.T) { test(t, standin.Options{}) })
	t.Run("newer", func(t *testing.T) { test(t, standin.Options{Newer: true}) })
}

func history(ctx context.Context, client *mcpclient.Client, offset int) (mcpclient.Result, error) {
	return client.Call(ctx, "get_proxy_http_history", map[string]any{"offset": offset, "count": 1})
}

func wantAnswer(t *testing.T, client *mcpclient.Client) {
	t.Helper()
	result, err := client.Call(t.Context(), "output_project_options", nil)
	if err != nil || !strings.Contains(result.Text, `"scope"`) {
		t.Fatalf("got %+v, %v; want the options", result, err)
	}
}

func wantFailure(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) || errors.Is(err, mcpclient.ErrLost) == errors.Is(err, mcpclient.ErrNotSent) {
		t.Fatalf("got %v; want only %q", err, want)
	}
}

func TestRefusalIsAnAnswer(t *testing.T) {
	t.Parallel()
	bothGenerations(t, func(t *testing.T, o standin.Options) {
		client := connect(t, start(t, o).URL())
		for _, tool := range []string{"no_such_tool", "get_proxy_http_history"} {
			if result, err := client.Call(t.Context(), tool, nil); err != nil || !result.IsError || result.Text == "" {
				t.Errorf("%s: got %+v, %v", tool, result, err)
			}
		}
		wantAnswer(t, client)
	})
}

func TestConcurrentCallsGetTheirOwnAnswers(t *testing.T) {
	t.Parallel()
	bothGenerations(t, func(t *testing.T, o standin.Options) {
		burp := start(t, o)
		client := connect(t, burp.URL())
		var calls sync.WaitGroup
		for i := range 20 {
			request := fmt.Sprintf("GET /%d HTTP/1.1", i)
			burp.Add([]byte(request), nil)
			calls.Go(func() {
				if result, err := history(t.Context(), client, i); err != nil || !strings.Contains(result.Text, request) {
					t.Errorf("row %d: got %+v, %v", i, result, err)
				}
			})
		}
		calls.Wait()
	})
}

// This test and TestLostCallIsNotRepeated listen on a port again, so they do not run beside tests that could take it.
func TestReconnects(t *testing.T) {
	bothGenerations(t, func(t *testing.T, o standin.Options) {
		burp := start(t, o)
		o.Addr = strings.TrimPrefix(burp.URL(), "http://")
		client := connect(t, burp.URL())
		for range 20 { // the client may or may not have seen the stream end
			wantAnswer(t, client)
			_ = burp.Close()
			burp = start(t, o)
		}
		_ = burp.Close()
		_, err := history(t.Context(), client, 0)
		wantFailure(t, err, mcpclient.ErrNotSent)
		start(t, o)
		wantAnswer(t, client)
	})
}

func TestForgottenSessionIsReplaced(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	client := connect(t, inFrontOf(t, start(t, standin.Options{}), func(w http.ResponseWriter, _ *http.Request) bool {
		forgotten := calls.Add(1) == 2
		if forgotten {
			http.Error(w, "Session not found", http.StatusNotFound)
		}
		return forgotten
	}))
	wantAnswer(t, client)
	wantAnswer(t, client)
}

func TestLostCallIsNotRepeated(t *testing.T) {
	for _, event := range []string{"server quits", "caller gives up", "client closes"} {
		t.Run(event, func(t *testing.T) {
			bothGenerations(t, func(t *testing.T, o standin.Options) { loseCall(t, o, event) })
		})
	}
}

func loseCall(t *testing.T, o standin.Options, event string) {
	asked := make(chan struct{}, 10)
	o.Dialog = func(ctx context.Context, _ string) bool { asked <- struct{}{}; <-ctx.Done(); return false }
	burp := start(t, o)
	client := connect(t, burp.URL())
	wantAnswer(t, client)
	ctx, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	failed := make(chan error, 1)
	go func() { _, err := history(ctx, client, 0); failed <- err }()
	<-asked
	switch event {
	case "server quits":
		_ = burp.Close()
		o.Addr = strings.TrimPrefix(burp.URL(), "http://")
		start(t, o)
	case "caller gives up":
		giveUp()
	case "client closes":
		_ = client.Close()
	}
	select {
	case err := <-failed:
		wantFailure(t, err, mcpclient.ErrLost)
	case <-time.After(10 * time.Second):
		t.Fatal("the call still waits")
	}
	if _, err := client.Call(t.Context(), "output_project_options", nil); (err != nil) != (event == "client closes") {
		t.Errorf("the next call gave %v", err)
	}
	if len(asked) > 0 {
		t.Error("the call was repeated")
	}
}

func TestCallIsPostedOnceWhateverTheStatus(t *testing.T) {
	t.Parallel()
	for _, status := range []int{http.StatusTemporaryRedirect, http.StatusBadRequest, http.StatusBadGateway} {
		var calls atomic.Int32
		client := connect(t, inFrontOf(t, start(t, standin.Options{}), func(w http.ResponseWriter, r *http.Request) bool {
			if calls.Add(1) == 1 {
				return false
			}
			http.Redirect(w, r, r.URL.String(), status)
			return true
		}))
		wantAnswer(t, client)
		_, err := history(t.Context(), client, 0)
		wantFailure(t, err, mcpclient.ErrLost)
		if posts := calls.Load() - 1; posts != 1 {
			t.Errorf("status %d: the call was posted %d times", status, posts)
		}
	}
}

func TestCancelledCallIsNotSent(t *testing.T) {
	t.Parallel()
	client := connect(t, start(t, standin.Options{}).URL())
	wantAnswer(t, client)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for range 20 {
		_, err := history(ctx, client, 0)
		wantFailure(t, err, mcpclient.ErrNotSent)
	}
}

func stream(first string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, first)
		_ = http.NewResponseController(w).Flush()
		if r.Method == http.MethodGet {
			<-r.Context().Done()
		}
	}
}

func TestWhatIsNotAnMCPServerGetsNoCall(t *testing.T) {
	t.Parallel()
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("another origin was contacted") })
	var subtests sync.WaitGroup
	defer subtests.Wait()
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		cause   string
	}{
		"endpoint elsewhere": {stream("event: endpoint\ndata: " + elsewhere + "/?sessionId=1\n\n"), "another address"},
		"redirect":           {http.RedirectHandler(elsewhere, http.StatusFound).ServeHTTP, "status 302"},
		"web page":           {func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>") }, "no event stream"},
		"not found":          {http.NotFound, "status 404"},
		"other events":       {stream("event: tick\ndata: 1\n\n"), "endpoint"},
		"silent":             {stream(""), "no MCP handshake"},
		"never answers":      {stream("event: endpoint\ndata: ?sessionId=1\n\n"), "no MCP handshake"},
	} {
		goRun(t, &subtests, name, func(t *testing.T) {
			limit := time.Minute
			if c.cause == "no MCP handshake" {
				limit = time.Second
			}
			ctx, cancel := context.WithTimeout(t.Context(), limit)
			defer cancel()
			_, err := history(ctx, connect(t, serve(t, c.handler)), 0)
			wantFailure(t, err, mcpclient.ErrNotSent)
			if !strings.Contains(err.Error(), c.cause) {
				t.Errorf("got %q; want the cause %q", err, c.cause)
			}
		})
	}
}

func TestBadAddress(t *testing.T) {
	t.Parallel()
	for _, address := range []string{"", "burp", "ftp://burp.example", "http://", "http://a b"} {
		if _, err := mcpclient.New(mcpclient.Options{Endpoint: address, Version: "test"}); err == nil {
			t.Errorf("%q was accepted", address)
		}
	}
}
