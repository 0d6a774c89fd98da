package send

import (
	"fmt"
	"slices"
	"strings"

	"belay/internal/httpmsg"
	"belay/privacy"
)

// departures returns each way in which Burp made a request leave other than as it was approved.
func (s Sent) departures() (all []string) {
	if s.Upgraded { // that matters to any test of HTTP/1's framing or headers
		all = append(all, "left as HTTP/2, by Burp's choice, and not as the HTTP/1 that was approved")
	}
	if s.Changes.Any() {
		all = append(all, fmt.Sprintf("left with changes by Burp's session rules or another extension (%.200s)", s.Changes))
	}
	return all
}

// CheckComparable fails if Burp has changed who made a request, or what it asked for. A test that compares
// the answers to several requests would draw a wrong conclusion from this one's.
func (s Sent) CheckComparable() error {
	carriesLogin := func(h httpmsg.Header) bool { return strings.EqualFold(h.Name, "Cookie") || privacy.IsCredential(h) }
	if !s.Changes.Line && !slices.ContainsFunc(s.Changes.Headers, carriesLogin) {
		return nil
	}
	return fmt.Errorf("the login or address of #%d was changed in Burp, so its answer proves nothing; "+
		"the tester can take Extensions out of the scope of Burp's session handling rules", s.ID)
}

// DescribeDepartures says which of the requests did not leave as they were approved, and how. It returns "" if all did.
func DescribeDepartures(all []Sent) string {
	var kinds, sentences []string
	ids := map[string][]int64{}
	for _, sent := range all {
		for _, departure := range sent.departures() {
			if ids[departure] == nil {
				kinds = append(kinds, departure)
			}
			ids[departure] = append(ids[departure], sent.ID)
		}
	}
	for _, kind := range kinds {
		which := fmt.Sprintf("#%d", ids[kind][0])
		if n := len(ids[kind]); n > 1 {
			which = fmt.Sprintf("%d requests from %s to #%d", n, which, ids[kind][n-1])
		}
		sentences = append(sentences, which+" "+kind)
	}
	return strings.Join(sentences, "; ")
}

// notifyOfDepartures gives the tester a line of their own, since they see only the start of a result.
func notifyOfDepartures(notify func(string), all ...Sent) {
	if line := DescribeDepartures(all); line != "" {
		notify(line)
	}
}
