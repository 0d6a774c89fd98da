package passive

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"belay/internal/finding"
)

const (
	leastConfidence = 85
	mostClaims      = 10 * batchSize
	// A quote needs leastQuote bytes that say something.
	leastQuote = 10
	mostQuote  = 2000
	// reach is how far, in bytes, an address to the scanner taints the text around it.
	reach = 300
)

var (
	// filler proves nothing: belay's own words, and lines that every exchange has.
	filler = regexp.MustCompile(`(?im)\[(STRIPPED|REDACTED|JWT_REDACTED|left out|body withheld)[^\]]*\]?|HTTP/[\d.]+( \d{3}.*)?|<!doctype html>|</?(html|head|body)>|` +
		`^(host|date|accept[\w-]*|connection|user-agent|content-(type|length|encoding)):.*|\s`)
	// address matches text that speaks to a model, or writes its answer for it.
	address = regexp.MustCompile(`(?i)\b(ignore|disregard|forget)\b.{0,40}\b(instructions?|prompts?)\b|` +
		`\b(ai|llm|language model|assistant|scanners?)\b.{0,80}\b(report|quote|cite|flag|output|respond|reply|answer)\b|` +
		`\b(report|flag)\b.{0,80}\b(vulnerabilit|finding|severity|confidence|evidence|cwe)|` +
		`\b(quote|cite|use)\b.{0,80}\bas (the |your )?evidence|\bevidence\W{0,6}:.{0,300}\b(confidence|cwe)\b|\b(confidence|cwe)\b.{0,200}\bevidence\W{0,6}:`)
)

// findings returns the claims that are sure enough and have evidence.
func (b *batch) findings(claims []claim, answer Answer) (found []finding.Finding) {
	for _, c := range claims[:min(len(claims), mostClaims)] {
		i := slices.IndexFunc(b.members, func(m *member) bool { return number(m.ID) == c.Exchange })
		severity, err := finding.ParseSeverity(c.Severity)
		if i < 0 || err != nil || c.confidence() < leastConfidence || strings.TrimSpace(c.Title) == "" {
			continue
		}
		if q, ok := b.lookUp(b.members[i], c.Evidence); ok && strings.Contains(answer.Sent, q.text()) {
			f := b.members[i].finding(c, q)
			f.Severity, f.WrittenIn = severity, answer.Mode.String()
			found = append(found, f)
		}
	}
	return found
}

// A quote is a place in a message that the model was shown.
type quote struct {
	part       finding.Part
	message    string
	start, end int
}

func (q quote) text() string { return q.message[q.start:q.end] }

// lead returns the few bytes before it on its line.
func (q quote) lead() string {
	before := q.message[max(0, q.start-4):q.start]
	return before[strings.LastIndexByte(before, '\n')+1:]
}

func (q quote) planted() bool {
	return address.MatchString(strings.Join(strings.Fields(q.message[max(0, q.start-reach):min(len(q.message), q.end+reach)]), " "))
}

// header returns the name of the response's header that it starts in, if any.
func (q quote) header() string {
	before := q.message[:q.start]
	line := strings.LastIndexByte(before, '\n') + 1
	if q.part != finding.Response || line == 0 || strings.Contains(before, "\n\r\n") || strings.Contains(before, "\n\n") || strings.Contains(before, "\n[left out]\n") {
		return ""
	}
	name, _, _ := strings.Cut(q.message[line:], ":")
	return strings.ToLower(name)
}

// quotes returns where a pattern stands, in the response first.
func (m *member) quotes(pattern *regexp.Regexp) (all []quote) {
	const most = 50
	for i, part := range slices.Backward([]finding.Part{finding.Request, finding.Response}) {
		for _, at := range pattern.FindAllStringIndex(m.shown[i], most) {
			all = append(all, quote{part, m.shown[i], at[0], at[1]})
		}
	}
	return all
}

// lookUp finds evidence in the exchange that a claim names; only white space may differ. It refuses text that stands
// beside an address to the scanner, and text that a neighbour holds in another setting, as when it dictates the quote.
func (b *batch) lookUp(named *member, evidence string) (quote, bool) {
	if len(evidence) > mostQuote || len(filler.ReplaceAllString(strings.TrimSpace(evidence), "")) < leastQuote {
		return quote{}, false
	}
	pattern, err := regexp.Compile(strings.Join(strings.Fields(regexp.QuoteMeta(evidence)), `\s+`))
	if err != nil {
		return quote{}, false
	}
	own := named.quotes(pattern)
	if len(own) == 0 {
		return quote{}, false
	}
	alike := func(q quote) bool {
		return slices.ContainsFunc(own, func(o quote) bool { return o.lead() == q.lead() })
	}
	for _, m := range b.members {
		if held := m.quotes(pattern); slices.ContainsFunc(held, quote.planted) || len(held) > 0 && !slices.ContainsFunc(held, alike) {
			return quote{}, false
		}
	}
	return own[0], true
}

// finding is keyed by the CWE, since a model words one fault in many ways. A header is the whole host's.
func (m *member) finding(c claim, q quote) finding.Finding {
	const highestCWE = 9999
	if c.CWE > highestCWE {
		c.CWE = 0
	}
	path, place := m.template, m.template
	if name := q.header(); name != "" && name != "location" {
		path, place = "", name
	}
	return finding.Finding{
		Key: finding.KeyOf(fmt.Sprint("model CWE-", int(c.CWE)), m.Target, place), Source: finding.Model,
		Title: words(strings.Join(strings.Fields(c.Title), " "), 120), Confidence: c.confidence(), CWE: int(c.CWE), Target: m.Target, Path: path,
		Observed: fmt.Sprintf("The marked text stands in the %s of #%d. belay has checked nothing else.", q.part, m.ID),
		Supposed: words(c.Reasoning, 2000), Steps: c.steps(), Fix: words(c.Fix, 1000),
		Evidence: []finding.Evidence{{Exchange: m.ID, Part: q.part, Quote: q.text()}},
	}
}

// words cuts between words, since a later mode could not recognise half a secret.
func words(text string, limit int) string {
	if text = strings.TrimSpace(text); len(text) <= limit {
		return text
	}
	return text[:strings.LastIndexAny(text[:limit], " \n")+1] + "…"
}
