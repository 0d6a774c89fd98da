package builtin

import (
	"cmp"
	"context"

	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/internal/store"
	"belay/internal/store/filter"
	"belay/privacy"
)

func (e Env) siteTools() []tools.Tool {
	return []tools.Tool{
		tools.Define(tools.Definition[historyArgs]{
			Name:        privacy.Fixed("endpoints"),
			Description: privacy.Fixed("Map the site as templates such as /orders/{id}, with methods and parameters. filter: as in proxy_http_history."),
			Tier:        gate.Confirm, Source: tools.FromStore, Working: true,
			Defaults: historyArgs{page: page{Count: endpointsPerPage}},
			Prepare:  checkHistory,
			Run:      e.endpoints,
		}),
		tools.Define(tools.Definition[page]{
			Name:        privacy.Fixed("site_map"),
			Description: privacy.Fixed("List each method and URL once, with its newest exchange."),
			Tier:        gate.Confirm, Source: tools.FromStore,
			Defaults: page{Count: 20},
			Prepare:  func(_ context.Context, p page, _ *gate.Call) error { return p.check() },
			Run: func(ctx context.Context, p page, run tools.Running) (tools.Output, error) {
				return e.siteMap(ctx, filter.Filter{}, p, run.Redactor)
			},
		}),
		tools.Define(tools.Definition[regexPage]{
			Name:        privacy.Fixed("site_map_regex"),
			Description: privacy.Fixed("List the site map's URLs that match a regex."),
			Tier:        gate.Confirm, Source: tools.FromStore,
			Defaults: regexPage{page: page{Count: 20}},
			Prepare:  checkRegexPage,
			Run: func(ctx context.Context, args regexPage, run tools.Running) (tools.Output, error) {
				pattern, err := filter.Compile(args.Regex)
				if err != nil {
					return tools.Output{}, err
				}
				return e.siteMap(ctx, filter.InURL(pattern), args.page, run.Redactor)
			},
		}),
	}
}

func (e Env) siteMap(ctx context.Context, wanted filter.Filter, p page, r *privacy.Redactor) (tools.Output, error) {
	found, err := e.findDistinct(ctx, store.Query{Filter: wanted}, p, r)
	return e.list(found, privacy.Fixed("No URLs found"), nil), err
}

// findDistinct is find for the newest exchange of each method and URL, as a model sees them.
func (e Env) findDistinct(ctx context.Context, query store.Query, p page, r *privacy.Redactor) (found, error) {
	query, l, err := e.narrow(ctx, query, r)
	if err != nil {
		return found{}, err
	}
	f, listed := found{offset: p.Offset}, map[[2]string]bool{}
	for summary, err := range e.index.Newest(ctx, query, 0) {
		var line [2]string
		if err == nil {
			line[0], line[1], err = l.line(summary)
		}
		if err != nil {
			return f, err
		}
		if listed[line] {
			continue
		}
		if listed[line] = true; len(listed) > p.Offset && !f.add(summary, p) {
			break
		}
	}
	return f, nil
}

func (l *lens) line(s store.Summary) (method, url string, err error) {
	method, methodErr := l.Method(s)
	url, err = l.URL(s)
	return method, url, cmp.Or(methodErr, err)
}
