package send

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"belay/agent/events"
	"belay/internal/httpmsg"
	"belay/internal/store"
)

func TestWhatAResponseAsksOfABatch(t *testing.T) {
	const limited = "429 Slow|Retry-After: "
	for responses, want := range map[string]string{
		"200 OK|Retry-After: 9":   "0s <nil>",
		"503 Busy":                "0s <nil>",
		"503 Busy|Retry-After: 2": "2s <nil>",
		limited + "90":            "1m30s <nil>",
		limited + "0":             "1s <nil>",
		limited + "Mon, 02 Mar 2020 09:00:07 GMT|Date: Mon, 02 Mar 2020 09:00:00 GMT": "7s <nil>",
		"429 Slow":       "did not say for how long",
		limited + "soon": "did not say for how long",
		limited + "3600": "a pause of 1h0m0s",
		strings.Repeat(limited+"1\n", maxPauses) + limited + "1":         "after 5 pauses",
		strings.Repeat(limited+"1\n200 OK\n", maxPauses) + limited + "1": "1s <nil>",
	} {
		var pace throttle
		var got string
		for response := range strings.SplitSeq(responses, "\n") {
			got = fmt.Sprint(pace.pauseAfter(httpmsg.Parse([]byte("HTTP/1.1 " + strings.ReplaceAll(response, "|", "\r\n") + "\r\n\r\n"))))
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", responses, got, want)
		}
	}
}

func TestACallerSeesEachRequestAndCanEndTheBatch(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	permit, _ := f.running(f.gate, callOf(sending(), "/a", "/b", "/c"))
	enough := errors.New("enough")
	var seen []string
	done, stop := f.sender.SendEach(t.Context(), permit, ignore, func(index int, sent Sent) error {
		x, err := f.store.Exchanges.Get(t.Context(), sent.ID)
		stored := store.Summarize(x)
		seen = append(seen, fmt.Sprint(index, " ", stored.Path, " ", stored.Status, sent.Status))
		if index == 1 {
			return enough
		}
		return err
	})
	if !slices.Equal(seen, []string{"0 /a 204 204", "1 /b 204 204"}) || !errors.Is(stop, enough) {
		t.Errorf("the caller saw %q, and the batch ended with %v", seen, stop)
	}
	if len(done) != 2 || len(f.burp.did) != 2 {
		t.Errorf("%d are reported, and Burp did %q", len(done), f.burp.did)
	}
}

func TestABatchKeepsToTheRateOfTheMoment(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	rate := 0.01
	var waits []time.Duration
	f.sender.rate = func() float64 { return rate }
	f.sender.wait = func(_ context.Context, d time.Duration) error {
		waits = append(waits, d.Round(50*time.Second))
		rate = 0.02
		return nil
	}
	permit, _ := f.running(f.gate, callOf(sending(), "/a", "/b", "/c"))
	var told []events.Event
	_, stop := f.sender.SendAll(t.Context(), permit, func(event events.Event) { told = append(told, event) })
	if len(told) != 3 || told[0] != (events.Progress{Done: 1, Planned: 3, Left: 200 * time.Second}) {
		t.Errorf("the tester was told %+v", told)
	}
	if stop != nil || !slices.Equal(waits, []time.Duration{100 * time.Second, 50 * time.Second}) {
		t.Errorf("it waited %v, and ended with %v", waits, stop)
	}
}

// The cost of a request must not grow with the size of its batch.
func BenchmarkBatch(b *testing.B) {
	for _, size := range []int{200, 2000} {
		b.Run(strconv.Itoa(size), func(b *testing.B) {
			f := newFixture(b)
			call := callOf(sending(), slices.Repeat([]string{"/a"}, size)...)
			for b.Loop() {
				permit, _ := f.running(f.gate, call)
				if _, stop := f.sender.SendAll(b.Context(), permit, ignore); stop != nil {
					b.Fatal(stop)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*size), "µs/request")
		})
	}
}

func ignore(events.Event) {}
