package ingest_test

import (
	"testing"

	"belay/internal/ingest"
	"belay/internal/match"
)

// asFormat13 leaves of the mirror what the migration makes of one that format 13 stored.
func (r *fixture) asFormat13() []match.Entry {
	rows, err := r.store.Mirror.Entries(r.Context())
	r.must(err)
	for i, row := range rows {
		rows[i] = match.Entry{ID: row.ID, ExchangeID: row.ExchangeID}
		rows[i].Fingerprint = match.Fingerprint{Request: row.Request, Response: row.Response}
	}
	r.must(r.store.Mirror.Replace(r.Context(), rows))
	r.restartBelay()
	return rows
}

func TestAMirrorOfFormat13GoesOnSyncing(t *testing.T) {
	t.Parallel()
	everyForm(t, func(r *fixture) {
		r.browse("a")
		r.burp.Add(get("slow"), nil)
		for n := range 30 {
			r.burp.Add(post(marked(n)), ok(""))
		}
		r.pull()
		released := match.Entry{ID: 1, ExchangeID: 1}
		released.Fingerprint = match.Fingerprint{Request: 4489667757898457609, Response: -5289758177906345999}
		if rows := r.asFormat13(); rows[0] != released {
			r.Fatalf("the keys are %+v, but format 13 stored %+v", rows[0], released)
		}
		r.sync(ingest.Pulled{})

		r.asFormat13()
		r.burp.Answer(1, ok("late"))
		r.burp.Annotate(5, "a note moves the cut")
		r.burp.Delete(31)
		r.burp.Add(post(marked(30)), ok(""))
		if pulled := r.pull(); pulled.Added != 1 || pulled.Deleted != 1 || r.count() != 33 {
			r.Errorf("pulled %+v, to %d exchanges", pulled, r.count())
		}
		r.answered(2, "late")
	})
}
