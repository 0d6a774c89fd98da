package memindex

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"belay/internal/httpmsg"
	"belay/internal/scope"
	"belay/internal/store"
	"belay/internal/store/filter"
)

func hitsOf(t *testing.T, search *Search, rules scope.Scope) (hits []store.Summary) {
	t.Helper()
	pass, err := search.Begin(t.Context(), rules)
	for err == nil && !pass.Done() {
		var rows []*Row
		rows, err = pass.Next(t.Context())
		for _, row := range rows {
			hits = append(hits, row.Summary())
		}
	}
	if err != nil || pass.Percent() != 100 {
		t.Fatalf("the pass did not end: %v", err)
	}
	return hits
}

func TestASearchKeepsUpWithTheStore(t *testing.T) {
	s := open(t)
	filler := strings.Repeat("x", (6<<20)/store.BlockSize) // so that a block takes several steps
	count := 0
	add := func(n int) {
		var batch []httpmsg.Exchange
		for range n {
			count++
			batch = append(batch, httpmsg.Exchange{
				Target: httpmsg.Target{Host: fmt.Sprintf("h%d.example", count%3), Port: 443, TLS: true}, Source: httpmsg.FromHAR,
				Request:  fmt.Appendf(nil, "GET /%d HTTP/1.1\r\n\r\n", count),
				Response: fmt.Appendf(nil, "HTTP/1.1 200 OK\r\n\r\n%s word%d", filler, count%5),
			})
		}
		if _, err := s.Exchanges.NewImporter(nil).Add(t.Context(), batch); err != nil {
			t.Fatal(err)
		}
	}
	index, searches := New(s.Exchanges), map[string]*Search{}
	wants := map[string]func(store.Summary) bool{
		"":         func(store.Summary) bool { return true },
		"~c 404":   func(x store.Summary) bool { return x.Status == 404 },
		"~b WORD2": func(x store.Summary) bool { return x.ID%5 == 2 },
	}
	check := func(host string, total int) {
		t.Helper()
		rules, _ := scope.FromPrefixes([]string{"https://" + host}, nil)
		wants["~scope"] = func(x store.Summary) bool { return x.Target.Host == host }
		for source, want := range wants {
			if searches[source] == nil {
				parsed, _ := filter.Parse(source)
				searches[source] = index.Search(parsed)
			}
			var all []store.Summary
			for x, err := range s.Exchanges.Summaries(t.Context(), store.Range{NewestFirst: true}) {
				if err != nil {
					t.Fatal(err)
				}
				all = append(all, x)
			}
			got := hitsOf(t, searches[source], rules)
			if len(all) != total || !slices.Equal(got, slices.DeleteFunc(all, func(x store.Summary) bool { return !want(x) })) {
				t.Fatalf("%q found the wrong %d of %d", source, len(got), total)
			}
		}
	}
	check("h0.example", 0)
	add(store.BlockSize + 20)
	check("h0.example", count)
	add(3)
	check("h1.example", count)
	must(s.Forget(t.Context(), []int64{512, 535}, nil))
	notFound := []byte("HTTP/1.1 404 Not Found\r\n\r\nword2")
	if err := s.Sent.Finish(t.Context(), 7, notFound, false, ""); err != nil {
		t.Fatal(err)
	}
	check("h1.example", count-2)
}

func TestASearchForTheScopeNeedsOne(t *testing.T) {
	search := New(open(t).Exchanges).Search(must(filter.Parse("~m GET | !~scope")))
	for _, rules := range []scope.Scope{{}, must(scope.FromPrefixes(nil, []string{"https://mail.example"}))} {
		if _, err := search.Begin(t.Context(), rules); !errors.Is(err, store.ErrNoScope) {
			t.Errorf("with the rules %v: %v", rules.Rules(), err)
		}
	}
}
