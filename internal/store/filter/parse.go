package filter

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"belay/internal/lazyregexp"
)

const (
	maxDepth = 100
	spaces   = " \t\r\n"
	end      = -1
)

// blankAlternative finds a "|" with nothing on one side, or a group with nothing in it.
var blankAlternative = lazyregexp.New(`(^|[(|])([|)]|$)`)

// Parse reads a filter. "!" binds tightest, then "&", then "|"; filters side
// by side must all match. An error gives the position of the fault.
func Parse(source string) (Filter, error) {
	p := &parser{source: source}
	if p.peek() == end {
		return Filter{}, nil
	}
	t, err := p.sequence()
	if err == nil && p.at < len(source) {
		err = p.errorAt(p.at, `")" closes nothing; remove it, or quote the pattern`)
	}
	p.filter.test = t
	return p.filter, err
}

type parser struct {
	source    string
	at, depth int
	filter    Filter // what is known of it so far
}

func (p *parser) errorAt(at int, what string) error {
	return fmt.Errorf("bad filter at position %d: %s", utf8.RuneCountInString(p.source[:at])+1, what)
}

// peek skips spaces and returns the next byte, or end.
func (p *parser) peek() int {
	p.at = len(p.source) - len(strings.TrimLeft(p.source[p.at:], spaces))
	if p.at == len(p.source) {
		return end
	}
	return int(p.source[p.at])
}

func (p *parser) take(c int) bool {
	if p.peek() != c {
		return false
	}
	p.at++
	return true
}

func (p *parser) sequence() (test, error) {
	tests, err := list(p.alternatives, func() bool { return p.peek() != end && p.peek() != ')' })
	return all(tests), err
}

func (p *parser) alternatives() (test, error) {
	tests, err := list(p.conjunction, func() bool { return p.take('|') })
	if len(tests) == 1 {
		return tests[0], err
	}
	return func(s Subject) bool { return slices.ContainsFunc(tests, func(t test) bool { return t(s) }) }, err
}

func (p *parser) conjunction() (test, error) {
	tests, err := list(p.term, func() bool { return p.take('&') })
	return all(tests), err
}

// list reads tests with next for as long as more says that another follows.
func list(next func() (test, error), more func() bool) ([]test, error) {
	var tests []test
	for {
		t, err := next()
		tests = append(tests, t)
		if err != nil || !more() {
			return tests, err
		}
	}
}

func all(tests []test) test {
	if len(tests) == 1 {
		return tests[0]
	}
	return func(s Subject) bool { return !slices.ContainsFunc(tests, func(t test) bool { return !t(s) }) }
}

func (p *parser) term() (test, error) {
	p.depth++
	if p.depth > maxDepth {
		return nil, p.errorAt(p.at, fmt.Sprintf("nested more than %d deep; simplify it", maxDepth))
	}
	defer func() { p.depth-- }()
	next, start := p.peek(), p.at
	switch {
	case p.take('!'):
		t, err := p.term()
		return func(s Subject) bool { return !t(s) }, err
	case p.take('('):
		t, err := p.sequence()
		if err == nil && !p.take(')') {
			err = p.errorAt(start, `"(" is never closed; add ")"`)
		}
		return t, err
	case p.take('~'):
		return p.operator(start)
	case next == end || next == '&' || next == '|' || next == ')':
		return nil, p.errorAt(start, "a filter is missing here; add one, such as ~m POST")
	}
	return p.withPattern(operator{name: "u", pattern: field(Subject.URL)})
}

func (p *parser) operator(start int) (test, error) {
	name := strings.ToLower(p.takeWhile(func(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }))
	ops := operators()
	i := slices.IndexFunc(ops, func(op operator) bool { return op.name == name })
	switch {
	case i < 0:
		return nil, p.errorAt(start, "unknown operator; use ~u ~d ~m ~c ~t ~h ~b ~bq ~bs ~burp ~user ~sent or ~scope")
	case ops[i].number != nil:
		return p.withNumber(ops[i])
	case ops[i].named != nil:
		p.filter.usesUsers = true
		return p.withName(ops[i].named)
	case ops[i].pattern != nil:
		return p.withPattern(ops[i])
	}
	p.filter.usesScope = p.filter.usesScope || name == "scope"
	return ops[i].alone, nil
}

func (p *parser) takeWhile(accept func(byte) bool) string {
	start := p.at
	for p.at < len(p.source) && accept(p.source[p.at]) {
		p.at++
	}
	return p.source[start:p.at]
}

func (p *parser) withNumber(op operator) (test, error) {
	p.peek()
	start := p.at
	want, err := strconv.Atoi(p.takeWhile(func(c byte) bool { return !strings.ContainsRune(spaces+"()&|", rune(c)) }))
	if err != nil {
		return nil, p.errorAt(start, fmt.Sprintf("a %s is missing here; write one, such as ~%s %s", op.help, op.name, op.example))
	}
	return func(s Subject) bool { return op.number(s) == want }, nil
}

func (p *parser) withName(has func(Subject, string) bool) (test, error) {
	name, _, err := p.argument("a name is missing here; write one, such as ~user alice or ~user none")
	p.filter.blank = p.filter.blank || strings.TrimSpace(name) == ""
	return func(s Subject) bool { return has(s, name) }, err
}

// argument reads a word or a text in quotes, and returns where it starts. Missing is the error if there is neither.
func (p *parser) argument(missing string) (text string, start int, err error) {
	first, start := p.peek(), p.at
	if first == '"' || first == '\'' {
		text, closed := p.quoted(byte(first))
		if !closed {
			return "", start, p.errorAt(start, "the quote is never closed; close it")
		}
		return text, start, nil
	}
	text = p.word()
	if text == "" {
		return "", start, p.errorAt(start, missing)
	}
	return text, start, nil
}

func (p *parser) withPattern(op operator) (test, error) {
	expr, start, err := p.argument("a pattern is missing here; add one, in quotes if it holds brackets")
	if err != nil {
		return nil, err
	}
	pattern, err := Compile(expr)
	if err != nil {
		return nil, p.errorAt(start, err.Error())
	}
	if strings.TrimSpace(expr) == "" || blankAlternative().MatchString(expr) && pattern.Match(nil) {
		p.filter.blank = true
	}
	if op.fewValues {
		pattern = pattern.cached()
	}
	inMessage := op.name[0] == 'b' || op.name[0] == 'h'
	p.filter.usesMessages = p.filter.usesMessages || inMessage || op.name[0] == 't'
	if inMessage && p.filter.sought == "" && regexp.QuoteMeta(expr) == expr {
		p.filter.sought = expr
	}
	return func(s Subject) bool { return op.pattern(s, pattern) }, nil
}

// word reads an unquoted pattern. "&" and "|" inside it belong to it, as in
// a=1&b=2 or GET|POST, but one at its end joins it to what follows.
func (p *parser) word() string {
	start := p.at
	word := p.takeWhile(func(c byte) bool { return !strings.ContainsRune(spaces+`()~'"`, rune(c)) })
	if trimmed := strings.TrimRight(word, "!"); strings.HasSuffix(trimmed, "&") || strings.HasSuffix(trimmed, "|") {
		word = strings.TrimRight(trimmed, "&|")
	}
	p.at = start + len(word)
	return word
}

// quoted reads a pattern in quotes. It keeps backslashes, since a regexp reads an escaped quote as a quote.
func (p *parser) quoted(quote byte) (expr string, closed bool) {
	for i := p.at + 1; i < len(p.source); i++ {
		switch p.source[i] {
		case '\\':
			i++
		case quote:
			expr = p.source[p.at+1 : i]
			p.at = i + 1
			return expr, true
		}
	}
	return "", false
}
