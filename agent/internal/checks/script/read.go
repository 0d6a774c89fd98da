package script

import (
	"slices"
	"strings"
)

const (
	unknown      = "\x00" // stands for a value that the script works out
	maxAddress   = 500
	maxConstants = 2000
	maxUses      = 20_000
)

// A use is a string that may be an address, with what stood around it.
type use struct {
	address string
	method  string
	called  bool   // something that makes requests was given it
	client  string // whose method was called
}

// A reader goes once through the scripts of an exchange. It joins what is added
// together, such as API + "/orders/" + id, and remembers the constants that it meets.
type reader struct {
	lexer
	now    token
	before [6]token // the nearest first

	constants map[string]string // by the last part of their name
	base      string            // the baseURL of a client
	uses      []use
}

func (r *reader) advance() {
	copy(r.before[1:], r.before[:])
	r.before[0], r.now = r.now, r.next()
}

func (r *reader) read(source string) {
	r.lexer, r.now, r.before = lexer{rest: source}, token{}, [6]token{}
	for r.advance(); r.now.kind != end && len(r.uses) < maxUses; {
		if r.now.kind == mark || r.now.kind == pattern || r.now.kind == word && !r.mayStartValue() {
			r.advance()
			continue
		}
		context := r.before
		if text := r.sum(); strings.Contains(text, "/") || isCall(context) && text != unknown {
			r.note(text, context)
		}
	}
}

// mayStartValue reports whether the word in hand stands where an address could start.
func (r *reader) mayStartValue() bool {
	const leadIns = "(=:,"
	return r.before[0].kind == mark && strings.Contains(leadIns, r.before[0].text)
}

// sum reads values that are joined by + or concat.
func (r *reader) sum() string {
	text, inConcat := r.operand(), false
	for len(text) <= maxAddress {
		switch {
		case r.now.is("+") || inConcat && r.now.is(","):
		case inConcat && r.now.is(")"):
			r.advance()
			inConcat = false
			continue
		case r.now.is(".") && strings.HasPrefix(r.rest, "concat("):
			r.advance()
			r.advance()
			inConcat = true
		default:
			return text
		}
		r.advance()
		if text += r.operand(); r.now.is("(") && strings.Contains(text, "/") {
			r.skipArguments()
		}
	}
	return ""
}

// skipArguments passes over a short list of names, as in encodeURIComponent(id).
func (r *reader) skipArguments() {
	const longest = 60
	inside, _, closed := strings.Cut(r.rest[:min(len(r.rest), longest)], ")")
	if closed && !strings.ContainsAny(inside, "(\"'`/") {
		r.rest = r.rest[len(inside):]
		r.advance()
		r.advance()
	}
}

func (r *reader) operand() string {
	t := r.now
	switch t.kind {
	case quoted:
		r.advance()
		return unescape(t.text)
	case template:
		r.advance()
		return r.fill(t.text)
	case word:
		for r.advance(); r.now.is(".") && !strings.HasPrefix(r.rest, "concat("); r.advance() {
			if r.advance(); r.now.kind != word {
				return unknown
			}
			t = r.now
		}
		return r.valueOf(t.text, !r.now.is("(") && !r.now.is("="))
	default:
		return unknown
	}
}

func (r *reader) valueOf(name string, isRead bool) string {
	value, known := r.constants[name]
	if !known || !isRead {
		return unknown
	}
	return value
}

func (r *reader) fill(text string) string {
	var filled strings.Builder
	for filled.Len() <= maxAddress {
		at := strings.Index(text, "${")
		if at < 0 {
			return filled.String() + unescape(text)
		}
		closing := at + holeEnd(text[at:], 0)
		name := text[at+2 : closing]
		filled.WriteString(unescape(text[:at]) + r.valueOf(strings.TrimSpace(name[strings.LastIndexByte(name, '.')+1:]), true))
		text = text[min(closing+1, len(text)):]
	}
	return ""
}

// unescape undoes what encoders do to an address. Any other escape marks a string as none.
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

func (r *reader) note(text string, before [6]token) {
	u := use{address: text, called: isCall(before)}
	var name string
	if before[0].is("=") && before[1].kind != mark || before[0].is(":") {
		name = before[1].text
	}
	switch lower := strings.ToLower(name); {
	case u.called:
		u.method, u.client = r.methodOf(before)
	case lower == "baseurl" && (before[0].is(":") || before[3].text == "defaults") || lower == "prefixurl":
		r.base = text
		r.remember(name, text, before)
		return
	case slices.Contains([]string{"url", "uri", "endpoint"}, lower) && strings.HasPrefix(text, "/"):
		u.called, u.method = true, r.methodAhead()
	}
	if name != "" {
		r.remember(name, text, before)
	}
	r.uses = append(r.uses, u)
}

// remember keeps a constant that could start an address. A minifier's short names
// are reused in every function, so those count only for a whole URL or an API's root.
func (r *reader) remember(name, text string, before [6]token) {
	const shortest = 3
	whole := strings.Contains(text, "://")
	if !whole && !strings.HasPrefix(text, "/") || strings.Contains(text, unknown) || len(r.constants) == maxConstants {
		return
	}
	if len(name) >= shortest && (before[0].is("=") || isBaseName(name)) || before[0].is("=") && looksLikeAPI(text) {
		r.constants[name] = text
	}
}

func isBaseName(name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc([]string{"api", "base", "host", "root", "server", "endpoint"}, func(part string) bool { return strings.Contains(name, part) })
}
