package active

import (
	"slices"
	"strings"

	"belay/agent/internal/checks/input"
	"belay/agent/internal/request"
	"belay/internal/finding"
	"belay/internal/lazyregexp"
)

var fetchedName = lazyregexp.New(`(?i)hook|feed|src|source|link|image|img|avatar|import|fetch|proxy|endpoint|site|remote`)

// planCallback gives an input an address at Burp Collaborator. The server that fetches it shows the marker in the path there.
func planCallback(b *builder, in input.Input) {
	if len(b.choice.Inputs) == 0 && !holdsAddress(in) && (in.Incidental || !fetchedName().MatchString(in.Word())) {
		return
	}
	b.addCallbacks(b.beginOn(in, "callback"), func(address string) Probe { return put(in, address) }, finding.Finding{
		Title: "Server-side request forgery", Severity: finding.Medium, Confidence: confidenceProved, CWE: 918,
		Observed: sentence("the server fetched an outside address that was given in %s.", in) +
			" Whether it also fetches internal addresses was not tried.",
		Impact: "An attacker can have the server send requests for them, perhaps to services that only it can reach.",
		Fix:    "Fetch only from a fixed list of hosts, or through a proxy that refuses internal addresses, also after a redirect.",
	})
}

var xmlStart = lazyregexp.New(`^\s*(<\?xml[^>]*\?>)?\s*<[\w:.-]`)

// planEntity gives an XML body a document type that loads an outside entity, and uses it nowhere in the document.
func planEntity(b *builder) {
	unpacked := b.Subject.Request.Clone()
	unpacked.Unpack()
	if len(b.choice.Inputs) > 0 || !xmlStart().MatchString(unpacked.Body) {
		return
	}
	probe := func(address string) Probe {
		return Probe{Label: "an entity at " + address, Change: func(r *request.Request) error {
			r.Unpack()
			declared := 0
			if match := xmlStart().FindStringSubmatchIndex(r.Body); match != nil {
				declared = max(0, match[3])
			}
			r.Body = r.Body[:declared] + `<!DOCTYPE belay [<!ENTITY % belay SYSTEM "` + address + `">%belay;]>` + r.Body[declared:]
			return nil
		}}
	}
	b.addCallbacks(b.begin(b.key("xml-entity", b.Subject.Template)), probe, finding.Finding{
		Title: "XML external entities are loaded", Severity: finding.High, Confidence: confidenceProved, CWE: 611,
		Observed: "The server fetched an outside address that an entity in the XML body named.",
		Impact:   "An attacker can have the server send requests for them, and can often read its files.",
		Fix:      "Switch off document types and external entities in the XML parser.",
	})
}

// addCallbacks sends two addresses, and files a finding if both are called.
func (b *builder) addCallbacks(t *trial, probe func(address string) Probe, f finding.Finding) {
	markers := []string{b.marker("first call " + t.key), b.marker("second call " + t.key)}
	first := b.add(probe("http://"+b.choice.Collaborator+"/"+markers[0]), nil)
	again := b.add(probe("http://"+b.choice.Collaborator+"/"+markers[1]), nil)
	t.judge = func(v verdict) {
		called := slices.DeleteFunc(slices.Clone(markers), func(m string) bool { return !strings.Contains(v.calls, "/"+m) })
		switch {
		case len(called) == len(markers):
			v.find(proof{probe: first, again: again, quote: v.responses[first].Line}, f)
		case len(called) > 0:
			v.remark("only one of #%d and #%d has led to a call; run the check again", v.responses[first].id, v.responses[again].id)
			v.undecided()
		case !v.polled, v.calls != "" && !strings.Contains(v.calls, "/"+markerStart): // as with a lookup that no request followed
			v.undecided()
		}
	}
}

// Called takes the list of the calls that Burp Collaborator has recorded, with their HTTP requests.
func (r *Run) Called(calls string) { r.calls, r.polled = calls, true }
