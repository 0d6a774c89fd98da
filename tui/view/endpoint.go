package view

import (
	"fmt"
	"strings"

	"belay/internal/sitemap"
)

// EndpointFacts returns what is known of an endpoint besides its address, as short phrases. They hold text from the traffic.
func EndpointFacts(e sitemap.Entry) (facts []string) {
	const mostNames = 8
	add := func(label string, names []string) {
		if more := len(names) - mostNames; more > 0 {
			names = append(names[:mostNames:mostNames], fmt.Sprint("+", more))
		}
		if len(names) > 0 {
			facts = append(facts, label+strings.Join(names, " "))
		}
	}
	var statuses, findings []string
	for _, status := range e.Statuses {
		statuses = append(statuses, strings.TrimSpace(Status(status)))
	}
	for _, id := range e.Findings {
		findings = append(findings, fmt.Sprint(id))
	}
	if e.Done {
		facts = append(facts, "done")
	}
	if !e.Visited() {
		facts = append(facts, "not yet visited")
	}
	add("", statuses)
	add("by ", e.Users)
	add("tested: ", e.Tested)
	add("findings: ", findings)
	add("fields: ", e.FieldNames())
	return facts
}
