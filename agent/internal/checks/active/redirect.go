package active

import (
	"net/url"
	"strings"

	"golang.org/x/net/html"

	"belay/agent/internal/checks/input"
	"belay/internal/finding"
	"belay/internal/lazyregexp"
)

// foreignHost is a reserved name, so it belongs to nobody. Probes mention it, but nothing is ever sent to it.
const foreignHost = "belay-check.example"

var (
	addressName = lazyregexp.New(`(?i)redir|return|callback|ur[li]$|` +
		`^(?:to|next|goto|continue|dest|destination|target|forward|back)$`)
	addressValue = lazyregexp.New(`(?i)^(?:/|https?://)`)
)

// holdsAddress reports whether an input is named like an address, or has one.
func holdsAddress(in input.Input) bool {
	return !in.Incidental && (addressName().MatchString(in.Word()) || addressValue().MatchString(in.Value))
}

// planRedirect puts another site into an input that holds an address, or whose marker comes back in a redirect.
// The later forms pass the usual weak tests: for a leading slash, and for the site's own name at the start.
func planRedirect(b *builder, in input.Input) {
	t := b.beginOn(in, "redirect")
	marker, neutral := b.marker(in.ID()), b.neutral(in)
	wanted := func(r *Run) bool {
		redirects := r.responses[baseline].destination() != "" || r.responses[neutral].destination() != ""
		return strings.Contains(r.responses[neutral].destination(), marker) || holdsAddress(in) && (redirects || !b.changes)
	}
	starts := []string{"https://", "//", `/\`, "@"}
	if host := b.Subject.Request.Get("Host"); host != "" {
		starts = append(starts, b.Subject.Target.Scheme()+"://"+host+"@")
	}
	var leaves signs
	for _, start := range starts {
		b.addSign(&leaves, put(in, start+foreignHost+"/"), wanted, response.foreignDestination)
	}
	t.judge = func(v verdict) {
		s, shown := leaves.shown(v.Run)
		if !shown {
			return
		}
		f := finding.Finding{
			Title: "Open redirect", Severity: finding.Medium, Confidence: confidenceProved, CWE: 601,
			Observed: sentence("%s sends the browser to another site.", in),
			Impact:   "A link to this site can end on an attacker's page, which lends it trust, and may hand it a token.",
			Fix:      "Redirect only to paths of this site, or to addresses on a fixed list.",
		}
		if in.Kind == input.Cookie || in.Kind == input.Header {
			f.Severity = finding.Low
			f.Impact = "A link alone does not set this input, so an attacker needs a second flaw to use it on others."
		}
		v.find(s.proof(v.Run), f)
	}
}

var refreshAddress = lazyregexp.New(`(?i)^\s*[\d.]+\s*[;,]\s*(?:url\s*=\s*)?['"]?([^'"]+)`)

// destination returns where a response sends the browser: by Location, by Refresh or by a meta element.
func (resp response) destination() string {
	if resp.status/100 == 3 {
		return resp.Get("Location")
	}
	refresh := resp.Get("Refresh")
	if refresh == "" && resp.rendered() && resp.holds("refresh") {
		refresh = metaRefresh(resp.text)
	}
	if match := refreshAddress().FindStringSubmatch(refresh); match != nil {
		return match[1]
	}
	return ""
}

func metaRefresh(page string) string {
	for z := html.NewTokenizer(strings.NewReader(page)); z.Next() != html.ErrorToken; {
		token := z.Token()
		attributes := map[string]string{}
		for _, a := range token.Attr {
			attributes[a.Key] = a.Val
		}
		if token.Data == "meta" && strings.EqualFold(attributes["http-equiv"], "refresh") {
			return attributes["content"]
		}
	}
	return ""
}

// foreignDestination returns foreignHost if a browser, which takes a backslash for a slash, would go there.
func (resp response) foreignDestination() string {
	// The redactor may take a name and a port before an @ for a login, and its marker is no valid part of a URL.
	address := standInOrMarker().ReplaceAllString(strings.ReplaceAll(strings.TrimSpace(resp.destination()), `\`, "/"), "x")
	if to, err := url.Parse(address); err == nil && strings.EqualFold(to.Hostname(), foreignHost) {
		return to.Hostname()
	}
	return ""
}
