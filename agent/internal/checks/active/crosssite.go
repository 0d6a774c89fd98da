package active

import (
	"net/http"
	"slices"
	"strings"

	"belay/agent/internal/request"
	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/users"
)

func singleField(name, value string) request.Fields {
	return request.Fields{name: request.ValueOf(value)}
}

func planOrigin(b *builder) {
	if !b.Subject.LoggedIn {
		return
	}
	t := b.begin(b.key("cors"))
	var trusted signs
	origins := map[ref]string{}
	for _, origin := range []string{"https://" + foreignHost, "null"} {
		probe := edit("the origin "+origin, request.Edits{Headers: singleField("Origin", origin)})
		b.addSign(&trusted, probe, nil, func(resp response) string {
			allowed := resp.Values("Access-Control-Allow-Origin")
			if resp.served() && slices.Equal(allowed, []string{origin}) && resp.Get("Access-Control-Allow-Credentials") == "true" {
				return origin
			}
			return ""
		})
		origins[trusted[len(trusted)-1].first] = origin
	}
	t.judge = func(v verdict) {
		s, shown := trusted.shown(v.Run)
		if !shown {
			v.leaveOpen() // the lead is the host's, and another endpoint may have shown it
			return
		}
		f := finding.Finding{
			Title: "Any site may read responses with credentials", Severity: finding.Medium, Confidence: confidenceProved, CWE: 942,
			Observed: "CORS allows the foreign origin " + origins[s.first] + ", with credentials.",
			Impact:   "A page on any site that a logged-in user opens can read what this application shows that user.",
			Fix:      "Compare Origin with a fixed list of whole origins, and never allow null.",
		}
		if !b.Subject.ByCookie || carriesToken(b.Subject.Request) {
			f.Title, f.Severity, f.Confidence = "CORS allows any site, with credentials", finding.Low, confidenceLikely
			f.Impact = "This request needs a token that a browser does not add by itself, so another site cannot make it. " +
				"Any endpoint with this policy that accepts cookies alone is open to every site."
		}
		v.find(s.proof(v.Run), f)
	}
}

// planCSRF sends a form as another site's page could: with the cookies, but with no token and no header of the application's.
// The control has no login, and shows that the answer is one of acceptance. A form with no token at all may well be a search,
// so it is only tried when the check is named.
func planCSRF(b *builder) {
	s := b.Subject
	mediaType := httpmsg.Parse([]byte(s.Request.String())).MediaType()
	isForm := slices.Contains([]string{"", "application/x-www-form-urlencoded", "multipart/form-data", "text/plain"}, mediaType)
	canBeForged := s.ByCookie && isForm && (s.Request.Method == http.MethodPost || s.Request.Method == http.MethodGet)
	hasToken := carriesToken(s.Request)
	if !b.changes || !canBeForged || !hasToken && !b.choice.Names(b.check) {
		return
	}
	t := b.begin(b.key("csrf-form", s.Template))
	accepted := b.addContrast(twins{
		good: Probe{Label: "no CSRF token, from another site", Change: forge},
		bad:  withoutLogin(),
	})
	t.judge = func(v verdict) {
		forged, second := accepted.good[0], v.plan.baselines[1]
		// A refusal may redirect to the same page, and say so only in a cookie.
		flashDiffers := v.sameCookies(baseline, second) && !v.sameCookies(forged, baseline)
		switch {
		case v.inconclusive:
		case v.responses[baseline].status >= http.StatusBadRequest:
			v.remark("csrf was not judged, as the unchanged form is refused")
			v.undecided()
		case !accepted.holds(v.Run) && v.answered(accepted.bad[0]):
			v.remark("csrf was not judged, as #%d with no login is answered as the form is", v.responses[accepted.bad[0]].id)
			v.undecided()
		case accepted.holds(v.Run) && !flashDiffers && !v.differs(forged, baseline, second):
			v.find(accepted.proof(v.Run), csrfFinding(s, hasToken))
		}
	}
}

func csrfFinding(s Subject, hasToken bool) finding.Finding {
	f := finding.Finding{
		Title: "Form accepted without a CSRF token", Severity: finding.Medium, Confidence: confidenceLikely, CWE: 352,
		Observed: "The form has no CSRF token. Sent with another site's Origin and Referer, it is answered as the genuine form is.",
		Impact:   "A page on another site can submit this form in the name of a logged-in user who opens it.",
		Fix: "Refuse each request that changes state unless it has a token tied to the session. " +
			"Set SameSite on the session cookie.",
	}
	if hasToken {
		f.Observed = "Without its CSRF token, and with another site's Origin and Referer, the form is answered as the genuine form is."
	}
	if s.SameSite && s.Request.Method == http.MethodPost {
		f.Severity = finding.Low
		f.Impact = "The session cookie has SameSite, so only a page on a sibling domain can submit this form in a user's name."
	}
	return f
}

func carriesToken(r request.Request) bool {
	return slices.ContainsFunc(r.Params(), func(p httpmsg.Param) bool { return users.IsCSRF(p.Name) }) ||
		slices.ContainsFunc(httpmsg.Parse([]byte(r.String())).Headers, func(h httpmsg.Header) bool { return users.IsCSRF(h.Name) })
}

// forge makes a request what a browser would send for a form on another site.
func forge(r *request.Request) error {
	r.Unpack()
	for _, p := range r.Params() {
		if users.IsCSRF(p.Name) {
			r.RemoveParam(p.Type, p.Name)
		}
	}
	for _, h := range httpmsg.Parse([]byte(r.String())).Headers {
		if name := strings.ToLower(h.Name); users.IsCSRF(name) || name == "x-requested-with" {
			r.Remove(name)
		}
	}
	r.Set("Origin", "https://"+foreignHost)
	r.Set("Referer", "https://"+foreignHost+"/")
	if r.Get("Sec-Fetch-Site") != "" {
		r.Set("Sec-Fetch-Site", "cross-site")
	}
	return nil
}
