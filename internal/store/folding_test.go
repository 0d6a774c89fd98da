package store

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"belay/internal/finding"
	"belay/internal/httpmsg"
)

// A checkedStore plays the local checks against a store.
type checkedStore struct {
	*Store
	t *testing.T
}

func newCheckedStore(t *testing.T) checkedStore {
	st, err := OpenMemory(t.Context())
	s := checkedStore{st, t}
	s.ok(err)
	t.Cleanup(func() { s.ok(st.Close()) })
	return s
}

func (s checkedStore) ok(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

var foldingTarget = httpmsg.Target{Host: "git.example", Port: 443, TLS: true}

// seenAt stores an exchange, and returns a finding of it that is keyed by its path.
func (s checkedStore) seenAt(path string, severity finding.Severity) finding.Finding {
	id, err := s.Exchanges.Add(s.t.Context(), httpmsg.Exchange{
		Target: foldingTarget, Source: httpmsg.FromHAR, Request: []byte("GET " + path + " HTTP/1.1\r\n\r\n"),
	})
	s.ok(err)
	return finding.Finding{
		Key: finding.KeyOf("echo", foldingTarget, path, "q"), Title: "Echo", Severity: severity, Confidence: 30, Observed: "at " + path,
		Target: foldingTarget, Path: path, Source: finding.Check, Evidence: []finding.Evidence{{Exchange: id, Part: finding.Request}},
	}
}

// check records findings as a whole run of one version of the checks does.
func (s checkedStore) check(version int, found ...finding.Finding) {
	_, err := s.Checks.Queue(s.t.Context(), version)
	s.ok(err)
	batch := Checked{Findings: found}
	for pending, err := range s.Checks.Unchecked(s.t.Context(), Query{}) {
		s.ok(err)
		batch.Entries = append(batch.Entries, pending.Entry)
	}
	_, err = s.Checks.Record(s.t.Context(), batch)
	s.ok(errors.Join(err, s.Checks.RetireOutdated(s.t.Context())))
}

func (s checkedStore) foldOwners() {
	s.ok(s.Findings.Fold(s.t.Context(), func(_ httpmsg.Target, path string) string {
		return "/{owner}" + path[strings.LastIndex(path, "/"):]
	}))
}

// want compares the findings, each as its id, state, severity and count.
func (s checkedStore) want(want ...string) {
	s.t.Helper()
	all, err := s.Findings.All(s.t.Context())
	s.ok(err)
	var got []string
	for _, f := range all {
		got = append(got, fmt.Sprintf("f%d %s %s x%d", f.ID, f.State, f.Severity, f.Count))
	}
	slices.Sort(got)
	if !slices.Equal(got, want) {
		s.t.Errorf("got %q, want %q", got, want)
	}
}

func (s checkedStore) get(id int64) finding.Finding {
	f, err := s.Findings.Get(s.t.Context(), id)
	s.ok(err)
	return f
}

func TestFindingsOfOneEndpointFoldAndTheirKeysAndIDsFollow(t *testing.T) {
	s := newCheckedStore(t)
	alice, bob := s.seenAt("/alice/issues", finding.Info), s.seenAt("/bob/issues", finding.High)
	wiki := s.seenAt("/bob/wiki", finding.Info)
	bob.Confidence = 80
	s.check(1, alice, bob, wiki)
	s.ok(s.Findings.AddRetest(t.Context(), 2, finding.Retest{Time: time.Now()}))
	s.foldOwners()
	s.want("f1 open high x2", "f3 open info x1")
	if f := s.get(2); f.ID != 1 || f.Path != "/{owner}/issues" || f.Observed != bob.Observed || len(f.Retests) != 1 {
		t.Errorf("bob's id leads to %+v", f)
	}
	carol := s.seenAt("/carol/issues", finding.Info)
	carol.Path = "/{owner}/issues"
	s.check(1, bob, carol)
	s.want("f1 open high x3", "f3 open info x1")
	if id, err := s.Findings.IDOf(t.Context(), carol.Key); id != 1 || err != nil {
		t.Errorf("carol's key leads to %d: %v", id, err)
	}
	_, err := s.Forget(t.Context(), []int64{1, 2, 4}, nil)
	s.ok(err)
	s.want("f3 open info x1")
	if left, err := queryValue[int](t.Context(), s.db, `SELECT count(*) FROM folded`); left != 0 || err != nil {
		t.Errorf("%d keys are left: %v", left, err)
	}
}

func TestFoldingLosesNothingOfTheTesters(t *testing.T) {
	const (
		confirm, dismiss = "state = 'confirmed', judged = 1", "state = 'dismissed', judged = 1"
		edit, nothing    = "edited = 1, judged = 1", "judged = 0"
	)
	for _, c := range []struct {
		severity      finding.Severity
		first, second string
		want          []string
	}{
		{finding.Low, nothing, confirm, []string{"f2 confirmed low x2"}},
		{finding.Low, "rated = 3", confirm, []string{"f1 confirmed high x2"}},
		{finding.Low, confirm, edit, []string{"f1 confirmed low x1", "f2 open low x1"}},
		{finding.Low, "rated = 3", edit, []string{"f2 open high x2"}},
		{finding.Low, nothing, "unsaved = 'half an edit'", []string{"f2 open low x2"}},
		{finding.Low, edit + ", includes = CAST('[2]' AS BLOB)", nothing, []string{"f1 open low x1", "f2 open low x1"}},
		{finding.Low, edit, edit, []string{"f1 open low x1", "f2 open low x1"}},
		{finding.Low, "rated = 3", "rated = 2", []string{"f1 open high x1", "f2 open medium x1"}},
		{finding.Low, dismiss, dismiss, []string{"f1 dismissed low x2"}},
		{finding.Low, nothing, dismiss, []string{"f1 open low x1", "f2 dismissed low x1"}},
		{finding.Info, nothing, dismiss, []string{"f2 dismissed info x2"}},
		{finding.Info, confirm, dismiss, []string{"f1 confirmed info x1", "f2 dismissed info x1"}},
	} {
		t.Run(c.first+" and "+c.second, func(t *testing.T) {
			s := newCheckedStore(t)
			s.check(1, s.seenAt("/alice/issues", c.severity), s.seenAt("/bob/issues", c.severity))
			_, err := s.db.pool.ExecContext(t.Context(),
				"UPDATE findings SET "+c.first+" WHERE id = 1; UPDATE findings SET "+c.second+" WHERE id = 2")
			s.ok(err)
			s.foldOwners()
			s.want(c.want...)
		})
	}
}

func TestADismissalDoesNotHideAnotherAddressesProof(t *testing.T) {
	s := newCheckedStore(t)
	alice, bob := s.seenAt("/alice/issues", finding.High), s.seenAt("/bob/issues", finding.High)
	alice.Path, bob.Path = "/{owner}/issues", "/{owner}/issues"
	_, _, err := s.Findings.Record(t.Context(), alice)
	s.ok(errors.Join(err, s.Findings.SetState(t.Context(), 1, finding.Dismissed)))
	_, _, err = s.Findings.Record(t.Context(), bob)
	s.ok(err)
	s.foldOwners()
	s.want("f1 dismissed high x1", "f2 open high x1")
}

func TestNewChecksTakeOverTheFindingsOfOldOnes(t *testing.T) {
	s := newCheckedStore(t)
	var old []finding.Finding
	for i := range 7 {
		old = append(old, s.seenAt(fmt.Sprint("/page", i), finding.Low))
	}
	s.check(1, old...)
	s.ok(errors.Join(
		s.Findings.SetState(t.Context(), 2, finding.Confirmed), s.Findings.SetSeverity(t.Context(), 3, finding.High),
		s.Findings.SetState(t.Context(), 4, finding.Dismissed), s.Findings.SetState(t.Context(), 6, finding.Confirmed)))
	// The first three have one cause and the fourth another. The next two were false alarms, and the last keeps its key.
	renewed := slices.Concat(old[:4], old[6:])
	for i := range renewed {
		renewed[i].Observed, renewed[i].Trial = "new words", finding.Trial{Check: "reflection", Exchange: 1}
		if i < 4 {
			renewed[i].Key = finding.KeyOf("echo", foldingTarget, fmt.Sprint("line ", i/3))
		}
	}
	for range 2 {
		s.check(2, renewed...)
		s.want("f2 confirmed high x3", "f4 dismissed low x1", "f6 confirmed low x1", "f7 open low x1")
	}
	for _, id := range []int64{1, 2, 4, 7} {
		if f := s.get(id); f.Observed != "new words" || f.Confidence != 30 || f.Trial.Check != "reflection" {
			t.Errorf("f%d is %+v", id, f)
		}
	}
}

func TestAnOldFindingStaysUntilItsExchangesAreCheckedAgain(t *testing.T) {
	s := newCheckedStore(t)
	s.check(1, s.seenAt("/page", finding.Low))
	_, err := s.Checks.Queue(t.Context(), 2)
	s.ok(errors.Join(err, s.Checks.RetireOutdated(t.Context())))
	s.want("f1 open low x1")
	s.check(2)
	s.want()
}

func TestALeadOutlivesItsFirstExchange(t *testing.T) {
	s := newCheckedStore(t)
	first, second := s.seenAt("/page", finding.Info), s.seenAt("/page?q=2", finding.Info)
	first.Trial, second.Key = finding.Trial{Check: "reflection", Exchange: 1}, first.Key
	s.check(1, first, second)
	_, err := s.Forget(t.Context(), []int64{1}, nil)
	s.ok(err)
	if f := s.get(1); f.Trial.Exchange != 2 {
		t.Errorf("the trial is %+v", f.Trial)
	}
}
