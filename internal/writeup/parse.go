package writeup

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"belay/internal/cvss"
	"belay/internal/finding"
	"belay/internal/lazyregexp"
)

const (
	maxEvidence = 50
	maxQuote    = 4000 // bytes
)

var (
	escapedSection = lazyregexp.New(`^\\(\\*## )`)
	stepStart      = lazyregexp.New(`^(\d{1,9}[.)]|[-*+])( |$)`)
	evidenceStart  = lazyregexp.New(`(?i)^###\s+[#@](\d{1,18})\b\s*(?:(request|response)\s*(?::|$)|:)?(.*)$`)
)

// A Mistake is what is wrong at a line of a document.
type Mistake struct {
	Line int
	Err  error
}

func (m Mistake) Error() string { return fmt.Sprintf("line %d: %v", m.Line, m.Err) }

// A Lookup checks what a document names against the engagement.
type Lookup interface {
	// Evidence returns new evidence with its Part, if that was left out, and with the quote as the message spells it.
	Evidence(finding.Evidence) (finding.Evidence, error)
	Finding(id int64) (finding.Finding, error)
}

// A line is one line of a document, without its end.
type line struct {
	number int
	text   string
}

func (l line) isFiller() bool { return strings.TrimSpace(l.text) == "" || isComment(l.text) }

// Parse returns the finding was, with the texts, the ratings and the evidence of a document. Any error is a Mistake.
func Parse(document string, was finding.Finding, lookUp Lookup) (finding.Finding, error) {
	sections, err := split(document)
	if err != nil {
		return was, err
	}
	f := was.ForEditing()
	if err := readHead(&f, sections[""], lookUp); err != nil {
		return was, err
	}
	f.Observed, f.Supposed = textOf(sections[description]), textOf(sections[supposed])
	f.Impact, f.Fix = textOf(sections[impact]), textOf(sections[fix])
	f.Steps = readSteps(textOf(sections[steps]))
	f.Evidence, err = readEvidence(sections[evidence], was.Evidence, lookUp)
	if err != nil {
		return was, err
	}
	return f.EditedFrom(was), nil
}

// split returns the lines of each section by its heading, and those before the first under "".
func split(document string) (map[string][]line, error) {
	headings := []string{description, supposed, impact, steps, fix, evidence}
	sections := map[string][]line{"": nil}
	current, codeStart := "", 0
	var code fence
	for i, text := range strings.Split(plainLineEnds(document), "\n") {
		name, isHeading := strings.CutPrefix(text, "## ")
		known := slices.IndexFunc(headings, func(h string) bool { return strings.EqualFold(h, strings.TrimSpace(name)) })
		if !code.isOpen() {
			codeStart = i + 1
		}
		switch {
		case code.read(text):
			sections[current] = append(sections[current], line{i + 1, text})
		case isHeading && known >= 0:
			current = headings[known]
			if _, seen := sections[current]; seen {
				return nil, Mistake{i + 1, fmt.Errorf("there is a section %s already; join the two", current)}
			}
			sections[current] = nil
		case isHeading:
			return nil, Mistake{i + 1, errors.New(
				"the sections are Description, Impact, Steps, Fix and Evidence; start a heading of your own with ###")}
		default:
			sections[current] = append(sections[current], line{i + 1, escapedSection().ReplaceAllString(text, "$1")})
		}
	}
	if code.isOpen() {
		return nil, Mistake{codeStart, fmt.Errorf("this block of code has no end; close it with a line of %s", code.marks)}
	}
	return sections, nil
}

// readHead reads the title, the ratings and what the finding includes.
func readHead(f *finding.Finding, lines []line, lookUp Lookup) error {
	lines = slices.DeleteFunc(lines, line.isFiller)
	first := line{number: 1}
	if len(lines) > 0 {
		first = lines[0]
	}
	title, isTitle := strings.CutPrefix(first.text, "# ")
	f.Title, f.CWE, f.CVSS = strings.TrimSpace(title), 0, ""
	if !isTitle || f.Title == "" {
		return Mistake{first.number, errors.New(`start with the title, as in "# Orders of other users can be read"`)}
	}
	had := f.Includes
	f.Includes = nil
	for _, l := range lines[1:] {
		name, value, _ := strings.Cut(strings.TrimLeft(l.text, "-*+ \t"), ":")
		name, value = strings.ToLower(strings.TrimSpace(name)), strings.TrimSpace(value)
		var err error
		if name == "includes" {
			err = readIncludes(f, value, had, lookUp)
		} else {
			err = readRating(f, name, value)
		}
		if err != nil {
			return Mistake{l.number, err}
		}
	}
	return nil
}

func readIncludes(f *finding.Finding, list string, had []int64, lookUp Lookup) error {
	for word := range strings.FieldsSeq(strings.ReplaceAll(list, ",", " ")) {
		id, err := strconv.ParseInt(strings.TrimLeft(word, "@fF"), 10, 64)
		if err != nil || id == f.ID {
			return errors.New(`name other findings by their ids, as in "includes: f5 f6"`)
		}
		if !slices.Contains(had, id) {
			switch other, err := lookUp.Finding(id); {
			case err != nil:
				return fmt.Errorf("f%d: %w", id, err)
			case other.Edited || other.Source == finding.Tester:
				return fmt.Errorf("f%d has a write-up of its own, which the report would lose; leave it out", id)
			}
		}
		if !slices.Contains(f.Includes, id) {
			f.Includes = append(f.Includes, id)
		}
	}
	return nil
}

func readRating(f *finding.Finding, name, value string) (err error) {
	switch {
	case name == "severity" && strings.EqualFold(value, "critical"):
		return errors.New("the gravest severity is high; a CVSS vector can rate it as critical")
	case name == "severity":
		f.Severity, err = finding.ParseSeverity(value)
		return err
	case name != "cwe" && name != "cvss":
		return errors.New(`only severity, cwe, cvss and includes stand under the title; move other text below "## Description"`)
	case value == "":
		return nil
	case name == "cvss":
		score, err := cvss.Parse(value)
		f.CVSS = score.Vector
		return err
	}
	f.CWE, err = strconv.Atoi(strings.TrimPrefix(strings.ToUpper(value), "CWE-"))
	if err != nil || f.CWE < 1 {
		return errors.New("a CWE is one number such as 639, or nothing")
	}
	return nil
}

func textOf(lines []line) string {
	texts := make([]string, len(lines))
	for i, l := range lines {
		texts[i] = l.text
	}
	return trimBlankLines(strings.Join(texts, "\n"))
}

// trimBlankLines keeps the indent of the first line, which may make it code.
func trimBlankLines(text string) string {
	text = strings.TrimRight(text, " \t\n")
	blank := len(text) - len(strings.TrimLeft(text, " \t\n"))
	return text[strings.LastIndexByte(text[:blank], '\n')+1:]
}

// readSteps splits a list into its items. What is not an item's start belongs to the item before it.
func readSteps(list string) (all []string) {
	var items [][]string
	var code fence
	indent := 0
	for text := range strings.SplitSeq(list, "\n") {
		inCode := code.isOpen()
		code.read(text)
		if start := stepStart().FindString(text); start != "" && !inCode || items == nil {
			items, indent = append(items, []string{text[len(start):]}), len(start)
			continue
		}
		spaces := len(text) - len(strings.TrimLeft(text, " "))
		items[len(items)-1] = append(items[len(items)-1], text[min(spaces, indent):])
	}
	for _, item := range items {
		if step := trimBlankLines(strings.Join(item, "\n")); step != "" {
			all = append(all, step)
		}
	}
	return all
}

// A piece is evidence as the document has it.
type piece struct {
	finding.Evidence
	line  int
	quote []string
}

func readEvidence(lines []line, had []finding.Evidence, lookUp Lookup) (all []finding.Evidence, err error) {
	pieces, err := readPieces(slices.DeleteFunc(lines, line.isFiller))
	if err != nil {
		return nil, err
	}
	for _, p := range pieces {
		e, err := p.resolve(had, lookUp)
		isSame := func(other finding.Evidence) bool {
			return other.Exchange == e.Exchange && other.Part == e.Part && other.Quote == e.Quote
		}
		if err == nil && slices.ContainsFunc(all, isSame) {
			err = errors.New("this piece of evidence is there already; delete one, or quote something else")
		}
		if err != nil {
			return nil, Mistake{p.line, err}
		}
		all = append(all, e)
	}
	return all, nil
}

func readPieces(lines []line) (pieces []piece, err error) {
	for _, l := range lines {
		quoted, isQuote := strings.CutPrefix(l.text, ">")
		switch start := evidenceStart().FindStringSubmatch(l.text); {
		case start != nil && len(pieces) == maxEvidence:
			return nil, Mistake{l.number, fmt.Errorf("a finding has at most %d pieces of evidence; delete some", maxEvidence)}
		case start != nil:
			id, _ := strconv.ParseInt(start[1], 10, 64) // 18 digits always fit
			e := finding.Evidence{Exchange: id, Part: finding.Part(strings.ToLower(start[2])), Caption: strings.TrimSpace(start[3])}
			pieces = append(pieces, piece{Evidence: e, line: l.number})
		case isQuote && len(pieces) > 0:
			last := &pieces[len(pieces)-1]
			last.quote = append(last.quote, strings.TrimPrefix(quoted, " "))
		default:
			return nil, Mistake{l.number, errors.New(
				`under Evidence, a line is like "### #12 response: a caption", or follows one and starts with "> "`)}
		}
	}
	return pieces, nil
}

// resolve keeps the bytes of a quote that the finding had, since the document cannot hold all of them.
func (p piece) resolve(had []finding.Evidence, lookUp Lookup) (finding.Evidence, error) {
	p.Quote = strings.TrimSpace(strings.Join(p.quote, "\n"))
	asWritten := func(e finding.Evidence) bool {
		return e.Exchange == p.Exchange && e.Part == p.Part && oneLine(editable(e.Quote)) == oneLine(p.Quote)
	}
	if i := slices.IndexFunc(had, asWritten); i >= 0 {
		p.Quote = had[i].Quote
		return p.Evidence, nil
	}
	if len(p.Quote) > maxQuote {
		return p.Evidence, fmt.Errorf("a quote has at most %d bytes; keep the part that proves it", maxQuote)
	}
	return lookUp.Evidence(p.Evidence)
}
