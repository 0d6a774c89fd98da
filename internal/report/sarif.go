package report

import (
	"fmt"
	"strings"

	"belay/internal/finding"
	"belay/internal/lazyregexp"
	"belay/internal/screen"
)

type object = map[string]any

var (
	notInID  = lazyregexp.New(`[^a-z0-9]+`)
	notInURI = lazyregexp.New(`%[0-9A-Fa-f]{2}|[^\w\-.~:/?@!$&'()*+,;=]`)
)

// sarif returns the report as a SARIF 2.1.0 log, to be written as JSON.
func (r Report) sarif() any {
	rules, results := []object{}, []object{}
	index := map[string]int{}
	for _, e := range r.Entries {
		id := fmt.Sprintf("%s/%.80s", e.Source, strings.Trim(notInID().ReplaceAllString(strings.ToLower(e.Title), "-"), "-"))
		if e.CVSS != nil { // a rule has one score
			id += fmt.Sprintf("/cvss-%.1f", e.CVSS.Score)
		}
		if _, known := index[id]; !known {
			index[id] = len(rules)
			rules = append(rules, e.rule(id))
		}
		results = append(results, e.result(id, index[id]))
	}
	driver := object{"name": "belay", "version": r.Version, "rules": rules}
	return object{
		"version": "2.1.0",
		"$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
		"runs":    []object{{"tool": object{"driver": driver}, "results": results}},
	}
}

func (e Entry) rule(id string) object {
	tags := []string{"security"}
	if e.CWE != nil {
		tags = append(tags, fmt.Sprint("external/cwe/cwe-", *e.CWE))
	}
	// The scores are the middle of each band in which code-scanning services sort them.
	score := map[string]string{"high": "8.0", "medium": "5.5", "low": "2.0", "info": "0.0"}[e.Severity]
	if e.CVSS != nil {
		score = fmt.Sprintf("%.1f", e.CVSS.Score)
	}
	rule := object{"id": id, "shortDescription": message(e.Title), "properties": object{"tags": tags, "security-severity": score}}
	if e.Fix != "" {
		rule["help"] = message(e.Fix)
	}
	return rule
}

func (e Entry) result(rule string, index int) object {
	text := strings.TrimSpace(e.Title + ". " + e.Observed)
	if e.Supposed != "" {
		text += "\nSupposed by a model: " + e.Supposed
	}
	for _, r := range e.Retests {
		text += "\nRetest: " + r.String() + "."
	}
	if e.isPartlyFixed() {
		text += "\nIt is " + e.Status() + "."
	}
	result := object{
		"ruleId": rule, "ruleIndex": index, "message": message(text), "rank": e.Confidence, "occurrenceCount": max(1, e.Count),
		"level":      map[string]string{"high": "error", "medium": "warning", "low": "note", "info": "note"}[e.Severity],
		"locations":  []object{{"physicalLocation": object{"artifactLocation": object{"uri": escapeURI(e.URL)}}}},
		"properties": e, "partialFingerprints": object{"belayFinding/v1": fmt.Sprint("f", e.ID)},
	}
	if e.IsFixed() {
		result["kind"], result["level"] = "pass", "none"
	}
	if e.State == finding.Dismissed {
		result["suppressions"] = []object{{"kind": "external", "status": "accepted"}}
	}
	return result
}

// message escapes what SARIF would read as a placeholder or a link.
func message(text string) object {
	return object{"text": strings.NewReplacer("{", "{{", "}", "}}", "](", `\] (`).Replace(screen.Plain(text))}
}

// escapeURI percent-encodes what the schema does not allow, such as a marker's brackets. It keeps the brackets of an
// IPv6 host.
func escapeURI(url string) string {
	start := 0
	if _, rest, _ := strings.Cut(url, "://"); strings.HasPrefix(rest, "[") && !strings.HasPrefix(rest, "[RE") {
		start = strings.IndexByte(url, ']') + 1
	}
	return url[:start] + notInURI().ReplaceAllStringFunc(url[start:], func(text string) (encoded string) {
		if len(text) == 3 && text[0] == '%' {
			return text
		}
		for _, c := range []byte(text) {
			encoded += fmt.Sprintf("%%%02X", c)
		}
		return encoded
	})
}
