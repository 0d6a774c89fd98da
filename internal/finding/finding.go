// Package finding is what a check, a model, Burp or the tester has found. A
// Finding is unredacted, and whoever shows one goes through the vault.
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

// ConfidenceOf returns the number for one of Burp's words for it.
func ConfidenceOf(word string) int {
	switch strings.ToUpper(word) {
	case "CERTAIN":
		return 95
	case "FIRM":
		return 75
	}
	return 40
}

// Source says who found it. The values are stored and printed.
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

// Part is a half of an exchange. The values are stored and printed.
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
}

// A Finding is one fault, however often it was seen.
type Finding struct {
	ID         int64  // zero until stored
	Key        string // the same for its repeats; not read back
	Title      string
	Severity   Severity
	Confidence int // from 0 to 100
	CWE        int // 0 if unknown
	Target     httpmsg.Target
	Path       string // empty for a fault of the whole host

	Observed string // what belay, Burp or the tester saw: names, never a secret's value
	Supposed string // what a model makes of it
	Steps    []string
	Fix      string
	Evidence []Evidence

	Source    Source
	WrittenIn string // if a model wrote its texts, their stamp, as in httpmsg.Draft
	State     State
	Count     int // of the exchanges that show it
	Found     time.Time
}

// KeyOf returns the key of a kind of fault at a place on a target: an endpoint, a name, or nothing for the whole host.
func KeyOf(kind string, target httpmsg.Target, place ...string) string {
	return strings.Join(append([]string{kind, target.String()}, place...), "\x00")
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
