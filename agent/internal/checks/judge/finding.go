package judge

import (
	"fmt"
	"strings"

	"belay/internal/access"
	"belay/internal/endpoint"
	"belay/internal/finding"
)

// The confidence is above that of the local checks' leads, which these findings replace.
const confidence = 90

const ownerFix = "Check on every request that the caller may have the record."

// A Proof is a judged cell, with what its finding needs besides.
type Proof struct {
	access.Cell
	Evidence
	Anonymous int64  // the same request, sent with no login; 0 if there is none
	Response  string // the text of the answer in Sent, in which the finding points at the owner's content
}

// Finding returns what a cell proves, and reports whether that is a fault. The cells of one endpoint have one key.
func (p Proof) Finding() (f finding.Finding, isFault bool) {
	template := Endpoint(p.Path)
	f = finding.Finding{Severity: finding.High, Confidence: confidence, Target: p.Target, Path: template, Source: finding.Check}
	f.Steps = []string{fmt.Sprintf("Send the request as %s, as in #%d.", p.Owner, p.Baseline)}
	kind := "no-login"
	switch {
	case p.Expected || p.Leak == nil && p.Verdict != access.Exposed:
		return finding.Finding{}, false
	case p.As == access.Nobody:
		p.describeNoLogin(&f)
	default:
		kind = "idor"
		p.describeExposure(&f)
	}
	f.Key = finding.KeyOf(kind, p.Target, p.Method, template)
	f.Evidence = []finding.Evidence{
		{Exchange: p.Sent, Part: finding.Response, Quote: p.quote()}, {Exchange: p.Sent, Part: finding.Request},
		{Exchange: p.Baseline, Part: finding.Response, Quote: p.quote()},
	}
	if p.Anonymous != 0 && p.Anonymous != p.Sent {
		f.Steps = append(f.Steps, fmt.Sprintf("Send it with no login, as in #%d, to see that it is not public.", p.Anonymous))
		f.Evidence = append(f.Evidence, finding.Evidence{Exchange: p.Anonymous, Part: finding.Response})
	}
	return f, true
}

// Endpoint is endpoint.Template that also folds a title in a collection, as in /tickets/vpn-is-down. It goes by one path alone,
// so that a retest comes to the same finding.
func Endpoint(path string) string {
	segments := strings.Split(endpoint.Template(path), "/")
	for i := 1; i < len(segments); i++ {
		if IsTitle(segments[i-1], segments[i]) {
			segments[i] = "{slug}"
		}
	}
	return strings.Join(segments, "/")
}

func (p Proof) describeExposure(f *finding.Finding) {
	f.Title, f.CWE, f.Fix = "Another user's record can be read", 639, ownerFix
	if p.Changed {
		f.Title = "Another user's record can be changed"
	}
	f.Observed = p.Reason + "."
	step := fmt.Sprintf("Send it as %s, as in #%d, and compare the answers.", p.As, p.Sent)
	if p.As == p.Owner {
		step = fmt.Sprintf("Change the id by one, as in #%d.", p.Sent)
	}
	f.Steps = append(f.Steps, step)
}

func (p Proof) describeNoLogin(f *finding.Finding) {
	f.Title, f.CWE, f.Fix = "Private record readable with no login", 306, "Require a login here. "+ownerFix
	f.Steps = append(f.Steps, fmt.Sprintf("Send it without its cookies and credential headers, as in #%d.", p.Sent))
	if p.Leak == nil {
		f.Observed = strings.ToUpper(p.Reason[:1]) + p.Reason[1:] + "."
		f.Fix = "End the response where the request is turned away. " + ownerFix
		return
	}
	f.Observed = "With no login, the answer holds: " + strings.Join(p.Leak.Kinds, ", ") + "."
	if !p.Leak.Grave {
		f.Title, f.CWE, f.Severity = "Personal data served with no login", 359, finding.Low
		f.Confidence = confidence / 2
		f.Fix = "Leave it out for visitors, unless the people have chosen to publish it."
	}
}

// quote returns the first of the owner's texts that the answer has as it stands, without escapes.
func (p Proof) quote() string {
	for _, text := range p.Shown {
		if strings.Contains(p.Response, text) {
			return text
		}
	}
	return ""
}
