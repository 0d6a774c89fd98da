package findings

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"belay/internal/finding"
	"belay/internal/lazyregexp"
	"belay/tui/internal/ui"
)

// RecordCommand is /finding.
func (f *Findings) RecordCommand(_ ui.State, argument string) (ui.Intent, error) {
	own, err := parseOwn(argument)
	if err != nil {
		return nil, err
	}
	return ui.InOrder(func(ctx context.Context) ui.Intent {
		id, isNew, err := f.engagement.RecordFinding(ctx, own)
		if err != nil {
			return ui.Fail(fmt.Errorf("%w; ↑ brings the command back", err))
		}
		outcome := fmt.Sprintf("that is already f%d", id)
		if isNew {
			outcome = fmt.Sprintf("recorded as f%d, %s", id, own.Severity)
		}
		return ui.All(ui.FindingsChanged{}, ui.Notice(outcome+"; F3 lists the findings"))
	}), nil
}

var exchangeWord = lazyregexp.New(`^[@#](\d{1,18})$`)

// parseOwn reads the argument of /finding. The lines after its first say what the tester observed.
func parseOwn(argument string) (finding.Finding, error) {
	first, rest, _ := strings.Cut(argument, "\n")
	f := finding.Finding{
		Severity: finding.Medium, Confidence: 100, Source: finding.Tester, State: finding.Confirmed, Observed: strings.TrimSpace(rest),
	}
	words := strings.Fields(first)
	for rated := false; len(words) > 0; words = words[1:] {
		if match := exchangeWord().FindStringSubmatch(words[0]); match != nil {
			id, _ := strconv.ParseInt(match[1], 10, 64) // 18 digits always fit
			f.Evidence = append(f.Evidence, finding.Evidence{Exchange: id, Part: finding.Request})
			continue
		}
		// Only a severity's own name counts, since "Information leak" is a title.
		severity, err := finding.ParseSeverity(words[0])
		if err != nil || rated || !strings.EqualFold(words[0], severity.String()) {
			break
		}
		f.Severity = severity
		rated = true
	}
	f.Title = strings.Join(words, " ")
	if f.Title == "" || len(f.Evidence) == 0 {
		return f, errors.New("name an exchange and give a title, as in /finding @12 high Orders of other users can be read")
	}
	return f, nil
}
