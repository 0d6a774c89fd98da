package analysis

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"belay/agent/internal/tools"
	"belay/agent/internal/tools/show"
	"belay/agent/internal/tools/visible"
	"belay/internal/endpoint"
	"belay/internal/httpmsg"
	"belay/internal/store"
	"belay/internal/store/filter"
	"belay/privacy"
)

const (
	endpointsPerPage = 40
	maxKinds         = 12 // different methods, and different statuses, in one row
	maxParamNames    = 40
	maxSampled       = 200 // requests of one endpoint that are read for their parameters
)

// An endpointRow names the few exchanges that its text is cut from, so that rendering it again is quick.
type endpointRow struct {
	segments          []endpoint.Segment
	count             int
	example           int64
	methods, statuses []endpoint.Request
	withParams        []int64
	unvisited         *endpoint.Mentioned // if this is set, no other field is
}

func (f Family) endpoints(ctx context.Context, args visible.FilterArgs, run tools.Invocation) (tools.Output, error) {
	wanted, err := filter.Parse(args.Filter)
	if err != nil {
		return tools.Output{}, err
	}
	query, view, err := f.Traffic.Restrict(ctx, store.Query{Filter: wanted}, run.Redactor)
	if err != nil {
		return tools.Output{}, err
	}
	requests, static, err := f.dynamicRequests(ctx, query, view)
	if err != nil {
		return tools.Output{}, err
	}
	all := endpoint.Fold(requests)
	if len(all) > endpointsPerPage { // then the first page should have the endpoints that matter most
		slices.SortStableFunc(all, func(a, b endpoint.Endpoint) int { return b.Found - a.Found })
	}
	rows := make([]endpointRow, len(all))
	for i, one := range show.OnPage(all, args.Page) {
		rows[args.Offset+i], err = newEndpointRow(one, view)
		if err != nil {
			return tools.Output{}, err
		}
	}
	unvisited, err := f.unvisited(ctx, query, run.Redactor)
	if err != nil {
		return tools.Output{}, err
	}
	heading := privacy.Format("%s endpoints in %s exchanges; %s more are static files, which site_map lists",
		privacy.Number(len(all)), privacy.Number(len(requests)), privacy.Number(static))
	if len(unvisited) > 0 {
		heading = privacy.Format("%s; from offset %s, %s only in scripts",
			heading, privacy.Number(len(all)), privacy.Number(len(unvisited)))
	}
	for _, one := range unvisited {
		rows = append(rows, endpointRow{unvisited: &one})
	}
	return show.WithOriginOnce(f.endpointPage(rows, args.Page), run).Under(heading), nil
}

// endpointPage redacts each script once for all of its rows.
func (f Family) endpointPage(rows []endpointRow, p show.Page) tools.Output {
	return tools.Output{Render: func(ctx context.Context, r *privacy.Redactor) (privacy.Clean, error) {
		scripts := redactedScripts{store: f.Store, redactor: r}
		return show.PageOf(rows, p, func(ctx context.Context, r *privacy.Redactor, row endpointRow) (privacy.Clean, error) {
			if row.unvisited != nil {
				return scripts.render(ctx, *row.unvisited)
			}
			return f.renderEndpoint(ctx, r, row)
		}).Render(ctx, r)
	}}
}

// dynamicRequests returns the redacted requests that match a query, and counts those for static files apart.
func (f Family) dynamicRequests(ctx context.Context, query store.Query, view *visible.View) ([]endpoint.Request, int, error) {
	var requests []endpoint.Request
	static := 0
	for s, err := range f.Store.Exchanges.Find(ctx, query) {
		if err != nil {
			return nil, 0, err
		}
		method, url, err := view.MethodAndURL(s)
		if err != nil {
			return nil, 0, err
		}
		at := show.PathStart(url)
		r := endpoint.Request{ID: s.ID, Method: method, Origin: url[:at], Path: url[at:], Status: s.Status}
		if endpoint.Static(r) {
			static++
		} else {
			requests = append(requests, r)
		}
	}
	return requests, static, nil
}

func newEndpointRow(one endpoint.Endpoint, view *visible.View) (endpointRow, error) {
	row := endpointRow{segments: one.Segments, count: len(one.Requests), example: one.Example().ID}
	methods, statuses := one.Methods(), one.Statuses()
	row.methods = methods[:min(len(methods), maxKinds)]
	row.statuses = statuses[:min(len(statuses), maxKinds)]
	var names paramNames
	tried := map[string]bool{}
	sampled := 0
	for _, r := range one.Requests {
		// The query tells whether a request without a body has anything new.
		shape := queryShape(r.Path)
		if r.Method == http.MethodGet && (shape == "" || tried[shape]) {
			continue
		}
		tried[shape] = true
		if sampled == maxSampled || len(names.seen) > maxParamNames {
			break
		}
		x, err := view.Request(r.ID)
		if err != nil {
			return row, err
		}
		sampled++
		if names.add(x.Request) {
			row.withParams = append(row.withParams, r.ID)
		}
	}
	return row, nil
}

// queryShape returns the names in a path's query, without their values.
func queryShape(path string) string {
	_, query, _ := strings.Cut(path, "?")
	var names []string
	for pair := range strings.SplitSeq(query, "&") {
		name, _, _ := strings.Cut(pair, "=")
		names = append(names, name)
	}
	return strings.Join(names, "&")
}

// paramNames collects the names of an endpoint's parameters from its redacted requests.
type paramNames struct {
	seen   []endpoint.Param
	listed map[httpmsg.ParamType][]privacy.Clean
}

// add reports whether a request has a new name. It keeps one name over the limit, which shows that there are more.
func (n *paramNames) add(request privacy.Clean) (fresh bool) {
	const longest = 60
	if n.listed == nil {
		n.listed = map[httpmsg.ParamType][]privacy.Clean{}
	}
	m := httpmsg.Parse(request.Searchable())
	m.Headers = []httpmsg.Header{{Name: "Content-Type", Value: m.Get("Content-Type")}} // the body is unpacked already
	for p := range endpoint.Params(m) {
		key := endpoint.Param{Type: p.Type, Name: p.Name}
		if len(n.seen) <= maxParamNames && !slices.Contains(n.seen, key) {
			n.seen = append(n.seen, key)
			fresh = true
			n.listed[p.Type] = append(n.listed[p.Type], privacy.Fixed(" "), tools.Clip(request.Slice(p.Start, len(p.Name)), longest))
		}
	}
	return fresh
}

func (n *paramNames) text() (text privacy.Clean) {
	labels := []privacy.Clean{privacy.Fixed("; query:"), privacy.Fixed("; form:"), privacy.Fixed("; json:")}
	for i, kind := range []httpmsg.ParamType{httpmsg.InURL, httpmsg.InBody, httpmsg.InJSON} {
		if n.listed[kind] != nil {
			text = privacy.Join(text, labels[i], privacy.Join(n.listed[kind]...))
		}
	}
	if len(n.seen) > maxParamNames {
		return privacy.Join(text, privacy.Fixed(" and more"))
	}
	return text
}

func (f Family) renderEndpoint(ctx context.Context, r *privacy.Redactor, row endpointRow) (privacy.Clean, error) {
	view := visible.NewView(ctx, f.Store, r)
	var failure error
	request := func(id int64) show.Redacted {
		x, err := view.Request(id)
		if err != nil {
			failure = err
		}
		return x
	}
	var parts []privacy.Clean
	for _, m := range row.methods {
		parts = append(parts, tools.Clip(request(m.ID).Method(), 20), privacy.Fixed(" "))
	}
	template := tools.Clip(urlTemplate(request(row.example), row.segments), show.MaxLine)
	parts = append(parts, privacy.Format("%s ×%s →", template, privacy.Number(row.count)))
	for _, s := range row.statuses {
		if s.Status == 0 {
			parts = append(parts, privacy.Fixed(" none"))
		} else {
			parts = append(parts, privacy.Format(" %s", privacy.Number(s.Status)))
		}
	}
	var names paramNames
	for _, id := range row.withParams {
		names.add(request(id).Request)
	}
	return privacy.Join(append(parts, privacy.Format("%s; e.g. #%s", names.text(), privacy.Number(row.example)))...), failure
}

// urlTemplate puts placeholders into an exchange's URL.
func urlTemplate(x show.Redacted, segments []endpoint.Segment) privacy.Clean {
	placeholders := map[endpoint.Kind]privacy.Clean{
		endpoint.ID: privacy.Fixed("{id}"), endpoint.Date: privacy.Fixed("{date}"),
		endpoint.Secret: privacy.Fixed("{secret}"), endpoint.Slug: privacy.Fixed("{slug}"),
	}
	at := show.PathStart(x.URL.String())
	parts := []privacy.Clean{x.Origin()}
	texts, starts := endpoint.Split(string(x.URL.Searchable()[at:]))
	for i, s := range segments[:min(len(segments), len(texts))] {
		kept := len(texts[i])
		if s.Kind != endpoint.Literal {
			kept = min(kept, len(s.Text))
		}
		parts = append(parts, privacy.Fixed("/"), placeholders[s.Kind], x.URL.Slice(at+starts[i]+len(texts[i])-kept, kept))
	}
	return privacy.Join(parts...)
}
