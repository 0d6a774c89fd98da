package history

import (
	"cmp"
	"context"
	"errors"

	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/agent/internal/tools/show"
	"belay/agent/internal/tools/visible"
	"belay/internal/httpmsg"
	"belay/internal/store"
	"belay/internal/store/filter"
	"belay/privacy"
)

// These are the most matches that are counted in one message, by a search across exchanges and by one within an exchange.
const maxMatches, maxMatchesInOne = 1000, 100_000

// maxHits is the most hits on a page, which then fits in a result.
const maxHits = 30

type searchArgs struct {
	visible.RegexArgs
	ID        tools.ExchangeID `json:"id,omitempty"`
	Filter    string           `json:"filter,omitempty"`
	In        string           `json:"in,omitempty"`
	ScopeOnly bool             `json:"scopeOnly,omitempty"`
}

// A place is what a search looks in.
type place struct {
	parts httpmsg.Part
	name  privacy.Clean
}

func (args searchArgs) place() (place, error) {
	in := args.In
	if in == "" && args.ID == 0 {
		in = "body"
	}
	switch in {
	case "body":
		return place{httpmsg.ResponseBody, privacy.Fixed("response bodies")}, nil
	case "request":
		return place{httpmsg.WholeRequest, privacy.Fixed("requests")}, nil
	case "response":
		return place{httpmsg.WholeResponse, privacy.Fixed("responses")}, nil
	case "headers":
		return place{httpmsg.Heads, privacy.Fixed("headers")}, nil
	case "all", "":
		return place{httpmsg.WholeExchange, privacy.Fixed("requests and responses")}, nil
	}
	return place{}, errors.New("in must be body, request, response, headers or all")
}

func (args searchArgs) check() error {
	_, placeErr := args.place()
	_, filterErr := filter.Parse(args.Filter)
	return errors.Join(args.Check(), placeErr, filterErr)
}

func (f Family) messageSearch() tools.Tool {
	return f.searchTool(tools.Definition[searchArgs]{
		Name:        privacy.Fixed("proxy_http_history_regex"),
		Description: privacy.Fixed("Search whole requests and responses, headers included. With id, only that exchange."),
		Defaults:    searchArgs{In: "all"},
		Ignores:     []string{"includeUnpreprocessedResponse"},
	})
}

func (f Family) bodySearch() tools.Tool {
	return f.searchTool(tools.Definition[searchArgs]{
		Name: privacy.Fixed("response_body_search"),
		Description: privacy.Fixed("Search response bodies, or all of exchange id. in: request, headers or all. " +
			"Each hit's @offset is for exchange_get."),
		Essential: true,
		Defaults:  searchArgs{ScopeOnly: true},
	})
}

// searchTool completes the definition of a search.
func (f Family) searchTool(d tools.Definition[searchArgs]) tools.Tool {
	d.Tier, d.WorksOn, d.Effect = gate.Confirm, tools.OnStore, tools.ReadsTraffic
	d.Defaults.Count = 5
	d.Check = searchArgs.check
	d.Prepare = func(ctx context.Context, args searchArgs, _ *gate.Call) error {
		if args.ID == 0 {
			return nil
		}
		_, err := f.Traffic.Summary(ctx, args.ID)
		return err
	}
	d.Run = func(ctx context.Context, args searchArgs, run tools.Invocation) (tools.Output, error) {
		args.In = cmp.Or(args.In, d.Defaults.In)
		return f.search(ctx, d.Name, args, run)
	}
	return tools.Define(d)
}

func (f Family) search(ctx context.Context, tool privacy.Clean, args searchArgs, run tools.Invocation) (tools.Output, error) {
	pattern, patternErr := filter.Compile(args.Regex)
	narrowed, filterErr := filter.Parse(args.Filter)
	where, placeErr := args.place()
	err := cmp.Or(patternErr, filterErr, placeErr)
	if err != nil {
		return tools.Output{}, err
	}
	args.Count = min(args.Count, maxHits)
	search := visible.Search{Pattern: pattern, Parts: where.parts, Limit: maxMatches}
	query := store.Query{Filter: narrowed, HideOutOfScope: args.ScopeOnly}
	var found tally
	if args.ID != 0 {
		search.Limit = maxMatchesInOne
		found, err = f.searchOne(ctx, args.ID, search, run.Redactor)
	} else {
		found, err = f.searchAll(ctx, query, search, args.Page, run.Redactor)
	}
	if err != nil {
		return tools.Output{}, err
	}
	if found.matches == 0 {
		return f.miss(ctx, args, where, query, run.Redactor)
	}
	makers, err := f.Store.Users.Makers(ctx)
	page := hitPage{traffic: f.Traffic, makers: makers, search: search, tool: tool, call: run.Call}
	page.fill(found, args.Page)
	return tools.Output{Render: page.render}, err
}

func (f Family) searchOne(ctx context.Context, id tools.ExchangeID, s visible.Search, r *privacy.Redactor) (t tally, err error) {
	if _, err := f.Traffic.Summary(ctx, id); err != nil { // the scope may have changed while the card waited
		return t, err
	}
	hits, _, err := f.Traffic.SearchOne(ctx, int64(id), s, r)
	t.add(hits)
	return t, err
}

func (f Family) searchAll(ctx context.Context, q store.Query, s visible.Search, p show.Page, r *privacy.Redactor) (tally, error) {
	t := tally{byLikeness: map[uint64]*hit{}}
	for hits, err := range f.Traffic.Search(ctx, q, s, r) {
		if err != nil {
			return t, err
		}
		if t.stretchIsFull() {
			t.endStretch()
			t.stopped = len(t.hits)-p.Count > p.Offset
			if t.stopped {
				break
			}
		}
		t.add(hits)
	}
	t.endStretch()
	return t, nil
}

// miss says what was searched in vain, and what was not.
func (f Family) miss(
	ctx context.Context, args searchArgs, where place, q store.Query, r *privacy.Redactor,
) (tools.Output, error) {
	if args.ID == 0 && !q.Filter.Empty() && !q.Filter.UsesMessages() {
		passed, err := f.Traffic.Find(ctx, q, show.Page{Count: 1}, r)
		if err != nil || len(passed.Rows) == 0 {
			return fixed(privacy.Fixed("No matches found: no exchange passes the filter.")), err
		}
	}
	parts := []privacy.Clean{privacy.Format("No matches found in %s", where.name)}
	switch {
	case args.ID != 0:
		parts = []privacy.Clean{privacy.Format("No matches found in #%s (%s)", privacy.Number(int64(args.ID)), where.name)}
	case !q.Filter.Empty():
		parts = append(parts, privacy.Fixed(" that pass the filter"))
	}
	parts = append(parts, privacy.Fixed(". Hidden values, and bodies that are binary or cannot be unpacked, are never searched."))
	if where.parts != httpmsg.WholeExchange {
		parts = append(parts, privacy.Fixed(` "in":"all" searches requests, headers and bodies.`))
	}
	all, err := f.Traffic.All(ctx)
	rules := all.Scope.Rules()
	switch {
	case args.ID != 0 || len(rules.Include)+len(rules.Exclude) == 0:
	case f.Traffic.ScopeOnly():
		parts = append(parts, privacy.Fixed(" Out-of-scope traffic was left out."))
	case args.ScopeOnly:
		parts = append(parts, privacy.Fixed(` Out-of-scope traffic was left out; "scopeOnly":false adds it.`))
	}
	return fixed(privacy.Join(parts...)), err
}

func fixed(text privacy.Clean) tools.Output {
	return tools.Rendered(func(*privacy.Redactor) privacy.Clean { return text })
}
