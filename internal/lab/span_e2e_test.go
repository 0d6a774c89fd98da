//go:build e2e && unix

package lab_test

import (
	"fmt"
	"strings"
	"testing"

	"belay/privacy"
)

// A span is a range of bytes in a text.
type span struct {
	Start, End int
	Kind       string // of personal data, as the truth names it; empty for anything else
}

func (s span) overlaps(other span) bool { return s.Start < other.End && other.Start < s.End }

// quote returns the span in its text, with a little of what stands around it.
func (s span) quote(text string) string {
	const context = 50
	before, after := text[max(0, s.Start-context):s.Start], text[s.End:min(len(text), s.End+context)]
	return fmt.Sprintf("%q", fmt.Sprintf("%s«%.80s»%s", before, text[s.Start:s.End], after))
}

// hiddenSpans returns the spans of a text that belay has replaced in its redacted form.
func hiddenSpans(t testing.TB, text string, redacted privacy.Clean) (spans []span) {
	kinds := map[privacy.Kind]string{
		privacy.Name: "name", privacy.Email: "email", privacy.Phone: "phone", privacy.Card: "card", privacy.IBAN: "iban",
		privacy.NationalID: "national_id", privacy.Address: "address", privacy.Birth: "birth",
	}
	rest, end := redacted.String(), 0
	for _, h := range redacted.Hidden() {
		if h.Kind.IsPersonal() && kinds[h.Kind] == "" {
			t.Fatalf("the truth has no kind for a %s", h.Kind.Noun())
		}
		var kept string
		kept, rest, _ = strings.Cut(rest, h.StandIn)
		if !strings.HasPrefix(text[end:], kept+h.Spelling) {
			t.Fatalf("%s does not stand for %.80q in %.200q", h.StandIn, h.Spelling, text[end:])
		}
		start := end + len(kept)
		end = start + len(h.Spelling)
		spans = append(spans, span{Start: start, End: end, Kind: kinds[h.Kind]})
	}
	if rest != text[end:] {
		t.Fatalf("the redacted text ends in %.200q, but the original in %.200q", rest, text[end:])
	}
	return spans
}
