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

// Confidences. Both are above those of the local leads that they replace.
const (
	proved = 95
	likely = 85
)

// A Result is the answer to a probe.
type Result struct {
	Purpose
	ID       int64
	Response []byte // redacted and decoded; empty if there was none
}

// A Report is what the answers show.
type Report struct {
	Findings []finding.Finding
	Notes    []string // what could not be judged
}

// A trial is the answers to one plan.
type trial struct {
	Report
	subject          httpmsg.Exchange
	method, template string
	results          []Result
	answers          []answer
	baseline         answer
	stale            bool   // the baseline no longer gets what was captured
	own              record // the baseline's
	guarded          bool   // the record is known to need a login
}

// Judge compares each result with the first, the baseline. They may be only the start of a plan.
// Of the subject it takes the place and the response, which must be redacted like theirs.
func Judge(subject httpmsg.Exchange, results []Result) Report {
	request := httpmsg.Parse(subject.Request)
	t := &trial{subject: subject, method: request.Method(), template: endpoint.Template(request.Path()), results: results}
	for _, r := range results {
		t.answers = append(t.answers, t.answerTo(r))
	}
	if len(results) == 0 || t.answers[0].status == 0 {
		return Report{Notes: []string{"the baseline got no response to compare with, so nothing was judged"}}
	}
	t.baseline = t.answers[0]
	was := httpmsg.Parse(subject.Response).Status()
	switch {
	case was != 0 && was != t.baseline.status && was != 304:
		t.stale = true
		t.note("the baseline #%d got %d where #%d got %d, so access was not judged; if the session has expired, log in and check a newer exchange",
			t.baseline.id, t.baseline.status, subject.ID, was)
	case t.baseline.status/100 == 2 && t.baseline.text != "" && !t.baseline.served() && t.first(Anonymous) > 0:
		t.note("the baseline #%d reads like a login form or an error, so access was not judged", t.baseline.id)
	}
	t.own, t.guarded = recordOf(t.baseline, results[0].User), t.needsLogin()
	for _, c := range checks() {
		for i, r := range results {
			if r.Check == c.name && !r.Control && t.answers[i].status != 0 {
				c.judge(t, i)
			}
		}
	}
	slices.SortStableFunc(t.Findings, func(a, b finding.Finding) int { return cmp.Compare(b.Severity, a.Severity) })
	return t.Report
}

// answerTo reads a result. A request to slow down says nothing of the probe, and counts as no answer.
func (t *trial) answerTo(r Result) answer {
	a := read(r.ID, r.Response)
	switch {
	case !a.AsksToSlowDown():
		return a
	case r.Check == "":
		t.note("the baseline #%d got %d, so the captured response took its place", a.id, a.status)
		return read(t.subject.ID, t.subject.Response)
	}
	t.note("#%d got %d and is not sent twice, so that part of %s was not judged; run the check again", a.id, a.status, r.Check)
	return answer{id: r.ID}
}

func (t *trial) note(format string, args ...any) {
	t.Notes = append(t.Notes, fmt.Sprintf(format, args...))
}

// first returns the index of a check's first result, or -1.
func (t *trial) first(check string) int {
	return slices.IndexFunc(t.results, func(r Result) bool { return r.Check == check })
}

// control returns the answer to the control of probe i, if there is one.
func (t *trial) control(i int) (answer, bool) {
	if i+1 == len(t.results) || !t.results[i+1].Control {
		return answer{}, false
	}
	return t.answers[i+1], t.answers[i+1].status != 0
}

func (t *trial) key(kind string, place ...string) string {
	return finding.KeyOf(kind, t.subject.Target, place...)
}

// found adds what probe i shows. Quote is from its response. The first proof of a fault stands for all.
func (t *trial) found(i int, quote string, f finding.Finding) {
	if slices.ContainsFunc(t.Findings, func(earlier finding.Finding) bool { return earlier.Key == f.Key }) {
		return
	}
	probe := t.answers[i].id
	f.Target, f.Path, f.Source, f.WrittenIn = t.subject.Target, t.template, finding.Check, t.subject.Draft.Stamp
	f.Steps = slices.Concat([]string{fmt.Sprintf("Send the request of #%d, the baseline.", t.baseline.id)}, f.Steps)
	f.Evidence = []finding.Evidence{
		{Exchange: probe, Part: finding.Response, Quote: quote}, {Exchange: probe, Part: finding.Request},
		{Exchange: t.baseline.id, Part: finding.Response},
	}
	if control, sent := t.control(i); sent {
		f.Evidence = append(f.Evidence, finding.Evidence{Exchange: control.id, Part: finding.Response})
	}
	t.Findings = append(t.Findings, f)
}

// plainly makes a name from traffic short, and keeps it on one line.
func plainly(name string) string {
	quoted := fmt.Sprintf("%.60q", name)
	return strings.Trim(quoted, `"`)
}
