package store

import (
	"context"
	"errors"
	"testing"

	"belay/internal/finding"
	"belay/internal/httpmsg"
)

func TestWhatChangesIsCheckedAgain(t *testing.T) {
	s := openMemory(t)
	id, _ := s.Exchanges.Add(t.Context(), httpmsg.Exchange{Request: []byte("GET / HTTP/1.1\r\n\r\n")})
	// round checks what waits, while a statement runs.
	round := func(meanwhile string, found ...finding.Finding) (checked int) {
		batch := Checked{Findings: found}
		_, queueErr := s.Checks.Queue(t.Context(), 1)
		for p, err := range s.Checks.Unchecked(t.Context(), Query{}) {
			if err != nil {
				t.Fatal(err)
			}
			batch.Entries = append(batch.Entries, p.Entry)
		}
		_, execErr := s.db.pool.ExecContext(t.Context(), meanwhile)
		if fresh, err := s.Checks.Record(t.Context(), batch); err != nil || queueErr != nil || execErr != nil || len(fresh) > 0 {
			t.Fatal(fresh, err, queueErr, execErr)
		}
		return len(batch.Entries)
	}
	const answer, nothing = `UPDATE exchanges SET digest = randomblob(16)`, `UPDATE exchanges SET pulled = 1, host = host`
	got := [...]int{round(answer), round(nothing), round(answer), round(nothing), round(nothing)}
	if got != [...]int{1, 1, 0, 1, 0} {
		t.Errorf("the rounds checked %v", got)
	}
	round(`DELETE FROM exchanges`, finding.Finding{Key: "late", Evidence: []finding.Evidence{{Exchange: id}}})
	if left, err := s.Findings.All(t.Context()); len(left) > 0 || err != nil {
		t.Errorf("a forgotten exchange left %v: %v", left, err)
	}
}

func TestOneBelayAtATimeRunsTheChecks(t *testing.T) {
	dir := t.TempDir()
	s, other := open(t, dir), open(t, dir)
	release := must(s.Checks.Hold(t.Context(), nil))
	ctx, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	_, elsewhere := other.Checks.Hold(ctx, giveUp)
	_, here := s.Checks.Hold(ctx, nil)
	if !errors.Is(elsewhere, context.Canceled) || !errors.Is(here, context.Canceled) {
		t.Fatalf("a second run gives %v in another belay, and %v in this one", elsewhere, here)
	}
	release()
	must(other.Checks.Hold(t.Context(), func() { t.Error("the lock was not released") }))()
}
