package checks

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"belay/agent/internal/checks/local"
	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/store"
	"belay/internal/store/filter"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(t *testing.T, dir string) *store.Store {
	st := must(store.Open(t.Context(), dir))
	t.Cleanup(func() { _ = st.Close() })
	return st
}

func add(t *testing.T, st *store.Store, path, response string) int64 {
	return must(st.Exchanges.Add(t.Context(), httpmsg.Exchange{
		Target: httpmsg.Target{Host: "shop.example", Port: 443, TLS: true}, Source: httpmsg.FromHAR,
		Request:  []byte("GET " + path + " HTTP/1.1\r\nCookie: sid=1\r\n\r\n"),
		Response: []byte("HTTP/1.1 200 OK\r\nContent-Type: " + response),
	}))
}

const record = "application/json\r\n\r\n{\"owner\":\"alice\"}"

func wantChecked(t *testing.T, st *store.Store, wanted string, want int) {
	t.Helper()
	done, err := Run(t.Context(), st, store.Query{Filter: must(filter.Parse(wanted))}, func(Progress) {})
	if err != nil || done.Checked != want {
		t.Fatalf("%q checked %d, want %d: %v", wanted, done.Checked, want, err)
	}
}

func TestAFilteredRunLeavesTheRest(t *testing.T) {
	st := open(t, t.TempDir())
	for _, path := range []string{"/orders/11", "/cards/12", "/orders/13"} {
		add(t, st, path, record)
	}
	wantChecked(t, st, "cards", 1)
	wantChecked(t, st, "cards", 0)
	wantChecked(t, st, "", 2)
	wantChecked(t, st, "", 0)
	add(t, st, "/orders/14", record)
	wantChecked(t, st, "~b alice", 1)
	must(st.Checks.Queue(t.Context(), local.Version+1))
	wantChecked(t, st, "", 4)
}

func TestAStoppedRunResumesAndRepeatsFold(t *testing.T) {
	const all = batchExchanges + 20
	st := open(t, t.TempDir())
	for i := range all {
		add(t, st, fmt.Sprintf("/orders/%d", 1000+i), record)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	done, err := Run(ctx, st, store.Query{}, func(Progress) { cancel() })
	if !errors.Is(err, context.Canceled) || done.Checked != batchExchanges || len(done.Fresh) == 0 {
		t.Fatalf("checked %d: %v", done.Checked, err)
	}
	wantChecked(t, st, "", 20)
	found := must(st.Findings.All(t.Context()))
	if len(found) != len(done.Fresh) ||
		!slices.ContainsFunc(found, func(f finding.Finding) bool { return f.CWE == 639 && f.Count == all }) {
		t.Errorf("found %+v", found)
	}
}

func TestOneBelayChecksAtATime(t *testing.T) {
	dir := t.TempDir()
	first, second := open(t, dir), open(t, dir)
	add(t, first, "/orders/11", record)
	release := must(first.Checks.Hold(t.Context(), nil))
	waited := false
	done, err := Run(t.Context(), second, store.Query{}, func(p Progress) {
		waited = p.Waiting
		release()
	})
	if !waited || done.Checked != 1 || err != nil {
		t.Errorf("waited %v, checked %d: %v", waited, done.Checked, err)
	}
}
