package script

import (
	"iter"
	"strings"
)

const (
	// minifiedLine is the length from which a line is taken for a minifier's. Shorter lines stay as their author wrote them.
	minifiedLine = 200
	// shortBlock is the most bytes of a block that stays on one line, and fullLine the length from which a comma ends a line.
	shortBlock = 50
	fullLine   = 100
	maxNesting = 10_000
)

// A Break is a place in a minified script where a reader wants a new line. It is never within a token.
type Break struct {
	At    int
	Depth int // how many blocks are open
}

// Breaks walks the breaks of a script, in order.
func Breaks(source string) iter.Seq[Break] {
	return func(yield func(Break) bool) {
		f := formatter{source: source}
		l := lexer{rest: source}
		for t := l.next(); t.kind != endOfInput; t = l.next() {
			at := len(source) - l.fromLast
			if f.breaksBefore(t, at) && !yield(Break{at, f.depth}) {
				return
			}
			f.pass(t, at)
		}
	}
}

type formatter struct {
	source string
	last   token
	// open has the brackets that are open: a parenthesis, a brace, or a blank for the brace of a short block.
	open      []byte
	depth     int
	lastBreak int
	// The line of the source that the formatter is in.
	lineEnd  int
	minified bool
}

func (f *formatter) innermost() byte {
	if len(f.open) == 0 {
		return '{'
	}
	return f.open[len(f.open)-1]
}

func (f *formatter) breaksBefore(t token, at int) bool {
	endsBlock := t.is("}") && f.innermost() == '{'
	if endsBlock {
		f.depth = max(f.depth-1, 0)
	}
	if at >= f.lineEnd {
		f.lineEnd = len(f.source)
		if i := strings.IndexByte(f.source[at:], '\n'); i >= 0 {
			f.lineEnd = at + i
		}
		f.minified, f.lastBreak = f.lineEnd-at > minifiedLine, at
		return false
	}
	inBlock := f.innermost() == '{'
	startsStatement := f.last.is("{") || f.last.is(";") ||
		f.last.is("}") && t.kind == word && t.text != "else" && t.text != "catch" && t.text != "finally" && t.text != "from"
	breaks := f.minified && (endsBlock || inBlock && startsStatement || f.last.is(",") && at-f.lastBreak > fullLine)
	if breaks {
		f.lastBreak = at
	}
	return breaks
}

func (f *formatter) pass(t token, at int) {
	f.last = t
	switch {
	case (t.is(")") || t.is("}")) && len(f.open) > 0:
		f.open = f.open[:len(f.open)-1]
	case len(f.open) == maxNesting:
	case t.is("("):
		f.open = append(f.open, '(')
	case t.is("{"):
		ahead := f.source[at+1 : min(len(f.source), at+1+shortBlock)]
		if i := strings.IndexAny(ahead, "{;}"); i >= 0 && ahead[i] == '}' {
			f.open = append(f.open, ' ')
		} else {
			f.open = append(f.open, '{')
			f.depth++
		}
	}
}
