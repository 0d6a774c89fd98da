package background

import (
	"fmt"
	"slices"
	"sync"

	"belay/internal/finding"
	"belay/internal/ingest"
)

// findingsNews is empty unless a new finding is worth an interruption.
func findingsNews(fresh []finding.Finding) string {
	grave := slices.DeleteFunc(fresh, func(f finding.Finding) bool { return f.Severity < finding.Medium })
	switch len(grave) {
	case 0:
		return ""
	case 1:
		return "New finding: " + grave[0].Title + " (" + grave[0].Severity.String() + ")."
	}
	return "New findings: " + finding.BySeverity(grave) + "."
}

// maxSelected keeps a slip such as "select all" from filling the draft.
const maxSelected = 50

// selectionReport is for the exchanges that the tester has sent to belay.
func selectionReport(ids []int64) Report {
	line := fmt.Sprintf("from Burp: #%d", ids[0])
	if len(ids) > 1 {
		line += fmt.Sprintf(" and %d more", len(ids)-1)
	}
	if len(ids) > maxSelected {
		line += fmt.Sprintf("; a draft takes the first %d", maxSelected)
	}
	return Report{Lines: []string{line}, Attach: ids[:min(len(ids), maxSelected)]}
}

// burpNews remembers what the tester has been told about Burp, so that what recurs with every poll is said once.
type burpNews struct {
	mu           sync.Mutex
	asked        bool // the tester asked for a poll, and is owed an answer
	lastProblem  string
	slowReported []string
	cutReported  bool
}

func (n *burpNews) ask() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.lastProblem = ""
	n.asked = true
}

// of returns the lines that an update is worth.
func (n *burpNews) of(update ingest.Update, o Options) (lines []string, link string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	pulled := update.Pulled
	if n.cutReported {
		pulled.Cut = 0
	}
	n.cutReported = n.cutReported || pulled.Cut > 0
	lines = pulled.Warnings()
	switch {
	case update.State == ingest.Slow:
		if slices.Contains(n.slowReported, update.Problem) {
			return lines, ""
		}
		n.slowReported = append(n.slowReported, update.Problem)
		return lines, update.Problem
	case update.State == ingest.Live && (n.lastProblem != "" || n.asked):
		link = "Burp is linked"
	case update.Problem != n.lastProblem:
		link = update.Problem + nextStep(update.State, o)
	}
	n.lastProblem = update.Problem
	n.asked = false
	return lines, link
}

func nextStep(state ingest.State, o Options) string {
	switch state {
	case ingest.Down, ingest.StoreFailed:
		return ". belay keeps trying"
	case ingest.Denied:
		return ". Polling is paused; " + o.AskAgain
	case ingest.OtherProject:
		return ". Polling is paused. If it is this client's, " + o.AcceptProject + "; if not, start belay with another --engagement"
	}
	return ""
}
