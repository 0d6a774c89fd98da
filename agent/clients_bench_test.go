package agent

import (
	"fmt"
	"io"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"belay/agent/events"
	"belay/config"
	"belay/internal/engagement"
	"belay/internal/store"
)

// A bareClient is a session over Streamable HTTP that parses nothing, so that the time is the server's.
type bareClient struct {
	http.Client
	url, session string
}

func (c *bareClient) post(b *testing.B, method, params, want string) {
	request, _ := http.NewRequestWithContext(b.Context(), http.MethodPost, c.url,
		strings.NewReader(fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`, method, params)))
	request.Header = http.Header{
		"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}, "Mcp-Session-Id": {c.session},
	}
	response, err := c.Do(request)
	if err != nil {
		b.Error(err)
		return
	}
	defer func() { _ = response.Body.Close() }()
	if body, _ := io.ReadAll(response.Body); !strings.Contains(string(body), want) {
		b.Errorf("%s: %s", method, body)
	}
	if c.session == "" {
		c.session = response.Header.Get("Mcp-Session-Id")
	}
}

// fourClients returns sessions with a server on 100,000 exchanges on disk, some of them out of scope.
func fourClients(b *testing.B) (clients []*bareClient) {
	r := &rig{TB: b}
	st, err := store.Open(b.Context(), b.TempDir())
	r.must(err)
	b.Cleanup(func() { _ = st.Close() })
	importMany(b, st)
	settings, err := config.Load()
	r.must(err)
	settings.Scope.Exclude = []string{"https://pay.partner.test", "https://stats.metrics.test"}
	a, err := New(b.Context(), engagement.On(st, engagement.Options{Settings: settings, Ephemeral: true}), Options{})
	r.must(err)
	go func() { _ = a.Gateway.Serve(b.Context(), "127.0.0.1:0") }()
	for a.Gateway.Status().Phase != events.ServerServing {
		arrives(b, a.changed)
	}
	for range 4 {
		c := &bareClient{Client: http.Client{Transport: &http.Transport{}},
			url: strings.TrimSuffix(a.Gateway.Status().URL, "/mcp") + "/mcp"}
		c.post(b, "initialize", `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`,
			"belay")
		clients = append(clients, c)
	}
	return clients
}

// flatOut has the clients share count calls, with no pause, and returns their times in order.
func flatOut(clients []*bareClient, count int, call func(c *bareClient, i int)) []time.Duration {
	times := make([]time.Duration, count)
	var all sync.WaitGroup
	for first, c := range clients {
		all.Go(func() {
			for i := first; i < count; i += len(clients) {
				start := time.Now()
				call(c, i)
				times[i] = time.Since(start)
			}
		})
	}
	all.Wait()
	slices.Sort(times)
	return times
}

// BenchmarkClients has four clients read pages of 20 exchanges. The yardstick is their pings.
// They go round the first pages, except in "deep", which spreads over the first 80,000 rows.
func BenchmarkClients(b *testing.B) {
	clients := fourClients(b)
	history := func(arguments string, pages, step int) func(*bareClient, int) {
		return func(c *bareClient, i int) {
			c.post(b, "tools/call", fmt.Sprintf(`{"name":"proxy_http_history","arguments":{%s"offset":%d}}`, arguments, i%pages*step),
				"More from offset")
		}
	}
	flatOut(clients, 200, history("", 50, 20))
	for _, c := range []struct {
		name string
		call func(*bareClient, int)
	}{
		{"ping", func(c *bareClient, _ int) { c.post(b, "ping", "{}", "result") }},
		{"page", history("", 50, 20)},
		{"filtered", history(`"filter":"~m POST",`, 5, 20)},
		{"deep", history("", 1000, 80)},
	} {
		b.Run(c.name, func(b *testing.B) {
			var times []time.Duration
			for b.Loop() {
				times = flatOut(clients, 1000, c.call)
			}
			b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
			b.ReportMetric(times[len(times)*99/100].Seconds()*1000, "p99-ms")
		})
	}
	b.Run("memory", func(b *testing.B) {
		after := func(calls int, label string) {
			flatOut(clients, calls, history("", 50, 20))
			var memory runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&memory)
			b.ReportMetric(float64(memory.HeapAlloc)/1e6, "MB-"+label)
			b.ReportMetric(float64(runtime.NumGoroutine()), "goroutines-"+label)
		}
		for b.Loop() {
			after(5_000, "before")
			after(100_000, "after")
		}
	})
}
