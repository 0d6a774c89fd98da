package accesstest

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"belay/agent/internal/checks/judge"
	"belay/internal/endpoint"
	"belay/internal/httpmsg"
	"belay/internal/scope"
	"belay/internal/store"
	"belay/internal/users"
)

const (
	maxPerEndpoint = 5    // addresses of one endpoint and user
	maxOpened      = 2000 // of each kind of exchange that must be read whole to be picked, such as GraphQL requests
)

// A read is a captured request of a user's that is to be tested.
type read struct {
	store.Summary
	owner        string
	endpoint     string // equal for requests that the same code answers
	changesState bool
	rank         int // among the reads of its endpoint and owner, from 0
}

// leftOut counts the distinct addresses that a plan does not test, by the reason.
type leftOut struct{ changing, acting, cut, alike int }

// A picker goes through the traffic, newest first, for the reads to test.
type picker struct {
	store   *store.Store
	roster  *users.Roster
	rules   scope.Scope
	methods []string // the tester has named them, so they are tested though they may change state

	reads              []read
	leftOut            leftOut
	seen               map[visit]bool
	counts             map[[2]string]int // the reads of each owner and endpoint
	queries, redirects int               // how many were opened
}

type visit struct {
	owner, method, path, body string
	target                    httpmsg.Target
}

// pickReads returns the newest exchange of each address that a user was served, within the limit for one endpoint.
// Those come first whose endpoint has had the fewest, so that a test which ends early has gone wide.
func (p *picker) pickReads(ctx context.Context, q store.Query) error {
	p.seen, p.counts = map[visit]bool{}, map[[2]string]int{}
	q.NewestFirst = true
	for x, err := range p.store.Exchanges.Find(ctx, q) {
		if err == nil {
			err = p.consider(ctx, x)
		}
		if err != nil {
			return err
		}
	}
	if err := p.dropActions(ctx); err != nil {
		return err
	}
	p.foldSlugs()
	slices.SortFunc(p.reads, func(a, b read) int { return cmp.Or(a.rank-b.rank, cmp.Compare(a.ID, b.ID)) })
	return nil
}

func (p *picker) consider(ctx context.Context, x store.Summary) error {
	maker, known := p.roster.MakerOf(x.ID)
	if !known || x.Source.IsTest() || !wasServed(x) && !isRedirectedRead(x) || judge.IsStatic(x) {
		return nil
	}
	v := visit{owner: maker.User, method: x.Method, path: x.Path, target: x.Target}
	if p.seen[v] || p.rules.Check(x.Target, x.Path) != scope.In {
		return nil
	}
	if isRedirectedRead(x) {
		if isDownload, err := p.handsOff(ctx, x); !isDownload {
			return err
		}
	}
	query, err := p.queryIn(ctx, x)
	v.body = query
	if err != nil || p.seen[v] {
		return err
	}
	switch {
	case x.Method != http.MethodGet && query == "" && !slices.Contains(p.methods, x.Method):
		if mayBeQuery(x) { // the next request to this address may be one
			v.body = "mutation"
		}
		if !p.seen[v] {
			p.leftOut.changing++
		}
	case x.Partial.Request:
		p.leftOut.cut++
	default:
		p.add(read{
			Summary: x, owner: maker.User, endpoint: endpointOf(x, query), changesState: x.Method != http.MethodGet && query == "",
		})
	}
	p.seen[v] = true
	return nil
}

// wasServed reports whether an exchange gave its user something that can be asked for again. A stream never ends.
func wasServed(x store.Summary) bool {
	switch x.Method {
	case http.MethodGet:
		return (x.Status/100 == 2 || x.Status == http.StatusNotModified) && x.Type != "text/event-stream"
	case http.MethodHead, http.MethodOptions, http.MethodConnect:
		return false
	}
	return x.Status >= 200 && x.Status < 400
}

func isRedirectedRead(x store.Summary) bool {
	return x.Method == http.MethodGet && x.Status/100 == 3 && x.Status != http.StatusNotModified
}

// handsOff reports whether a redirect led to a download. Any other may have followed an action, and is never sent again.
func (p *picker) handsOff(ctx context.Context, x store.Summary) (bool, error) {
	if p.redirects == maxOpened {
		return false, nil
	}
	p.redirects++
	whole, err := p.store.Exchanges.Get(ctx, x.ID)
	return judge.HandsOff(httpmsg.Parse(whole.Response)), err
}

func mayBeQuery(x store.Summary) bool {
	name := strings.ToLower(x.Path)
	return x.Method == http.MethodPost && (strings.Contains(name, "graphql") || strings.Contains(name, "/gql") || name == "/query")
}

// queryIn returns the body of a GraphQL query, or "" for any other request.
func (p *picker) queryIn(ctx context.Context, x store.Summary) (string, error) {
	if !mayBeQuery(x) || p.queries == maxOpened {
		return "", nil
	}
	p.queries++
	whole, err := p.store.Exchanges.Get(ctx, x.ID)
	if request := httpmsg.Parse(whole.Request); judge.IsQuery(request) {
		return string(request.Body), err
	}
	return "", err
}

// endpointOf returns a request's method, origin and template, and the names in its query. Where one script serves a whole
// site, as in /index.php?page=settings, the words in the query choose the endpoint too.
func endpointOf(x store.Summary, graphQL string) string {
	file, query, _ := strings.Cut(x.Path, "?")
	isRouter := judge.IsScript(file)
	var names []string
	for pair := range strings.SplitSeq(query, "&") {
		name, value, _ := strings.Cut(pair, "=")
		if isRouter {
			name += "=" + endpoint.Template("/"+httpmsg.Unescape(value, true))
		}
		names = append(names, name)
	}
	slices.Sort(names)
	rest := []string{strings.Join(names, "&"), x.Method, x.Target.String(), judge.Document(graphQL)}
	return endpoint.Template(file) + "?" + strings.Join(rest, " ")
}

// add keeps a read, unless its endpoint has had enough from its owner.
func (p *picker) add(r read) {
	key := [2]string{r.owner, r.endpoint}
	r.rank = p.counts[key]
	if r.rank == maxPerEndpoint {
		p.leftOut.alike++
		return
	}
	p.counts[key]++
	p.reads = append(p.reads, r)
}

// foldSlugs gives one endpoint to addresses that differ in a name, such as the titles of articles. A few plain words may
// just as well be a project's pages, each with its own guard, so those stay apart.
func (p *picker) foldSlugs() {
	const tooManyForPages = 40
	requests := make([]endpoint.Request, len(p.reads))
	for i, r := range p.reads {
		requests[i] = endpoint.Request{ID: int64(i), Method: r.Method, Origin: r.owner + " " + r.Target.String(), Path: r.Path}
	}
	for _, e := range endpoint.Fold(requests) {
		at := slices.IndexFunc(e.Segments, func(s endpoint.Segment) bool { return s.Kind == endpoint.Slug })
		if at < 0 {
			continue
		}
		names, distinct := make([]string, len(e.Requests)), map[string]bool{}
		for i, request := range e.Requests {
			segments, _ := endpoint.Split(request.Path)
			names[i], distinct[segments[at]] = segments[at], true
		}
		for i, request := range e.Requests {
			if r := &p.reads[request.ID]; len(distinct) >= tooManyForPages || strings.ContainsAny(names[i], "-0123456789") {
				r.endpoint = e.Template() + r.endpoint[strings.IndexByte(r.endpoint, '?'):]
			}
		}
	}
	all := p.reads
	p.reads, p.counts = nil, map[[2]string]int{}
	for _, r := range all {
		p.add(r)
	}
}
