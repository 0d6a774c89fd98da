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
			Purpose: Purpose{Parameter: p.name, Marker: marker}, Label: "a marker in " + displayName(p.name),
			Edits: p.set(`"><` + marker + `>`),
		})
	}
	return probes
}

func judgeReflection(j *judgement, i int) {
	resp, r := j.responses[i], j.results[i]
	tag := "<" + r.Marker + ">"
	isDownload := strings.HasPrefix(strings.ToLower(resp.Get("Content-Disposition")), "attachment")
	rendered := resp.MediaType() == "text/html" && resp.status/100 != 3 && !isDownload
	switch {
	case !rendered || !strings.Contains(resp.text, tag) || strings.Contains(j.baseline.text, tag):
	case hasElement(resp.text, r.Marker):
		j.addFinding(i, tag, finding.Finding{
			Key: j.key("reflection", j.template, r.Parameter), Title: "Input reflected unescaped",
			Severity: finding.High, Confidence: confidenceProved, CWE: 79,
			Observed: fmt.Sprintf("A tag sent in the parameter %s becomes an element of the page.", displayName(r.Parameter)),
			Steps: []string{fmt.Sprintf("Put a made-up tag in %s, as in #%d, and find it in the page.",
				displayName(r.Parameter), resp.id)},
			Fix: "Encode input for the place in the page where it is written, as template engines do by default.",
		})
	default:
		j.note("%s comes back unescaped in #%d, but inside a script, a comment or an attribute; see whether it can get out",
			displayName(r.Parameter), resp.id)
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

// planQuote sends one quote, which breaks a query, and then two, which make it valid again. Neither adds anything for
// the database to run.
func planQuote(s Subject) (probes []Probe) {
	parameters := s.parameters()
	if p, found := s.pathID(); found {
		parameters = append(parameters, p)
	}
	for _, p := range parameters {
		probes = append(probes,
			Probe{Purpose: Purpose{Parameter: p.name}, Label: "a quote in " + displayName(p.name), Edits: p.set(p.value + "'")},
			Probe{Purpose: Purpose{Control: true}, Label: "two quotes in " + displayName(p.name), Edits: p.set(p.value + "''")})
	}
	return probes
}

func judgeQuote(j *judgement, i int) {
	resp, name := j.responses[i], displayName(j.results[i].Parameter)
	message := local.DatabaseError([]byte(resp.text))
	if message == "" || local.DatabaseError([]byte(j.baseline.text)) != "" {
		return
	}
	f := finding.Finding{
		Key: j.key("sql-error", j.template), Title: "Database error on a quote",
		Severity: finding.Medium, Confidence: confidenceLikely, CWE: 209,
		Observed: fmt.Sprintf("A quote in %s brings a database error that the baseline lacks.", name),
		Steps:    []string{fmt.Sprintf("Add a single quote to %s, as in #%d.", name, resp.id)},
		Fix:      "Pass input to the database as bound parameters, and keep its errors out of responses.",
	}
	// A bound number fails on any text, so an error alone proves no injection.
	if control, sent := j.control(i); sent && control.status < 500 && local.DatabaseError([]byte(control.text)) == "" {
		f.Title = "SQL injection: a quote breaks the query"
		f.Severity = finding.High
		f.Confidence = confidenceProved
		f.CWE = 89
		f.Observed += " Two quotes bring none."
		f.Steps = append(f.Steps, fmt.Sprintf("Add a second quote, as in #%d, and the error is gone.", control.id))
	}
	j.addFinding(i, message, f)
}
