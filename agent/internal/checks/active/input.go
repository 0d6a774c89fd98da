package active

import (
	"fmt"
	"strings"

	"golang.org/x/net/html"

	"belay/agent/internal/checks/local"
	"belay/internal/finding"
)

// planReflection sends a tag that means nothing to a browser.
func planReflection(s Subject) (probes []Probe) {
	for i, p := range s.parameters() {
		marker := fmt.Sprintf("belay%dp%d", s.ID, i+1)
		probes = append(probes, Probe{
			Purpose: Purpose{Parameter: p.name, Marker: marker}, Label: "a marker in " + plainly(p.name), Edits: p.set(`"><` + marker + `>`),
		})
	}
	return probes
}

func judgeReflection(t *trial, i int) {
	a, r := t.answers[i], t.results[i]
	tag := "<" + r.Marker + ">"
	rendered := a.MediaType() == "text/html" && a.status/100 != 3 && !strings.HasPrefix(strings.ToLower(a.Get("Content-Disposition")), "attachment")
	switch {
	case !rendered || !strings.Contains(a.text, tag) || strings.Contains(t.baseline.text, tag):
	case hasElement(a.text, r.Marker):
		t.found(i, tag, finding.Finding{
			Key: t.key("reflection", t.template, r.Parameter), Title: "Input reflected unescaped", Severity: finding.High, Confidence: proved, CWE: 79,
			Observed: fmt.Sprintf("A tag sent in the parameter %s becomes an element of the page.", plainly(r.Parameter)),
			Steps:    []string{fmt.Sprintf("Put a made-up tag in %s, as in #%d, and find it in the page.", plainly(r.Parameter), a.id)},
			Fix:      "Encode input for the place in the page where it is written, as template engines do by default.",
		})
	default:
		t.note("%s comes back unescaped in #%d, but inside a script, a comment or an attribute; see whether it can get out", plainly(r.Parameter), a.id)
	}
}

func hasElement(page, name string) bool {
	for tokens := html.NewTokenizer(strings.NewReader(page)); ; {
		switch kind := tokens.Next(); kind {
		case html.ErrorToken:
			return false
		case html.StartTagToken:
			if tag, _ := tokens.TagName(); string(tag) == name {
				return true
			}
		default:
		}
	}
}

// planQuote sends one quote, which breaks a query, and two, which mend it. Neither adds anything for it to run.
func planQuote(s Subject) (probes []Probe) {
	places := s.parameters()
	if p, found := s.pathID(); found {
		places = append(places, p)
	}
	for _, p := range places {
		probes = append(probes,
			Probe{Purpose: Purpose{Parameter: p.name}, Label: "a quote in " + plainly(p.name), Edits: p.set(p.value + "'")},
			Probe{Purpose: Purpose{Control: true}, Label: "two quotes in " + plainly(p.name), Edits: p.set(p.value + "''")})
	}
	return probes
}

func judgeQuote(t *trial, i int) {
	a, name := t.answers[i], plainly(t.results[i].Parameter)
	message := local.DatabaseError([]byte(a.text))
	if message == "" || local.DatabaseError([]byte(t.baseline.text)) != "" {
		return
	}
	f := finding.Finding{
		Key: t.key("sql-error", t.template), Title: "Database error on a quote", Severity: finding.Medium, Confidence: likely, CWE: 209,
		Observed: fmt.Sprintf("A quote in %s brings a database error that the baseline lacks.", name),
		Steps:    []string{fmt.Sprintf("Add a single quote to %s, as in #%d.", name, a.id)},
		Fix:      "Pass input to the database as bound parameters, and keep its errors out of responses.",
	}
	// A bound number fails on any text, so an error alone proves no injection.
	if control, sent := t.control(i); sent && control.status < 500 && local.DatabaseError([]byte(control.text)) == "" {
		f.Title, f.Severity, f.Confidence, f.CWE = "SQL injection: a quote breaks the query", finding.High, proved, 89
		f.Observed += " Two quotes bring none."
		f.Steps = append(f.Steps, fmt.Sprintf("Add a second quote, as in #%d, and the error is gone.", control.id))
	}
	t.found(i, message, f)
}
