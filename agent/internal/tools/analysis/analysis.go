// Package analysis has the tools that draw conclusions from several stored exchanges: the site's endpoints and URLs,
// the differences between two responses, where a secret went, and the cookies that a browser would hold.
package analysis

import (
	"context"

	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/agent/internal/tools/show"
	"belay/agent/internal/tools/visible"
	"belay/internal/store"
	"belay/internal/store/filter"
	"belay/internal/vault"
	"belay/privacy"
)

// Family is what the analysis tools work with.
type Family struct {
	Store   *store.Store
	Traffic *visible.Traffic
	Vault   *vault.Vault
}

// Tools returns the family's tools.
func (f Family) Tools() []tools.Tool {
	return []tools.Tool{
		tools.Define(tools.Definition[endpointArgs]{
			Name: privacy.Fixed("endpoints"),
			Description: privacy.Fixed("Map the site as templates such as /orders/{id}, with parameters and coverage. " +
				"filter: as in proxy_http_history. left: only untested."),
			Tier: gate.Confirm, WorksOn: tools.OnStore, Effect: tools.ReadsTraffic, AlwaysOffered: true,
			Defaults: endpointArgs{FilterArgs: visible.FilterArgs{Page: show.Page{Count: endpointsPerPage}}},
			Check:    endpointArgs.Check,
			Run:      f.endpoints,
		}),
		tools.Define(tools.Definition[show.Page]{
			Name:        privacy.Fixed("site_map"),
			Description: privacy.Fixed("List each method and URL once, with its newest exchange."),
			Tier:        gate.Confirm, WorksOn: tools.OnStore, Effect: tools.ReadsTraffic,
			Defaults: show.Page{Count: 20},
			Check:    show.Page.Check,
			Run: func(ctx context.Context, p show.Page, run tools.Invocation) (tools.Output, error) {
				return f.siteMap(ctx, filter.Filter{}, p, run)
			},
		}),
		tools.Define(tools.Definition[visible.RegexArgs]{
			Name:        privacy.Fixed("site_map_regex"),
			Description: privacy.Fixed("List the site map's URLs that match a regex."),
			Tier:        gate.Confirm, WorksOn: tools.OnStore, Effect: tools.ReadsTraffic,
			Defaults: visible.RegexArgs{Page: show.Page{Count: 20}},
			Check:    visible.RegexArgs.Check,
			Run: func(ctx context.Context, args visible.RegexArgs, run tools.Invocation) (tools.Output, error) {
				pattern, err := filter.Compile(args.Regex)
				if err != nil {
					return tools.Output{}, err
				}
				return f.siteMap(ctx, filter.InURL(pattern), args.Page, run)
			},
		}),
		f.diffTool(), f.traceTool(), f.cookieTool(),
	}
}

func (f Family) siteMap(ctx context.Context, wanted filter.Filter, p show.Page, run tools.Invocation) (tools.Output, error) {
	matches, err := f.Traffic.FindDistinct(ctx, store.Query{Filter: wanted}, p, run.Redactor)
	return show.WithOriginOnce(matches.Headlines(f.Store, privacy.Fixed("No URLs found")), run), err
}
