// Package local holds the local checks, which find faults in one exchange. They need no model and send nothing.
//
// Each check is one value of the type check, in the file of its family, such as cookies.go. To add a check, add such a
// value, give it a case in cases_test.go, and raise Version.
//
// A check says nothing where it would have to guess: about what is missing from the part of a response that was cut, or about
// TLS while the scheme is a guess. Plain HTTP to a loopback address is no fault. Pages are read as a browser reads them, but
// no script is run. A session cookie is known by its name, so one with an unusual name is missed. A file under /raw/, /blob/
// or /attachments/ is taken for a user's own, and not for exposed code.
package local

import (
	"cmp"
	"slices"
	"strings"

	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/privacy"
)

// Version must be raised when the checks change, so that stored traffic is checked again.
const Version = 7

// A check looks for one kind of fault.
type check struct {
	id string
	// kind starts the keys of the check's findings, and defaults to id. Of two findings with the same key, the one
	// with more confidence replaces the other, so a lead and its proof share a kind.
	kind  string
	title string

	severity   finding.Severity
	cwe        int
	confidence int

	wholeHost bool // there is one finding for the host, and not one for each endpoint
	perMethod bool // there is a separate finding for each method of an endpoint
	// perCause names what has one finding on a host however many endpoints show it, such as a function. See hit.cause.
	perCause string
	// settledBy is the active check that would prove or refute a finding, if there is one.
	settledBy string
	// judgesRequest marks a fault in what the client sent. The check is skipped if belay was the client.
	judgesRequest bool

	// isFile marks a file or a page that should not be served at all. Any answer without it shows the fix.
	isFile bool
	// fixShows says which answers can show that the fault is gone. If it is nil, only one of the same kind as before can.
	fixShows func(earlier, again *exchange, h hit) bool

	looksFor string // the check's description in docs/tools.md
	impact   string // why it matters. Like the step and the fix, it goes into a client's report
	step     string // how to see the fault, after sending the request
	fix      string
	run      func(*exchange) []hit
}

// allChecks returns the checks of every family, the gravest first.
func allChecks() []check {
	all := slices.Concat(
		accessChecks(), reflectionChecks(), inputChecks(), secretChecks(), jwtChecks(), corsChecks(), cookieChecks(),
		headerChecks(), cacheChecks(), transportChecks(), errorChecks(), exposureChecks(), markupChecks(),
	)
	slices.SortStableFunc(all, func(a, b check) int { return cmp.Compare(b.severity, a.severity) })
	return all
}

// maxQuote is the length of evidence, which is enough to find the text in its message again.
const maxQuote = 200

// A hit is one occurrence of a check's fault.
type hit struct {
	name     string // the parameter or cookie, if each is to be a finding of its own
	input    string // the parameter for an active check to try, if that is not name
	cause    string // if set, it takes the endpoint's place in the key
	path     string // the endpoint at fault, if that is not the exchange's own
	observed string // whole sentences for a report; they may hold names, but never a secret's value
	part     finding.Part
	quote    string
}

func inRequest(quote, observed string) []hit {
	return []hit{{observed: observed, part: finding.Request, quote: quote}}
}

func inResponse(quote, observed string) []hit {
	return []hit{{observed: observed, part: finding.Response, quote: quote}}
}

// sharedState is what a Checker keeps between exchanges. It only saves time: no finding depends on what was checked before.
type sharedState struct {
	findSecrets func(httpmsg.Exchange) []privacy.Sighting
	jwtCache    map[string]*jwtFlaws
}

// A Checker runs the checks on one exchange at a time.
type Checker struct {
	checks []check
	shared sharedState
}

// New returns a Checker. It is not for concurrent use.
func New() *Checker {
	return &Checker{
		checks: allChecks(),
		shared: sharedState{findSecrets: new(privacy.SightingFinder).InExchange, jwtCache: map[string]*jwtFlaws{}},
	}
}

// Check returns what the checks find in x, the gravest first.
func (c *Checker) Check(x httpmsg.Exchange) []finding.Finding {
	parsed := parse(x)
	parsed.sharedState = c.shared
	var found []finding.Finding
	for i := range c.checks {
		if c.checks[i].judgesRequest && parsed.Source.IsTest() {
			continue
		}
		for _, h := range c.checks[i].run(parsed) {
			found = append(found, c.checks[i].finding(parsed, h))
		}
	}
	return found
}

// ExposedFiles returns those of Check's findings which say that x is a file or a page that should not be served at all.
func (c *Checker) ExposedFiles(x httpmsg.Exchange) []finding.Finding {
	files := Checker{shared: c.shared, checks: slices.DeleteFunc(slices.Clone(c.checks), func(c check) bool { return !c.isFile })}
	return files.Check(x)
}

func (c *check) finding(x *exchange, h hit) finding.Finding {
	quote := strings.Clone(h.quote[:min(len(h.quote), maxQuote)])
	f := finding.Finding{
		Title: c.title, Severity: c.severity, Confidence: c.confidence, CWE: c.cwe, Target: x.Target, Source: finding.Check,
		Observed: h.observed, Impact: c.impact, Steps: []string{"Send the request shown in the evidence.", c.step}, Fix: c.fix,
		Evidence: []finding.Evidence{{Exchange: x.ID, Part: h.part, Quote: quote}},
	}
	var where []string
	if c.perMethod {
		where = append(where, x.method)
	}
	if !c.wholeHost {
		f.Path = x.template()
		if h.path != "" {
			f.Path = h.path
		}
		if h.cause != "" {
			where = append(where, "cause "+h.cause)
		} else {
			where = append(where, f.Path)
		}
	}
	if h.name != "" {
		where = append(where, h.name)
	}
	f.Key = finding.KeyOf(cmp.Or(c.kind, c.id), x.Target, where...)
	if c.settledBy != "" {
		f.Trial = finding.Trial{Check: c.settledBy, Input: cmp.Or(h.input, h.name), Exchange: x.ID}
		f.IsLead = true
	}
	if h.path != "" { // the active check needs a request to that endpoint, which the store looks for
		f.Trial.Exchange = 0
	}
	return f
}
