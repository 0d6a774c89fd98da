package active

import (
	"fmt"
	"net/http"
	"strings"

	"belay/agent/internal/request"
	"belay/internal/finding"
	"belay/internal/httpmsg"
)

// missingPage names a page that no site has.
const missingPage = "belay-no-such-page"

// planForbidden follows a variant of the path that is served with the same variant of a
// missing page, since many sites answer 200 to any path that they do not know.
func planForbidden(b *builder) {
	s := b.Subject
	if httpmsg.Parse(s.Response).Status() != http.StatusForbidden {
		return
	}
	for _, header := range []string{"X-Forwarded-For", "X-Real-IP", "X-Client-IP"} {
		b.addBypass(edit("the header "+header, request.Edits{Headers: singleField(header, "127.0.0.1")}), nil)
	}
	path, _, _ := strings.Cut(pathOf(s.Request), "?")
	trimmed := strings.TrimSuffix(path, "/")
	cut := strings.LastIndexByte(trimmed, '/') + 1
	folder, name, slash := trimmed[:cut], trimmed[cut:], path[len(trimmed):]
	if name == "" || folder == "" || standInOrMarker().MatchString(httpmsg.Unescape(path, false)) || strings.Contains(path, "*") {
		return
	}
	for _, v := range pathVariants(folder, slash) {
		if edits := v.edits(name); edits.Path != path {
			control := edit(v.label+", on a missing page", v.edits(missingPage))
			b.addBypass(edit(v.label, edits), &control)
		}
	}
}

type pathVariant struct {
	label string
	edits func(name string) request.Edits
}

func pathVariants(folder, slash string) []pathVariant {
	at := func(path string) request.Edits { return request.Edits{Path: path} }
	otherEnd := "/"
	if slash != "" {
		otherEnd = ""
	}
	return []pathVariant{
		{"the last slash changed", func(name string) request.Edits { return at(folder + name + otherEnd) }},
		{"a dot segment", func(name string) request.Edits { return at(folder + "./" + name + slash) }},
		{"a doubled slash", func(name string) request.Edits { return at(folder + "/" + name + slash) }},
		{"a semicolon", func(name string) request.Edits { return at(folder + name + ";" + slash) }},
		{"capitals", func(name string) request.Edits { return at(folder + strings.ToUpper(name) + slash) }},
		{"an encoded letter", func(name string) request.Edits {
			return at(fmt.Sprintf("%s%%%02X%s%s", folder, name[0], name[1:], slash))
		}},
		{"the header X-Original-URL", func(name string) request.Edits {
			return request.Edits{Path: "/", Headers: singleField("X-Original-URL", folder+name+slash)}
		}},
	}
}

// addBypass adds the trial of one way round a 403. The control may be nil.
func (b *builder) addBypass(p Probe, control *Probe) {
	t := b.begin(b.key("forbidden", b.Subject.Request.Method, b.Subject.Template))
	var served signs
	b.addSign(&served, p, nil, func(resp response) string {
		if resp.served() {
			return resp.Line
		}
		return ""
	})
	missing := baseline
	if control != nil {
		missing = b.add(*control, func(r *Run) bool { return r.answered(served[0].again) })
	}
	t.judge = func(v verdict) {
		s, shown := served.shown(v.Run)
		if !shown || v.responses[baseline].status != http.StatusForbidden || !v.answered(missing) || v.resembles(s.first, missing) {
			return
		}
		if v.responses[missing].served() { // a site that serves a missing page too may serve anything
			v.remark("#%d was served with %s, but so was a missing page; read it", v.responses[s.first].id, p.Label)
			return
		}
		shownBy := s.proof(v.Run)
		shownBy.control = missing
		v.find(shownBy, finding.Finding{
			Title: "A 403 can be got round", Severity: finding.High, Confidence: confidenceProved, CWE: 863,
			Observed: fmt.Sprintf("The request gets 403, and the same request with %s gets %d.", p.Label, v.responses[s.first].status),
			Impact:   "Anyone who knows the trick gets what the 403 is there to protect.",
			Fix:      "Decide access in the application, by the user and the resolved route, and never by a header that a client can set.",
		})
	}
}
