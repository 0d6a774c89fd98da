package findings

import (
	"testing"

	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/store"
	"belay/tui/internal/ui"
	"belay/tui/internal/ui/uitest"
)

// openLead opens a finding whose trial starts from a request with a method.
func openLead(t *testing.T, method string, isLead bool) *uitest.Root {
	st, err := store.OpenMemory(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = st.Close() })
	id, err := st.Exchanges.Add(t.Context(), httpmsg.Exchange{Request: []byte(method + " /find?q=a HTTP/1.1\r\n\r\n")})
	if err != nil {
		t.Fatal(err)
	}
	m := &memory{findings: []finding.Finding{
		{ID: 1, State: finding.Open, IsLead: isLead, Trial: finding.Trial{Check: "reflection", Input: "q", Exchange: id}},
	}}
	f := New(t.Context(), m, st.Exchanges, m)
	r := uitest.New(t, f.Scenes()...)
	r.After = func() ui.Intent { return f.Load(r.State) }
	r.Do(f.Open(r.State))
	r.Press("enter")
	return r
}

func TestALeadOffersItsCheck(t *testing.T) {
	r := openLead(t, "GET", true)
	r.Shows(`The active check "reflection"`)
	r.Press("t", "T")
	r.Asks(ui.SettleLead{Exchange: 1, Words: []string{"reflection", "in:q"}}, ui.RetestFinding(1))
}

func TestTheTesterMustNameALeadsMethod(t *testing.T) {
	r := openLead(t, "POST", true)
	r.Press("t")
	r.Says("/check 1 reflection in:q POST")
}

func TestWhatIsProvedOffersNoCheck(t *testing.T) {
	r := openLead(t, "GET", false)
	r.Shows("!The active check")
	r.Press("t")
	r.Says("already proved f1")
}
