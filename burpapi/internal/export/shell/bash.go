package shell

import (
	"errors"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"belay/burpapi/internal/export/lazy"
)

func splitBash(script string, yield func(Command) bool) error {
	for statement, err := range syntax.NewParser().StmtsSeq(strings.NewReader(script)) {
		if err != nil {
			return bashFault(script, err)
		}
		for _, c := range bashCommands(script, statement) {
			if !yield(c) {
				return nil
			}
		}
	}
	return nil
}

// bashFault replaces the parser's message, which may quote a secret.
func bashFault(script string, err error) error {
	fault, _ := errors.AsType[syntax.ParseError](err)
	line := max(1, int(fault.Pos.Line()))
	switch {
	case !utf8.ValidString(script):
		return faultAt(line, errors.New("the text is not UTF-8"))
	case fault.Incomplete:
		return faultAt(line, errOpenQuote)
	}
	return faultAt(line, errors.New("it is not valid in bash"))
}

// bashCommands takes a statement apart at its pipes and at && and ||.
func bashCommands(script string, statement *syntax.Stmt) (commands []Command) {
	type part struct {
		*syntax.Stmt
		piped, feeds bool
	}
	for waiting := []part{{Stmt: statement}}; len(waiting) > 0; {
		next := waiting[len(waiting)-1]
		waiting = waiting[:len(waiting)-1]
		command := Command{Line: int(next.Pos().Line()), Piped: next.piped, Feeds: next.feeds}
		switch form := next.Cmd.(type) {
		case *syntax.BinaryCmd:
			pipe := form.Op == syntax.Pipe || form.Op == syntax.PipeAll
			waiting = append(waiting, part{form.Y, pipe, next.feeds}, part{form.X, next.piped, pipe})
			continue
		case *syntax.CallExpr:
			for _, word := range form.Args {
				var text strings.Builder
				unexpanded := writeParts(&text, script, word.Parts, false)
				command.Words = append(command.Words, Word{Text: text.String(), Unexpanded: unexpanded})
			}
		}
		commands = append(commands, command)
	}
	return commands
}

var (
	bareEscape   = lazy.Regexp(`(?s)\\(.)`)
	quotedEscape = lazy.Regexp("\\\\([$`\"\\\\])")
	// Firefox writes a character beyond U+FFFF as two escapes.
	surrogatePair = lazy.Regexp(`\\\\|\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}`)
)

// writeParts writes a word without its quotes, and reports whether it holds something that bash would expand.
func writeParts(text *strings.Builder, script string, parts []syntax.WordPart, quoted bool) (unexpanded bool) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			escape := bareEscape()
			if quoted {
				escape = quotedEscape()
			}
			text.WriteString(escape.ReplaceAllString(part.Value, "$1"))
		case *syntax.SglQuoted:
			value := part.Value
			if part.Dollar {
				// With no arguments, Format only undoes backslash escapes, and cannot fail.
				value, _, _ = expand.Format(&expand.Config{}, surrogatePair().ReplaceAllStringFunc(value, joinSurrogates), nil)
			}
			text.WriteString(value)
		case *syntax.DblQuoted:
			unexpanded = writeParts(text, script, part.Parts, true) || unexpanded
		default:
			end := min(int(part.End().Offset()), len(script))
			text.WriteString(script[min(int(part.Pos().Offset()), end):end])
			unexpanded = true
		}
	}
	return unexpanded
}

func joinSurrogates(escapes string) string {
	if escapes == `\\` {
		return escapes
	}
	both, _ := strconv.ParseUint(strings.ReplaceAll(escapes, `\u`, ""), 16, 32)
	return string(utf16.DecodeRune(rune(both>>16), rune(both&0xffff)))
}
