package store

import (
	"errors"
	"testing"

	"belay/internal/finding"
)

func seenIn(title string, confidence int, ids ...int64) finding.Finding {
	f := finding.Finding{Key: "one", Title: title, Severity: finding.Low, Confidence: confidence, Steps: []string{"look"}}
	for _, id := range ids {
		f.Evidence = append(f.Evidence, finding.Evidence{Exchange: id, Part: finding.Response, Quote: title + "\xff"})
	}
	return f
}

func TestFindingsFoldKeepVerdictsAndGoWithTheirExchanges(t *testing.T) {
	s, ctx := open(t, t.TempDir()), t.Context()
	for i := range 8 {
		must(s.Exchanges.Add(ctx, exchange("/a", i)))
	}
	record := func(f finding.Finding, wantAdded int) finding.Finding {
		t.Helper()
		ids, added, err := s.Findings.Record(ctx, f)
		if err != nil || added != wantAdded {
			t.Fatalf("%d added: %v", added, err)
		}
		return must(s.Findings.Get(ctx, ids[0]))
	}
	f := record(seenIn("first", 50, 1, 2, 3, 4, 5, 6, 7, 99), 1)
	check(t, s.Findings.SetState(ctx, f.ID, finding.Dismissed))
	check(t, s.Findings.SetSeverity(ctx, f.ID, finding.High))
	f = record(seenIn("again", 50, 1, 2), 0)
	if f.Title != "first" || f.Count != 7 || len(f.Evidence) != maxEvidence || f.Evidence[0].Quote != "first\xff" {
		t.Errorf("a repeat gives %+v", f)
	}
	f = record(seenIn("proved", 90, 8), 0)
	verdictKept := f.State == finding.Dismissed && f.Severity == finding.High
	if f.Title != "proved" || f.Count != 8 || f.Evidence[0].Exchange != 8 || !verdictKept {
		t.Errorf("a surer repeat gives %+v", f)
	}
	f = record(seenIn("claimed", 95), 0)
	if f.Evidence[0].Quote != "proved\xff" {
		t.Errorf("a surer repeat with no evidence gives %+v", f)
	}
	must(s.db.pool.Exec(`DELETE FROM exchanges WHERE id > 2`))
	f = must(s.Findings.Get(ctx, f.ID))
	if f.Count != 2 || len(f.Evidence) != 2 {
		t.Errorf("after forgetting: %+v", f)
	}
	must(s.db.pool.Exec(`DELETE FROM exchanges`))
	if _, err := s.Findings.Get(ctx, f.ID); !errors.Is(err, ErrNoFinding) {
		t.Errorf("with no exchange left: %v", err)
	}
}
