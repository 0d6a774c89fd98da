package sitemap

import (
	"cmp"
	"slices"
	"strings"

	"belay/internal/httpmsg"
	"belay/internal/sitemap/mention"
)

// An assembler sorts the routes and the mentions of a map into its entries. Call addRoutes, addMentions and finish in that order.
type assembler struct {
	*Map
	drafts  []*draft
	byPath  map[location][]*draft
	ofRoute []*draft
	visited [][]visit // for each route
}

// A location is a template at an origin, whatever its last slash.
type location struct {
	target   httpmsg.Target
	template string
}

func locationOf(target httpmsg.Target, template string) location {
	return location{target, strings.TrimSuffix(template, "/")}
}

// A draft is an entry in the making.
type draft struct {
	Entry
	captured, sent []visit
	mentions       []*named // all that name it, for their done marks
	interest       int
	index          int32 // in Entries
}

func newAssembler(m *Map) *assembler {
	a := &assembler{Map: m, byPath: map[location][]*draft{}, ofRoute: make([]*draft, len(m.routes))}
	a.visited = make([][]visit, len(m.routes))
	for _, v := range m.visits {
		a.visited[v.Route] = append(a.visited[v.Route], v)
	}
	return a
}

func (a *assembler) newDraft(key Key, source Source) *draft {
	d := &draft{Entry: Entry{Target: key.Target, Method: key.Method, Template: key.Template, Operation: key.Operation}}
	d.Source = source
	at := locationOf(key.Target, key.Template)
	a.drafts, a.byPath[at] = append(a.drafts, d), append(a.byPath[at], d)
	return d
}

// addRoutes makes the entries of the captured traffic.
func (a *assembler) addRoutes(templateOf func(route) string) {
	byKey := map[Key]*draft{}
	for i, r := range a.routes {
		if r.Key.Sent || a.visited[i] == nil {
			continue
		}
		key := Key{r.Key.Target, r.Key.Method, templateOf(r), r.Key.Operation}
		d := byKey[key]
		if d == nil {
			d = a.newDraft(key, Traffic)
			byKey[key] = d
		}
		d.captured, d.Fields = append(d.captured, a.visited[i]...), withFields(d.Fields, r.Fields)
		a.ofRoute[i] = d
	}
}

// tells ranks a mention by how much it says about a request.
func tells(m Mention) int {
	rank := 2 * slices.Index([]mention.Kind{mention.Script, mention.Link, mention.GraphQL, mention.Form, mention.OpenAPI}, m.Kind)
	if m.Kind == mention.GraphQL && m.Shape == "" { // a script has the application's own document
		rank++
	}
	return rank
}

func (a *assembler) addMentions(mentions []placed) {
	for _, knowsMethod := range []bool{true, false} { // one with no method belongs to any entry at its path
		for _, m := range mentions {
			if knowsMethod != (m.Mention.Method != "") {
				continue
			}
			template := m.shape
			if m.Mention.Kind != mention.OpenAPI {
				template = a.Template(m.target, m.shape)
			}
			a.addMention(m.named, Key{m.target, m.Mention.Method, template, m.Mention.Operation})
		}
	}
}

func (a *assembler) addMention(m *named, key Key) {
	d := a.find(key)
	if d == nil {
		d = a.newDraft(key, Source(m.Mention.Kind))
	}
	if key.Method == "" && d.Method != "" {
		return
	}
	d.mentions, d.Fields = append(d.mentions, m), withFields(d.Fields, m.Fields)
	if best := d.Mention; best.Exchange == 0 || cmp.Or(tells(m.Mention)-tells(best), int(m.Mention.Exchange-best.Exchange)) > 0 {
		d.Mention, d.namedBySent = m.Mention, m.BySent
		if d.captured == nil {
			d.Source = Source(m.Mention.Kind)
		}
	}
}

// find returns the entry that covers a key, or nil.
func (a *assembler) find(key Key) *draft {
	for _, d := range a.byPath[locationOf(key.Target, key.Template)] {
		fits := (key.Method == d.Method || key.Method == "") && (key.Operation == d.Operation || key.Operation == "")
		if fits || isGraphQL(key.Operation) && covers(d.Operation, key.Operation) {
			return d
		}
	}
	return nil
}

func isGraphQL(operation string) bool { return strings.Contains(operation, " ") }

// covers reports whether a GraphQL operation asks for all the fields of another.
func covers(whole, part string) bool {
	kind, fields, _ := strings.Cut(part, " ")
	if !strings.HasPrefix(whole, kind+" ") {
		return false
	}
	for field := range strings.SplitSeq(fields, " ") {
		if !strings.Contains(whole+" ", " "+field+" ") {
			return false
		}
	}
	return true
}

// finish gives the map its entries, in their order.
func (a *assembler) finish() {
	a.addSent()
	for _, d := range a.drafts {
		d.listVisits(a.records.makers)
		d.rate()
	}
	a.addCoverage()
	slices.SortFunc(a.drafts, byInterest)
	a.Entries = make([]Entry, len(a.drafts))
	for i, d := range a.drafts {
		a.Entries[i], d.index = d.Entry, int32(i)
	}
	a.entryOf = make([]int32, len(a.routes))
	for i, d := range a.ofRoute {
		a.entryOf[i] = noEntry
		if d != nil {
			a.entryOf[i] = d.index
		}
	}
}
