package builtin

import (
	"context"
	"errors"
	"fmt"

	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/internal/httpmsg"
	"belay/internal/store"
	"belay/internal/store/filter"
	"belay/privacy"
)

const (
	maxRows      = 100
	defaultSlice = 4000
)

type page struct {
	Count  int `json:"count,omitempty"`
	Offset int `json:"offset,omitempty"`
}

type historyArgs struct {
	Filter string `json:"filter,omitempty"`
	page
}

func checkHistory(_ context.Context, a historyArgs, _ *gate.Call) error {
	_, err := filter.Parse(a.Filter)
	return errors.Join(err, a.check())
}

type regexPage struct {
	Regex string `json:"regex"`
	page
}

func checkRegexPage(_ context.Context, a regexPage, _ *gate.Call) error {
	_, err := filter.Compile(a.Regex)
	return errors.Join(err, a.check())
}

type searchArgs struct {
	regexPage
	ScopeOnly bool `json:"scopeOnly,omitempty"`
}

type exchangeArgs struct {
	ID     exchangeID `json:"id"`
	Offset int        `json:"offset,omitempty"`
	Length int        `json:"length,omitempty"`
}

func (e Env) trafficTools() []tools.Tool {
	return []tools.Tool{
		tools.Define(tools.Definition[historyArgs]{
			Name: privacy.Fixed("proxy_http_history"),
			Description: privacy.Fixed("List exchanges, newest first. " +
				"filter: ~d host ~u url ~m method ~c status ~h header ~b body ~t type, with ! & |"),
			Tier: gate.Confirm, Source: tools.FromStore, Working: true,
			Defaults: historyArgs{page: page{Count: 20}},
			Ignores:  []string{"includeUnpreprocessedResponse", "listenerPort"},
			Prepare:  checkHistory,
			Run:      e.history,
		}),
		tools.Define(tools.Definition[regexPage]{
			Name:        privacy.Fixed("proxy_http_history_regex"),
			Description: privacy.Fixed("Search whole requests and responses, headers included."),
			Tier:        gate.Confirm, Source: tools.FromStore,
			Defaults: regexPage{page: page{Count: 5}},
			Ignores:  []string{"includeUnpreprocessedResponse"},
			Prepare:  checkRegexPage,
			Run:      e.searchMessages,
		}),
		tools.Define(tools.Definition[searchArgs]{
			Name:        privacy.Fixed("response_body_search"),
			Description: privacy.Fixed("Search response bodies."),
			Tier:        gate.Confirm, Source: tools.FromStore, Working: true,
			Defaults: searchArgs{regexPage: regexPage{page: page{Count: 5}}, ScopeOnly: true},
			Prepare: func(ctx context.Context, args searchArgs, call *gate.Call) error {
				return checkRegexPage(ctx, args.regexPage, call)
			},
			Run: e.search,
		}),
		tools.Define(tools.Definition[exchangeArgs]{
			Name:        privacy.Fixed("exchange_get"),
			Description: privacy.Fixed("Read one exchange, in slices."),
			Tier:        gate.Confirm, Source: tools.FromStore, Working: true,
			Defaults: exchangeArgs{Length: defaultSlice},
			Prepare: func(ctx context.Context, args exchangeArgs, call *gate.Call) error {
				s, err := e.readable(ctx, args)
				call.Remark(fmt.Sprintf("#%d is %s %.200s", s.ID, s.Method, s.URL()))
				return err
			},
			Run: func(ctx context.Context, args exchangeArgs, _ tools.Running) (tools.Output, error) {
				_, err := e.readable(ctx, args)
				return e.slice(int64(args.ID), args.Offset, min(args.Length, tools.MaxResult)), err
			},
		}),
	}
}

func (p page) check() error {
	if p.Count < 1 || p.Offset < 0 {
		return errors.New("count must be 1 or more, and offset 0 or more")
	}
	return nil
}

func (e Env) readable(ctx context.Context, args exchangeArgs) (store.Summary, error) {
	if args.Length < 1 || args.Offset < 0 {
		return store.Summary{}, errors.New("length must be 1 or more, and offset 0 or more")
	}
	return e.summaryOf(ctx, args.ID)
}

// summaryOf refuses an exchange that the scope hides from tools.
func (e Env) summaryOf(ctx context.Context, id exchangeID) (store.Summary, error) {
	_, s, err := e.visibleExchange(ctx, id)
	return s, err
}

func (e Env) visibleExchange(ctx context.Context, id exchangeID) (httpmsg.Exchange, store.Summary, error) {
	x, err := e.Store.Exchanges.Get(ctx, int64(id))
	if err != nil {
		return httpmsg.Exchange{}, store.Summary{}, err
	}
	s := store.Summarize(x)
	visible, err := e.visible(ctx)
	if err == nil && visible.Hides(s) {
		err = gate.OutOfScope(fmt.Sprintf("#%d", s.ID))
	}
	return x, s, err
}

func (e Env) history(ctx context.Context, args historyArgs, run tools.Running) (tools.Output, error) {
	wanted, err := filter.Parse(args.Filter)
	if err != nil {
		return tools.Output{}, err
	}
	found, err := e.find(ctx, store.Query{Filter: wanted}, args.page, run.Redactor)
	return e.list(found, privacy.Fixed("No exchanges found"), nil), err
}

func (e Env) search(ctx context.Context, args searchArgs, run tools.Running) (tools.Output, error) {
	pattern, err := filter.Compile(args.Regex)
	if err != nil {
		return tools.Output{}, err
	}
	query := store.Query{Filter: filter.InResponseBody(pattern), HideOutOfScope: args.ScopeOnly}
	found, err := e.find(ctx, query, args.page, run.Redactor)
	return e.list(found, privacy.Fixed("No matches found"), func(x redacted) privacy.Clean {
		return snippet(x.response, len(httpmsg.Parse([]byte(x.response.String())).Head), pattern)
	}), err
}

func (e Env) searchMessages(ctx context.Context, args regexPage, run tools.Running) (tools.Output, error) {
	pattern, err := filter.Compile(args.Regex)
	if err != nil {
		return tools.Output{}, err
	}
	found, err := e.find(ctx, store.Query{Filter: filter.InMessages(pattern)}, args.page, run.Redactor)
	return e.list(found, privacy.Fixed("No matches found"), func(x redacted) privacy.Clean {
		if inRequest := snippet(x.request, 0, pattern); inRequest.String() != "" {
			return privacy.Join(privacy.Fixed(" request"), inRequest)
		}
		return snippet(x.response, 0, pattern)
	}), err
}
