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

// A row is a finding in the list. It has a copy of all that a filter reads, so that a long list is filtered in a frame's time.
type row struct {
	*finding.Finding
	labels          string // its severity, state and source
	text            string // all that a word can match, in lower case
	dismissed, info bool
}

func rowOf(f *finding.Finding) row {
	labels := f.Severity.String() + " " + string(f.State) + " " + string(f.Source)
	text := strings.ToLower(labels + " f" + strconv.FormatInt(f.ID, 10) + " " + f.Title + " " + f.Target.Host + f.Path +
		" cwe-" + strconv.Itoa(f.CWE))
	return row{
		Finding: f, labels: text[:len(labels)], text: text,
		dismissed: f.State == finding.Dismissed, info: f.Severity == finding.Info,
	}
}

// rowsOf returns findings as rows, gravest first. That takes a while for many, and so is done in the background.
// It lays the rows and their texts out in memory in the order in which a filter reads them.
func rowsOf(findings []*finding.Finding) []*row {
	slices.SortFunc(findings, byGravity)
	laidOut, rows := make([]row, len(findings)), make([]*row, len(findings))
	var texts strings.Builder
	for i, f := range findings {
		laidOut[i] = rowOf(f)
		texts.WriteString(laidOut[i].text)
	}
	rest := texts.String()
	for i := range laidOut {
		r := &laidOut[i]
		r.labels, r.text, rest = rest[:len(r.labels)], rest[:len(r.text)], rest[len(r.text):]
		rows[i] = r
	}
	return rows
}

func gravestFirst(a, b *row) int { return byGravity(a.Finding, b.Finding) }

func byGravity(a, b *finding.Finding) int {
	return cmp.Or(cmp.Compare(b.Severity, a.Severity), cmp.Compare(b.Confidence, a.Confidence), cmp.Compare(a.ID, b.ID))
}

// matches compares a word that names a severity, a state or a source only with those, so "low" does not match "allows".
func (f *row) matches(words ui.Words) bool {
	for _, word := range words {
		word, negated := strings.CutPrefix(word, "!")
		searched := f.text
		switch word {
		case "high", "medium", "low", "info", "open", "confirmed", "dismissed", "check", "model", "burp", "tester":
			searched = f.labels
		}
		if strings.Contains(searched, word) == negated && word != "" {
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
