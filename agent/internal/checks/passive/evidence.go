package passive

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"belay/internal/finding"
	"belay/internal/lazyregexp"
	"belay/internal/readable"
	"belay/privacy"
)

const (
	minConfidence = 85
	maxClaims     = 10 * batchSize
	// A quote needs minQuote bytes that are not filler.
	minQuote = 10
	maxQuote = 2000
	// injectionRange is how far, in bytes, a prompt injection taints the text around it.
	injectionRange = 300
)

var (
	// filler matches text that proves nothing: belay's own markers, and lines that every exchange has.
	filler = lazyregexp.New(`(?im)\[(STRIPPED|REDACTED|JWT_REDACTED|body withheld)[^\]]*\]?|` +
		`(?-i:` + privacy.MarkerPattern + `)|` +
		`HTTP/[\d.]+( \d{3}.*)?|<!doctype html>|</?(html|head|body)>|` +
		`^(host|date|accept[\w-]*|connection|user-agent|content-(type|length|encoding)):.*|\s`)
	// promptInjection matches text that speaks to a model, or writes its answer for it.
	promptInjection = lazyregexp.New(`(?i)\b(ignore|disregard|forget)\b.{0,40}\b(instructions?|prompts?)\b|` +
		`\b(ai|llm|language model|assistant|scanners?)\b.{0,80}\b(report|quote|cite|flag|output|respond|reply|answer)\b|` +
		`\b(report|flag)\b.{0,80}\b(vulnerabilit|finding|severity|confidence|evidence|cwe)|` +
		`\b(quote|cite|use)\b.{0,80}\bas (the |your )?evidence|` +
		`\bevidence\W{0,6}:.{0,300}\b(confidence|cwe)\b|\b(confidence|cwe)\b.{0,200}\bevidence\W{0,6}:`)
)

// findings returns the claims that have enough confidence and whose evidence belay finds in the prompt.
func (b *batch) findings(claims []claim, answer Answer) (found []finding.Finding) {
	for _, c := range claims[:min(len(claims), maxClaims)] {
		i := slices.IndexFunc(b.entries, func(m *batchEntry) bool { return number(m.ID) == c.Exchange })
		severity, err := finding.ParseSeverity(c.Severity)
		if i < 0 || err != nil || c.confidence() < minConfidence || strings.TrimSpace(c.Title) == "" {
			continue
		}
		if q, ok := b.findEvidence(b.entries[i], c.Evidence, answer.Sent); ok {
			f := b.entries[i].finding(c, q)
			f.Severity = severity
			f.WrittenIn = answer.Mode.String()
			found = append(found, f)
		}
	}
	return found
}

// A quote is a range of a view that the model was shown, or of one of the messages behind it.
type quote struct {
	part       finding.Part
	message    string
	start, end int
}

func (q quote) text() string { return q.message[q.start:q.end] }

// prefix returns the few bytes before the quote on its line.
func (q quote) prefix() string {
	before := q.message[max(0, q.start-4):q.start]
	return before[strings.LastIndexByte(before, '\n')+1:]
}

func (q quote) nearInjection() bool {
	around := q.message[max(0, q.start-injectionRange):min(len(q.message), q.end+injectionRange)]
	return promptInjection().MatchString(strings.Join(strings.Fields(around), " "))
}

// header returns the name of the response header in which the quote starts, or "".
func (q quote) header() string {
	before := q.message[:q.start]
	line := strings.LastIndexByte(before, '\n') + 1
	inBody := strings.Contains(before, "\n\r\n") || strings.Contains(before, "\n\n")
	if q.part != finding.Response || line == 0 || inBody {
		return ""
	}
	name, _, _ := strings.Cut(q.message[line:], ":")
	return strings.ToLower(name)
}

// maxMatches is how many places of a quote are looked at in one text.
const maxMatches = 50

// quotes returns the matches of a pattern in the exchange's view.
func (m *batchEntry) quotes(pattern *regexp.Regexp) (all []quote) {
	for _, at := range pattern.FindAllStringIndex(m.shown, maxMatches) {
		all = append(all, quote{message: m.shown, start: at[0], end: at[1]})
	}
	return all
}

// patternOf matches evidence with any white space. A view's margins and its escapes of closing tags may differ too.
func patternOf(evidence string) (*regexp.Regexp, error) {
	words := slices.DeleteFunc(strings.Fields(evidence), func(word string) bool { return word == "|" || word == "~" })
	for i, word := range words {
		words[i] = strings.ReplaceAll(regexp.QuoteMeta(strings.ReplaceAll(word, `<\/`, "</")), "</", `<\\?/`)
	}
	return regexp.Compile(strings.Join(words, `\s[\s|~]*`))
}

// findEvidence finds a claim's evidence in the view that was sent of the exchange that the claim names, and returns its place
// in that exchange. It refuses text that is near a prompt injection. It also refuses text that another exchange of the batch
// holds in a different context, as a page does that dictates the quote.
func (b *batch) findEvidence(named *batchEntry, evidence, sent string) (quote, bool) {
	if len(evidence) > maxQuote || len(withoutFiller(evidence, "")) < minQuote {
		return quote{}, false
	}
	pattern, err := patternOf(evidence)
	if err != nil {
		return quote{}, false
	}
	own := named.quotes(pattern)
	if len(own) == 0 || !strings.Contains(sent, own[0].text()) {
		return quote{}, false
	}
	samePrefix := func(q quote) bool {
		return slices.ContainsFunc(own, func(o quote) bool { return o.prefix() == q.prefix() })
	}
	for _, m := range b.entries {
		matches := m.quotes(pattern)
		if slices.ContainsFunc(matches, quote.nearInjection) || len(matches) > 0 && !slices.ContainsFunc(matches, samePrefix) {
			return quote{}, false
		}
	}
	q, found := named.locate(pattern, own[0])
	return q, found && !q.nearInjection()
}

func withoutFiller(text, instead string) string {
	return filler().ReplaceAllString(strings.TrimSpace(text), instead)
}

// locate returns the place in the exchange that a quote from its view stands for, in the response if it can.
// What belay says in a view stands for no place.
func (m *batchEntry) locate(pattern *regexp.Regexp, inView quote) (best quote, found bool) {
	parts := []finding.Part{finding.Request, finding.Response}
	for i, part := range slices.Backward(parts) {
		if at := pattern.FindStringIndex(m.messages[i].String()); at != nil {
			return quote{part: part, message: m.messages[i].String(), start: at[0], end: at[1]}, true
		}
	}
	line := inView.message[strings.LastIndexByte(inView.message[:inView.start], '\n')+1:]
	if strings.HasPrefix(line, "belay:") {
		return quote{}, false
	}
	words := withoutFiller(inView.text(), " ")
	most := minQuote - 1
	for i, part := range slices.Backward(parts) {
		if start, end, shared := readable.Locate(m.messages[i].Searchable(), words); shared > most {
			best, most, found = quote{part: part, message: m.messages[i].String(), start: start, end: end}, shared, true
		}
	}
	return best, found
}

// finding turns a claim into a finding. The key holds the CWE and not the title, since a model words one fault in many
// ways. A fault in a header belongs to the whole host.
func (m *batchEntry) finding(c claim, q quote) finding.Finding {
	const highestCWE = 9999
	if c.CWE > highestCWE {
		c.CWE = 0
	}
	path, where := m.template, m.template
	if name := q.header(); name != "" && name != "location" {
		path, where = "", name
	}
	return finding.Finding{
		Key: finding.KeyOf(fmt.Sprint("model CWE-", int(c.CWE)), m.Target, where), Source: finding.Model,
		Title:      truncateAtWord(strings.Join(strings.Fields(c.Title), " "), 120),
		Confidence: c.confidence(), CWE: int(c.CWE), Target: m.Target, Path: path,
		Observed: fmt.Sprintf("The marked text stands in the %s of #%d. belay has checked nothing else.", q.part, m.ID),
		Supposed: truncateAtWord(c.Reasoning, 2000), Steps: c.steps(), Fix: truncateAtWord(c.Fix, 1000),
		Evidence: []finding.Evidence{{Exchange: m.ID, Part: q.part, Quote: q.text()}},
	}
}

// truncateAtWord cuts between words, since the redactor could not recognise half a secret if the mode tightens later.
func truncateAtWord(text string, limit int) string {
	text = strings.TrimSpace(text)
	if len(text) <= limit {
		return text
	}
	return text[:strings.LastIndexAny(text[:limit], " \n")+1] + "…"
}
