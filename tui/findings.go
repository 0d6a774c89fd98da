package tui

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"belay/internal/finding"
	"belay/internal/ingest"
	"belay/internal/store"
	"belay/internal/vault"
)

// findingList is the engagement's findings, gravest first, and the one that is being read.
type findingList struct {
	all           []finding.Finding
	shown         []*finding.Finding // into all
	loaded        bool
	open          int // for the status line
	cursor, top   int
	filter        editor
	withDismissed bool
	withoutInfo   bool

	reading openFinding
	undo    []finding.Finding // as each was before a verdict

	loading bool
	pulling bool
	fetched findingsWanted // by the last load
	writing int            // verdicts on their way to the store
	changes int            // numbers them, so that a load from before one is dropped
}

// findingsWanted is all that a load depends on.
type findingsWanted struct {
	revision int64
	changes  int
	list     bool // or only the count
	reading  int64
	asked    bool // false in the zero value, so that there is a first load
}

func (m *model) inFindings() bool {
	return m.focus == onFindings || m.focus == onSift || m.focus == onFinding
}

func (m *model) listFindings() tea.Cmd {
	m.focus = onFindings
	return m.pullIssues(false)
}

// pullIssues asks Burp for its scanner's issues. It says how that went only if the tester asked, since many a Burp has no scanner.
func (m *model) pullIssues(asked bool) tea.Cmd {
	if asked {
		m.flash = "asking Burp…"
		if m.link.State != ingest.Live {
			m.flash = "this belay is not linked to Burp; belay import reads its XML reports"
		}
	}
	if m.link.State != ingest.Live || m.findings.pulling {
		return nil
	}
	m.findings.pulling = true
	return func() tea.Msg {
		added, err := m.Syncer.PullAfterSync(m.ctx, ingest.Issues)
		return result(act(func(m *model) {
			m.findings.pulling = false
			m.findings.changes++
			if asked && err != nil {
				m.flash = err.Error()
			} else if asked {
				m.flash = fmt.Sprintf("new issues from Burp: %d", added)
			}
		}))
	}
}

// loadFindings reads again whatever the screen shows of them, if that may have changed.
func (m *model) loadFindings() tea.Cmd {
	l := &m.findings
	wanted := findingsWanted{revision: m.link.Revision, changes: l.changes, list: m.inFindings(), asked: true}
	if m.focus == onFinding {
		wanted.reading = l.reading.ID
	}
	if l.loading || l.writing > 0 || wanted == l.fetched {
		return nil
	}
	l.loading, l.fetched = true, wanted
	return func() tea.Msg {
		got := m.readFindings(wanted)
		return result(act(func(m *model) {
			if l.loading = false; wanted.changes == l.changes {
				m.takeFindings(wanted, got)
			}
		}))
	}
}

type findingsRead struct {
	open  int
	all   []finding.Finding
	one   finding.Finding
	texts vault.RedactedFinding
	err   error
}

func (m *model) readFindings(wanted findingsWanted) (got findingsRead) {
	got.open, got.err = m.Store.Findings.CountOpen(m.ctx)
	if wanted.list && got.err == nil {
		got.all, got.err = m.Store.Findings.All(m.ctx)
	}
	if wanted.reading != 0 && got.err == nil {
		got.one, got.texts, got.err = m.Finding(m.ctx, wanted.reading)
	}
	return got
}

func (m *model) takeFindings(wanted findingsWanted, got findingsRead) {
	l, gone := &m.findings, errors.Is(got.err, store.ErrNoFinding)
	if got.err != nil {
		if m.flash = got.err.Error(); !gone {
			return
		}
	}
	if l.open = got.open; wanted.list {
		selected := l.selected().ID
		l.all, l.loaded = got.all, true
		l.sift(selected)
	}
	switch {
	case m.focus != onFinding || wanted.reading != l.reading.ID:
	case gone:
		m.focus = onFindings
	default:
		l.reading.fill(got.one, got.texts)
	}
}

// selected returns the zero finding if no row is shown.
func (l *findingList) selected() finding.Finding {
	if len(l.shown) == 0 {
		return finding.Finding{}
	}
	return *l.shown[l.cursor]
}

func (l *findingList) move(n int) { l.cursor = max(0, min(l.cursor+n, len(l.shown)-1)) }

// sift keeps the cursor on a finding if that is still shown, so that a scan does not change what a key acts on.
func (l *findingList) sift(keep int64) {
	words := strings.Fields(strings.ToLower(l.filter.text()))
	l.shown = l.shown[:0]
	for i := range l.all {
		f := &l.all[i]
		if f.State == finding.Dismissed && !l.withDismissed || f.Severity == finding.Info && l.withoutInfo || !findingHas(f, words) {
			continue
		}
		if f.ID == keep {
			l.cursor = len(l.shown)
		}
		l.shown = append(l.shown, f)
	}
	l.move(0)
}

// findingHas takes a severity, a state or a source as that alone: "low" is not in "allows".
func findingHas(f *finding.Finding, words []string) bool {
	if len(words) == 0 {
		return true
	}
	labels := []string{f.Severity.String(), string(f.State), string(f.Source)}
	text := strings.ToLower("f" + strconv.FormatInt(f.ID, 10) + " " + strings.Join(labels, " ") + " " + f.Title + " " + f.Target.Host + f.Path + " cwe-" + strconv.Itoa(f.CWE))
	for _, word := range words {
		word, negated := strings.CutPrefix(word, "!")
		has := strings.Contains(text, word)
		switch word {
		case "high", "medium", "low", "info", "open", "confirmed", "dismissed", "check", "model", "burp", "tester":
			has = slices.Contains(labels, word)
		}
		if has == negated && word != "" {
			return false
		}
	}
	return true
}

func gravestFirst(a, b finding.Finding) int {
	return cmp.Or(cmp.Compare(b.Severity, a.Severity), cmp.Compare(b.Confidence, a.Confidence), cmp.Compare(a.ID, b.ID))
}

// amend shows a verdict before the store has it.
func (l *findingList) amend(f finding.Finding) {
	for i := range l.all {
		if l.all[i].ID == f.ID {
			l.all[i].State, l.all[i].Severity = f.State, f.Severity
		}
	}
	slices.SortFunc(l.all, gravestFirst)
	if l.sift(f.ID); l.reading.ID == f.ID {
		l.reading.State, l.reading.Severity = f.State, f.Severity
	}
}
