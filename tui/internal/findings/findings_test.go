package findings

import (
	"context"
	"errors"
	"testing"

	"belay/internal/evidence"
	"belay/internal/finding"
	"belay/internal/report"
	"belay/internal/store"
	"belay/tui/internal/ui"
	"belay/tui/internal/ui/uitest"
)

// A memory holds findings, each at the index of its id less one. It is the component's Store and Engagement.
type memory struct {
	Engagement
	findings []finding.Finding
	failure  error // of Triage
}

func (m *memory) CountOpen(context.Context) (int, error) { return len(m.findings), nil }

// Changes has the verdicts that were stored, so it does not take back one that failed.
func (m *memory) Changes(_ context.Context, since int64) (store.FindingChanges, error) {
	changes := store.FindingChanges{Whole: since == 0, Next: 1}
	for _, f := range m.findings {
		if changes.Whole || m.failure == nil {
			changes.Changed = append(changes.Changed, &f)
		}
	}
	return changes, nil
}

func (m *memory) Get(_ context.Context, id int64) (finding.Finding, error) {
	if int(id) > len(m.findings) {
		return finding.Finding{}, store.ErrNoFinding
	}
	return m.findings[id-1], nil
}

func (m *memory) Finding(_ context.Context, id int64) (finding.Finding, report.Entry, error) {
	proof := evidence.Proof{Exchange: 4, Asked: "as bob", Response: evidence.Message{{Text: "a\nb"}, {Text: "c", Marked: true}}}
	entry := report.Entry{Title: "redacted title", Observed: `issue \#7`, IsMarkdown: true, Proofs: []evidence.Proof{proof}}
	return m.findings[id-1], entry, nil
}

func (m *memory) Triage(_ context.Context, _, now finding.Finding) error {
	if m.failure == nil {
		m.findings[now.ID-1] = now
	}
	return m.failure
}

func open(t *testing.T) (*memory, *uitest.Root) {
	m := &memory{findings: []finding.Finding{
		{ID: 1, Title: "Allows framing", Severity: finding.Medium, State: finding.Open},
		{ID: 2, Title: "Grave", Severity: finding.High, State: finding.Open},
	}}
	m.findings[1].Evidence = []finding.Evidence{{Exchange: 4}, {Exchange: 4}, {Exchange: 5}, {Exchange: 6}}
	f := New(t.Context(), m, store.Exchanges{}, m)
	r := uitest.New(t, f.Scenes()...)
	r.After = func() ui.Intent { return f.Load(r.State) }
	r.Do(f.Open(r.State))
	return m, r
}

func TestAVerdictIsStoredAndCanBeUndone(t *testing.T) {
	m, r := open(t)
	r.Press("d")
	r.Says("f2 is high, dismissed; u undoes")
	r.Shows("1 dismissed (D)", "!Grave")
	r.Press("+u", "u")
	if a, b := m.findings[0], m.findings[1]; a.Severity != finding.Medium || b.State != finding.Open {
		t.Errorf("the store has %+v and %+v", a, b)
	}
	r.Press("u")
	r.Says("nothing to undo")
}

func TestAVerdictThatIsNotStoredIsTakenBack(t *testing.T) {
	m, r := open(t)
	m.failure = errors.New("disk full")
	r.Press("c")
	r.Says("the change was not saved: disk full")
	r.Shows("!confirmed")
}

func TestTheFilterTakesASeverityAsThatAlone(t *testing.T) {
	_, r := open(t)
	r.Press("/low")
	r.Shows("Nothing matches")
	r.Press("esc", "/!high")
	r.Shows("Allows framing", "!Grave")
}

func TestAnOpenFindingShowsOnlyRedactedTextAndAttachesOnlyIDs(t *testing.T) {
	_, r := open(t)
	r.Press("enter")
	r.Shows("f2 high", "redacted title", "!Grave", "issue #7", "evidence 1: #4", "as bob", "  a\n> b«c»")
	r.Press("@")
	r.Asks(ui.Attach{Finding: 2, Exchanges: []int64{4, 5}})
	r.Press("n") // there is only one piece
	r.Shows("evidence 1: #4 · Enter opens it", "!n goes to it")
}

func TestAFindingThatIsOpenedFromElsewhereGoesBackThere(t *testing.T) {
	m, _ := open(t)
	f := New(t.Context(), m, store.Exchanges{}, m)
	r := uitest.New(t, f.Scenes()...)
	r.After = func() ui.Intent { return f.Load(r.State) }
	r.Do(f.OpenOne(r.State, 9))
	r.Says("no such finding")
	r.Do(f.OpenOne(r.State, 1))
	r.Shows("f1 medium", "redacted title")
	r.Press("esc")
	if r.State.Focus != ui.Composer {
		t.Errorf("the focus is in %q", r.State.Focus)
	}
}

func TestATestersOwnFindingIsParsed(t *testing.T) {
	f, err := parseOwn("high #1 @2 Information low\nSeen as bob")
	if err != nil || f.Title != "Information low" || f.Severity != finding.High ||
		len(f.Evidence) != 2 || f.Observed != "Seen as bob" {
		t.Errorf("got %+v, %v", f, err)
	}
	for _, argument := range []string{"no exchange", "@1 high"} {
		if _, err := parseOwn(argument); err == nil {
			t.Errorf("%q was taken", argument)
		}
	}
}

func TestTheListShowsTheLastRetest(t *testing.T) {
	m, r := open(t)
	r.Shows("!fixed", "!still there")
	m.findings[0].Retests = []finding.Retest{{Fixed: true}}
	r.Press("c")
	r.Shows("medium ○ Allows")
	r.Press("down")
	r.Shows("○ fixed", "!partly")
	m.findings[0].Includes, m.findings[1].Retests = []int64{2}, []finding.Retest{{}}
	r.State.Burp.Revision++
	r.Press("down")
	r.Shows("medium ! Allows", "partly fixed")
	r.Press("up")
	r.Shows("still there · ↳ part of f1")
}

func TestFindingsWithOneTitleAreToldApartInANarrowList(t *testing.T) {
	m, r := open(t)
	for _, last := range []string{"comments", "labels", "assets"} {
		f := finding.Finding{Title: "Guessable id worth an access check", Path: "/{owner}/{repo}/issues/{id}/" + last}
		f.ID, f.Severity, f.State = int64(len(m.findings)+1), finding.Low, finding.Open
		m.findings = append(m.findings, f)
	}
	r.State.SideWidth = 44
	r.State.Burp.Revision++
	r.Press("g")
	r.Shows("/comments", "/labels", "/assets", "1 high · 1 medium · 3 low")
}
