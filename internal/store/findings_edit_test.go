package store

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"belay/internal/finding"
	"belay/internal/seeded"
)

func recordOne(t *testing.T, s *Store, f finding.Finding) finding.Finding {
	t.Helper()
	ids, _, err := s.Findings.Record(t.Context(), f)
	check(t, err)
	return must(s.Findings.Get(t.Context(), ids[0]))
}

func TestNoScanChangesAWriteUp(t *testing.T) {
	s, ctx := openMemory(t), t.Context()
	for i := range 8 {
		must(s.Exchanges.Add(ctx, exchange("/a", i)))
	}
	f := recordOne(t, s, seenIn("first", 50, 1)).ForEditing()
	f.Title, f.Impact, f.CVSS, f.Severity = "Mine", "Grave.", "a vector", finding.High
	f.Drafts = []finding.Draft{f.AsDraft("BALANCED")}
	f.Evidence = seenIn("mine", 0, 7, 6, 5, 4, 3, 2).Evidence
	f.Evidence[1].Caption = "As bob"
	check(t, s.Findings.Rewrite(ctx, f))
	f.Count = 8
	if got := recordOne(t, s, seenIn("surer", 99, 8)); !reflect.DeepEqual(got, f) {
		t.Errorf("after a scan it is\n%+v, not\n%+v", got, f)
	}
	f.Evidence = nil
	check(t, s.Findings.Rewrite(ctx, f))
	if got := recordOne(t, s, seenIn("surer", 99, 8)); len(got.Evidence) > 0 {
		t.Errorf("the evidence is back: %+v", got.Evidence)
	}
	f.ID = 9
	if err := s.Findings.Rewrite(ctx, f); !errors.Is(err, ErrNoFinding) {
		t.Errorf("rewriting no finding: %v", err)
	}
}

func TestNoScanChangesAModelsFindingOnceItIsConfirmed(t *testing.T) {
	s, ctx := openMemory(t), t.Context()
	claim := finding.Finding{Key: "one", Supposed: "read", Confidence: 85, Source: finding.Model}
	check(t, s.Findings.SetState(ctx, recordOne(t, s, claim).ID, finding.Confirmed))
	claim.Supposed, claim.Confidence = "never read", 95
	if got := recordOne(t, s, claim); got.IsSupposed() || got.AsRead().Observed != "read" {
		t.Errorf("got %+v", got)
	}
	check(t, s.Findings.Disown(ctx, 1))
	if got := must(s.Findings.Get(ctx, 1)); !got.IsSupposed() || got.State != finding.Confirmed {
		t.Errorf("once disowned it is %+v", got)
	}
}

func TestForgetErasesASecretFromAWriteUp(t *testing.T) {
	s, ctx := openMemory(t), t.Context()
	secret := seeded.Token("forgotten")
	gone := must(s.Exchanges.Add(ctx, exchange("/payroll?token="+secret, 0)))
	f := recordOne(t, s, seenIn("kept", 50, must(s.Exchanges.Add(ctx, exchange("/catalogue", 1))))).ForEditing()
	f.Impact, f.Evidence[0].Caption = secret, secret
	f.Drafts = []finding.Draft{f.AsDraft("OFF")}
	f.Evidence = append(f.Evidence, finding.Evidence{Exchange: gone, Part: finding.Request, Quote: secret})
	check(t, s.Findings.Rewrite(ctx, f))
	must(s.Forget(ctx, []int64{gone}, func(*ChatText, ForgottenContent) {}))
	f = must(s.Findings.Get(ctx, f.ID))
	if len(f.Evidence) != 1 || f.Impact == secret || f.Evidence[0].Caption == secret || strings.Contains(f.Drafts[0].Text, secret) {
		t.Errorf("got %+v", f)
	}
}

func TestChangesAreOnlyThoseSinceTheLastRead(t *testing.T) {
	s, ctx := openMemory(t), t.Context()
	for i, key := range []string{"a", "b", "c"} {
		f := seenIn(key, 50, must(s.Exchanges.Add(ctx, exchange("/a", i))))
		f.Key = key
		recordOne(t, s, f)
	}
	all := must(s.Findings.Changes(ctx, 0))
	if none := must(s.Findings.Changes(ctx, all.Next)); len(all.Changed) != 3 || len(none.Changed)+len(none.Deleted) > 0 {
		t.Fatalf("got %+v, then %+v", all, none)
	}
	check(t, s.Findings.SetSeverity(ctx, 2, finding.High))
	must(s.db.pool.Exec(`DELETE FROM exchanges WHERE id = 3`))
	got := must(s.Findings.Changes(ctx, all.Next))
	if len(got.Changed) != 1 || got.Changed[0].Severity != finding.High || !reflect.DeepEqual(got.Deleted, []int64{3}) {
		t.Errorf("got %+v", got)
	}
}

func TestTheTestersFindingsThatForgettingWouldDeleteAreKnown(t *testing.T) {
	s, ctx := openMemory(t), t.Context()
	for i := range 2 {
		must(s.Exchanges.Add(ctx, exchange("/a", i)))
	}
	for key, ids := range [][]int64{{1}, {1}, {1}, {1}, {1, 2}} {
		f := seenIn("a", 50, ids...)
		f.Key = strings.Repeat("k", key+1)
		if key >= 3 {
			f.Source = finding.Tester
		}
		recordOne(t, s, f)
	}
	check(t, s.Findings.SetState(ctx, 2, finding.Confirmed))
	check(t, s.Findings.Rewrite(ctx, must(s.Findings.Get(ctx, 3)).ForEditing()))
	lost := must(s.Findings.TestersOnlyIn(ctx, []int64{1}))
	if len(lost) != 3 || lost[0].ID != 2 || lost[2].ID != 4 {
		t.Errorf("got %+v", lost)
	}
	must(s.Forget(ctx, []int64{1}, nil))
	if left := must(s.Findings.All(ctx)); len(left) != 1 || left[0].ID != 5 {
		t.Errorf("%+v are left", left)
	}
}

func TestARetestIsAChangeForTheList(t *testing.T) {
	s, ctx := openMemory(t), t.Context()
	f := recordOne(t, s, seenIn("a", 50))
	must(s.Exchanges.Add(ctx, exchange("/a", 1)))
	for _, fixed := range []bool{true, false} {
		since := must(s.Findings.Changes(ctx, 0)).Next
		check(t, s.Findings.AddRetest(ctx, f.ID, finding.Retest{Fixed: fixed}))
		if got := must(s.Findings.Changes(ctx, since)).Changed; len(got) != 1 || len(got[0].Retests) != 1 || got[0].IsFixed() != fixed {
			t.Errorf("got %+v", got)
		}
	}
}
