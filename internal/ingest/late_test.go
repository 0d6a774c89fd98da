package ingest_test

import (
	"slices"
	"testing"

	"belay/internal/demo/standin"
	"belay/internal/ingest"
)

func (r *fixture) answered(id int64, body string) {
	r.Helper()
	if got := r.exchange(id).Response; !slices.Equal(got, ok(body)) {
		r.Errorf("#%d has the response %q; want %q", id, got, body)
	}
}

func TestAResponseIsPulledHoweverLateItComes(t *testing.T) {
	t.Parallel()
	bothOrders(t, func(r *fixture) {
		for _, name := range []string{"first", "second", "third"} {
			r.burp.Add(get(name), nil)
			r.browse(numbered(250)...)
		}
		r.sync(ingest.Pulled{Added: 753})
		r.burp.Answer(502, ok("while the tester browses"))
		r.sync(ingest.Pulled{})
		r.answered(503, "while the tester browses")

		for range 20 {
			r.sync(ingest.Pulled{})
		}
		r.burp.Answer(251, ok("at rest"))
		for range 16 {
			r.sync(ingest.Pulled{})
		}
		r.answered(252, "at rest")

		r.burp.Answer(0, ok("between two runs"))
		r.restartBelay()
		r.sync(ingest.Pulled{})
		r.answered(1, "between two runs")
	})
}

func TestRequestsThatAreNeverAnsweredCostLittle(t *testing.T) {
	t.Parallel()
	const rows, polls = 1000, 32
	bothOrders(t, func(r *fixture) {
		for i, name := range numbered(rows) {
			if i%100 == 0 {
				r.burp.Add(get(name), nil)
			} else {
				r.browse(name)
			}
		}
		r.sync(ingest.Pulled{Added: rows})
		before := r.burp.RowsWritten()
		for range polls {
			r.sync(ingest.Pulled{})
		}
		least := rows // for PortSwigger's, whichever page is asked for
		if r.options.Agent != nil {
			least = 20
		}
		if each := (r.burp.RowsWritten() - before) / polls; each > least+rows/5 {
			r.Errorf("a poll costs Burp %d rows, where %d would do", each, least)
		}
		fromTheStart := slices.DeleteFunc(r.burp.Calls("get_proxy_http_history"), func(call standin.Call) bool {
			return call.Arguments["offset"] != 0.0
		})
		if len(fromTheStart) > 4 {
			r.Errorf("the history was read from its start %d times", len(fromTheStart))
		}
	})
}

func TestAFirstSyncCostsBurpAFewTimesItsHistory(t *testing.T) {
	t.Parallel()
	const rows = 5000
	r := newFixture(t, standin.Options{})
	r.browse(numbered(rows)...)
	r.sync(ingest.Pulled{Added: rows})
	if written := r.burp.RowsWritten(); written > 3*rows {
		t.Errorf("Burp wrote %d rows for a history of %d", written, rows)
	}
}
