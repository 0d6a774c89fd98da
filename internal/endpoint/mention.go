package endpoint

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"belay/internal/httpmsg"
)

// A Mention is an endpoint that a script names.
type Mention struct {
	Target   httpmsg.Target
	Template string // with a placeholder for whatever the script works out
	Method   string // empty if the script does not say
	Script   int64  // the id of the exchange that holds the script
}

// A templateTree holds templates by segment, so that a request is matched against all of them in one walk.
type templateTree struct {
	below   map[string]*templateTree
	visited bool
}

const anySegment = "{}"

func (r *templateTree) child(name string) *templateTree {
	if r.below == nil {
		r.below = map[string]*templateTree{}
	}
	if r.below[name] == nil {
		r.below[name] = &templateTree{}
	}
	return r.below[name]
}

func (r *templateTree) add(m Mention) *templateTree {
	r = r.child(m.Target.Authority())
	for _, text := range segmentsOf(m.Template) {
		if strings.HasPrefix(text, "{") {
			text = anySegment
		}
		r = r.child(text)
	}
	return r
}

func (r *templateTree) visit(texts []string) {
	switch {
	case r == nil:
	case len(texts) == 0:
		r.visited = true
	default:
		r.below[anySegment].visit(texts[1:])
		if texts[0] != anySegment {
			r.below[texts[0]].visit(texts[1:])
		}
	}
}

func segmentsOf(path string) []string {
	texts, _ := Split(path)
	return slices.DeleteFunc(texts, func(text string) bool { return text == "" })
}

// Unvisited returns the mentions whose path no request has asked for. The scheme is ignored, since a request's scheme
// is often a guess.
func Unvisited(mentions []Mention, requests iter.Seq[Request]) []Mention {
	if len(mentions) == 0 {
		return nil
	}
	var root templateTree
	ends := make([]*templateTree, len(mentions))
	for i, m := range mentions {
		ends[i] = root.add(m)
	}
	for r := range requests {
		_, authority, _ := strings.Cut(r.Origin, "://")
		if at := root.below[authority]; at != nil {
			at.visit(segmentsOf(r.Path))
		}
	}
	var left []Mention
	for i, m := range mentions {
		if !ends[i].visited {
			left = append(left, m)
		}
	}
	return left
}

// Mentioned groups the mentions of one template. The embedded Mention is from the newest script.
type Mentioned struct {
	Mention
	Methods []string
}

// Gather groups mentions by origin and template.
func Gather(mentions []Mention) (all []Mentioned) {
	order := func(a, b Mention) int {
		return cmp.Or(cmp.Compare(a.Target.Host, b.Target.Host), cmp.Compare(a.Target.Port, b.Target.Port),
			cmp.Compare(a.Template, b.Template), cmp.Compare(b.Script, a.Script))
	}
	for _, m := range slices.SortedFunc(slices.Values(mentions), order) {
		if n := len(all) - 1; n < 0 || all[n].Target != m.Target || all[n].Template != m.Template {
			all = append(all, Mentioned{Mention: m})
		}
		if last := &all[len(all)-1]; m.Method != "" && !slices.Contains(last.Methods, m.Method) {
			last.Methods = slices.Sorted(slices.Values(append(last.Methods, m.Method)))
		}
	}
	return all
}
