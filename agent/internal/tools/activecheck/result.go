package activecheck

import (
	"fmt"
	"slices"
	"strings"

	"belay/agent/internal/checks/active"
	"belay/agent/internal/send"
	"belay/agent/internal/tools"
	"belay/agent/internal/tools/phrase"
	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/privacy"
)

// A result is what a run came to.
type result struct {
	plan     *plan
	outcomes []outcome
	sent     []send.Sent
	stop     error
	calls    []string // Burp lists each call to Collaborator only once, so all that a poll got is passed on
}

// An outcome is what the checks of one exchange came to.
type outcome struct {
	planned
	active.Report
	ids    []int64 // of its findings
	closed []int64 // the leads
}

// LeftFormat is the line of a result that says how many endpoints wait for the next card, and the exchange after which it starts.
const LeftFormat = "%d more endpoints are left; call again with after %d"

// output has a line that sums up the checks, and then one for each finding and note.
func (r *result) output() tools.Output {
	summary, details := r.summary(), "\n"+strings.Join(r.details(), "\n")
	provenance := r.plan.exchanges[0].Subject.Provenance
	return tools.Clipped(func(redactor *privacy.Redactor) privacy.Clean {
		if provenance != "" { // the details name inputs, which a model may have written
			return privacy.Join(redactor.Text(summary), redactor.StoredDraft(httpmsg.Draft{Text: details, Provenance: provenance}))
		}
		return redactor.Text(summary + details)
	})
}

func (r *result) summary() string {
	var ids []int64
	whole := 0
	for _, o := range r.outcomes {
		ids = append(ids, o.ids...)
		if len(o.Ran) == len(o.Checks()) {
			whole++
		}
	}
	what := fmt.Sprint("#", r.plan.exchanges[0].Subject.ID)
	if r.plan.byFilter {
		what = phrase.Count(r.plan.endpoints, "endpoint", "endpoints")
		if unfinished := len(r.plan.exchanges) - whole; unfinished > 0 {
			what += fmt.Sprintf(" (%d not to the end)", min(unfinished, r.plan.endpoints))
		}
	}
	found := "nothing proved"
	slices.Sort(ids)
	if len(ids) > 0 {
		found = phrase.Count(len(slices.Compact(ids)), "finding", "findings")
	}
	summary := fmt.Sprintf("%s: %s; sent %d, #%d to #%d", what, found, len(r.sent), r.sent[0].ID, r.sent[len(r.sent)-1].ID)
	if r.stop != nil {
		summary += "; stopped early: " + strings.ReplaceAll(r.stop.Error(), "\n", "; ")
	}
	if departures := send.DescribeDepartures(r.sent); departures != "" {
		summary += "; " + departures
	}
	return summary
}

// These keep the result of a long plan readable. The findings are in the list, and the map shows what is not yet checked.
const (
	mostFindings = 15
	mostNotes    = 8
)

func (r *result) details() (lines []string) {
	if r.plan.waiting > 0 && r.stop == nil {
		lines = append(lines, fmt.Sprintf(LeftFormat, r.plan.waiting, r.plan.last))
	}
	var notes, closed []string
	for _, o := range r.outcomes {
		notes = append(notes, o.Notes...)
		for _, id := range o.closed {
			closed = append(closed, fmt.Sprint("f", id))
		}
		if o.x.Stripped {
			notes = append(notes, fmt.Sprintf("#%d: %s; this result may not be what that login gets", o.x.ID, httpmsg.StrippedRemark))
		}
		if !r.plan.byFilter {
			lines = append(lines, "statuses: "+o.Statuses)
			notes = append(notes, o.Verdicts...)
		}
	}
	lines = append(lines, firstOf(r.findingLines(), mostFindings, "findings; the list of findings has all")...)
	if closed != nil {
		lines = append(lines, "closed, as their checks found nothing: "+strings.Join(closed, ", "))
	}
	if r.plan.byFilter {
		notes = firstOf(notes, mostNotes, "notes like these")
	}
	return slices.Concat(lines, notes, r.plan.remarks, r.calls)
}

// findingLines has a line for each finding, the gravest first.
func (r *result) findingLines() (lines []string) {
	listed := map[int64]bool{}
	for severity := finding.High; severity >= finding.Info; severity-- {
		for _, o := range r.outcomes {
			for i, f := range o.Findings {
				if f.Severity == severity && !listed[o.ids[i]] {
					listed[o.ids[i]] = true
					lines = append(lines, fmt.Sprintf("%s: %s (f%d, #%d). %s",
						f.Severity, f.Title, o.ids[i], f.Evidence[0].Exchange, r.about(o, f)))
				}
			}
		}
	}
	return lines
}

// about says what a finding shows, or in a plan of many endpoints only where it is.
func (r *result) about(o outcome, f finding.Finding) string {
	if !r.plan.byFilter {
		return f.Observed
	}
	path, _, _ := strings.Cut(httpmsg.Parse([]byte(o.Subject.Request.String())).Path(), "?")
	return strings.TrimSpace(fmt.Sprintf("%.20s %.200s %.60s", o.Subject.Request.Method, path, f.Trial.Input))
}

func firstOf(lines []string, most int, rest string) []string {
	if len(lines) <= most {
		return lines
	}
	return append(lines[:most], fmt.Sprintf("and %d more %s", len(lines)-most, rest))
}
