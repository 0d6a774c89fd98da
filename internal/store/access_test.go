package store

import (
	"reflect"
	"testing"

	"belay/internal/access"
	"belay/internal/finding"
)

// withOrders returns a store in which the exchanges 1 to 8 ask for /orders/1, /orders/2, /orders/1 and so on.
func withOrders(t *testing.T) *Store {
	s := open(t, t.TempDir())
	for i := range 8 {
		must(s.Exchanges.Add(t.Context(), exchange([]string{"/orders/1", "/orders/2"}[i%2], i)))
	}
	return s
}

// cellOf returns a cell of one of alice's exchanges.
func cellOf(t *testing.T, s *Store, id int64, as string, verdict access.Verdict) access.Cell {
	x := Summarize(must(s.Exchanges.Get(t.Context(), id)))
	return access.Cell{Exchange: id, Method: x.Method, Target: x.Target, Path: x.Path, Owner: "alice", As: as, Verdict: verdict}
}

func wantCells(t *testing.T, s *Store, want ...access.Cell) {
	t.Helper()
	if got := must(s.Access.Cells(t.Context())); !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v\nwant %+v", got, want)
	}
}

func TestAnAccessTestIsFilledInAndReplacedByTheNext(t *testing.T) {
	s, ctx := withOrders(t), t.Context()
	if test := must(s.Access.Test(ctx)); test != (AccessTest{}) || test.IsOf("") {
		t.Errorf("before any test: %+v", test)
	}
	first, second := cellOf(t, s, 2, "bob", access.Skipped), cellOf(t, s, 1, access.Nobody, access.Skipped)
	first.Pending, second.Pending = true, true
	check(t, s.Access.Begin(ctx, "orders", []access.Cell{first, second}))
	first.Verdict, first.Reason, first.Shown, first.Baseline, first.Sent = access.Exposed, "gets it", []string{`<"é">`}, 4, 6
	first.Pending = false
	check(t, s.Access.Put(ctx, first))
	wantCells(t, s, first, second)
	if test := must(s.Access.Test(ctx)); test.Finished || test.Started.IsZero() || !test.IsOf("orders") || test.IsOf("") {
		t.Errorf("while it runs: %+v", test)
	}
	check(t, s.Access.Finish(ctx))
	if !must(s.Access.Test(ctx)).Finished {
		t.Error("it has not finished")
	}

	check(t, s.Access.Begin(ctx, "", []access.Cell{second}))
	wantCells(t, s, second)
	if test := must(s.Access.Test(ctx)); test.Finished || !test.IsOf("") {
		t.Errorf("the next test: %+v", test)
	}
}

func TestACellGoesWithAnyOfItsExchanges(t *testing.T) {
	for _, forgotten := range []int64{1, 3, 5} {
		s, ctx := withOrders(t), t.Context()
		goes, stays := cellOf(t, s, 1, "bob", access.Exposed), cellOf(t, s, 2, "bob", access.Skipped)
		goes.Baseline, goes.Sent, goes.Shown = 3, 5, []string{"a secret"}
		check(t, s.Access.Begin(ctx, "", []access.Cell{goes, stays}))
		must(s.Forget(ctx, []int64{forgotten}, func(*ChatText, ForgottenContent) {}))
		check(t, s.Access.Put(ctx, goes)) // as a test that is still running would
		wantCells(t, s, stays)
		if left := must(queryValue[int](ctx, s.db, `SELECT count(*) FROM access_cells`)); left != 1 {
			t.Errorf("after forgetting #%d, the file has %d cells", forgotten, left)
		}
	}
}

func TestExpectedAccessHoldsForARetestOfTheSameAddressAndUsers(t *testing.T) {
	s, ctx := withOrders(t), t.Context()
	accepted := cellOf(t, s, 1, "bob", access.Exposed)
	check(t, s.Access.Begin(ctx, "", []access.Cell{accepted}))
	check(t, s.Access.Expect(ctx, accepted, true))

	again := cellOf(t, s, 3, "bob", access.Exposed)
	otherUser, otherAddress := cellOf(t, s, 3, "carol", access.Exposed), cellOf(t, s, 4, "bob", access.Exposed)
	otherOwner, nowDenied := cellOf(t, s, 5, "bob", access.Exposed), cellOf(t, s, 7, "bob", access.Denied)
	otherOwner.Owner = "carol"
	check(t, s.Access.Begin(ctx, "", []access.Cell{again, otherUser, otherAddress, otherOwner, nowDenied}))
	shared := again
	shared.Verdict, shared.Reason, shared.Expected = access.Shared, "the tester marked this as expected", true
	nowDenied.Expected = true
	wantCells(t, s, shared, otherUser, otherAddress, otherOwner, nowDenied)

	check(t, s.Access.Expect(ctx, shared, false))
	nowDenied.Expected = false
	wantCells(t, s, again, otherUser, otherAddress, otherOwner, nowDenied)
}

func TestACellCanBeExpectedAfterItsSchemeWasSettled(t *testing.T) {
	s, ctx := withOrders(t), t.Context()
	guessed := cellOf(t, s, 1, "bob", access.Exposed)
	guessed.Target = guessed.Target.OtherScheme()
	check(t, s.Access.Begin(ctx, "", []access.Cell{guessed}))
	check(t, s.Access.Expect(ctx, must(s.Access.Cells(ctx))[0], true))
	if c := must(s.Access.Cells(ctx))[0]; !c.Expected {
		t.Errorf("got %+v", c)
	}
}

func TestAFindingIsDismissedWhileAllItsExposedCellsAreExpected(t *testing.T) {
	s, ctx := withOrders(t), t.Context()
	ids, _, err := s.Findings.Record(ctx, seenIn("orders", 90, 1, 2))
	check(t, err)
	a, b := cellOf(t, s, 1, "bob", access.Exposed), cellOf(t, s, 2, "bob", access.Exposed)
	unsure := cellOf(t, s, 1, "carol", access.Unsure)
	a.Finding, b.Finding, unsure.Finding = ids[0], ids[0], ids[0]
	check(t, s.Access.Begin(ctx, "", []access.Cell{a, b, unsure}))
	expect := func(c access.Cell, expected bool, want finding.State) {
		t.Helper()
		check(t, s.Access.Expect(ctx, c, expected))
		if got := must(s.Findings.Get(ctx, ids[0])).State; got != want {
			t.Fatalf("the finding is %s, want %s", got, want)
		}
	}
	check(t, s.Findings.SetState(ctx, ids[0], finding.Open))
	expect(a, true, finding.Open)
	expect(b, true, finding.Dismissed)
	expect(a, false, finding.Open)

	check(t, s.Findings.SetState(ctx, ids[0], finding.Dismissed))
	expect(unsure, true, finding.Dismissed)
	expect(unsure, false, finding.Dismissed)

	check(t, s.Findings.SetState(ctx, ids[0], finding.Confirmed))
	expect(a, true, finding.Confirmed)
}
