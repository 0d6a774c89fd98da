package findings

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"belay/internal/finding"
	"belay/tui/internal/ui"
	"belay/tui/view"
)

// A row is a finding in the list.
type row struct {
	*finding.Finding
	text string // what a filter reads of it, in lower case, but for what a verdict can change
}

// rowsOf returns findings as rows, gravest first. That takes a while for many, and so is done in the background.
func rowsOf(findings []*finding.Finding) []*row {
	rows := make([]*row, len(findings))
	for i, f := range findings {
		text := "f" + strconv.FormatInt(f.ID, 10) + " " + string(f.Source) + " " + f.Title + " " + f.Target.Host + f.Path +
			" cwe-" + strconv.Itoa(f.CWE)
		rows[i] = &row{Finding: f, text: strings.ToLower(text)}
	}
	slices.SortFunc(rows, gravestFirst)
	return rows
}

func gravestFirst(a, b *row) int {
	return cmp.Or(cmp.Compare(b.Severity, a.Severity), cmp.Compare(b.Confidence, a.Confidence), cmp.Compare(a.ID, b.ID))
}

// matches compares a word that names a severity, a state or a source only with those, so "low" does not match "allows".
func (f *row) matches(words ui.Words) bool {
	for _, word := range words {
		word, negated := strings.CutPrefix(word, "!")
		var has bool
		switch word {
		case "high", "medium", "low", "info", "open", "confirmed", "dismissed", "check", "model", "burp", "tester":
			has = word == f.Severity.String() || word == string(f.State) || word == string(f.Source)
		default:
			has = strings.Contains(f.text, word) || strings.HasPrefix(f.Severity.String(), word) ||
				strings.HasPrefix(string(f.State), word)
		}
		if has == negated && word != "" {
			return false
		}
	}
	return true
}

// A tally is what drawing needs to know of all the rows. It is kept up to date, so that a frame reads only those in view.
type tally struct {
	bySeverity [finding.High + 1]int // of those that are not dismissed
	dismissed  int
	titles     map[string]int
	hosts      view.Hosts
	wholes     map[*row]bool // those that include others
}

func newTally() tally {
	return tally{titles: map[string]int{}, hosts: view.Hosts{}, wholes: map[*row]bool{}}
}

// count adds a row (1) or takes it away (-1).
func (t *tally) count(f *row, n int) {
	if f.State == finding.Dismissed {
		t.dismissed += n
	} else {
		t.bySeverity[f.Severity] += n
	}
	t.titles[f.Title] += n
	t.hosts[f.Target] += n
	if n > 0 && len(f.Includes) > 0 {
		t.wholes[f] = true
	} else if n < 0 {
		delete(t.wholes, f)
	}
}
