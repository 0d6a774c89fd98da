package detect

import (
	"bytes"

	"belay/privacy/internal/word"
)

// reservedWords can stand beside another word in a script. After most of them, a slash starts a regular expression.
var reservedWords = word.NewList(`return typeof instanceof in of new delete void throw case do else yield await
	var let const function class extends async static get set import export from as default break continue`)

// regexpLiteral is the kind of a literal that is a regular expression. Strings and comments have no kind.
const regexpLiteral = Pattern

// A scriptLexer finds the strings, comments and regular expressions of JavaScript. It reads nothing else of the grammar.
type scriptLexer struct {
	text
	literals []Span
	// brackets has an entry for each open bracket: '`' for the ${ of a template, 'i' for the ( of a condition, or else 0.
	brackets          []byte
	conditionEnd      int // the last ) that closed a condition
	commentEnd        int // where the last comment ends
	codeBeforeComment int // the end of the code before that comment
}

// literalsOf appends the contents of each literal in the script from start on. It reports false if the text is no script.
func literalsOf(t text, start int, to []Span) ([]Span, bool) {
	l := scriptLexer{text: t, literals: to, conditionEnd: -1, commentEnd: -1}
	for i := start; i < len(t); i++ {
		switch t[i] {
		case '"', '\'':
			i = l.readUntil(i+1, t[i])
		case '`':
			i = l.readTemplate(i + 1)
		case '/':
			i = l.readAtSlash(i, start)
		case '(', '{':
			l.open(i)
		case ')', '}':
			i = l.close(i)
		}
		if i < 0 {
			return l.literals, false
		}
	}
	return l.literals, true
}

func (l *scriptLexer) add(start, end int) {
	if start < end {
		l.literals = append(l.literals, Span{Start: int32(start), End: int32(min(end, len(l.text)))})
	}
}

// readUntil reads a string or a regular expression up to its closing byte, and returns the offset of that.
// It returns -1 if the line ends first. A script that was cut short may end anywhere.
func (l *scriptLexer) readUntil(start int, closing byte) int {
	i, inClass := start, false
	for ; i < len(l.text) && (l.text[i] != closing || inClass); i++ {
		switch c := l.text[i]; {
		case c == '\n':
			return -1
		case c == '\\' && word.Starts(l.from(i+1), "\r\n"):
			i += 2
		case c == '\\':
			i++
		case closing == '/' && (c == '[' || c == ']'):
			inClass = c == '['
		}
	}
	l.add(start, i)
	if closing == '/' && start < i {
		l.literals[len(l.literals)-1].Kind = regexpLiteral
	}
	return i
}

// readTemplate reads a template's text up to its end or its next ${, and returns the last offset that it read.
func (l *scriptLexer) readTemplate(start int) int {
	i := start
	for ; i < len(l.text) && l.text[i] != '`'; i++ {
		if l.text[i] == '\\' {
			i++
		} else if l.text[i] == '$' && l.at(i+1) == '{' {
			l.add(start, i)
			l.brackets = append(l.brackets, '`')
			return i + 1
		}
	}
	l.add(start, i)
	return i
}

// readAtSlash reads a comment or a regular expression, unless the slash at i divides.
func (l *scriptLexer) readAtSlash(i, floor int) int {
	codeEnd := word.SkipBack(l.text, i, max(floor, l.commentEnd), word.Space)
	if codeEnd == l.commentEnd {
		codeEnd = l.codeBeforeComment
	}
	closing := "*/"
	switch l.at(i + 1) {
	case '/':
		closing = "\n"
	case '*':
	default:
		if codeEnd <= floor || l.expectsValue(codeEnd) {
			return l.readUntil(i+1, '/')
		}
		return i
	}
	end := len(l.text)
	if n := bytes.Index(l.from(i+2), []byte(closing)); n >= 0 {
		end = i + 2 + n
	}
	l.add(i+2, end)
	l.commentEnd, l.codeBeforeComment = min(len(l.text), end+len(closing)), codeEnd
	return l.commentEnd - 1
}

// expectsValue reports whether a value, not an operator, follows the code that ends at end.
func (l *scriptLexer) expectsValue(end int) bool {
	switch last := l.text[end-1]; {
	case last == ')':
		return l.conditionEnd == end-1
	case last == '+' || last == '-':
		return l.at(end-2) != last
	case word.Is(last, word.Lower):
		start := word.SkipBack(l.text, end, end-len("instanceof "), word.Alnum)
		return reservedWords.Has(l.text[start:end]) && !l.isOneOf(start-1, "._$") && !contextualWords.Has(l.text[start:end])
	}
	return !l.is(end-1, word.Alnum|word.Quote|word.NonASCII) && !l.isOneOf(end-1, "]_$./")
}

// contextualWords are the reserved words that can also name a variable.
var contextualWords = word.NewList(`of get set from as async static let`)

func (l *scriptLexer) open(i int) {
	var kind byte
	if end := word.SkipBack(l.text, i, i-1, word.Blank); l.text[i] == '(' && l.isOneOf(end-1, "fer") {
		start := word.SkipBack(l.text, end, end-len("while "), word.Name)
		if w := string(l.text[start:end]); w == "if" || w == "while" || w == "for" {
			kind = 'i'
		}
	}
	l.brackets = append(l.brackets, kind)
}

// close ends the innermost bracket, and returns the last offset that it read, or -1 if no bracket is open.
func (l *scriptLexer) close(i int) int {
	if len(l.brackets) == 0 {
		return -1
	}
	kind := l.brackets[len(l.brackets)-1]
	l.brackets = l.brackets[:len(l.brackets)-1]
	switch kind {
	case '`':
		return l.readTemplate(i + 1)
	case 'i':
		l.conditionEnd = i
	}
	return i
}
