package accesstest_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"belay/agent/events"
	"belay/agent/internal/tools/accesstest"
	"belay/agent/internal/tools/tooltest"
	"belay/internal/access"
	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/store"
	"belay/privacy"
)

type object = map[string]any

const tool = accesstest.Name

func TestEveryToolPassesTheGate(t *testing.T) {
	t.Parallel()
	tooltest.BothExtensions(t, func(_ *testing.T, b *tooltest.Bench) {
		b.TryEveryTool("accesstest", map[string]tooltest.Sample{tool: {Arguments: object{}, Want: "exposed: #14 GET"}})
		b.WantNotIn(b.Seen(), b.Demo.Shop.Secrets()...)
	})
}

func TestATestSendsItsCardAndStoresAGridAndFindings(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.get("/notes/1", "/notes/3", "/notes/2", "/bills/1", "/bills/2", "/cards/1")
	card, result := s.Sends(tool, object{})
	s.WantIn(strings.Join(card.Overview, "\n"),
		"6 addresses, each as alice, bob and with no login", "about 4 seconds at 5 a second")
	s.WantIn(result, "3 exposed, 2 public, 7 denied; findings: 2 high; sent 18 of 18")
	s.WantIn(s.grid(),
		"/notes/1 bob exposed", "/notes/2 alice exposed", "/bills/1 bob denied", "/notes/1 none denied", "/cards/1 none public")

	exposed := s.cells()[slices.IndexFunc(s.cells(), func(c access.Cell) bool { return c.Verdict == access.Exposed })]
	f, err := s.Store.Findings.Get(t.Context(), exposed.Finding)
	s.Must(err)
	var evidence []int64
	for _, e := range f.Evidence[:4] {
		evidence = append(evidence, e.Exchange)
	}
	want := []int64{exposed.Sent, exposed.Sent, exposed.Baseline, exposed.Sent + 1}
	if f.Severity != finding.High || f.Path != "/notes/{id}" || !slices.Equal(evidence, want) || f.Evidence[0].Quote == "" {
		t.Errorf("%+v", f)
	}
	for cookie := range s.sessions {
		s.WantNotIn(s.Seen(), cookie)
	}
	s.WantNotIn(s.Seen(), "person@mail.example")
}

func TestWhatAnybodyCanReadIsOneFindingForAllItsCells(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.get("/slips/1")
	s.Sends(tool, object{})
	cells := s.cells()
	s.WantIn(s.grid(), "/slips/1 bob exposed", "/slips/1 none exposed")
	if cells[0].Finding == 0 || cells[0].Finding != cells[1].Finding {
		t.Errorf("%+v", cells)
	}
}

func TestSignedDownloadsAndTitlesWithAVerbAreTested(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const ticket = "/tickets/add-five-seats"
	for _, path := range []string{"/files/1", "/done/1", ticket, ticket + "/notes", "/tickets/send-all"} {
		s.browse("alice", "GET "+path)
	}
	s.Sends(tool, object{})
	s.WantIn(s.grid(), "/files/1 bob exposed", "/files/1 none denied", ticket+" bob", ticket+"/notes bob")
	s.WantNotIn(strings.Join(s.served, "\n"), "/done", "send-all", "/blobs")
}

func TestWhatAPlanLeavesOut(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for id := 1; id < 15; id += 2 {
		s.get(fmt.Sprint("/notes/", id), fmt.Sprint("/notes/", id), fmt.Sprint("/index.php?page=p", strings.Repeat("a", id), "&x=1"))
	}
	for _, line := range []string{
		"GET /app.js", "GET /logo.png", "GET /notes/1/delete", "GET /x?do=remove", "POST /notes/1|text=a",
		"GET /bills/2", "HEAD /notes/21", "GET /notes/1/borrar", "GET /x?aktion=eintrag&tu=l%C3%B6schen",
		`POST /graphql|{"query":"query { note(id: 1) { text } }"}`, `POST /graphql|{"query":"mutation { drop(id: 1) }"}`,
	} {
		s.browse("alice", line)
	}
	s.browse("", "GET /cards/7")
	s.get("/excluded/1")
	s.Ends(events.OK, "scope_exclude", object{"url": s.Demo.Target.URL("/excluded")})
	card := s.Denied(tool, object{}).Cards[0]
	var paths []string
	for _, r := range card.Requests {
		if r.Baseline {
			paths = append(paths, httpmsg.Parse([]byte(r.Bytes)).Path())
		}
	}
	paths = slices.DeleteFunc(paths, func(path string) bool { return strings.HasPrefix(path, "/index.php") })
	slices.Sort(paths)
	if want := []string{"/graphql", "/notes/11", "/notes/13", "/notes/5", "/notes/7", "/notes/9"}; !slices.Equal(paths, want) {
		t.Errorf("got %q, want %q", paths, want)
	}
	s.WantIn(strings.Join(card.Overview, "\n"),
		"13 addresses", "that change state, 4 that look like actions, 2 beyond the first 5 of their endpoint")
	s.WantNotIn(fmt.Sprint(card.Requests), "mutation")
	s.WantSent(0)
	if len(s.cells()) > 0 {
		t.Error("a denied test was stored")
	}
}

func TestOnlyTheTesterAddsWhatChangesState(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.browse("alice", "DELETE /notes/1")
	s.RefusedUnasked(tool, object{"filter": "~m DELETE"}, "1 that change state")
	s.WantIn(s.Command(t.Context(), tooltest.Approve, tool, object{}, "DELETE").Text, "say which")

	got := s.Command(t.Context(), tooltest.Approve, tool, object{"filter": "notes"}, "DELETE")
	s.WantIn(strings.Join(got.Cards[0].Warnings, "\n"), "1 address may change state (DELETE)")
	want := []string{`DELETE /notes/1 as ""`, `DELETE /notes/1 as "bob"`, `DELETE /notes/1 as "alice"`}
	if !slices.Equal(s.served, want) {
		t.Errorf("sent %q", s.served)
	}
	s.WantIn(s.Findings()[0].Title, "can be changed")
}

func TestATestNeedsTheSwitchAScopeAndUsers(t *testing.T) {
	t.Parallel()
	b := tooltest.Shop(t, tooltest.Unscoped)
	b.Must(b.Store.Properties.Set(t.Context(), store.BurpScope, []byte(`{"target":{"scope":{"include":[]}}}`)))
	b.RefusedUnasked(tool, object{}, "out_of_scope", "/scope add")
	b.Gate.Unsafe.Store(false)
	b.RefusedUnasked(tool, object{}, "unsafe_blocked")
	s := newSite(t)
	s.RefusedUnasked(tool, object{"filter": "nothing"}, "no user's read")
	s.RefusedUnasked(tool, object{"filter": "~x"}, "bad filter")
}

func TestAStoppedTestGoesOnAfterANewCard(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.get("/notes/1", "/notes/2", "/bills/1", "/bills/2")
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	s.OnWait = func() {
		if len(s.Waits) == 4 {
			stop()
		}
	}
	s.WantIn(s.Call(ctx, tool, object{}, tooltest.Approve).Text,
		"1 exposed", "sent 4 of 12", "the tester stopped it", "still to do: 6 cells")

	if again := s.Denied(tool, object{"restart": true}); len(again.Cards[0].Requests) != 12 {
		t.Errorf("starting again has %d requests", len(again.Cards[0].Requests))
	}
	card, result := s.Sends(tool, object{})
	s.WantIn(fmt.Sprintln(len(card.Requests), "requests", card.Overview), "8 requests", "goes on")
	s.WantIn(result, "2 exposed, 6 denied")
	if sent := slices.Compact(slices.Sorted(slices.Values(s.served))); len(sent) != 12 || len(s.served) != 12 {
		t.Errorf("sent %q", s.served)
	}
	if next := s.Denied(tool, object{}); len(next.Cards[0].Requests) != 12 {
		t.Errorf("the next test has %d requests", len(next.Cards[0].Requests))
	}
}

func TestACardTakesTwoThousandRequests(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for i := range 700 {
		s.browse("alice", fmt.Sprintf("GET /notes/1?%c%c=1", 'a'+i/26%26, 'A'+i%26)+strings.Repeat("&z", i/676))
	}
	card := s.Denied(tool, object{}).Cards[0]
	s.WantIn(fmt.Sprintln(len(card.Requests), card.Overview), "1998 [666 addresses", "about 7 minutes", "34 more addresses wait")
}

func TestYesterdaysCaptureIsSentWithTodaysSessions(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.get("/notes/1", "/bills/1", "/bills/2")
	for _, user := range []string{"alice", "bob"} {
		s.endSessions(user)
		s.logIn(user)
	}
	s.Ends(events.OK, tool, object{}, "1 exposed, 5 denied")
	s.WantIn(s.Check(t.Context(), tooltest.Approve, s.cells()[0].Exchange, "", "identity").Text,
		"statuses: baseline 200; anonymous 401; identity 200", "is exposed: bob gets")
}

func TestADeadSessionProvesNothingAndItsCellsWait(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.get("/notes/1", "/bills/1", "/bills/2", "/other/2", "/more/1", "/more/2")
	s.endSessions("bob")
	s.Ends(events.OK, tool, object{}, "it stopped: bob's session is dead")
	s.WantNotIn(s.grid(), "bob denied", "exposed", "alice denied")

	s.logIn("bob")
	s.Ends(events.OK, tool, object{}, "4 exposed, 8 denied")
}

func TestASessionThatIsRefusedWithoutALoginPageIsFoundDead(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.refusal = http.StatusOK
	s.get("/notes/1", "/bills/1", "/bills/2", "/other/2")
	s.endSessions("bob")
	s.Ends(events.OK, tool, object{}, "2 denied, 6 skipped")
	s.WantIn(strings.Join(s.Denied(tool, object{}).Cards[0].Warnings, "\n"), "bob's session is dead")
}

func TestWithNoLiveSessionThereIsNoCard(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.get("/notes/1", "/notes/2")
	s.browse("bob", "POST /logout")
	card := s.Denied(tool, object{}).Cards[0]
	s.WantIn(strings.Join(card.Warnings, "\n"), "bob's session is dead", "/login bob")
	s.WantNotIn(fmt.Sprint(card.Requests), s.newest["bob"])
	s.browse("alice", "POST /logout")
	s.RefusedUnasked(tool, object{}, "alice and bob must log in again")
}

func TestExpectedAccessMakesNoFindingInARetest(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.get("/notes/1")
	s.Ends(events.OK, tool, object{}, "1 exposed")
	s.Must(s.Store.Access.Expect(t.Context(), s.cells()[0], true))
	s.WantNotIn(s.Ends(events.OK, tool, object{}, "1 shared"), "findings")
	if found := s.Findings(); len(found) != 1 || found[0].State != finding.Dismissed {
		t.Errorf("%+v", found)
	}
	s.get("/notes/3")
	s.Ends(events.OK, tool, object{}, "1 exposed, 1 shared")
	if found := s.Findings(); len(found) != 1 || found[0].State != finding.Open {
		t.Errorf("after another note was exposed: %+v", found)
	}
}

func TestAModelsFilterAndResultHideWhatTheModeHides(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Vault.SetMode(privacy.Strict)
	s.get("/notes/1", "/cards/1")
	s.RefusedUnasked(tool, object{"filter": "~bs alice.person"}, "no user's read")
	s.Ends(events.OK, tool, object{}, "1 exposed")
	s.WantNotIn(s.Seen(), s.Demo.Target.Host)
	s.WantIn(s.Command(t.Context(), tooltest.Approve, tool, object{"filter": "~bs alice.person"}).Text, "sent 3 of 3")
}
