package script

import (
	"slices"
	"strings"

	"belay/internal/httpmsg"
)

// A Span is a range of a script's bytes.
type Span struct{ Start, End int }

// A Call is an expression that is an address.
type Call struct {
	Span
	Method string // empty if the script does not say
}

// An Outline is where a script has what a tester looks for. No list has a text twice.
type Outline struct {
	Addresses []Call // first those that the script is seen to request, then other URLs and paths
	Functions []Span // the names of functions, methods and classes, but not those that a minifier made up
	Sinks     []Sink
	SourceMap Span // its address
}

// A Sink is a name through which a script can run or render text, or read what an attacker controls.
type Sink struct {
	Name  Span
	Uses  []int // the offsets of the first few
	Count int
}

// maxListed bounds each list of an outline.
const maxListed = 5000

// OutlineOf outlines a script.
func OutlineOf(source string) (o Outline) {
	o.findAddresses(source)
	o.findNames(source)
	const directive = "# sourceMappingURL="
	if at := strings.LastIndex(source, directive) + len(directive); at >= len(directive) {
		if length := strings.IndexAny(source[at:], " \r\n\"'`"); length < 0 {
			o.SourceMap = Span{at, len(source)}
		} else if rest := strings.TrimSpace(source[at+length:]); rest == "" || rest == "*/" || strings.HasPrefix(rest, "//") {
			o.SourceMap = Span{at, at + length}
		}
	}
	return o
}

func (o *Outline) findAddresses(source string) {
	p := parser{constants: map[string]string{}}
	p.parse(source)
	anywhere := page{httpmsg.Target{Host: "localhost"}, "/"}
	calls := p.options
	var links []Call
	for i, c := range p.candidates {
		_, isEndpoint := anywhere.mention(c, p.base)
		if isEndpoint || c.called && isAddress(c.address) && c.isLikely(c.address, false) {
			calls = append(calls, Call{p.spans[i], c.method})
		} else if isLink(c.address) {
			links = append(links, Call{Span: p.spans[i]})
		}
	}
	slices.SortStableFunc(calls, func(a, b Call) int { return a.Start - b.Start })
	listed := map[string]bool{}
	for _, c := range append(calls, links...) {
		text := strings.TrimRight(source[c.Start:c.End], "+ \t\r\n")
		if !listed[c.Method+text] && len(o.Addresses) < maxListed {
			listed[c.Method+text], listed[text] = true, true
			o.Addresses = append(o.Addresses, Call{Span{c.Start, c.Start + len(text)}, c.Method})
		}
	}
}

// isLink reports whether a string is a URL or a path, and not a namespace, a pattern or a piece of markup.
func isLink(text string) bool {
	const shortest = 4
	named := strings.TrimPrefix(text, unknown)
	scheme, rest, whole := strings.Cut(named, "://")
	if !whole || scheme == "" {
		rest = strings.TrimPrefix(named, "/")
	}
	return len(rest) >= shortest-1 && rest != named && isWordByte(rest[0]) && isAddress(named) &&
		!strings.HasPrefix(rest, "www.w3.org/")
}

func isSink(name string, before token) bool {
	switch name {
	case "innerHTML", "outerHTML", "insertAdjacentHTML", "dangerouslySetInnerHTML", "bypassSecurityTrustHtml", "srcdoc",
		"postMessage", "onmessage", "localStorage", "sessionStorage":
		return true
	case "eval":
		return !before.is(".")
	}
	return false
}

// isMemberSink is isSink for a name that counts only after a certain one.
func isMemberSink(object, name string) bool {
	switch object {
	case "document":
		return name == "write" || name == "cookie" || name == "referrer" || name == "domain"
	case "location":
		return name == "hash" || name == "search"
	}
	return false
}

// A placed is a token with its offset.
type placed struct {
	token
	at int
}

func (t placed) span() Span { return Span{t.at, t.at + len(t.text)} }

// A nameFinder goes through a script's tokens for its functions and sinks.
type nameFinder struct {
	*Outline
	source string
	before [4]placed // the nearest first
	// owners has, for each open parenthesis, the name that it would be the parameters of. closed is that of the last to close.
	owners    []parameterOwner
	closed    parameterOwner
	functions map[string]bool
}

// A parameterOwner has the two names that a list of parameters could belong to: name(…) { and name = (…) =>.
type parameterOwner struct{ method, arrow placed }

func (o *Outline) findNames(source string) {
	f := nameFinder{Outline: o, source: source, functions: map[string]bool{}}
	l := lexer{rest: source}
	for t := l.next(); t.kind != endOfInput; t = l.next() {
		current := placed{t, len(source) - l.fromLast}
		f.findFunction(current)
		f.findSink(current)
		copy(f.before[1:], f.before[:])
		f.before[0] = current
	}
}

// assigned returns the name that is given what follows the nth last token.
func (f *nameFinder) assigned(n int) placed {
	if f.before[n].text == "async" && n+2 < len(f.before) {
		n++
	}
	if f.before[n].is("=") || f.before[n].is(":") {
		return f.before[n+1]
	}
	return placed{}
}

func (f *nameFinder) findFunction(t placed) {
	const deepest = 1000
	last := f.before[0]
	switch {
	case t.is("(") && len(f.owners) < deepest:
		owner := parameterOwner{method: last, arrow: f.assigned(0)}
		if last.text == "function" {
			owner.method = f.assigned(1)
		}
		f.owners = append(f.owners, owner)
	case t.is(")") && len(f.owners) > 0:
		f.closed, f.owners = f.owners[len(f.owners)-1], f.owners[:len(f.owners)-1]
	case t.is("{") && last.is(")"):
		f.addFunction(f.closed.method)
	case t.is(">") && last.is("=") && f.before[1].is(")"):
		f.addFunction(f.closed.arrow)
	case t.is(">") && last.is("="):
		f.addFunction(f.assigned(2))
	case last.kind == word && last.text == "class":
		f.addFunction(t)
	}
}

func (f *nameFinder) addFunction(name placed) {
	const longestMadeUp = 3
	keywords := []string{"while", "switch", "catch", "with", "await", "extends", "function", "constructor", "async", "return"}
	isNamed := name.kind == word && len(name.text) > longestMadeUp && (name.text[0] < '0' || name.text[0] > '9')
	if isNamed && !f.functions[name.text] && len(f.functions) < maxListed &&
		!slices.Contains(keywords, name.text) {
		f.functions[name.text] = true
		f.Functions = append(f.Functions, name.span())
	}
}

func (f *nameFinder) findSink(t placed) {
	const usesKept = 3
	name := t.span()
	switch object := f.before[1]; {
	case t.kind == quoted && t.text == "message" && object.text == "addEventListener":
		name = Span{object.at, min(name.End+len(`""`), len(f.source))}
	case t.kind != word:
		return
	case f.before[0].is(".") && isMemberSink(object.text, t.text):
		name.Start = object.at
	case !isSink(t.text, f.before[0].token):
		return
	}
	const longestName, mostSinks = 32, 40
	i := slices.IndexFunc(f.Sinks, func(s Sink) bool { return f.source[s.Name.Start:s.Name.End] == f.source[name.Start:name.End] })
	if i < 0 {
		if name.End-name.Start > longestName || len(f.Sinks) == mostSinks {
			return
		}
		i = len(f.Sinks)
		f.Sinks = append(f.Sinks, Sink{Name: name})
	}
	f.Sinks[i].Count++
	if len(f.Sinks[i].Uses) < usesKept {
		f.Sinks[i].Uses = append(f.Sinks[i].Uses, name.Start)
	}
}
