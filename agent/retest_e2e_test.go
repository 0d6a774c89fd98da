//go:build e2e

package agent_test

import (
	"bytes"
	"strings"
	"testing"

	"belay/agent"
	"belay/agent/events"
	"belay/internal/finding"
	"belay/internal/ingest"
	"belay/internal/lab"
	"belay/internal/lab/django"
	"belay/internal/lab/gitea"
	"belay/internal/store"
)

func TestRetestOnRealApplications(t *testing.T) {
	for name, browse := range map[string]func(testing.TB) *lab.Session{
		"gitea":  func(t testing.TB) *lab.Session { return gitea.Start(t).Browse() },
		"django": func(t testing.TB) *lab.Session { return django.Start(t).Browse() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			session := browse(t)
			r := findPlanted(t, scenario{application: name, session: session, proxy: session.Proxy(), har: session.HAR()})
			t.Log("with the flaw:", r.retestAll("fixed", true))
			if told := r.retestAll("fixed", false); told["still there"] != len(r.planted) {
				t.Errorf("with the flaw: %v", told)
			}
			session.WithoutFlaw(func() {
				if told := r.retestAll("still there", false); told["fixed"] != len(r.planted) {
					t.Errorf("without the flaw: %v", told)
				}
			})
			// The sessions end, and belay may not log in again. Every refusal now looks like a fix.
			session.WithoutFlaw(session.LogOut)
			t.Log("with dead sessions:", r.retestAll("fixed", false), r.retestAll("fixed", true))
		})
	}
}

// A retester is an engagement with the findings of the local checks, and those of an access test after a flaw was planted.
type retester struct {
	t              *testing.T
	chat           *agent.Chat
	local, planted []finding.Finding
}

func findPlanted(t *testing.T, s scenario) retester {
	e := s.newEngagement(t)
	_, err := ingest.Import(t.Context(), e.Store, bytes.NewReader(s.har), func(warning string) { t.Error("import:", warning) })
	must(t, err)
	_, err = agent.RunChecks(t.Context(), e.Store, store.Query{}, func(agent.CheckProgress) {})
	must(t, err)
	s.truth = s.session.Plant()
	s.testAccess(t, e)
	a, err := agent.New(t.Context(), e, agent.Options{})
	must(t, err)
	t.Cleanup(func() { must(t, a.Close()) })
	r := retester{t: t, chat: a.Chats.Temporary()}
	all, err := e.Store.Findings.All(t.Context())
	must(t, err)
	for _, f := range all {
		if f.Severity == finding.High {
			r.planted = append(r.planted, f)
		} else {
			r.local = append(r.local, f)
		}
	}
	if len(r.planted) == 0 {
		t.Fatal("the planted flaw was not found")
	}
	return r
}

// retestAll retests the planted findings or the others, approving no card but the retest's, and counts the verdicts.
func (r retester) retestAll(wrong string, local bool) map[string]int {
	told := map[string]int{}
	for _, f := range map[bool][]finding.Finding{true: r.local, false: r.planted}[local] {
		var text string
		must(r.t, r.chat.Retest(r.t.Context(), f.ID, nil, func(event events.Event) {
			switch event := event.(type) {
			case *events.Card:
				event.Decide(map[bool]events.Decision{true: events.Approve, false: events.Deny}[event.Tool == "finding_retest"])
			case events.Result:
				text = event.Text
			}
		}))
		verdict := "not sent"
		for _, known := range []string{"fixed", "still there", "cannot tell"} {
			if _, said, _ := strings.Cut(text, ": "); strings.HasPrefix(said, known) {
				verdict = known
			}
		}
		told[verdict]++
		r.t.Logf("%s %s\n%s", f.Title, f.Path, text)
		if verdict == wrong {
			r.t.Errorf("f%d is not %s", f.ID, wrong)
		}
	}
	return told
}
