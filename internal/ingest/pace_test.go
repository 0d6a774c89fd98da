package ingest

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"belay/burpapi"
	"belay/burpapi/connect"
	"belay/internal/store"
)

func TestPollsThinOutUntilAKeyIsPressed(t *testing.T) {
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.Header().Set("Connection", "close") // an open one would keep the test's clock from moving
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	defer server.Close()
	synctest.Test(t, func(t *testing.T) {
		st, err := store.OpenMemory(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = st.Close() }()
		burp, _ := connect.New(burpapi.Options{URL: server.URL})
		defer func() { _ = burp.Close() }()
		w := NewWatcher(st, NewSyncer(st, burp.Source))
		go w.Run(t.Context(), 2*time.Second)
		during := func(d time.Duration) int64 {
			for end := time.After(d); ; {
				select {
				case <-w.Updates():
				case <-end:
					return requests.Swap(0)
				}
			}
		}
		each := during(time.Second)
		if n := during(58*time.Second) / each; n != 29 {
			t.Errorf("%d polls in the first minute", n)
		}
		during(2 * time.Minute)
		if n := during(5*time.Minute) / each; n != 10 {
			t.Errorf("%d polls in five minutes away", n)
		}
		w.Touch()
		if n := during(time.Millisecond) / each; n != 1 {
			t.Errorf("%d polls after a key", n)
		}
		w.Touch()
		if n := during(10*time.Second) / each; n != 5 {
			t.Errorf("%d polls in the next ten seconds", n)
		}
		during(5 * time.Minute)
		w.syncer.Touch()
		if n := during(9*time.Second) / each; n != 5 {
			t.Errorf("%d polls after a client's call", n)
		}
	})
}

func TestACostlyPollPutsOffTheNextWhateverKeysArePressed(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		p := newPace()
		for _, c := range []struct{ cost, rest time.Duration }{
			{2 * time.Second, 8 * time.Second}, {100 * time.Millisecond, 400 * time.Millisecond}, {time.Hour, longestWait},
		} {
			p.addCost(c.cost / 2)
			p.addCost(c.cost / 2)
			p.endPoll(time.Second)
			time.Sleep(c.rest - time.Millisecond)
			p.touch()
			if p.due() {
				t.Errorf("after a poll of %v, the next is due before %v", c.cost, c.rest)
			}
			time.Sleep(time.Millisecond)
			if !p.due() {
				t.Errorf("after a poll of %v, the next is not due after %v", c.cost, c.rest)
			}
		}
	})
}
