package active

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"belay/internal/finding"
)

// The first two are above the confidences of the local checks' findings, which these replace.
const (
	confidenceProved = 95
	confidenceLikely = 85
	confidenceLead   = 50
)

// A Report is what the responses of a run show.
type Report struct {
	Findings []finding.Finding
	Cleared  []Clearance
	Telling  int64    // the exchange that shows best what the first trial tried
	Ran      []string // the checks whose every trial came to an end
	Statuses string   // of each check's responses, as in "baseline 200; quote 500, 200"
	Notes    []string // what could not be judged
	Verdicts []string // on access
}

// A Clearance is a trial that came to an end and found nothing.
type Clearance struct {
	Key      string // of the finding that it would have made
	Check    string
	Exchange int64 // of the probe that shows this best
}

// Report judges what has been sent.
func (r *Run) Report() Report {
	report := Report{Statuses: r.statuses(), Notes: slices.Clone(r.notes)}
	if r.unsteady {
		report.Notes = append(report.Notes,
			fmt.Sprintf("#%d gets different statuses when nothing is changed, so a status proves nothing", r.plan.Subject.ID))
	}
	if r.isSpent() {
		report.Notes = append(report.Notes, fmt.Sprintf("the baseline #%d is answered otherwise than #%d was, "+
			"perhaps as its CSRF token works only once; so finding nothing proves nothing here",
			r.responses[baseline].id, r.plan.Subject.ID))
		r.inconclusive = true
	}
	unfinished, open := map[string]bool{}, map[string]bool{} // by check, and by key
	for _, t := range r.plan.trials {
		if r.answered(baseline) && !r.refused {
			t.judge(verdict{r, t, &report, open, unfinished})
		}
		ended, telling := r.hasEnded(t), r.tellingExchange(t)
		report.Telling = cmp.Or(report.Telling, telling)
		unfinished[t.check] = unfinished[t.check] || !ended || t.input != "" && r.plan.onlySecrets
		open[t.key] = open[t.key] || !ended
		if t.key != "" {
			report.Cleared = append(report.Cleared, Clearance{Key: t.key, Check: t.check, Exchange: telling})
		}
	}
	report.Cleared = slices.DeleteFunc(report.Cleared, func(c Clearance) bool { return open[c.Key] })
	report.Ran = slices.DeleteFunc(r.plan.Checks(), func(name string) bool { return unfinished[name] })
	report.dropExplained()
	slices.SortStableFunc(report.Findings, func(a, b finding.Finding) int { return cmp.Compare(b.Severity, a.Severity) })
	return report
}

// isSpent reports whether a form with a token now seems to be turned away with the status of success.
func (r *Run) isSpent() bool {
	request := r.plan.Subject.Request
	return r.answered(baseline) && !r.refused && !r.inconclusive && ChangesState(request) && carriesToken(request) &&
		r.saysSomethingNew()
}

// hasEnded reports whether a trial got every response that it wanted, from an application that answered steadily.
func (r *Run) hasEnded(t *trial) bool {
	isMissing := func(probe ref) bool { return r.fates[probe] != answered && r.fates[probe] != unwanted }
	isAwaited := func(c *contrast) bool {
		return slices.Contains(t.refs, c.good[0]) && c.after(r, 2).found && !c.holds(r)
	}
	return !r.unsteady && !r.inconclusive && r.answered(r.plan.closing) && !slices.ContainsFunc(t.refs, isMissing) &&
		!slices.ContainsFunc(r.plan.contrasts, isAwaited)
}

// tellingExchange returns the exchange of a trial's first probe that tries for the fault, or else of the last that was answered.
func (r *Run) tellingExchange(t *trial) (id int64) {
	for _, probe := range t.refs {
		if !r.answered(probe) {
			continue
		}
		id = r.responses[probe].id
		if p := r.plan.Probes[probe]; ref(p.First) != baseline && !p.isNeutral {
			break
		}
	}
	return id
}

func (report *Report) has(key string) bool {
	return slices.ContainsFunc(report.Findings, func(f finding.Finding) bool { return f.Key == key })
}

// cweInjection is the class of a finding that says only that an input breaks something.
const cweInjection = 74

// dropExplained takes out such a finding if another check has shown what the input is put into.
func (report *Report) dropExplained() {
	explained := map[string]bool{}
	for _, f := range report.Findings {
		explained[f.Trial.Input] = explained[f.Trial.Input] || f.Trial.Check == "xpath" || f.Trial.Check == "template"
	}
	report.Findings = slices.DeleteFunc(report.Findings, func(f finding.Finding) bool {
		return f.CWE == cweInjection && explained[f.Trial.Input]
	})
}

// statuses lists the distinct statuses that each check got.
func (r *Run) statuses() string {
	var checks []string
	byCheck := map[string][]string{}
	for i, p := range r.plan.Probes {
		if r.responses[i].id == 0 {
			continue
		}
		name, status := cmp.Or(p.Check, "baseline"), "no response"
		if r.responses[i].status != 0 {
			status = fmt.Sprint(r.responses[i].status)
		}
		if byCheck[name] == nil {
			checks = append(checks, name)
		}
		if !slices.Contains(byCheck[name], status) {
			byCheck[name] = append(byCheck[name], status)
		}
	}
	for i, name := range checks {
		checks[i] += " " + strings.Join(byCheck[name], ", ")
	}
	return strings.Join(checks, "; ")
}

// A verdict is what a trial's judge reads the responses through, and gives its findings to.
type verdict struct {
	*Run
	trial      *trial
	report     *Report
	open       map[string]bool // the keys whose questions the run has not answered with a no
	unfinished map[string]bool // the checks with a trial that came to no end
}

// undecided says that the trial's responses allow no verdict.
func (v verdict) undecided() { v.open[v.trial.key], v.unfinished[v.trial.check] = true, true }

// leaveOpen keeps a trial that found nothing from closing its lead.
func (v verdict) leaveOpen() { v.open[v.trial.key] = true }

// A proof names the probes that show a fault.
type proof struct {
	probe, again        ref
	control             ref // baseline if there is no other
	quote, controlQuote string
}

func (v verdict) remark(format string, args ...any) {
	v.report.Notes = append(v.report.Notes, fmt.Sprintf(format, args...))
}

// find files a finding, to which it adds the place, the steps and the evidence. With no key it has the trial's.
func (v verdict) find(p proof, f finding.Finding) {
	s := v.plan.Subject
	idOf := func(probe ref) int64 { return v.responses[probe].id }
	labelOf := func(probe ref) string { return v.plan.Probes[probe].Label }
	f.Key = cmp.Or(f.Key, v.trial.key)
	f.Target, f.Path, f.Source = s.Target, s.Template, finding.Check
	f.Observed += " A repeat gave the same result."
	f.Steps = []string{
		fmt.Sprintf("Send the request unchanged, as in #%d.", idOf(baseline)),
		fmt.Sprintf("Send it with %s, as in #%d.", labelOf(p.probe), idOf(p.probe)),
	}
	f.Evidence = []finding.Evidence{
		{Exchange: idOf(p.probe), Part: finding.Response, Quote: p.quote, Caption: "With " + labelOf(p.probe)},
	}
	if p.control != baseline {
		f.Steps = append(f.Steps,
			fmt.Sprintf("Send it with %s, as in #%d, and compare the answers.", labelOf(p.control), idOf(p.control)))
		f.Evidence = append(f.Evidence, finding.Evidence{
			Exchange: idOf(p.control), Part: finding.Response, Quote: p.controlQuote, Caption: "The control, with " + labelOf(p.control),
		})
	}
	f.Evidence = append(f.Evidence,
		finding.Evidence{Exchange: idOf(baseline), Part: finding.Response, Caption: "The request unchanged"},
		finding.Evidence{Exchange: idOf(p.again), Part: finding.Response})
	v.record(f)
}

// record keeps a finding, unless an earlier trial has proved the same fault.
func (v verdict) record(f finding.Finding) {
	f.WrittenIn = v.plan.Subject.Provenance
	f.Trial = finding.Trial{Check: v.trial.check, Input: v.trial.input, Exchange: v.plan.Subject.ID}
	v.leaveOpen()
	v.open[f.Key] = true
	if !v.report.has(f.Key) {
		v.report.Findings = append(v.report.Findings, f)
	}
}

// sentence starts a description with a capital.
func sentence(format string, args ...any) string {
	text := fmt.Sprintf(format, args...)
	return strings.ToUpper(text[:1]) + text[1:]
}
