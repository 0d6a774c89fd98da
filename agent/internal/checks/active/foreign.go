package active

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"belay/agent/internal/request"
	"belay/internal/finding"
)

// foreignHost is reserved, so it is nobody's. It is named in requests, and never asked for anything.
const foreignHost = "belay-check.example"

func planOrigin(s Subject) (probes []Probe) {
	if !s.LoggedIn {
		return nil
	}
	for _, origin := range []string{"https://" + foreignHost, "null"} {
		probes = append(probes, Probe{Purpose: Purpose{Marker: origin}, Label: "the origin " + origin, Edits: request.Edits{Headers: one("Origin", origin)}})
	}
	return probes
}

func judgeOrigin(t *trial, i int) {
	a, origin := t.answers[i], t.results[i].Marker
	allowed := a.Values("Access-Control-Allow-Origin")
	if !a.served() || len(allowed) != 1 || allowed[0] != origin || a.Get("Access-Control-Allow-Credentials") != "true" {
		return
	}
	t.found(i, origin, finding.Finding{
		Key: t.key("cors"), Title: "Any site may read responses with credentials", Severity: finding.Medium, Confidence: proved, CWE: 942,
		Observed: fmt.Sprintf("CORS allows the foreign origin %s, with credentials.", origin),
		Steps:    []string{fmt.Sprintf("Send it with Origin: %s, as in #%d, and read the Access-Control headers.", origin, a.id)},
		Fix:      "Compare Origin with a fixed list of whole origins, and never allow null.",
	})
}

var (
	addressName  = regexp.MustCompile(`(?i)redir|return|callback|ur[li]$|^(?:to|next|goto|continue|dest|destination|target|forward|back)$`)
	addressValue = regexp.MustCompile(`(?i)^(?:/|https?://)`)
)

func planRedirect(s Subject) (probes []Probe) {
	for _, p := range s.parameters() {
		if !addressName.MatchString(p.name) && !addressValue.MatchString(p.value) {
			continue
		}
		for _, address := range []string{"https://" + foreignHost + "/", "//" + foreignHost + "/"} {
			probes = append(probes, Probe{Purpose: Purpose{Parameter: p.name}, Label: address + " in " + plainly(p.name), Edits: p.set(address)})
		}
	}
	return probes
}

func (a answer) leadsAbroad() bool {
	to, err := url.Parse(a.Get("Location"))
	return a.status/100 == 3 && err == nil && strings.EqualFold(to.Hostname(), foreignHost)
}

func judgeRedirect(t *trial, i int) {
	a, name := t.answers[i], t.results[i].Parameter
	if !a.leadsAbroad() || t.baseline.leadsAbroad() {
		return
	}
	t.found(i, a.Get("Location"), finding.Finding{
		Key: t.key("redirect", t.template, name), Title: "Open redirect", Severity: finding.Medium, Confidence: proved, CWE: 601,
		Observed: fmt.Sprintf("The parameter %s redirects to another site.", plainly(name)),
		Steps:    []string{fmt.Sprintf("Put another site's address in %s, as in #%d, and read the Location header.", plainly(name), a.id)},
		Fix:      "Redirect only to paths of this site, or to addresses on a fixed list.",
	})
}
