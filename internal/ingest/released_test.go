package ingest_test

import (
	"testing"

	"belay/internal/ingest"
	"belay/internal/store"
)

// asFormat13 leaves of the mirror what the migration makes of one that format 13 stored.
func (r *rig) asFormat13() []store.BurpRow {
	rows, err := r.store.Mirror.BurpRows(r.Context())
	r.must(err)
	for i, row := range rows {
		rows[i] = store.BurpRow{Request: row.Request, Response: row.Response, Exchange: row.Exchange}
	}
	r.must(r.store.Mirror.SetBurpRows(r.Context(), rows))
	r.anew()
	return rows
}

func TestAMirrorOfFormat13GoesOnSyncing(t *testing.T) {
	everyForm(t, func(r *rig) {
		r.browse("a")
		r.burp.Add(get("slow"), nil)
		for n := range 30 {
			r.burp.Add(post(marked(n)), ok(""))
		}
		r.pull()
		released := store.BurpRow{Request: 4489667757898457609, Response: -5289758177906345999, Exchange: 1}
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
