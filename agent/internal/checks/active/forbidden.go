package active

import (
	"fmt"
	"net/http"
	"strings"

	"belay/agent/internal/request"
	"belay/internal/finding"
)

// missingPage names a page that no site has.
const missingPage = "belay-no-such-page"

// planForbidden follows each variant of the path with the same variant of a
// missing page, since many sites answer 200 to any path that they do not know.
func planForbidden(s Subject) (probes []Probe) {
	if s.Status != http.StatusForbidden {
		return nil
	}
	for _, header := range []string{"X-Forwarded-For", "X-Real-IP", "X-Client-IP"} {
		label := "the header " + header
		edits := request.Edits{Headers: singleField(header, "127.0.0.1")}
		probes = append(probes, Probe{Purpose: Purpose{Parameter: label}, Label: label, Edits: edits})
	}
	path, _, _ := strings.Cut(pathOf(s.Request), "?")
	trimmed := strings.TrimSuffix(path, "/")
	cut := strings.LastIndexByte(trimmed, '/') + 1
	folder, name, slash := trimmed[:cut], trimmed[cut:], path[len(trimmed):]
	if name == "" || folder == "" || s.Hidden(path) || strings.Contains(path, "*") {
		return probes
	}
	for _, v := range pathVariants(folder, slash) {
		if edits := v.edits(name); edits.Path != path {
			probes = append(probes, Probe{Purpose: Purpose{Parameter: v.label, Controlled: true}, Label: v.label, Edits: edits},
				Probe{Purpose: Purpose{Control: true}, Label: v.label + ", on a missing page", Edits: v.edits(missingPage)})
		}
	}
	return probes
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

func judgeForbidden(j *judgement, i int) {
	resp, how := j.responses[i], j.results[i].Parameter
	if j.baseline.status != http.StatusForbidden || !resp.served() || resp.text == j.baseline.text {
		return
	}
	// A site that serves a missing page too may serve anything.
	if control, sent := j.control(i); j.results[i].Controlled && (!sent || control.served() || resp.similarTo(control)) {
		if sent && !resp.similarTo(control) {
			j.note("#%d was served with %s, but so was a missing page; read it", resp.id, how)
		}
		return
	}
	j.addFinding(i, resp.Line, finding.Finding{
		Key: j.key("forbidden", j.method, j.template), Title: "A 403 can be got round",
		Severity: finding.High, Confidence: confidenceProved, CWE: 863,
		Observed: fmt.Sprintf("The baseline gets 403, and the same request with %s gets %d.", how, resp.status),
		Steps:    []string{fmt.Sprintf("Send it with %s, as in #%d.", how, resp.id)},
		Fix:      "Decide access in the application, by the user and the resolved route, and never by a header that a client can set.",
	})
}
