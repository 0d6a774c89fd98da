// Package endpoint says what a path is an instance of: a template such as /orders/{id} or /{owner}/{repo}/issues.
// It works on the text that it is given, captured or redacted.
//
// [Template] judges one path by its text alone. [Learn] finds the templates of one origin from all of its paths and from
// [Clues], and [Fold] groups requests by them. For the templates of an engagement, use package sitemap.
//
// A placeholder is the application's own if its OpenAPI file defines one. Otherwise {id} is a number, UUID, hash, mail
// address or token, {user} a user's name, {name} and the like a word that a JSON answer gives a record under that key, and
// {slug} one of many names, or of names with the same pages below them. Words such as login, new and me stay, and so do
// siblings that take different parameters. A query that picks the page is part of the template.
package endpoint

import (
	"slices"
	"strings"
)

// A Path is one that was requested or linked to.
type Path struct {
	Text   string // any query is ignored
	Found  bool   // it did not only answer 404
	Inputs string // the names of its parameters, in any fixed form
}

// Clues are what is known of an origin besides its paths.
type Clues struct {
	Users   []string // the names of accounts
	Defined []string // the templates in the application's own definitions
	Values  []Value  // from its answers
}

// A Value is a word that the application has tied to a name, as the answer {"slug": "apollo"} does.
type Value struct {
	Text, Name string
	After      string // the segment that it would follow in a path; empty if it may follow any
}

// Templates are the templates of one origin. They never change.
type Templates struct {
	defined Patterns
	root    *node
}

// Learn finds the templates of one origin. A path that a definition covers has the definition's template. In the others,
// siblings.go decides which segments are values.
func Learn(paths []Path, clues Clues) *Templates {
	t := &Templates{root: &node{}}
	for _, template := range clues.Defined {
		t.defined.Add(template)
	}
	known := newKnownValues(clues)
	for _, p := range paths {
		texts, _ := Split(p.Text)
		if template := t.defined.match(texts, fitsDefinition); template == "" {
			t.root.add(texts, p)
			known.addBranch(texts)
		} else if p.Found {
			known.addDefined(template, texts)
		}
	}
	t.root.foldBelow(known)
	return t
}

// Of returns the template of a path, which need not be one that was learned from.
func (t *Templates) Of(pathAndQuery string) string {
	texts, _ := Split(pathAndQuery)
	if template := t.defined.match(texts, fitsDefinition); template != "" {
		return template
	}
	return join(t.root.walk(texts))
}

func (t *Templates) segments(path string) []Segment {
	texts, _ := Split(path)
	return t.root.walk(texts)
}

func join(segments []Segment) string {
	if len(segments) == 0 {
		return "/"
	}
	var b strings.Builder
	for _, s := range segments {
		b.WriteByte('/')
		b.WriteString(s.String())
	}
	return b.String()
}

// A node is a segment in the tree of an origin's paths.
type node struct {
	Segment
	below        map[string]*node // by text; a value that was folded leads to its placeholder
	placeholders []*node          // those of below, once folding is over
	found, ends  bool             // a path through here was found; a path ends here
	inputs       string           // of a path that ends here
	merged       int              // how many other nodes have become this one
	collection   string           // the nearest literal segment at or above it, once its parent is folded
	takesRest    bool             // it stands for all the segments that are left
}

func (n *node) add(texts []string, p Path) {
	for _, text := range texts {
		n = n.child(classify(text))
		n.found = n.found || p.Found
	}
	n.ends = true
	n.inputs = max(n.inputs, p.Inputs)
}

func (n *node) child(s Segment) *node {
	if n.below == nil {
		n.below = map[string]*node{}
	}
	text := s.String()
	next := n.below[text]
	if next == nil {
		next = &node{Segment: s, collection: s.Text}
		n.below[text] = next
	}
	return next
}

// absorb moves the paths of another node to this one. Neither may have been folded yet.
func (n *node) absorb(other *node) {
	n.found, n.ends, n.inputs = n.found || other.found, n.ends || other.ends, max(n.inputs, other.inputs)
	n.merged += other.merged + 1
	if n.below == nil {
		n.below = other.below
		return
	}
	for text, theirs := range other.below {
		if ours := n.below[text]; ours != nil {
			ours.absorb(theirs)
		} else {
			n.below[text] = theirs
		}
	}
}

// foldBelow replaces the values among a node's children by placeholders, and goes on downwards. It takes the placeholders first,
// since what they turn out to hold helps with the other paths.
func (n *node) foldBelow(known knownValues) {
	if len(n.below) == 0 || n.takesRest {
		return
	}
	for _, g := range groupSiblings(n, known) {
		placeholder := n.child(g.placeholder)
		placeholder.takesRest = g.takesRest
		for _, member := range g.members {
			placeholder.absorb(member)
			n.below[member.String()] = placeholder
			known.addFolded(member.Text, n.Segment, g.placeholder)
		}
		placeholder.merged-- // the first member is the node itself
	}
	var literals []*node
	for text, next := range n.below {
		switch {
		case next.Kind == Literal:
			literals = append(literals, next)
		case text == next.String():
			n.placeholders = append(n.placeholders, next)
		}
	}
	slices.SortFunc(n.placeholders, byText)
	slices.SortFunc(literals, byText)
	for _, next := range slices.Concat(n.placeholders, literals) {
		if next.Kind != Literal {
			next.collection = n.collection
		}
		next.foldBelow(known)
	}
}

func byText(a, b *node) int { return strings.Compare(a.String(), b.String()) }

// walk returns the template of a path below n.
func (n *node) walk(texts []string) []Segment {
	segments := make([]Segment, 0, len(texts))
	for i, text := range texts {
		if n != nil {
			n = n.next(text, texts[i+1:], i == 0)
		}
		if n == nil {
			segments = append(segments, classify(text))
			continue
		}
		segments = append(segments, n.Segment)
		if n.takesRest {
			break
		}
	}
	return segments
}

// next returns the child for a segment, or nil. A segment that is new is a value if the rest of its path is known below a
// placeholder, but a new word by itself is more often a page.
func (n *node) next(text string, rest []string, atRoot bool) *node {
	if exact := n.below[text]; exact != nil {
		return exact
	}
	s := classify(text)
	if exact := n.below[s.String()]; exact != nil {
		return exact
	}
	isPage := s.Kind == Literal && (isRoute(text) || len(rest) == 0 && atRoot)
	for _, p := range n.placeholders {
		fits := p.Kind == Slug && !isPage || s.Kind != Literal && s.Kind != Secret
		if p.takesRest || fits && p.Text == extensionOf(text) && p.leadsTo(rest) {
			return p
		}
	}
	return nil
}

// leadsTo reports whether a known path goes on from n with the given segments. It tries one placeholder at each step.
func (n *node) leadsTo(texts []string) bool {
	for _, text := range texts {
		if n.takesRest {
			return true
		}
		next := n.below[classify(text).String()]
		if next == nil && len(n.placeholders) == 0 {
			return false
		}
		if next == nil {
			next = n.placeholders[0]
		}
		n = next
	}
	return n.ends
}
