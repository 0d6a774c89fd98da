package sitemap

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	"belay/internal/endpoint"
	"belay/internal/httpmsg"
	"belay/internal/sitemap/mention"
)

// toMap puts a map together. The map shares nothing with the survey that a later reading changes.
func (s *survey) toMap(done records) *Map {
	m := &Map{routes: slices.Clone(s.Routes), records: done}
	for _, b := range s.Blocks {
		m.visits = append(slices.Grow(m.visits, len(b.Visits)), b.Visits...)
	}
	m.visits = slices.DeleteFunc(m.visits, func(v visit) bool { return v.Route == noEntry })
	sites := sitesOf(m.routes, m.visits)
	mentions := sites.place(s.Mentions, m.routes)
	m.templates = sites.learn(mentions, s.Values, m.userNames())
	a := newAssembler(m)
	a.addRoutes(func(r route) string { return m.Template(r.Key.Target, r.Key.Shape) })
	a.addMentions(mentions)
	a.finish()
	s.prune(a.drafts)
	return m
}

func (m *Map) userNames() []string {
	names := map[string]bool{}
	last := ""
	for _, v := range m.visits {
		if name := m.records.makers.NameOfMaker(v.ID); name != last && !m.routes[v.Route].Key.Sent {
			names[name], last = true, name
		}
	}
	return slices.Collect(maps.Keys(names))
}

// sites holds the captured paths of each origin.
type sites map[httpmsg.Target][]endpoint.Path

func sitesOf(routes []route, visits []visit) sites {
	used, found := make([]bool, len(routes)), make([]bool, len(routes))
	for _, v := range visits {
		used[v.Route] = true
		found[v.Route] = found[v.Route] || v.Status != http.StatusNotFound
	}
	all := sites{}
	for i, r := range routes {
		if used[i] && !r.Key.Sent {
			names := Entry{Fields: r.Fields}.FieldNames()
			slices.Sort(names)
			p := endpoint.Path{Text: r.Key.Shape, Found: found[i], Inputs: strings.Join(names, "&")}
			all[r.Key.Target] = append(all[r.Key.Target], p)
		}
	}
	return all
}

// A placed mention has the origin and the path that its request would go to.
type placed struct {
	*named
	target httpmsg.Target
	shape  string
}

// place finds each mention's origin, since a response does not always say where its application runs.
func (s sites) place(mentions []named, routes []route) []placed {
	all := make([]placed, len(mentions))
	definitions := map[int64][]*placed{}
	graphQL := graphQLAddresses(routes)
	for i := range mentions {
		m := &mentions[i].Mention
		p := &all[i]
		*p = placed{named: &mentions[i], target: m.Target, shape: m.Shape}
		if other := p.target.OtherScheme(); s[p.target] == nil && s[other] != nil { // the traffic's scheme may be a guess
			p.target = other
		}
		switch {
		case m.Kind == mention.OpenAPI && s[p.target] == nil:
			definitions[m.Exchange] = append(definitions[m.Exchange], p)
		case m.Kind == mention.GraphQL && m.Shape == "":
			p.shape = "/graphql"
			if known := cmp.Or(graphQL[p.target.Host], graphQL[httpmsg.Site(p.target.Host)]); known != nil {
				p.target, p.shape = known.Target, known.Shape
			}
		}
	}
	for _, operations := range definitions {
		home := s.homeOf(operations)
		for _, p := range operations {
			p.target = home
		}
	}
	return all
}

// graphQLAddresses returns where GraphQL was spoken, for each host and each site.
func graphQLAddresses(routes []route) map[string]*routeKey {
	addresses := map[string]*routeKey{}
	for i := range routes {
		if key := &routes[i].Key; isGraphQL(key.Operation) && !key.Sent {
			site := httpmsg.Site(key.Target.Host)
			addresses[key.Target.Host], addresses[site] = cmp.Or(addresses[key.Target.Host], key), cmp.Or(addresses[site], key)
		}
	}
	return addresses
}

// homeOf returns the origin for a definition whose own has no traffic, as when it names no server or the one in production.
// That is the origin at which most of its paths were seen.
func (s sites) homeOf(operations []*placed) httpmsg.Target {
	var defined endpoint.Patterns
	for _, p := range operations {
		defined.Add(p.shape)
	}
	home, most := operations[0].target, 1 // one shared path, such as /health, proves nothing
	if home.Host == "" {
		most = -1
	}
	busiestFirst := func(a, b httpmsg.Target) int { return cmp.Or(len(s[b])-len(s[a]), cmp.Compare(a.String(), b.String())) }
	for _, target := range slices.SortedFunc(maps.Keys(s), busiestFirst) {
		seen := map[string]bool{}
		for _, p := range s[target] {
			if template := defined.Match(p.Text); template != "" && p.Found {
				seen[template] = true
			}
		}
		if len(seen) > most {
			home, most = target, len(seen)
		}
	}
	return home
}

// learn returns the templates of each origin. It adds the links and the forms to the origins' paths.
func (s sites) learn(mentions []placed, values []value, users []string) map[httpmsg.Target]*endpoint.Templates {
	defined, answered := map[httpmsg.Target][]string{}, map[httpmsg.Target][]endpoint.Value{}
	for _, m := range mentions {
		switch m.Mention.Kind {
		case mention.OpenAPI:
			defined[m.target] = append(defined[m.target], m.shape)
			s[m.target] = slices.Clip(s[m.target]) // the origin has templates even with no traffic
		case mention.Link, mention.Form:
			s[m.target] = append(s[m.target], endpoint.Path{Text: m.shape, Found: true})
		}
	}
	for _, v := range values {
		answered[v.Target] = append(answered[v.Target], v.Value)
	}
	learned := map[httpmsg.Target]*endpoint.Templates{}
	for target, paths := range s {
		learned[target] = endpoint.Learn(paths, endpoint.Clues{Users: users, Defined: defined[target], Values: answered[target]})
	}
	return learned
}
