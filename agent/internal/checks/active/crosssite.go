package active

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"belay/agent/internal/request"
	"belay/internal/finding"
)

// foreignHost is a reserved name, so it belongs to nobody. Probes mention it, but nothing is ever sent to it.
const foreignHost = "belay-check.example"

func planOrigin(s Subject) (probes []Probe) {
	if !s.LoggedIn {
		return nil
	}
	for _, origin := range []string{"https://" + foreignHost, "null"} {
		probes = append(probes, Probe{
			Purpose: Purpose{Marker: origin}, Label: "the origin " + origin,
			Edits: request.Edits{Headers: singleField("Origin", origin)},
		})
	}
	return probes
}

func judgeOrigin(j *judgement, i int) {
	resp, origin := j.responses[i], j.results[i].Marker
	allowed := resp.Values("Access-Control-Allow-Origin")
	if !resp.served() || len(allowed) != 1 || allowed[0] != origin || resp.Get("Access-Control-Allow-Credentials") != "true" {
		return
	}
	j.addFinding(i, origin, finding.Finding{
		Key: j.key("cors"), Title: "Any site may read responses with credentials",
		Severity: finding.Medium, Confidence: confidenceProved, CWE: 942,
		Observed: fmt.Sprintf("CORS allows the foreign origin %s, with credentials.", origin),
		Steps:    []string{fmt.Sprintf("Send it with Origin: %s, as in #%d, and read the Access-Control headers.", origin, resp.id)},
		Fix:      "Compare Origin with a fixed list of whole origins, and never allow null.",
	})
}

var (
	addressName = regexp.MustCompile(`(?i)redir|return|callback|ur[li]$|` +
		`^(?:to|next|goto|continue|dest|destination|target|forward|back)$`)
	addressValue = regexp.MustCompile(`(?i)^(?:/|https?://)`)
)

func planRedirect(s Subject) (probes []Probe) {
	for _, p := range s.parameters() {
		if !addressName.MatchString(p.name) && !addressValue.MatchString(p.value) {
			continue
		}
		for _, address := range []string{"https://" + foreignHost + "/", "//" + foreignHost + "/"} {
			label := address + " in " + displayName(p.name)
			probes = append(probes, Probe{Purpose: Purpose{Parameter: p.name}, Label: label, Edits: p.set(address)})
		}
	}
	return probes
}

func (resp response) redirectsToForeignHost() bool {
	to, err := url.Parse(resp.Get("Location"))
	return resp.status/100 == 3 && err == nil && strings.EqualFold(to.Hostname(), foreignHost)
}

func judgeRedirect(j *judgement, i int) {
	resp, name := j.responses[i], j.results[i].Parameter
	if !resp.redirectsToForeignHost() || j.baseline.redirectsToForeignHost() {
		return
	}
	j.addFinding(i, resp.Get("Location"), finding.Finding{
		Key: j.key("redirect", j.template, name), Title: "Open redirect",
		Severity: finding.Medium, Confidence: confidenceProved, CWE: 601,
		Observed: fmt.Sprintf("The parameter %s redirects to another site.", displayName(name)),
		Steps: []string{fmt.Sprintf("Put another site's address in %s, as in #%d, and read the Location header.",
			displayName(name), resp.id)},
		Fix: "Redirect only to paths of this site, or to addresses on a fixed list.",
	})
}
