package script

import (
	"slices"
	"strings"
)

const (
	unknown       = "\x00" // stands for a value that the script computes
	maxAddress    = 500
	maxConstants  = 2000
	maxCandidates = 20_000
)

// A candidate is a string that may be an address, with what the code around it shows.
type candidate struct {
	address string
	method  string
	called  bool   // the string is passed to something that makes requests
	client  string // the object whose method is called, after a dot; empty for a plain function
}

// A parser goes once through the scripts of an exchange. It joins values that are concatenated, such as API +
// "/orders/" + id, and remembers the constants that it meets.
type parser struct {
	lexer
	current token
	before  [6]token // the nearest first

	constants  map[string]string // by the last part of their name
	base       string            // the baseURL of a client
	candidates []candidate

	// These are for an outline: the place of each candidate, and each value of a url option, which may be relative.
	spans   []Span
	options []Call
}

func (p *parser) advance() {
	copy(p.before[1:], p.before[:])
	p.before[0] = p.current
	p.current = p.next()
}

func (p *parser) parse(source string) {
	p.lexer = lexer{rest: source}
	p.current = token{}
	p.before = [6]token{}
	p.advance()
	for p.current.kind != endOfInput && len(p.candidates) < maxCandidates {
		if p.current.kind == punctuation || p.current.kind == regex || p.current.kind == word && !p.mayStartValue() {
			p.advance()
			continue
		}
		context, start := p.before, len(source)-p.fromLast
		text := p.concatenation()
		at := Span{start, len(source) - p.fromLast}
		if strings.Contains(text, "/") || isCall(context) && text != unknown {
			p.addCandidate(text, context, at)
		}
		if context[0].is(":") && context[1].text == "url" && isAddress(strings.Trim(text, unknown)) && len(p.options) < maxCandidates {
			p.options = append(p.options, Call{at, p.methodAhead()})
		}
	}
}

// mayStartValue reports whether the current word is where an address could start.
func (p *parser) mayStartValue() bool {
	const leadIns = "(=:,"
	return p.before[0].kind == punctuation && strings.Contains(leadIns, p.before[0].text)
}

// concatenation reads values that are joined by + or concat.
func (p *parser) concatenation() string {
	text := p.operand()
	inConcat := false
	for len(text) <= maxAddress {
		switch {
		case p.current.is("+") || inConcat && p.current.is(","):
		case inConcat && p.current.is(")"):
			p.advance()
			inConcat = false
			continue
		case p.current.is(".") && strings.HasPrefix(p.rest, "concat("):
			p.advance()
			p.advance()
			inConcat = true
		default:
			return text
		}
		p.advance()
		text += p.operand()
		if p.current.is("(") && strings.Contains(text, "/") {
			p.skipArguments()
		}
	}
	return ""
}

// skipArguments passes over a short list of names, as in encodeURIComponent(id).
func (p *parser) skipArguments() {
	const longest = 60
	inside, _, closed := strings.Cut(p.rest[:min(len(p.rest), longest)], ")")
	if closed && !strings.ContainsAny(inside, "(\"'`/") {
		p.rest = p.rest[len(inside):]
		p.advance()
		p.advance()
	}
}

func (p *parser) operand() string {
	t := p.current
	switch t.kind {
	case quoted:
		p.advance()
		return unescape(t.text)
	case template:
		p.advance()
		return p.expandTemplate(t.text)
	case word:
		for p.advance(); p.current.is(".") && !strings.HasPrefix(p.rest, "concat("); p.advance() {
			p.advance()
			if p.current.kind != word {
				return unknown
			}
			t = p.current
		}
		return p.valueOf(t.text, !p.current.is("(") && !p.current.is("="))
	default:
		return unknown
	}
}

func (p *parser) valueOf(name string, isRead bool) string {
	value, known := p.constants[name]
	if !known || !isRead {
		return unknown
	}
	return value
}

func (p *parser) expandTemplate(text string) string {
	var filled strings.Builder
	for filled.Len() <= maxAddress {
		at := strings.Index(text, "${")
		if at < 0 {
			return filled.String() + unescape(text)
		}
		closing := at + substitutionEnd(text[at:], 0)
		name := text[at+2 : closing]
		filled.WriteString(unescape(text[:at]) + p.valueOf(strings.TrimSpace(name[strings.LastIndexByte(name, '.')+1:]), true))
		text = text[min(closing+1, len(text)):]
	}
	return ""
}

// unescape undoes the escaping of slashes. Other escapes stay, and their backslash then shows that the string is not an
// address.
func unescape(text string) string {
	if len(text) > maxAddress {
		return " "
	}
	if strings.Contains(text, `\`) {
		for _, slash := range []string{`\/`, `\u002F`, `\u002f`, `\x2F`, `\x2f`} {
			text = strings.ReplaceAll(text, slash, "/")
		}
	}
	return text
}

func (p *parser) addCandidate(text string, before [6]token, at Span) {
	c := candidate{address: text, called: isCall(before)}
	var name string
	if before[0].is("=") && before[1].kind != punctuation || before[0].is(":") {
		name = before[1].text
	}
	switch lower := strings.ToLower(name); {
	case c.called:
		c.method, c.client = p.methodOf(before)
	case lower == "baseurl" && (before[0].is(":") || before[3].text == "defaults") || lower == "prefixurl":
		p.base = text
		p.addConstant(name, text, before)
		return
	case slices.Contains([]string{"url", "uri", "endpoint"}, lower) && strings.HasPrefix(text, "/"):
		c.called = true
		c.method = p.methodAhead()
	}
	if name != "" {
		p.addConstant(name, text, before)
	}
	p.candidates = append(p.candidates, c)
	p.spans = append(p.spans, at)
}

// addConstant keeps a constant that could start an address. A minifier reuses short names in every function, so a short
// name counts only if its value looks like an API's address.
func (p *parser) addConstant(name, text string, before [6]token) {
	const shortest = 3
	whole := strings.Contains(text, "://")
	if !whole && !strings.HasPrefix(text, "/") || strings.Contains(text, unknown) || len(p.constants) == maxConstants {
		return
	}
	if len(name) >= shortest && (before[0].is("=") || isBaseName(name)) || before[0].is("=") && looksLikeAPI(text) {
		p.constants[name] = text
	}
}

func isBaseName(name string) bool {
	return containsAny(strings.ToLower(name), "api", "base", "host", "root", "server", "endpoint")
}
