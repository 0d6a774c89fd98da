package active

import (
	"fmt"
	"net/http"
	"strings"

	"belay/agent/internal/request"
	"belay/internal/finding"
)

// missing names a page that no site has.
const missing = "belay-no-such-page"

// planForbidden follows each variant of the path with the same variant of a
// missing page, since many sites answer 200 to any path that they do not know.
func planForbidden(s Subject) (probes []Probe) {
	if s.Status != http.StatusForbidden {
		return nil
	}
	for _, header := range []string{"X-Forwarded-For", "X-Real-IP", "X-Client-IP"} {
		label := "the header " + header
		probes = append(probes, Probe{Purpose: Purpose{Parameter: label}, Label: label, Edits: request.Edits{Headers: one(header, "127.0.0.1")}})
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
				Probe{Purpose: Purpose{Control: true}, Label: v.label + ", on a missing page", Edits: v.edits(missing)})
		}
	}
	return probes
}

type variant struct {
	label string
	edits func(name string) request.Edits
}

func pathVariants(folder, slash string) []variant {
	at := func(path string) request.Edits { return request.Edits{Path: path} }
	otherEnd := "/"
	if slash != "" {
		otherEnd = ""
	}
	return []variant{
		{"the last slash changed", func(name string) request.Edits { return at(folder + name + otherEnd) }},
		{"a dot segment", func(name string) request.Edits { return at(folder + "./" + name + slash) }},
		{"a doubled slash", func(name string) request.Edits { return at(folder + "/" + name + slash) }},
		{"a semicolon", func(name string) request.Edits { return at(folder + name + ";" + slash) }},
		{"capitals", func(name string) request.Edits { return at(folder + strings.ToUpper(name) + slash) }},
		{"an encoded letter", func(name string) request.Edits {
			return at(fmt.Sprintf("%s%%%02X%s%s", folder, name[0], name[1:], slash))
		}},
		{"the header X-Original-URL", func(name string) request.Edits {
			return request.Edits{Path: "/", Headers: one("X-Original-URL", folder+name+slash)}
		}},
	}
}

func judgeForbidden(t *trial, i int) {
	a, how := t.answers[i], t.results[i].Parameter
	if t.baseline.status != http.StatusForbidden || !a.served() || a.text == t.baseline.text {
		return
	}
	// A site that serves a missing page too may serve anything.
	if control, sent := t.control(i); t.results[i].Controlled && (!sent || control.served() || a.alike(control)) {
		if sent && !a.alike(control) {
			t.note("#%d was served with %s, but so was a missing page; read it", a.id, how)
		}
		return
	}
	t.found(i, a.Line, finding.Finding{
		Key: t.key("forbidden", t.method, t.template), Title: "A 403 can be got round", Severity: finding.High, Confidence: proved, CWE: 863,
		Observed: fmt.Sprintf("The baseline gets 403, and the same request with %s gets %d.", how, a.status),
		Steps:    []string{fmt.Sprintf("Send it with %s, as in #%d.", how, a.id)},
		Fix:      "Decide access in the application, by the user and the resolved route, and never by a header that a client can set.",
	})
}
