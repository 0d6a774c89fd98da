package engagement_test

import (
	"errors"
	"testing"

	"belay/config"
	"belay/internal/finding"
)

func TestATestersFindingIsRecordedOnceAndTriaged(t *testing.T) {
	e, ctx := open(t, config.Burp{URL: config.BurpOff}), t.Context()
	pasted, err := e.StorePaste(ctx, "GET /orders/1 HTTP/1.1\r\nHost: shop.example\r\n\r\n")
	if err != nil {
		t.Fatal(err)
	}
	own := finding.Finding{
		Title: "Guessable ids", Severity: finding.Low, Source: finding.Tester, State: finding.Confirmed,
		Evidence: []finding.Evidence{{Exchange: pasted.Exchanges[0].ID, Part: finding.Request}},
	}
	for _, wantNew := range []bool{true, false} {
		id, isNew, err := e.RecordFinding(ctx, own)
		if id != 1 || isNew != wantNew || err != nil {
			t.Fatalf("got f%d, new: %t, %v", id, isNew, err)
		}
	}

	own.ID = 1
	raised := own
	raised.Severity = finding.High
	dismissed := raised
	dismissed.State = finding.Dismissed
	if err := errors.Join(e.Triage(ctx, own, raised), e.Triage(ctx, raised, dismissed)); err != nil {
		t.Fatal(err)
	}
	got, err := e.Store.Findings.Get(ctx, 1)
	if err != nil || got.Path != "/orders/1" || got.Severity != finding.High || got.State != finding.Dismissed {
		t.Errorf("the store has %+v, %v", got, err)
	}
}
