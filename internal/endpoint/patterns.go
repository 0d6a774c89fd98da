package endpoint

import (
	"slices"
	"strings"
)

// Patterns is a set of templates that paths are matched against. Its zero value is empty.
type Patterns struct {
	literal  map[string]*Patterns
	variable []*Patterns // the most specific first

	prefix, name, suffix string // of a variable segment: what stands before, in and after its braces
	template             string // that ends here, if any
}

// Add adds a template. One that differs from an earlier one only in its placeholders' names adds nothing.
func (p *Patterns) Add(template string) {
	texts, _ := Split(template)
	for _, text := range withoutLastSlash(texts) {
		p = p.child(text)
	}
	if p.template == "" {
		p.template = template
	}
}

func (p *Patterns) child(text string) *Patterns {
	open, end := strings.IndexByte(text, '{'), strings.LastIndexByte(text, '}')
	if open < 0 || end < open {
		if p.literal == nil {
			p.literal = map[string]*Patterns{}
		}
		if p.literal[text] == nil {
			p.literal[text] = &Patterns{}
		}
		return p.literal[text]
	}
	next := &Patterns{prefix: text[:open], name: text[open+1 : end], suffix: text[end+1:]}
	same := func(v *Patterns) bool {
		return v.prefix == next.prefix && v.name == next.name && v.suffix == next.suffix
	}
	if at := slices.IndexFunc(p.variable, same); at >= 0 {
		return p.variable[at]
	}
	const most = 64 // no application has so many names for one place, and a hostile definition must not slow the map down
	if len(p.variable) == most {
		return next
	}
	p.variable = append(p.variable, next)
	slices.SortStableFunc(p.variable, func(a, b *Patterns) int { return len(b.constant()) - len(a.constant()) })
	return next
}

// constant returns the text that a variable segment asks for. In {sha}.{kind} that is the dot.
func (p *Patterns) constant() string { return p.prefix + p.separator() + p.suffix }

func (p *Patterns) separator() string {
	_, after, _ := strings.Cut(p.name, "}")
	between, _, _ := strings.Cut(after, "{")
	return between
}

func withoutLastSlash(texts []string) []string {
	if n := len(texts); n > 1 && texts[n-1] == "" {
		return texts[:n-1]
	}
	return texts
}

// Match returns the template that a path is an instance of, or "". The name of a route is no value, and no word is an {id}.
func (p *Patterns) Match(pathAndQuery string) string {
	texts, _ := Split(pathAndQuery)
	return p.match(texts, func(name, text string) bool {
		isWord := isPlainWord(text) && classify(text).Kind == Literal
		return !isWord || !isRoute(text) && !slices.Contains([]string{"id", "date", "secret"}, name)
	})
}

// fitsDefinition lets any text be the value of a placeholder that the application has defined.
func fitsDefinition(_, _ string) bool { return true }

func (p *Patterns) match(texts []string, fits func(name, text string) bool) string {
	if p.literal == nil && p.variable == nil {
		return ""
	}
	return p.matchRest(withoutLastSlash(texts), fits)
}

// matchRest prefers a literal segment to a variable one, as routers do.
func (p *Patterns) matchRest(texts []string, fits func(name, text string) bool) string {
	if len(texts) == 0 {
		return p.template
	}
	text := texts[0]
	if next := p.literal[text]; next != nil {
		if template := next.matchRest(texts[1:], fits); template != "" {
			return template
		}
	}
	for _, next := range p.variable {
		if !next.admits(text) || !fits(next.name, text) {
			continue
		}
		if template := next.matchRest(texts[1:], fits); template != "" {
			return template
		}
		if next.template != "" && strings.Contains(strings.ToLower(next.name), "path") { // a file's path has slashes
			return next.template
		}
	}
	return ""
}

func (p *Patterns) admits(text string) bool {
	return len(text) > len(p.prefix)+len(p.suffix) && strings.HasPrefix(text, p.prefix) && strings.HasSuffix(text, p.suffix) &&
		strings.Contains(text, p.separator())
}

// PlaceholderName returns the name in a segment that is a placeholder and nothing else, or "".
func PlaceholderName(segment string) string {
	if name, found := strings.CutPrefix(segment, "{"); found && strings.IndexByte(name, '}') == len(name)-1 {
		return strings.TrimSuffix(name, "}")
	}
	return ""
}
