//go:build e2e && unix

package lab_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"belay/internal/lab"
)

// A scorecard has one tool's misses and false hits, by kind.
type scorecard map[string]*kindScore

// A kindScore counts one kind of personal data. Its maps lead from a distinct text to a quote of one place where it stands.
type kindScore struct {
	values              map[string]bool
	occurrences, missed int
	surviving           map[string]string // the values of which some occurrence is untouched
	partly              map[string]string // the values of which some occurrence is hidden only in part
	falseHits           map[string]string
}

func (c scorecard) of(kind string) *kindScore {
	if c[kind] == nil {
		c[kind] = &kindScore{
			values: map[string]bool{}, surviving: map[string]string{}, partly: map[string]string{}, falseHits: map[string]string{},
		}
	}
	return c[kind]
}

// add scores the spans that a tool hides in a text. A span of any kind can hide a value.
func (c scorecard) add(p passage, truth []occurrence, hidden []span) {
	for _, o := range truth {
		score := c.of(o.Kind)
		score.values[o.value] = true
		score.occurrences++
		switch some, all := o.exposure(hidden); {
		case all:
			score.missed++
			score.surviving[o.value] = p.quote(o.span)
		case some:
			score.partly[o.value] = p.quote(o.span)
		}
	}
	for _, s := range hidden {
		if s.Kind != "" && !slices.ContainsFunc(truth, func(o occurrence) bool { return o.overlaps(s) }) {
			c.of(s.Kind).falseHits[p.text[s.Start:s.End]] = p.quote(s)
		}
	}
}

// String returns a line for each kind, and a few examples of each fault below it.
func (c scorecard) String() string {
	var report strings.Builder
	for _, kind := range slices.Sorted(maps.Keys(c)) {
		s := c[kind]
		fmt.Fprintf(&report, "%s: %d of %d values survive, %d of %d occurrences; %d values partly hidden; %d false hits\n",
			kind, len(s.surviving), len(s.values), s.missed, s.occurrences, len(s.partly), len(s.falseHits))
		report.WriteString(examples("missed", s.surviving) + examples("partly", s.partly) + examples("false", s.falseHits))
	}
	return report.String()
}

// examples returns lines for an arbitrary few of the quotes.
func examples(fault string, quotes map[string]string) (lines string) {
	const limit = 8
	for _, quote := range slices.Collect(maps.Values(quotes))[:min(limit, len(quotes))] {
		lines += fmt.Sprintf("  %s: %s\n", fault, quote)
	}
	return lines
}

func TestTheScorecardTellsMissesFromPartialAndFalseHits(t *testing.T) {
	p := passage{text: "Ann+Lee, Bo Ray, Cy Orr, Cy Orr, Tuesday, secret"}
	names := []lab.Personal{{Kind: "name", Value: "Ann Lee"}, {Kind: "name", Value: "Bo Ray"}, {Kind: "name", Value: "Cy Orr"}}
	card := scorecard{}
	hidden := []span{{0, 3, "name"}, {4, 7, ""}, {9, 11, "name"}, {33, 40, "name"}, {42, 48, ""}}
	card.add(p, newSoughtValues(names).in(p.text), hidden)
	want := "name: 1 of 3 values survive, 2 of 4 occurrences; 1 values partly hidden; 1 false hits\n"
	if got := card.String(); !strings.HasPrefix(got, want) {
		t.Errorf("got %s, want it to start with %s", got, want)
	}
}
