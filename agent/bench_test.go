package agent

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"belay/agent/events"
	"belay/config"
)

// BenchmarkLatency measures what belay adds, after 100 turns that each attach an
// exchange: from Enter until the server has the whole request, and from the
// server's write of a chunk until its event. The yardstick is a bare POST of the same bytes.
func BenchmarkLatency(b *testing.B) {
	arrived, written, shown := make(chan time.Time, 1), make(chan time.Time, 1), make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if r.URL.Path != "/chat/completions" && r.URL.Path != "/bare" {
			return
		}
		arrived <- time.Now()
		if r.URL.Path == "/bare" {
			return
		}
		written <- time.Now()
		_, _ = fmt.Fprintf(w, `data: {"choices":[{"delta":{"content":%q}}]}`+"\n\n", strings.Repeat("An answer. ", 50))
		_ = http.NewResponseController(w).Flush()
		<-shown
		_, _ = io.WriteString(w, `data: {"choices":[{"finish_reason":"stop"}]}`+"\n\n")
	}))
	defer server.Close()
	r := newRig(b, scripted(func(s *config.Backend) { s.BaseURL = server.URL }))
	var toRequest, toEvent, bare []time.Duration
	turn := func(i int) {
		start := time.Now()
		r.must(r.chat.Turn(b.Context(), fmt.Sprintf("What about @%d?", 1+i%20), nil, func(event events.Event) {
			if _, isText := event.(events.Text); isText {
				toEvent, toRequest = append(toEvent, time.Since(<-written)), append(toRequest, (<-arrived).Sub(start))
				shown <- struct{}{}
			}
		}))
	}
	for i := range 100 {
		turn(i)
	}
	toRequest, toEvent = nil, nil
	body := string(r.chat.Sent()[99].Bytes())
	for b.Loop() {
		turn(0)
		r.chat.history = r.chat.history.Branch(200)
		start := time.Now()
		response, err := http.Post(server.URL+"/bare", "application/json", strings.NewReader(body))
		r.must(err)
		bare = append(bare, (<-arrived).Sub(start))
		r.must(response.Body.Close())
	}
	for unit, times := range map[string][]time.Duration{"request": toRequest, "chunk": toEvent, "bare": bare} {
		slices.Sort(times)
		b.ReportMetric(times[len(times)/2].Seconds()*1000, unit+"-ms")
		b.ReportMetric(times[len(times)*99/100].Seconds()*1000, unit+"-p99-ms")
	}
	b.ReportMetric(float64(len(body))/1000, "kB")
}
