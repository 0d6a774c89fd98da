package judge

import (
	"fmt"
	"slices"
	"strings"

	"belay/internal/access"
	"belay/internal/endpoint"
	"belay/internal/finding"
)

// The confidence is above that of the local checks' leads, which these findings replace.
const confidence = 90

const ownerFix = "Check on every request that the caller may read the record."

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
	f.Evidence = []finding.Evidence{
		{Exchange: p.Sent, Part: finding.Response, Quote: p.quote()}, {Exchange: p.Sent, Part: finding.Request},
		{Exchange: p.Baseline, Part: finding.Response, Quote: p.quote(), Caption: "For comparison, the request of " + p.Owner},
	}
	kind := "idor"
	switch {
	case p.Expected || p.Leak == nil && p.Verdict != access.Exposed:
		return finding.Finding{}, false
	case p.As == access.Nobody:
		kind = "no-login"
		p.describeNoLogin(&f)
	case p.Changed:
		p.describeChange(&f)
	case p.As == p.Owner:
		p.describeNeighbour(&f)
	default:
		p.describeExposure(&f)
	}
	f.Key = finding.KeyOf(kind, p.Target, p.Method, template)
	if f.Severity == finding.Low { // one choice of what to publish shows on many pages
		f.Key = finding.KeyOf("contact details", p.Target)
	}
	if p.Anonymous != 0 && p.Anonymous != p.Sent {
		f.Steps = append(f.Steps, fmt.Sprintf("Send it with no login, as in #%d, to see that it is not public.", p.Anonymous))
		f.Evidence = append(f.Evidence,
			finding.Evidence{Exchange: p.Anonymous, Part: finding.Response, Caption: "With no login, it is not served"})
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

const (
	readTitle  = "Another user's record can be read"
	readImpact = "A logged-in user who knows or guesses the address can read what belongs to another user."
)

func (p Proof) describeExposure(f *finding.Finding) {
	f.Title, f.CWE, f.Impact, f.Fix = readTitle, 639, readImpact, ownerFix
	f.Observed = fmt.Sprintf("Logged in as %s, a request for a record of %s is answered with that record's content.%s "+
		"Nothing that %[1]s was shown in the application says that it was shared with them.", p.As, p.Owner, p.holdings())
	f.Steps = append(f.Steps, fmt.Sprintf("Send it as %s, as in #%d, and compare the answers.", p.As, p.Sent))
	f.Evidence[0].Caption = fmt.Sprintf("%s gets the record of %s", p.As, p.Owner)
}

func (p Proof) describeNeighbour(f *finding.Finding) {
	f.Title, f.CWE, f.Impact, f.Fix = readTitle, 639, readImpact, ownerFix
	f.Observed = fmt.Sprintf("Logged in as %s, a request with the id changed by one is answered with a record that is "+
		"not theirs.%s Nothing that they were shown in the application leads to it.", p.As, p.holdings())
	f.Steps = append(f.Steps, fmt.Sprintf("Change the id by one, as in #%d.", p.Sent))
	f.Evidence[0].Caption = "With another id, " + p.As + " gets someone else's record"
}

func (p Proof) describeChange(f *finding.Finding) {
	f.Title, f.CWE = "Another user's record can be changed", 639
	f.Fix = "Check on every request that the caller may change the record."
	f.Observed = fmt.Sprintf("Logged in as %s, a request that changes a record of %s is answered as the owner's own request is. "+
		"The record was not read back to confirm the change.", p.As, p.Owner)
	f.Impact = "A logged-in user who knows or guesses the address can change or delete what belongs to another user."
	f.Steps = append(f.Steps, fmt.Sprintf("Send it as %s, as in #%d, and compare the answers.", p.As, p.Sent))
	f.Evidence[0].Caption = fmt.Sprintf("The change by %s is accepted", p.As)
}

func (p Proof) describeNoLogin(f *finding.Finding) {
	f.Title, f.CWE, f.Fix = "Private record readable with no login", 306, "Require a login here. "+ownerFix
	f.Impact = "Anyone who knows or guesses the address can read this data, with no account."
	f.Steps = append(f.Steps, fmt.Sprintf("Send it without its cookies and credential headers, as in #%d.", p.Sent))
	f.Evidence[0].Caption = "With no login, the data is served"
	if p.Leak == nil {
		f.Observed = fmt.Sprintf("A request with no login is turned away, but the response still holds the record of %s.%s",
			p.Owner, p.holdings())
		f.Fix = "End the response where the request is turned away. " + ownerFix
		return
	}
	f.Observed = "A request with no login is answered with data of these kinds: " + strings.Join(p.Leak.Kinds, ", ") + "."
	if !p.Leak.Grave {
		f.Title, f.CWE, f.Severity = "Personal data served with no login", 359, finding.Low
		f.Impact = "Anyone can collect these details, for example for spam or phishing."
		f.Confidence = confidence / 2
		f.Fix = "Leave it out for visitors, unless the people have chosen to publish it."
	}
}

// holdings returns a sentence on what is sensitive in the record, with a space before it, or "".
func (p Proof) holdings() string {
	if p.Holds == "" {
		return ""
	}
	return " It includes " + p.Holds + "."
}

// quote returns what shows a reader best that the answer has the owner's content, as it stands there: the personal value of
// a leak, or else a text of several words rather than a hash or an id.
func (p Proof) quote() string {
	texts := slices.DeleteFunc(slices.Clone(p.Shown), func(text string) bool { return !strings.Contains(p.Response, text) })
	switch {
	case p.Leak != nil && p.Leak.Quote != "" && strings.Contains(p.Response, p.Leak.Quote):
		return p.Leak.Quote
	case len(texts) == 0:
		return ""
	}
	const amongTheBest, shortest = 8, 12
	isWords := func(text string) bool { return strings.Contains(text, " ") && len(text) >= shortest }
	return texts[max(0, slices.IndexFunc(texts[:min(len(texts), amongTheBest)], isWords))]
}
