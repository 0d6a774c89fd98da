package memindex

import (
	"fmt"
	"iter"
	"slices"
	"testing"

	"belay/internal/httpmsg"
	"belay/internal/scope"
	"belay/internal/store"
	"belay/internal/store/filter"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(t *testing.T) *store.Store {
	s := must(store.Open(t.Context(), t.TempDir()))
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func TestNewestSkipsOnlyWhatTheQuerySelects(t *testing.T) {
	s := open(t)
	var batch []httpmsg.Exchange
	for i := range 3*store.BlockSize + 20 {
		batch = append(batch, httpmsg.Exchange{
			Target: httpmsg.Target{Host: fmt.Sprintf("h%d.example", min(i%4, 2)), Port: 443, TLS: true}, Source: httpmsg.FromHAR,
			Request: fmt.Appendf(nil, "GET /%d HTTP/1.1\r\n\r\n", i),
		})
	}
	if _, err := s.Exchanges.NewImporter(nil).Add(t.Context(), batch); err != nil {
		t.Fatal(err)
	}
	ids := func(rows iter.Seq2[store.Summary, error]) (all []int64) {
		for row, err := range rows {
			if err != nil {
				t.Fatal(err)
			}
			all = append(all, row.ID)
		}
		return all
	}
	index := New(s.Exchanges)
	check := func(host, wanted string, hide bool) {
		t.Helper()
		q := store.Query{Range: store.Range{NewestFirst: true}, HideOutOfScope: hide}
		q.Scope, _ = scope.FromPrefixes([]string{"https://" + host}, nil)
		q.Filter, _ = filter.Parse(wanted)
		all := ids(s.Exchanges.Find(t.Context(), q))
		for _, skip := range []int{0, 1, 5, 20, 21, 22, 133, 134, 300, 532, 533, 534, len(all) - 1, len(all), len(all) + 1} {
			if got := ids(index.Newest(t.Context(), q, skip)); !slices.Equal(got, all[min(skip, len(all)):]) {
				t.Errorf("%s, %q, hiding %t: got %d of %d after skipping %d", host, wanted, hide, len(got), len(all), skip)
			}
		}
	}
	check("h0.example", "", true)
	check("h2.example", "", true)
	check("h2.example", "", false)
	check("h2.example", "7", true)
	if _, err := s.Forget(t.Context(), []int64{1535, 1536, 1100}, nil); err != nil {
		t.Fatal(err)
	}
	check("h2.example", "", true)
	gone, err := s.Exchanges.Missing(t.Context(), []store.Summary{{ID: 1534}, {ID: 1535}, {ID: 1}, {ID: 1100}})
	if err != nil || !slices.Equal(gone, []int64{1535, 1100}) {
		t.Errorf("missing: %v, %v", gone, err)
	}
}
