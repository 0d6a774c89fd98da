package tui

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"belay/internal/finding"
	"belay/internal/store"
	"belay/tui/view"
)

var (
	exchangeWord   = regexp.MustCompile(`^[@#](\d{1,18})$`)
	errFindingForm = errors.New("name an exchange and give a title, as in /finding @12 high Orders of other users can be read")
)

// recordFinding keeps the tester's own. Lines after the first say what they observed.
func (m *model) recordFinding(argument string) (tea.Cmd, error) {
	first, rest, _ := strings.Cut(argument, "\n")
	f := finding.Finding{Severity: finding.Medium, Confidence: 100, Source: finding.Tester, State: finding.Confirmed, Observed: strings.TrimSpace(rest)}
	words, rated := strings.Fields(first), false
	for ; len(words) > 0; words = words[1:] {
		if match := exchangeWord.FindStringSubmatch(words[0]); match != nil {
			id, _ := strconv.ParseInt(match[1], 10, 64) // 18 digits always fit
			f.Evidence = append(f.Evidence, finding.Evidence{Exchange: id, Part: finding.Request})
		} else if severity, err := finding.ParseSeverity(words[0]); err == nil && !rated && strings.EqualFold(words[0], severity.String()) {
			f.Severity, rated = severity, true // but "Information leak" is a title
		} else {
			break
		}
	}
	if f.Title = strings.Join(words, " "); f.Title == "" || len(f.Evidence) == 0 {
		return nil, errFindingForm
	}
	return m.inOrder(func(ctx context.Context) tea.Msg {
		said, err := keepOwnFinding(ctx, m.Store, f)
		if err != nil {
			return failed(fmt.Errorf("%w; ↑ brings the command back", err))
		}
		return result(act(func(m *model) {
			m.findings.changes++
			m.say(view.Notice(said))
		}))
	}), nil
}

func keepOwnFinding(ctx context.Context, st *store.Store, f finding.Finding) (said string, err error) {
	for i, e := range f.Evidence {
		x, err := st.Exchanges.Get(ctx, e.Exchange)
		if err != nil {
			return "", err
		}
		if i == 0 {
			f.Target, f.Path = x.Target, store.Summarize(x).Path
		}
	}
	f.Key = finding.KeyOf("tester", f.Target, f.Path, strings.ToLower(f.Title), f.Observed)
	ids, added, err := st.Findings.Record(ctx, f)
	if err != nil {
		return "", err
	}
	if added == 0 {
		return fmt.Sprintf("that is already f%d; F3 lists the findings", ids[0]), nil
	}
	return fmt.Sprintf("recorded as f%d, %s; F3 lists the findings", ids[0], f.Severity), nil
}
