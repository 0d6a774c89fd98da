// Package local holds the local checks. They need no model and send nothing.
package local

import (
	"cmp"
	"slices"
	"strings"

	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/privacy"
)

// Version is raised when the checks change, so that stored traffic is checked again.
const Version = 4

// A Check looks for one kind of fault.
type Check struct {
	ID, Title string
	Severity  finding.Severity
	CWE       int
	LooksFor  string

	kind       string // in its keys, if not the ID: checks of one kind replace each other's findings
	confidence int
	wholeHost  bool   // else there is a finding for each endpoint
	ofClient   bool   // it judges what the client sent, which says nothing if the client was belay
	step       string // what to do after opening the evidence
	fix        string
	run        func(*exchange) []hit
}

// Checks returns all of them, the gravest first.
func Checks() []Check {
	all := slices.Concat(accessChecks(), reflectionChecks(), inputChecks(), secretChecks(), jwtChecks(), corsChecks(), cookieChecks(),
		headerChecks(), cacheChecks(), transportChecks(), errorChecks(), exposureChecks(), markupChecks())
	slices.SortStableFunc(all, func(a, b Check) int { return cmp.Compare(b.Severity, a.Severity) })
	return all
}

// maxQuote is enough to find a place again.
const maxQuote = 200

// A hit is what a check saw.
type hit struct {
	name     string // of the parameter or cookie, where each is a finding of its own
	observed string // names, never a secret's value
	part     finding.Part
	quote    string
}

func inRequest(quote, observed string) []hit {
	return []hit{{observed: observed, part: finding.Request, quote: quote}}
}

func inResponse(quote, observed string) []hit {
	return []hit{{observed: observed, part: finding.Response, quote: quote}}
}

// memory only saves time: no finding depends on what was checked before.
type memory struct {
	spot        func(httpmsg.Exchange) []privacy.Sighting
	knownTokens map[string]*token
}

// A Checker runs the checks on one exchange at a time.
type Checker struct {
	checks []Check
	memory memory
}

// New returns a Checker. It is not for concurrent use.
func New() *Checker { return &Checker{Checks(), memory{privacy.Spotter(), map[string]*token{}}} }

// Check returns what the checks find in x, the gravest first.
func (c *Checker) Check(x httpmsg.Exchange) []finding.Finding {
	parsed := parse(x)
	parsed.memory = c.memory
	var found []finding.Finding
	for i := range c.checks {
		if c.checks[i].ofClient && parsed.fromBelay() {
			continue
		}
		for _, h := range c.checks[i].run(parsed) {
			found = append(found, c.checks[i].finding(parsed, h))
		}
	}
	return found
}

func (c *Check) finding(x *exchange, h hit) finding.Finding {
	f := finding.Finding{
		Title: c.Title, Severity: c.Severity, Confidence: c.confidence, CWE: c.CWE, Target: x.Target, Source: finding.Check,
		Observed: h.observed, Steps: []string{"Send the request in the evidence again.", c.step}, Fix: c.fix,
		Evidence: []finding.Evidence{{Exchange: x.ID, Part: h.part, Quote: strings.Clone(h.quote[:min(len(h.quote), maxQuote)])}},
	}
	var place []string
	if c.ID == idor {
		place = append(place, x.method)
	}
	if !c.wholeHost {
		f.Path = x.template()
		place = append(place, f.Path)
	}
	if h.name != "" {
		place = append(place, h.name)
	}
	f.Key = finding.KeyOf(cmp.Or(c.kind, c.ID), x.Target, place...)
	return f
}
