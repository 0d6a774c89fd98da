package ingest_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"belay/burpapi"
	"belay/internal/httpmsg"
	"belay/internal/ingest"
	"belay/internal/wait"
)

// A pushingSource is all that an extension needs if its rows have real ids and come unasked. It is its own follower.
type pushingSource struct {
	history burpapi.History
	pushed  wait.Signal

	mu      sync.Mutex
	waiting []burpapi.Row
}

func (s *pushingSource) push(rows ...burpapi.Row) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waiting = append(s.waiting, rows...)
	s.pushed.Send()
}

func (s *pushingSource) Follow(history burpapi.Project) burpapi.Follower {
	s.history = history
	return s
}

func (s *pushingSource) Sync(ctx context.Context, _ burpapi.SyncOptions) (burpapi.SyncResult, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, err := s.history.Put(ctx, s.waiting)
	if err == nil {
		s.waiting = nil
	}
	return burpapi.SyncResult{}, err
}

func (s *pushingSource) Pushed() <-chan struct{}          { return s.pushed }
func (*pushingSource) Stalled() bool                      { return false }
func (*pushingSource) Connect(context.Context) error      { return nil }
func (*pushingSource) CheckHistory(context.Context) error { return nil }
func (*pushingSource) Lacks(string) error                 { return nil }
func (*pushingSource) DialogHint(string) string           { return "" }

func (*pushingSource) Extension() burpapi.Extension {
	return burpapi.Extension{Name: "pushing", Reachable: true, Connection: 1}
}

func (*pushingSource) Scope(context.Context) ([]byte, error) {
	return []byte(`{"target":{"scope":{"include":[{"enabled":true,"prefix":"first.example"}]}}}`), nil
}

func (*pushingSource) SocketMessages(context.Context) ([]httpmsg.SocketMessage, error) {
	return nil, errors.ErrUnsupported
}

func (*pushingSource) Issues(context.Context) ([]burpapi.Issue, error) {
	return nil, errors.ErrUnsupported
}

func (*pushingSource) Organizer(context.Context, int) ([]burpapi.OrganizerItem, error) {
	return nil, errors.ErrUnsupported
}

// pushedRow has what only such an extension gives: an id, a time and a certain target.
func pushedRow(id int64, request, response []byte) burpapi.Row {
	return burpapi.Row{ID: id, Exchange: httpmsg.Exchange{
		Source:   httpmsg.FromBurp,
		Time:     time.Unix(1_700_000_000+id, 0),
		Target:   httpmsg.Target{Host: "shop.example", Port: 8080},
		Request:  request,
		Response: response,
	}}
}

func TestASourceWithRealIDsPushesItsRows(t *testing.T) {
	t.Parallel()
	source := &pushingSource{pushed: wait.NewSignal()}
	r := &fixture{T: t, source: source}
	r.openStore(newEngagementDir(t))
	r.syncer = ingest.NewSyncer(r.store, source)
	t.Cleanup(func() { r.must(r.syncer.Release()) })
	w := r.watchEvery(r.syncer, time.Hour) // so only a push can bring a row
	w.await(ingest.Live, 0)
	r.inScope(nil, "first")

	// Ids have gaps, and two rows may hold the same bytes.
	source.push(pushedRow(3, get("a"), ok("a")), pushedRow(7, get("slow"), nil), pushedRow(8, get("a"), ok("a")))
	if u := w.await(ingest.Live, 3); u.Pulled != (ingest.Pulled{Added: 3}) {
		t.Errorf("three new rows gave %+v", u.Pulled)
	}

	// A late response, a row that comes again, a request with its response right behind it, and a request to a model.
	source.push(
		pushedRow(7, get("slow"), ok("late")), pushedRow(3, get("a"), ok("a")),
		pushedRow(12, get("b"), nil), pushedRow(12, get("b"), ok("b")), pushedRow(13, chat("private"), ok("reply")))
	if u := w.await(ingest.Live, 4); u.Pulled != (ingest.Pulled{Added: 1}) {
		t.Errorf("one new row gave %+v", u.Pulled)
	}

	// After a reconnection, an old delivery comes again, and a row that was missed arrives out of order.
	source.push(pushedRow(7, get("slow"), nil), pushedRow(5, get("missed"), ok("missed")))
	w.await(ingest.Live, 5)

	r.holds("a", "slow", "a", "b", "missed")
	r.answered(2, "late")
	r.answered(4, "b")
	if x, want := r.exchange(2), pushedRow(7, nil, nil).Exchange; x.Target != want.Target || x.Guessed || !x.Time.Equal(want.Time) {
		t.Errorf("the row has the target %v (guessed: %t) and the time %v", x.Target, x.Guessed, x.Time)
	}
	rows, err := r.store.Mirror.Entries(t.Context())
	r.must(err)
	want := map[int64]int64{3: 1, 5: 5, 7: 2, 8: 3, 12: 4, 13: 0}
	for _, row := range rows {
		if exchange, known := want[row.ID]; !known || row.ExchangeID != exchange || len(rows) != len(want) {
			t.Errorf("of %d rows, Burp's row %d is tied to #%d", len(rows), row.ID, row.ExchangeID)
		}
	}
}
