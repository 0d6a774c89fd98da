package history

import (
	"strings"
	"testing"

	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/tui/internal/ui/uitest"
)

func TestAnExchangeIsOneLineWithItsMarksAtAnyWidth(t *testing.T) {
	st := shop(t, "/cited", "/plain", "/plain")
	for _, x := range []httpmsg.Exchange{
		{Target: httpmsg.Target{Host: "cdn.example", Port: 80}, Source: httpmsg.FromBelay},
		{Target: httpmsg.Target{Host: "shop.example", Port: 80}, Source: httpmsg.FromBurp, Partial: httpmsg.Partial{Response: true}},
	} {
		x.Request, x.Response = []byte("POST /x HTTP/1.1\r\n\r\n"), []byte("HTTP/1.1 500 No\r\n\r\n")
		if _, err := st.Exchanges.Add(t.Context(), x); err != nil {
			t.Fatal(err)
		}
	}
	for _, f := range []finding.Finding{
		{Key: "a", Title: "Mild", Severity: finding.Low, Source: finding.Check, Evidence: []finding.Evidence{{Exchange: 1}}},
		{Key: "b", Title: "Grave", Severity: finding.High, Source: finding.Check, Evidence: []finding.Evidence{{Exchange: 1}}},
	} {
		if _, _, err := st.Findings.Record(t.Context(), f); err != nil {
			t.Fatal(err)
		}
	}
	l, r := openList(t, st)
	for _, width := range []int{40, 50, 60} {
		lines := strings.Split(uitest.Text(l.draw(r.State, width, 20)), "\n")
		for i, want := range []string{
			"> #5 500 POST /x ~", "#4 500 POST cdn.example/x →", "#3 200 GET /plain", "#2 200 GET /plain", "#1 200 GET /cited !",
		} {
			if got := strings.Join(strings.Fields(lines[i+1]), " "); got != want {
				t.Errorf("at %d columns a row is %q, want %q", width, got, want)
			}
		}
		uitest.Holds(t, lines[0], "shop.example")
	}
	r.Press("j")
	r.Shows("→ sent by belay", "http://cdn.example/x")
	r.Press("G")
	r.Shows(" ! evidence for f2 (high) and 1 more")
}
