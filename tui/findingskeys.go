package tui

import (
	"context"
	"fmt"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"belay/internal/finding"
)

func findingListKeys() []binding {
	flip := func(which func(*findingList) *bool) func(*model) tea.Cmd {
		return act(func(m *model) {
			*which(&m.findings) = !*which(&m.findings)
			m.findings.sift(m.findings.selected().ID)
		})
	}
	return append([]binding{
		{[]string{"enter"}, "Enter", "read the finding", "read", act((*model).readFinding)},
		{[]string{"/"}, "/", "filter by words of the title or URL, a severity, state, source or CWE; !word leaves out", "filter", focusOn(onSift)},
		{[]string{"D"}, "D", "show or hide what is dismissed", "", flip(func(l *findingList) *bool { return &l.withDismissed })},
		{[]string{"I"}, "I", "hide or show what is only info", "", flip(func(l *findingList) *bool { return &l.withoutInfo })},
		{[]string{"R"}, "R", "ask Burp for its scanner's issues again", "", func(m *model) tea.Cmd { return m.pullIssues(true) }},
		{[]string{"esc", "q"}, "Esc", "drop the filter, or go to the chat; also q", "", act(func(m *model) {
			if m.focus = onComposer; m.findings.filter.text() != "" {
				m.dropFindingFilter()
			}
		})},
	}, motion(func(m *model, n int) { m.findings.move(n) }, func(m *model, toEnd bool) {
		if m.findings.cursor = 0; toEnd {
			m.findings.move(len(m.findings.shown))
		}
	})...)
}

func findingFilterKeys() []binding {
	return []binding{
		{[]string{"enter", "tab", "down"}, "Enter", "keep the filter", "keep", focusOn(onFindings)},
		{[]string{"esc"}, "Esc", "drop the filter", "drop", act((*model).dropFindingFilter)},
	}
}

func (m *model) dropFindingFilter() {
	m.focus = onFindings
	m.findings.filter.set("")
	m.findings.sift(m.findings.selected().ID)
}

func (m *model) typeInFindingFilter(key tea.KeyMsg) tea.Cmd {
	m.findings.filter.key(key)
	m.findings.cursor = 0
	m.findings.sift(0)
	return nil
}

// verdictKeys work on a row of the list and in an open finding alike.
func verdictKeys() []binding {
	judge := func(state finding.State) func(*model) tea.Cmd {
		return withFinding(func(m *model, f finding.Finding) tea.Cmd { return m.giveVerdict(f, state, f.Severity) })
	}
	rate := func(step finding.Severity) func(*model) tea.Cmd {
		return withFinding(func(m *model, f finding.Finding) tea.Cmd {
			return m.giveVerdict(f, f.State, max(finding.Info, min(f.Severity+step, finding.High)))
		})
	}
	return []binding{
		{[]string{"c"}, "c", "confirm it", "confirm", judge(finding.Confirmed)},
		{[]string{"d"}, "d", "dismiss it; no later scan brings it back", "dismiss", judge(finding.Dismissed)},
		{[]string{"e"}, "e", "open its evidence at the quote", "evidence", withFinding(func(m *model, f finding.Finding) tea.Cmd { return m.openEvidence(f.ID, 0) })},
		{[]string{"@"}, "@", "discuss it: attach it and its evidence to the draft", "discuss", withFinding((*model).discussFinding)},
		{[]string{"o"}, "o", "reopen it", "", judge(finding.Open)},
		{[]string{"+", "="}, "+", "raise its severity", "", rate(1)},
		{[]string{"-"}, "-", "lower its severity", "", rate(-1)},
		{[]string{"u"}, "u", "undo the last verdict or change of severity", "", (*model).undoVerdict},
		{[]string{"tab", "f3"}, "Tab", "back to the chat; also F3", "chat", focusOn(onComposer)},
	}
}

func withFinding(do func(*model, finding.Finding) tea.Cmd) func(*model) tea.Cmd {
	return func(m *model) tea.Cmd {
		f := m.findings.selected()
		if m.focus == onFinding {
			f = m.findings.reading.Finding
		}
		if f.ID == 0 {
			return nil
		}
		return do(m, f)
	}
}

func (m *model) giveVerdict(was finding.Finding, state finding.State, severity finding.Severity) tea.Cmd {
	now := was
	now.State, now.Severity = state, severity
	if m.flash = fmt.Sprintf("f%d is %s, %s", now.ID, severity, state); state == was.State && severity == was.Severity {
		return nil
	}
	m.flash += "; u undoes"
	m.findings.undo = append(m.findings.undo, was)
	return m.keepVerdict(was, now)
}

func (m *model) undoVerdict() tea.Cmd {
	l := &m.findings
	for len(l.undo) > 0 {
		before := l.undo[len(l.undo)-1]
		l.undo = l.undo[:len(l.undo)-1]
		if i := slices.IndexFunc(l.all, func(f finding.Finding) bool { return f.ID == before.ID }); i >= 0 {
			m.flash = fmt.Sprintf("f%d is %s, %s again", before.ID, before.Severity, before.State)
			return m.keepVerdict(l.all[i], before)
		}
	}
	m.flash = "there is nothing to undo"
	return nil
}

// keepVerdict stores only what changed, so that a confirmed finding still follows Burp's rating.
func (m *model) keepVerdict(was, now finding.Finding) tea.Cmd {
	l := &m.findings
	l.amend(now)
	l.writing++
	l.changes++
	return m.inOrder(func(ctx context.Context) tea.Msg {
		var err error
		if now.State != was.State {
			err = m.Store.Findings.SetState(ctx, now.ID, now.State)
		} else {
			err = m.Store.Findings.SetSeverity(ctx, now.ID, now.Severity)
		}
		return result(act(func(m *model) {
			if l.writing--; err != nil {
				m.flash = "that was not kept: " + err.Error()
			}
		}))
	})
}
