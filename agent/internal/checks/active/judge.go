package active

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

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
	Response []byte // redacted and decoded; empty if there was none
}

// A Report is what the responses show.
type Report struct {
	Findings []finding.Finding
	Notes    []string // what could not be judged
}

// A judgement holds the responses to one plan while the checks judge them, and collects their report.
type judgement struct {
	Report
	subject          httpmsg.Exchange
	method, template string
	results          []Result
	responses        []response
	baseline         response
	stale            bool   // the baseline no longer gets what was captured
	baselineRecord   record // what the baseline shows
	protected        bool   // the record is known to need a login
}

// Judge compares each result with the first, which is the baseline. The results may be only the start of a plan. From
// the subject it takes the target, the path and the captured response, which must be redacted as the results are.
func Judge(subject httpmsg.Exchange, results []Result) Report {
	request := httpmsg.Parse(subject.Request)
	j := &judgement{subject: subject, method: request.Method(), template: endpoint.Template(request.Path()), results: results}
	for _, r := range results {
		j.responses = append(j.responses, j.responseOf(r))
	}
	if len(results) == 0 || j.responses[0].status == 0 {
		return Report{Notes: []string{"the baseline got no response to compare with, so nothing was judged"}}
	}
	j.baseline = j.responses[0]
	capturedStatus := httpmsg.Parse(subject.Response).Status()
	switch {
	case capturedStatus != 0 && capturedStatus != j.baseline.status && capturedStatus != 304:
		j.stale = true
		j.note("the baseline #%d got %d where #%d got %d, so access was not judged; "+
			"if the session has expired, log in and check a newer exchange",
			j.baseline.id, j.baseline.status, subject.ID, capturedStatus)
	case j.baseline.status/100 == 2 && j.baseline.text != "" && !j.baseline.served() && j.firstResultOf(Anonymous) > 0:
		j.note("the baseline #%d reads like a login form or an error, so access was not judged", j.baseline.id)
	}
	j.baselineRecord = recordOf(j.baseline, results[0].User)
	j.protected = j.needsLogin()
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

// firstResultOf returns the index of a check's first result, or -1.
func (j *judgement) firstResultOf(check string) int {
	return slices.IndexFunc(j.results, func(r Result) bool { return r.Check == check })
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

// addFinding adds what probe i shows, with a quote from its response. Only the first proof of a fault is kept.
func (j *judgement) addFinding(i int, quote string, f finding.Finding) {
	if slices.ContainsFunc(j.Findings, func(earlier finding.Finding) bool { return earlier.Key == f.Key }) {
		return
	}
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
	j.Findings = append(j.Findings, f)
}

// displayName makes a name from traffic short, and keeps it on one line.
func displayName(name string) string {
	return strings.Trim(fmt.Sprintf("%.60q", name), `"`)
}
