package retest_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"belay/agent/events"
	"belay/agent/internal/tools/retest"
	"belay/agent/internal/tools/tooltest"
	"belay/internal/finding"
)

type object = map[string]any

const (
	fixed      = "fixed"
	stillThere = "still there"
	cannotTell = "cannot tell"
)

// wantRetest retests a finding as the tester does, and checks both what is said and what is recorded. It returns what is said.
func (s *site) wantRetest(id int64, want string, methods ...string) string {
	s.Helper()
	before, err := s.Store.Findings.Get(s.Context(), id)
	s.Must(err)
	result := s.Command(s.Context(), tooltest.Approve, retest.Name, object{"id": id}, methods...)
	after, err := s.Store.Findings.Get(s.Context(), id)
	s.Must(err)
	recorded := cannotTell
	for _, r := range after.Retests[len(before.Retests):] {
		recorded = map[bool]string{true: fixed, false: stillThere}[r.Fixed]
	}
	if !strings.HasPrefix(result.Text, fmt.Sprintf("f%d: %s", id, want)) || recorded != want || len(result.Cards) != 1 {
		s.Errorf("want %s; %d cards, recorded %s: %s", want, len(result.Cards), recorded, result.Text)
	}
	return result.Text
}

func (s *site) exposed(title string, paths ...string) int64 {
	for _, path := range paths {
		s.browse("alice", "GET "+path)
	}
	s.Ends(events.OK, "access_test", object{})
	return s.found(title)
}

const anothersRecord = "Another user's record can be read"

// flaws has a way to come to a finding of each source. Those that need a session need bob's.
func flaws() map[string]func(*site) int64 {
	return map[string]func(*site) int64{
		"reflection": func(s *site) int64 {
			s.browse("bob", "GET /search?q=%3Cb%3Ehat")
			return s.found("Input reflected unescaped")
		},
		"a trace whose line moves": func(s *site) int64 {
			s.browse("bob", "GET /report?year=x")
			return s.found("Stack trace in an error")
		},
		"an active check's": func(s *site) int64 {
			s.Check(s.Context(), tooltest.Approve, s.browse("bob", "GET /search?q=hats"), "", "reflection")
			return s.Findings()[0].ID
		},
		"access":  func(s *site) int64 { return s.exposed(anothersRecord, "/notes/1", "/notes/3") },
		"a quote": func(s *site) int64 { return s.claim(s.browse("bob", "GET /notes/1"), "Plans for the merger") },
	}
}

// forEach runs a test on a new site for each way to come to a finding.
func forEach(t *testing.T, flaws map[string]func(*site) int64, test func(s *site, id int64)) {
	for name, find := range flaws {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			test(s, find(s))
		})
	}
}

func TestEveryToolPassesTheGate(t *testing.T) {
	t.Parallel()
	tooltest.BothExtensions(t, func(_ *testing.T, b *tooltest.Bench) {
		b.Ends(events.OK, "access_test", object{"filter": "orders"})
		b.TryEveryTool("retest", map[string]tooltest.Sample{retest.Name: {Arguments: object{"id": 1}, Want: "f1: still there"}})
		b.WantNotIn(b.Seen(), b.Demo.Shop.Secrets()...)
	})
}

func TestAFindingIsStillThereUntilItIsMended(t *testing.T) {
	t.Parallel()
	all := flaws()
	all["no login"] = func(s *site) int64 { return s.exposed("Private record readable with no login", "/cards/1") }
	all["a file"] = func(s *site) int64 {
		s.browse("", "GET /.git/HEAD")
		return s.found("Git repository exposed")
	}
	forEach(t, all, func(s *site, id int64) {
		s.wantRetest(id, stillThere)
		s.mend()
		s.wantRetest(id, fixed)
	})
}

func TestADeadSessionIsNoFixAndTheNewestIsUsed(t *testing.T) {
	t.Parallel()
	forEach(t, flaws(), func(s *site, id int64) {
		s.endSession("bob")
		s.WantIn(s.wantRetest(id, cannotTell), "session")
		s.logIn("bob")
		s.wantRetest(id, stillThere)
	})
}

func TestAFailingOrThrottlingServerIsNoFix(t *testing.T) {
	t.Parallel()
	forEach(t, flaws(), func(s *site, id int64) {
		for _, status := range []int{http.StatusInternalServerError, http.StatusServiceUnavailable, http.StatusTooManyRequests} {
			s.change(func() { s.failWith = status })
			s.wantRetest(id, cannotTell)
		}
	})
}

func TestARecordThatItsOwnerNoLongerGetsIsNoFix(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	id := s.exposed(anothersRecord, "/notes/1")
	s.change(func() { s.failWith = http.StatusNotFound })
	s.WantIn(s.wantRetest(id, cannotTell), "alice no longer gets it")
}

func TestAFindingIsFixedOnlyAtAllItsAddresses(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	id := s.exposed(anothersRecord, "/notes/1", "/notes/3", "/notes/5", "/notes/7")
	for _, left := range []string{"/notes/1", "/notes/7"} {
		s.change(func() { s.isMended = func(path string) bool { return path != left } })
		s.wantRetest(id, stillThere)
	}
}

func TestAPageThatIsGoneShowsNothingOfAHostsSetting(t *testing.T) {
	t.Parallel()
	for want, paths := range map[string][]string{cannotTell: {"/offer"}, fixed: {"/offer", "/about"}} {
		s := newSite(t)
		for _, path := range paths {
			s.browse("", "GET "+path)
		}
		id := s.found("Content type may be sniffed")
		s.mend()
		s.wantRetest(id, want)
	}
}

func TestOnlyTheTesterNamesAMethodThatChangesState(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	id := s.found("Session cookie without HttpOnly")
	s.RefusedUnasked(retest.Name, object{"id": id}, fmt.Sprintf("/retest f%d POST", id))
	s.wantRetest(id, stillThere, "POST")
	s.mend()
	s.wantRetest(id, fixed, "POST")
}

func TestAQuoteThatCannotDecideRecordsNothing(t *testing.T) {
	t.Parallel()
	for _, quote := range []string{"", "never in the response"} {
		s := newSite(t)
		s.RefusedUnasked(retest.Name, object{"id": s.claim(s.browse("bob", "GET /notes/1"), quote)}, "quotes no response")
	}
	s := newSite(t)
	id := s.browse("bob", "GET /notes/1")
	s.WantIn(s.wantRetest(s.claim(id, fmt.Sprintf(`"seen":"visit %d"`, s.served)), cannotTell), "other numbers")
}

func TestAModelsQuoteIsFoundWithItsMarkers(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	id := s.browse("bob", "GET /cards/1")
	s.Ends(events.OK, "exchange_get", object{"id": id, "offset": 0})
	quote := `"mail":"` + s.Find(`(\[EMAIL:\w{10}\])`)
	s.Record(finding.Finding{
		Key: "model", Title: "A model's", Target: s.Demo.Target, Source: finding.Model, WrittenIn: "BALANCED",
		Evidence: []finding.Evidence{{Exchange: id, Part: finding.Response, Quote: quote}},
	})
	s.wantRetest(s.found("A model's"), stillThere)
	s.mend()
	s.wantRetest(s.found("A model's"), fixed)
}

func TestNothingOutOfScopeIsSent(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	id := s.claim(s.browse("bob", "GET /notes/1"), "Plans")
	s.Ends(events.OK, "scope_exclude", object{"url": s.Demo.Target.URL("/notes")})
	if result := s.Run(retest.Name, object{"id": id}); result.Outcome == events.OK || len(result.Cards) > 0 {
		t.Errorf("%+v", result)
	}
	s.WantSent(0)
}

func TestAFindingIsFixedOnlyWithThoseThatItIncludes(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.browse("", "GET /.git/HEAD")
	part := s.found("Git repository exposed")
	whole, err := s.Store.Findings.Get(t.Context(), s.claim(s.browse("bob", "GET /notes/1"), "Plans"))
	s.Must(err)
	whole.Includes = []int64{part}
	s.Must(s.Store.Findings.Rewrite(t.Context(), whole))
	s.change(func() { s.isMended = func(path string) bool { return path == "/notes/1" } })
	s.wantRetest(whole.ID, stillThere)
	s.mend()
	s.wantRetest(whole.ID, fixed)
}

func TestAMaintenanceOrBlockPageIsNoFix(t *testing.T) {
	t.Parallel()
	all := flaws()
	all["a file"] = func(s *site) int64 {
		s.browse("", "GET /.env")
		return s.found("Settings file exposed")
	}
	all["a redirect"] = func(s *site) int64 {
		s.Check(s.Context(), tooltest.Approve, s.browse("", "GET /go?next=/me"), "", "redirect")
		return s.found("Open redirect")
	}
	all["a quote with no login"] = func(s *site) int64 { return s.claim(s.browse("", "GET /offer"), "About us") }
	forEach(t, all, func(s *site, id int64) {
		for _, status := range []int{http.StatusOK, http.StatusForbidden, http.StatusNotFound} {
			s.change(func() { s.outage = status })
			s.browse("", "GET /news") // captured in the outage, so it is answered as it was
			s.WantIn(s.wantRetest(id, cannotTell), fmt.Sprintf("/retest f%d fixed", id))
		}
	})
}

func TestOneWorkingControlProvesASession(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	id := s.exposed(anothersRecord, "/notes/1")
	s.browse("bob", "GET /account")
	s.browse("bob", "GET /me")
	s.mend()
	s.wantRetest(id, fixed)
}

func TestAFileThatNeededNoLoginAndIsGoneIsFixed(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.browse("alice", "GET /staff.csv")
	s.Ends(events.OK, "access_test", object{})
	id := s.Findings()[0].ID
	s.wantRetest(id, stillThere)
	s.change(func() { s.outage = http.StatusNotFound })
	s.wantRetest(id, cannotTell)
	s.change(func() { s.outage = 0 })
	s.mend()
	s.wantRetest(id, fixed)
}

func TestAnExposedFileIsOneFindingThatALaterTestReopens(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.browse("alice", "GET /.env")
	id := s.found("Settings file exposed")
	s.mend()
	s.wantRetest(id, fixed)
	s.change(func() { s.isMended = func(string) bool { return false } })
	s.Ends(events.OK, "access_test", object{})
	for _, f := range s.Findings() {
		if f.Path == "/.env" && f.ID != id {
			t.Errorf("a second finding: %s", f.Title)
		}
	}
	f, err := s.Store.Findings.Get(t.Context(), id)
	s.Must(err)
	if len(f.Retests) != 2 || f.Retests[1].Fixed {
		t.Errorf("the retests are %+v", f.Retests)
	}
}

func TestALaterQuoteThatStaysSaysWhyItDecidesNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	evidence := []finding.Evidence{
		{Exchange: s.browse("bob", "GET /notes/1"), Part: finding.Response, Quote: "Plans"},
		{Exchange: s.browse("alice", "GET /notes/1"), Part: finding.Response, Quote: "Plans"},
	}
	s.Record(finding.Finding{Key: "two", Title: "Two quotes", Target: s.Demo.Target, Source: finding.Tester, Evidence: evidence})
	s.mend()
	s.WantIn(s.wantRetest(s.found("Two quotes"), cannotTell), "only the first quote counts as proof")
}

func TestALivingSessionIsNotBlamed(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.browse("", "GET /about")
	id := s.exposed(anothersRecord, "/notes/1")
	s.change(func() { s.failWith = http.StatusForbidden })
	s.WantNotIn(s.wantRetest(id, cannotTell), "session")
	for _, status := range []int{http.StatusOK, http.StatusForbidden} {
		s.change(func() { s.outage = status })
		said := s.wantRetest(id, cannotTell)
		s.WantIn(said, "block")
		s.WantNotIn(said, "session")
	}
}
