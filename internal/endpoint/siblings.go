package endpoint

import (
	"cmp"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
)

// A group is the siblings that one placeholder stands for.
type group struct {
	placeholder Segment
	members     []*node
	takesRest   bool
	rank        int // of the placeholder's name
}

// siblings are the literal children of one node, while they are sorted into values and routes. A wrong fold hides an endpoint
// from the tester, so each rule asks for more where routes are likely.
type siblings struct {
	parent *node
	left   []*node // that no rule has taken, in the order of their texts
	groups []*group
}

// groupSiblings returns the children of a node that are values.
func groupSiblings(parent *node, known knownValues) []*group {
	s := siblings{parent: parent}
	for _, child := range parent.below {
		if child.Kind == Literal && child.Text != "" {
			s.left = append(s.left, child)
		}
	}
	slices.SortFunc(s.left, byText)
	s.takeFiles()
	s.takeStaticFiles()
	s.takeKnown(known)
	s.takeAlike()
	s.takeVariants(known)
	s.takeNumerous()
	return s.groups
}

// take adds siblings to the group for their extension.
func (s *siblings) take(members []*node, extension string, as naming) {
	if len(members) == 0 {
		return
	}
	g := s.groupFor(extension)
	if g == nil {
		g = &group{placeholder: Segment{Kind: Slug, Text: extension}}
		s.groups = append(s.groups, g)
	}
	g.members = append(g.members, members...)
	if as.rank > g.rank {
		g.placeholder.Name, g.rank = as.name, as.rank
	}
}

func (s *siblings) groupFor(extension string) *group {
	for _, g := range s.groups {
		if g.placeholder.Text == extension {
			return g
		}
	}
	return nil
}

// takeIf offers each sibling that is left to a rule, which reports whether it has taken it.
func (s *siblings) takeIf(took func(*node) bool) { s.left = slices.DeleteFunc(s.left, took) }

// takeFiles takes what is below a revision of a repository, or after the id of an upload, if there are files among it.
func (s *siblings) takeFiles() {
	p := s.parent
	g := &group{placeholder: Segment{Kind: Slug, Name: "path"}, takesRest: true}
	switch {
	case p.Kind == ID && isUploadWord(p.collection):
		g.placeholder.Name = "file"
	case !isRevisionWord(p.Name) && (p.Kind != ID || p.collection != "commit"):
		return
	}
	isFile := func(n *node) bool { return extensionOf(n.Text) != "" && !isRoute(n.Text) }
	if !slices.ContainsFunc(s.left, isFile) {
		return
	}
	s.takeIf(func(n *node) bool {
		isPart := isFile(n) || g.placeholder.Name == "path" && (len(n.below) > 0 || !isAction(n.Text))
		if isPart {
			g.members = append(g.members, n)
		}
		return isPart
	})
	for _, n := range p.below {
		if n.Kind != Literal { // a file or a folder whose name looks like an id
			g.members = append(g.members, n)
		}
	}
	s.groups, s.left = []*group{g}, nil
}

func (s *siblings) takeStaticFiles() {
	const enough = 3
	byExtension := map[string][]*node{}
	for _, n := range s.parent.below {
		if len(s.groups) == 0 && Static(Request{Method: http.MethodGet, Path: n.Text}) {
			byExtension[path.Ext(n.Text)] = append(byExtension[path.Ext(n.Text)], n)
		}
	}
	for extension, files := range byExtension {
		if len(files) >= enough {
			s.take(files, extension, naming{"file", fromAnswer})
		}
	}
	s.takeIf(func(n *node) bool { return len(byExtension[path.Ext(n.Text)]) >= enough })
}

// takeKnown takes the names of users, and the words that the application has tied to a name.
func (s *siblings) takeKnown(known knownValues) {
	s.takeIf(func(n *node) bool {
		as := known.nameOf(n.Text, s.parent, n.below)
		if as.rank > 0 {
			s.take([]*node{n}, "", as)
		}
		return as.rank > 0
	})
}

// takeVariants takes the values that have an extension, such as alice.rss.
func (s *siblings) takeVariants(known knownValues) {
	taken := map[string]naming{}
	for _, g := range s.groups {
		for _, n := range g.members {
			taken[n.String()] = naming{g.placeholder.Name, max(g.rank, fromAnswer)}
		}
	}
	s.takeIf(func(n *node) bool {
		extension := extensionOf(n.Text)
		if extension == "" || IsHandler(n.Text) {
			return false
		}
		stem := strings.TrimSuffix(n.Text, extension)
		as := cmp.Or(taken[stem], known.nameOf(stem, s.parent, nil))
		if as.rank > 0 {
			s.take([]*node{n}, extension, as)
		}
		return as.rank > 0
	})
}

// takeAlike takes the siblings that have the same pages below them, as two projects do.
func (s *siblings) takeAlike() {
	const mostKinds = 8 // keeps the comparisons linear
	candidates := slices.DeleteFunc(slices.Clone(s.left), func(n *node) bool { return !s.mayBeAlike(n) })
	var kinds []*kindOfSibling
	if g := s.groupFor(""); g != nil && len(candidates) > 0 {
		kinds = append(kinds, &kindOfSibling{outline: outlineOf(g.members...), isValue: true})
	}
	need := s.sharedPagesNeeded()
	slices.SortStableFunc(candidates, func(a, b *node) int { return cmp.Or(a.merged-b.merged, len(b.below)-len(a.below)) })
	for _, n := range candidates {
		own, mayLead := outlineOf(n), s.mayLead(n)
		at := slices.IndexFunc(kinds, func(k *kindOfSibling) bool {
			bothPlural := !k.isValue && isPlural(n.Text) && isPlural(k.members[0].Text)
			return (k.isValue || mayLead) && !bothPlural && k.outline.resembles(own, need)
		})
		switch {
		case at >= 0:
			kinds[at].members = append(kinds[at].members, n)
			kinds[at].isValue = true
			maps.Copy(kinds[at].outline.children, own.children)
		case mayLead && len(kinds) < mostKinds:
			kinds = append(kinds, &kindOfSibling{outline: own, members: []*node{n}})
		}
	}
	taken := map[*node]bool{}
	for _, k := range kinds {
		if k.isValue {
			s.take(k.members, "", naming{})
			for _, n := range k.members {
				taken[n] = true
			}
		}
	}
	s.takeIf(func(n *node) bool { return taken[n] })
}

// A kindOfSibling is the siblings that resemble one outline.
type kindOfSibling struct {
	outline outline
	members []*node
	isValue bool // it has a known value, or several members
}

// holdsItems reports whether the words below the parent are more often values than routes.
func (s *siblings) holdsItems() bool {
	p := s.parent
	isCollection := p.Kind == Literal && isPlural(p.Text) && !isRoot(p.Text) && !s.hasIDs()
	return isCollection || p.Kind == Slug && isOwnerWord(p.Name)
}

func (s *siblings) hasIDs() bool { return s.parent.below[Segment{Kind: ID}.String()] != nil }

func (s *siblings) sharedPagesNeeded() int {
	switch {
	case !s.holdsItems():
		return 3
	case s.parent.Kind == Slug:
		return 2
	}
	return 1
}

func (s *siblings) mayBeAlike(n *node) bool {
	isCollection := n.below[Segment{Kind: ID}.String()] != nil && !s.holdsItems()
	return len(n.below) > 0 && n.found && !isCollection && !isRoute(n.Text) && !isRole(n.Text) && !isPageWord(n.Text)
}

// mayLead reports whether a sibling may be one of the first two of a kind. Below a placeholder, a value belongs to one of the
// parent's values, whereas a route comes with each.
func (s *siblings) mayLead(n *node) bool {
	return s.parent.Kind == Literal || s.holdsItems() || s.parent.merged > 0 && n.merged == 0
}

// An outline is the telling names one and two steps below a sibling.
type outline struct{ children, grandchildren map[string]bool }

func outlineOf(nodes ...*node) outline {
	o := outline{children: map[string]bool{}, grandchildren: map[string]bool{}}
	isTelling := func(n *node) bool { return n.Kind == Literal && n.found && n.Text != "" && !isAction(n.Text) }
	for _, n := range nodes {
		for _, child := range n.below {
			if isTelling(child) {
				o.children[child.Text] = true
			}
			for _, grandchild := range child.below {
				if child.Kind == Literal && isTelling(grandchild) {
					o.grandchildren[grandchild.Text] = true
				}
			}
		}
	}
	return o
}

func (o outline) resembles(other outline, need int) bool {
	const needFurtherDown = 5
	return overlap(o.children, other.children, need) || overlap(o.grandchildren, other.grandchildren, needFurtherDown)
}

// overlap reports whether two sets share enough names, and at least half of the smaller one.
func overlap(a, b map[string]bool, need int) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	shared := 0
	for name := range a {
		if b[name] {
			shared++
		}
	}
	return shared >= need && 2*shared >= len(a)
}

// takeNumerous takes the siblings that are too many to be routes. The 404s of a word list are counted separately.
func (s *siblings) takeNumerous() {
	const few, many, veryMany = 5, 20, 150
	var words, titles, misses, routes int
	for _, n := range s.left {
		switch {
		case !n.found:
			misses++
		case isRoute(n.Text):
		case isTitle(n.Text):
			titles++
		case isPlural(n.Text) || isPageWord(n.Text) || isNumberedName(n.Text):
			routes++
		default:
			words++
		}
	}
	if g := s.groupFor(""); g != nil && s.holdsItems() {
		words += len(g.members)
	}
	enoughWords, enoughTitles := many, few
	switch p := s.parent; {
	case p.Kind != Literal || isRoot(p.Text) || s.hasIDs():
		enoughWords, enoughTitles = veryMany, many
	case 2*routes > words+titles:
		enoughWords = veryMany
	case isPlural(p.Text):
		enoughWords = few
	}
	areValues := !s.differInInputs()
	foldWords := areValues && words+titles+routes >= enoughWords
	foldTitles := foldWords || areValues && titles >= enoughTitles
	s.takeIf(func(n *node) bool {
		folds := !n.found && (foldTitles || misses >= many) ||
			n.found && !isRoute(n.Text) && (foldWords || foldTitles && isTitle(n.Text))
		if folds {
			s.take([]*node{n}, extensionOf(n.Text), naming{})
		}
		return folds
	})
}

// differInInputs reports whether the siblings differ in their parameters, as the pages of one handler would not.
func (s *siblings) differInInputs() bool {
	inputs := map[string]bool{}
	for _, n := range s.left {
		if n.inputs != "" {
			inputs[n.inputs] = true
		}
	}
	return len(inputs) >= 3 && 4*len(inputs) >= len(s.left)
}
