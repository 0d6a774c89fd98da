package active

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"belay/agent/internal/checks/judge"
	"belay/internal/endpoint"
	"belay/internal/finding"
	"belay/internal/httpmsg"
)

// Both confidences are above those of the local checks' findings, which these replace.
const (
	confidenceProved = 95
	confidenceLikely = 85
)

// A Result is the response to a probe.
type Result struct {
	Purpose
	ID       int64
	Response []byte      // redacted and decoded; empty if there was none
	Access   judge.Proof // for a check of access
}

// A Report is what the responses show.
type Report struct {
	Findings []finding.Finding
	Statuses string   // of each check's responses, as in "baseline 200; quote 500, 200"
	Notes    []string // verdicts on access, and what could not be judged
}

// A judgement holds the responses to one plan while the checks judge them, and collects their report.
type judgement struct {
	Report
	subject          httpmsg.Exchange
	method, template string
	results          []Result
	responses        []response
	baseline         response
}

// Judge compares each result with the first, which is the baseline. The results may be only the start of a plan. From
// the subject it takes the target, the path and the captured response, which must be redacted as the results are.
func Judge(subject httpmsg.Exchange, results []Result) Report {
	request := httpmsg.Parse(subject.Request)
	j := &judgement{subject: subject, method: request.Method(), template: endpoint.Template(request.Path()), results: results}
	for _, r := range results {
		j.responses = append(j.responses, j.responseOf(r))
	}
	j.Statuses = j.statuses()
	if len(results) == 0 || j.responses[0].status == 0 {
		j.note("the baseline got no response to compare with, so nothing was judged")
		return j.Report
	}
	j.baseline = j.responses[0]
	if captured := httpmsg.Parse(subject.Response).Status(); captured != 0 && captured != j.baseline.status && captured != 304 {
		j.note("the baseline #%d got %d where #%d got %d; if the session has expired, log in again and repeat the check",
			j.baseline.id, j.baseline.status, subject.ID, captured)
	}
	for _, c := range allChecks() {
		for i, r := range results {
			if r.Check == c.name.String() && !r.Control && j.responses[i].status != 0 {
				c.judge(j, i)
			}
		}
	}
	slices.SortStableFunc(j.Findings, func(a, b finding.Finding) int { return cmp.Compare(b.Severity, a.Severity) })
	return j.Report
}

// responseOf parses a result. Rate limiting says nothing about the probe, so it counts as no response.
func (j *judgement) responseOf(r Result) response {
	resp := readResponse(r.ID, r.Response)
	switch {
	case !resp.AsksToSlowDown():
		return resp
	case r.Check == "":
		j.note("the baseline #%d got %d, so the captured response took its place", resp.id, resp.status)
		return readResponse(j.subject.ID, j.subject.Response)
	}
	j.note("#%d got %d and is not sent twice, so that part of %s was not judged; run the check again", resp.id, resp.status, r.Check)
	return response{id: r.ID}
}

func (j *judgement) note(format string, args ...any) {
	j.Notes = append(j.Notes, fmt.Sprintf(format, args...))
}

// statuses lists the status of each result under its check.
func (j *judgement) statuses() string {
	var text strings.Builder
	for i, r := range j.results {
		switch {
		case i == 0:
			text.WriteString("baseline ")
		case r.Check != j.results[i-1].Check:
			text.WriteString("; " + r.Check + " ")
		default:
			text.WriteString(", ")
		}
		if status := httpmsg.Parse(r.Response).Status(); status != 0 {
			fmt.Fprint(&text, status)
		} else {
			text.WriteString("no response")
		}
	}
	return text.String()
}

// control returns the response to the control of probe i, and whether there is one.
func (j *judgement) control(i int) (response, bool) {
	if i+1 == len(j.results) || !j.results[i+1].Control {
		return response{}, false
	}
	return j.responses[i+1], j.responses[i+1].status != 0
}

func (j *judgement) key(kind string, where ...string) string {
	return finding.KeyOf(kind, j.subject.Target, where...)
}

// addFinding adds what probe i shows, with a quote from its response.
func (j *judgement) addFinding(i int, quote string, f finding.Finding) {
	probe := j.responses[i].id
	f.Target, f.Path = j.subject.Target, j.template
	f.Source = finding.Check
	f.WrittenIn = j.subject.Draft.Provenance
	f.Steps = slices.Concat([]string{fmt.Sprintf("Send the request of #%d, the baseline.", j.baseline.id)}, f.Steps)
	f.Evidence = []finding.Evidence{
		{Exchange: probe, Part: finding.Response, Quote: quote}, {Exchange: probe, Part: finding.Request},
		{Exchange: j.baseline.id, Part: finding.Response},
	}
	if control, sent := j.control(i); sent {
		f.Evidence = append(f.Evidence, finding.Evidence{Exchange: control.id, Part: finding.Response})
	}
	j.record(f)
}

// record keeps a finding, unless an earlier probe has proved the same fault.
func (j *judgement) record(f finding.Finding) {
	if !slices.ContainsFunc(j.Findings, func(earlier finding.Finding) bool { return earlier.Key == f.Key }) {
		j.Findings = append(j.Findings, f)
	}
}

// displayName makes a name from traffic short, and keeps it on one line.
func displayName(name string) string {
	return strings.Trim(fmt.Sprintf("%.60q", name), `"`)
}
