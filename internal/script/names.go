package script

import "strings"

// UsesName reports whether a name stands in a script as code, and not in a string, a comment or a regular expression.
func UsesName(source, name string) bool {
	for l := (lexer{rest: source}); ; {
		switch t := l.next(); {
		case t.kind == endOfInput:
			return false
		case t.kind == word && t.text == name:
			return true
		case t.kind == template && strings.Contains(strings.ReplaceAll(t.text, `\$`, ""), "${"+name+"}"):
			return true
		}
	}
}
