package builtin

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"belay/agent/internal/tools"
	"belay/internal/endpoint"
	"belay/internal/httpmsg"
	"belay/internal/store"
	"belay/internal/store/filter"
	"belay/privacy"
)

const (
	endpointsPerPage = 40
	maxKinds         = 12 // of method and of status, in a row
	maxParamNames    = 40
	maxSampled       = 200 // of an endpoint's requests, that are read for their parameters
)

// An endpointRow names the few exchanges that its text is cut from, so that rendering it again is quick.
type endpointRow struct {
	segments          []endpoint.Segment
	count             int
	example           int64
	methods, statuses []endpoint.Request
	withParams        []int64
	unvisited         *endpoint.Mentioned // if set, the rest is not
}

func (e Env) endpoints(ctx context.Context, args historyArgs, run tools.Running) (tools.Output, error) {
	wanted, err := filter.Parse(args.Filter)
	if err != nil {
		return tools.Output{}, err
	}
	query, l, err := e.narrow(ctx, store.Query{Filter: wanted}, run.Redactor)
	if err != nil {
		return tools.Output{}, err
	}
	requests, static, err := l.dynamicRequests(query)
	if err != nil {
		return tools.Output{}, err
	}
	all := endpoint.Fold(requests)
	if len(all) > endpointsPerPage { // then the first page should be the heart of the site
		slices.SortStableFunc(all, func(a, b endpoint.Endpoint) int { return b.Found - a.Found })
	}
	rows := make([]endpointRow, len(all))
	for i, one := range onPage(all, args.page) {
		if rows[args.Offset+i], err = l.endpointRow(one); err != nil {
			return tools.Output{}, err
		}
	}
	unvisited, err := l.unvisited(query)
	if err != nil {
		return tools.Output{}, err
	}
	heading := privacy.Join(privacy.Number(len(all)), privacy.Fixed(" endpoints in "), privacy.Number(len(requests)), privacy.Fixed(" exchanges; "),
		privacy.Number(static), privacy.Fixed(" more are static files, which site_map lists"))
	if len(unvisited) > 0 {
		heading = privacy.Join(heading, privacy.Fixed("; from offset "), privacy.Number(len(all)), privacy.Fixed(", "), privacy.Number(len(unvisited)), privacy.Fixed(" only in scripts"))
	}
	for _, one := range unvisited {
		rows = append(rows, endpointRow{unvisited: &one})
	}
	return e.endpointPage(rows, args.page).Under(heading), nil
}

// endpointPage redacts each script once for all of its rows.
func (e Env) endpointPage(rows []endpointRow, p page) tools.Output {
	return tools.Output{Render: func(ctx context.Context, r *privacy.Redactor) (privacy.Clean, error) {
		scripts := scriptView{store: e.Store, r: r}
		return pageOf(rows, p, func(ctx context.Context, r *privacy.Redactor, row endpointRow) (privacy.Clean, error) {
			if row.unvisited != nil {
				return scripts.render(ctx, *row.unvisited)
			}
			return e.renderEndpoint(ctx, r, row)
		}).Render(ctx, r)
	}}
}

func (l *lens) dynamicRequests(query store.Query) (requests []endpoint.Request, static int, err error) {
	for s, err := range l.store.Exchanges.Find(l.ctx, query) {
		if err != nil {
			return nil, 0, err
		}
		method, url, err := l.line(s)
		if err != nil {
			return nil, 0, err
		}
		at := pathStart(url)
		if r := (endpoint.Request{ID: s.ID, Method: method, Origin: url[:at], Path: url[at:], Status: s.Status}); endpoint.Static(r) {
			static++
		} else {
			requests = append(requests, r)
		}
	}
	return requests, static, nil
}

func (l *lens) endpointRow(one endpoint.Endpoint) (endpointRow, error) {
	row := endpointRow{segments: one.Segments, count: len(one.Requests), example: one.Example().ID}
	methods, statuses := one.Methods(), one.Statuses()
	row.methods, row.statuses = methods[:min(len(methods), maxKinds)], statuses[:min(len(statuses), maxKinds)]
	names, tried, sampled := paramNames{}, map[string]bool{}, 0
	for _, r := range one.Requests {
		// The query tells whether a request without a body has anything new.
		if shape := queryShape(r.Path); r.Method == http.MethodGet && (shape == "" || tried[shape]) {
			continue
		} else if tried[shape] = true; sampled == maxSampled || len(names.seen) > maxParamNames {
			break
		}
		x, err := l.request(r.ID)
		if err != nil {
			return row, err
		}
		if sampled++; names.add(x.request) {
			row.withParams = append(row.withParams, r.ID)
		}
	}
	return row, nil
}

func queryShape(path string) string {
	_, query, _ := strings.Cut(path, "?")
	var names []string
	for pair := range strings.SplitSeq(query, "&") {
		name, _, _ := strings.Cut(pair, "=")
		names = append(names, name)
	}
	return strings.Join(names, "&")
}

type paramNames struct {
	seen   []endpoint.Param
	listed map[httpmsg.ParamType][]privacy.Clean
}

// add reports whether a request has a new name. It takes one over the limit, which shows that there are more.
func (n *paramNames) add(request privacy.Clean) (fresh bool) {
	const longest = 60
	if n.listed == nil {
		n.listed = map[httpmsg.ParamType][]privacy.Clean{}
	}
	m := httpmsg.Parse(request.Searchable())
	m.Headers = []httpmsg.Header{{Name: "Content-Type", Value: m.Get("Content-Type")}} // the body is unpacked already
	for p := range endpoint.Params(m) {
		if key := (endpoint.Param{Type: p.Type, Name: p.Name}); len(n.seen) <= maxParamNames && !slices.Contains(n.seen, key) {
			n.seen, fresh = append(n.seen, key), true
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

func (e Env) renderEndpoint(ctx context.Context, r *privacy.Redactor, row endpointRow) (privacy.Clean, error) {
	l := lens{ctx: ctx, store: e.Store, r: r}
	var failure error
	request := func(id int64) redacted {
		x, err := l.request(id)
		if err != nil {
			failure = err
		}
		return x
	}
	var parts []privacy.Clean
	for _, m := range row.methods {
		parts = append(parts, tools.Clip(request(m.ID).method(), 20), privacy.Fixed(" "))
	}
	parts = append(parts, tools.Clip(request(row.example).template(row.segments), maxLine), privacy.Fixed(" ×"), privacy.Number(row.count), privacy.Fixed(" →"))
	for _, s := range row.statuses {
		if parts = append(parts, privacy.Fixed(" "), privacy.Number(s.Status)); s.Status == 0 {
			parts[len(parts)-1] = privacy.Fixed("none")
		}
	}
	var names paramNames
	for _, id := range row.withParams {
		names.add(request(id).request)
	}
	return privacy.Join(append(parts, names.text(), privacy.Fixed("; e.g. #"), privacy.Number(row.example))...), failure
}

// template puts placeholders into the exchange's URL.
func (x redacted) template(segments []endpoint.Segment) privacy.Clean {
	placeholders := map[endpoint.Kind]privacy.Clean{
		endpoint.ID: privacy.Fixed("{id}"), endpoint.Date: privacy.Fixed("{date}"), endpoint.Secret: privacy.Fixed("{secret}"), endpoint.Slug: privacy.Fixed("{slug}"),
	}
	at, parts := pathStart(x.url.String()), []privacy.Clean{x.origin()}
	texts, starts := endpoint.Split(string(x.url.Searchable()[at:]))
	for i, s := range segments[:min(len(segments), len(texts))] {
		kept := len(texts[i])
		if s.Kind != endpoint.Literal {
			kept = min(kept, len(s.Text))
		}
		parts = append(parts, privacy.Fixed("/"), placeholders[s.Kind], x.url.Slice(at+starts[i]+len(texts[i])-kept, kept))
	}
	return privacy.Join(parts...)
}
