package tools

import (
	"cmp"
	"context"

	"belay/agent/internal/gate"
	"belay/internal/store"
	"belay/internal/store/filter"
	"belay/privacy"
)

func (e Env) siteTools() []tool {
	return []tool{
		define(definition[historyArgs]{
			name:        privacy.Fixed("endpoints"),
			description: privacy.Fixed("Map the site as templates such as /orders/{id}, with methods and parameters. filter: as in proxy_http_history."),
			tier:        gate.Confirm, source: FromStore, working: true,
			defaults: historyArgs{page: page{Count: endpointsPerPage}},
			prepare:  checkHistory,
			run:      e.endpoints,
		}),
		define(definition[page]{
			name:        privacy.Fixed("site_map"),
			description: privacy.Fixed("List each method and URL once, with its newest exchange."),
			tier:        gate.Confirm, source: FromStore,
			defaults: page{Count: 20},
			prepare:  func(_ context.Context, p page, _ *gate.Call) error { return p.check() },
			run: func(ctx context.Context, p page, run running) (Output, error) {
				return e.siteMap(ctx, filter.Filter{}, p, run.redactor)
			},
		}),
		define(definition[regexPage]{
			name:        privacy.Fixed("site_map_regex"),
			description: privacy.Fixed("List the site map's URLs that match a regex."),
			tier:        gate.Confirm, source: FromStore,
			defaults: regexPage{page: page{Count: 20}},
			prepare:  checkRegexPage,
			run: func(ctx context.Context, args regexPage, run running) (Output, error) {
				pattern, err := filter.Compile(args.Regex)
				if err != nil {
					return Output{}, err
				}
				return e.siteMap(ctx, filter.InURL(pattern), args.page, run.redactor)
			},
		}),
	}
}

func (e Env) siteMap(ctx context.Context, wanted filter.Filter, p page, r *privacy.Redactor) (Output, error) {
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
