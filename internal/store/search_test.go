package store

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"belay/internal/httpmsg"
	"belay/internal/scope"
	"belay/internal/store/filter"
)

func hitsOf(t *testing.T, search *Search, rules scope.Scope) (hits []Summary) {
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
	s, err := Open(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = s.Close() }()
	count := 0
	add := func(n int) {
		var batch []httpmsg.Exchange
		for range n {
			count++
			batch = append(batch, httpmsg.Exchange{
				Target: httpmsg.Target{Host: fmt.Sprintf("h%d.example", count%3), Port: 443, TLS: true}, Source: httpmsg.FromHAR,
				Request:  fmt.Appendf(nil, "GET /%d HTTP/1.1\r\n\r\n", count),
				Response: fmt.Appendf(nil, "HTTP/1.1 200 OK\r\n\r\n%s word%d", strings.Repeat("x", 3*matchBytes/BlockSize), count%5),
			})
		}
		if _, err := s.Exchanges.NewImporter().Add(t.Context(), batch); err != nil {
			t.Fatal(err)
		}
	}
	index, searches := s.Exchanges.NewIndex(), map[string]*Search{}
	wants := map[string]func(Summary) bool{
		"":         func(Summary) bool { return true },
		"~c 404":   func(x Summary) bool { return x.Status == 404 },
		"~b WORD2": func(x Summary) bool { return x.ID%5 == 2 },
	}
	check := func(host string, total int) {
		t.Helper()
		rules, _ := scope.FromPrefixes([]string{"https://" + host}, nil)
		wants["~scope"] = func(x Summary) bool { return x.Target.Host == host }
		for source, want := range wants {
			if searches[source] == nil {
				parsed, _ := filter.Parse(source)
				searches[source] = index.Search(parsed)
			}
			var all []Summary
			for x, err := range s.Exchanges.Summaries(t.Context(), Range{NewestFirst: true}) {
				if err != nil {
					t.Fatal(err)
				}
				all = append(all, x)
			}
			got := hitsOf(t, searches[source], rules)
			if len(all) != total || !slices.Equal(got, slices.DeleteFunc(all, func(x Summary) bool { return !want(x) })) {
				t.Fatalf("%q found the wrong %d of %d", source, len(got), total)
			}
		}
	}
	check("h0.example", 0)
	add(BlockSize + 20)
	check("h0.example", count)
	add(3)
	check("h1.example", count)
	must(s.db.pool.Exec(`UPDATE exchanges SET status = 404 WHERE id = 7; DELETE FROM exchanges WHERE id IN (512, 535)`))
	check("h1.example", count-2)
}

func TestASearchForTheScopeNeedsOne(t *testing.T) {
	search := openMemory(t).Exchanges.NewIndex().Search(must(filter.Parse("~m GET | !~scope")))
	for _, rules := range []scope.Scope{{}, must(scope.FromPrefixes(nil, []string{"https://mail.example"}))} {
		if _, err := search.Begin(t.Context(), rules); !errors.Is(err, ErrNoScope) {
			t.Errorf("with the rules %v: %v", rules.Rules(), err)
		}
	}
}
