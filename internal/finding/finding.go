// Package finding defines the Finding: a fault that a check, a model, Burp or the tester has found. A Finding is
// unredacted, so code that shows one must go through the vault.
//
// Repeats fold into one finding by their cause and endpoint, also later, as templates are learned. The finding that the
// tester worked on keeps its id, or else the oldest, and the other ids lead to it. Findings stay apart if the tester gave
// them different verdicts or severities, or edited both.
package finding

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"belay/internal/httpmsg"
)

// Severity ranks findings. The numbers are stored.
type Severity int

// The severities, least first.
const (
	Info Severity = iota
	Low
	Medium
	High
)

func severities() []string { return []string{"info", "low", "medium", "high"} }

func (s Severity) String() string { return severities()[s] }

// ParseSeverity reads a severity in any letter case, also as Burp and models spell it.
func ParseSeverity(word string) (Severity, error) {
	word = strings.ToLower(strings.TrimSpace(word))
	switch i := slices.Index(severities(), word); {
	case i >= 0:
		return Severity(i), nil
	case word == "information" || word == "informational":
		return Info, nil
	case word == "critical":
		return High, nil
	}
	return Info, errors.New("a severity is high, medium, low or info")
}

// ConfidenceOf converts one of Burp's confidence words to a number from 0 to 100.
func ConfidenceOf(word string) int {
	switch strings.ToUpper(word) {
	case "CERTAIN":
		return 95
	case "FIRM":
		return 75
	}
	return 40
}

// Source says who made a finding. The values are stored and printed.
type Source string

// The sources.
const (
	Check  Source = "check"
	Model  Source = "model"
	Burp   Source = "burp"
	Tester Source = "tester"
)

// State is the tester's verdict. The values are stored and printed.
type State string

// The states.
const (
	Open      State = "open"
	Confirmed State = "confirmed"
	Dismissed State = "dismissed"
)

// Part is the request or the response of an exchange. The values are stored and printed.
type Part string

// The parts.
const (
	Request  Part = "request"
	Response Part = "response"
)

// Evidence points into an exchange. Its quote is never shown, only looked up in
// the redacted message, so that a secret cannot leave by being cut out of its context.
type Evidence struct {
	Exchange int64
	Part     Part
	Quote    string // from the head or the decoded body; empty points at the first line
	Caption  string // the tester's words about it, on one line
}

// A Trial names the active check that proved a finding, or that would settle a lead. The zero Trial names none.
type Trial struct {
	Check    string
	Input    string // the name of the one input to try, or empty for a check of the whole request
	Exchange int64  // the captured request that the check starts from
}

// A Retest is what a later try of a finding showed.
type Retest struct {
	Time     time.Time
	Fixed    bool
	Exchange int64 // the request whose answer decided it; it may have been forgotten since. See IsByTester
}

// IsByTester reports whether the tester gave the verdict themselves, so that no exchange decided it.
func (r Retest) IsByTester() bool { return r.Exchange == 0 }

// A Finding is one fault, however often it was seen.
type Finding struct {
	ID         int64  // zero until stored
	Key        string // equal for repeats of one fault (see KeyOf); the store does not return it
	Title      string
	Severity   Severity
	Confidence int    // from 0 to 100
	CWE        int    // 0 if unknown
	CVSS       string // a vector of version 3.1 or 4.0, or empty
	Target     httpmsg.Target
	Path       string // empty for a fault of the whole host

	Observed string // what belay, Burp or the tester saw: names, never a secret's value
	Supposed string // what a model concludes, which belay has not verified
	Impact   string
	Steps    []string
	Fix      string
	Evidence []Evidence

	Trial   Trial
	IsLead  bool     // a local check made it, and its Trial has not proved it yet
	Retests []Retest // the oldest first

	Source    Source
	WrittenIn string // if a model wrote the texts, the redactor's record of that, as in httpmsg.Draft
	State     State
	Count     int // how many exchanges show the fault
	Found     time.Time

	// Edited says that the tester has edited the finding, or approved a model's write-up of it. Its texts are then Markdown,
	// and no scan changes them or its evidence.
	Edited bool
	// Adopted says that the tester has confirmed the finding since a model last wrote in it.
	Adopted bool
	// Includes has the findings that the tester reports as parts of this one, for as long as they are not Edited themselves.
	Includes []int64
	// Drafts is all that models wrote in an Edited finding. It takes the place of WrittenIn, since the texts have several authors.
	Drafts []Draft
}

// KeyOf returns the key under which repeats of a fault fold into one finding. Where is an endpoint, a name, or nothing
// for a fault of the whole host.
func KeyOf(kind string, target httpmsg.Target, where ...string) string {
	return strings.Join(append([]string{kind, target.String()}, where...), "\x00")
}

// AtAnyPath starts the cause of a key that has no path.
const AtAnyPath = "* "

// CauseOf returns what a key has besides its host and its path. A check's findings with one cause are one fault if their paths
// turn out to be one endpoint.
func CauseOf(key string) string {
	parts := strings.Split(key, "\x00")
	if len(parts) < 2 {
		return ""
	}
	parts = slices.Delete(parts, 1, 2)
	if path := slices.IndexFunc(parts, func(part string) bool { return strings.HasPrefix(part, "/") }); path > 0 {
		return strings.Join(slices.Delete(parts, path, path+1), " ")
	}
	return AtAnyPath + strings.Join(parts, " ")
}

// BySeverity counts findings, as in "1 high, 3 low".
func BySeverity(found []Finding) string {
	counts := map[Severity]int{}
	for _, f := range found {
		counts[f.Severity]++
	}
	var parts []string
	for severity := High; severity >= Info; severity-- {
		if counts[severity] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[severity], severity))
		}
	}
	return strings.Join(parts, ", ")
}
