package tools

import (
	"context"
	"errors"
	"fmt"

	"belay/agent/internal/gate"
	"belay/internal/httpmsg"
	"belay/internal/store"
	"belay/internal/store/filter"
	"belay/privacy"
)

const (
	maxRows      = 100
	defaultSlice = 4000
	maxSlice     = 16000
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

func (e Env) trafficTools() []tool {
	return []tool{
		define(definition[historyArgs]{
			name: privacy.Fixed("proxy_http_history"),
			description: privacy.Fixed("List exchanges, newest first. " +
				"filter: ~d host ~u url ~m method ~c status ~h header ~b body ~t type, with ! & |"),
			tier: gate.Confirm, source: FromStore, working: true,
			defaults: historyArgs{page: page{Count: 20}},
			ignores:  []string{"includeUnpreprocessedResponse", "listenerPort"},
			prepare:  checkHistory,
			run:      e.history,
		}),
		define(definition[regexPage]{
			name:        privacy.Fixed("proxy_http_history_regex"),
			description: privacy.Fixed("Search whole requests and responses, headers included."),
			tier:        gate.Confirm, source: FromStore,
			defaults: regexPage{page: page{Count: 5}},
			ignores:  []string{"includeUnpreprocessedResponse"},
			prepare:  checkRegexPage,
			run:      e.searchMessages,
		}),
		define(definition[searchArgs]{
			name:        privacy.Fixed("response_body_search"),
			description: privacy.Fixed("Search response bodies."),
			tier:        gate.Confirm, source: FromStore, working: true,
			defaults: searchArgs{regexPage: regexPage{page: page{Count: 5}}, ScopeOnly: true},
			prepare: func(ctx context.Context, args searchArgs, call *gate.Call) error {
				return checkRegexPage(ctx, args.regexPage, call)
			},
			run: e.search,
		}),
		define(definition[exchangeArgs]{
			name:        privacy.Fixed("exchange_get"),
			description: privacy.Fixed("Read one exchange, in slices."),
			tier:        gate.Confirm, source: FromStore, working: true,
			defaults: exchangeArgs{Length: defaultSlice},
			prepare: func(ctx context.Context, args exchangeArgs, call *gate.Call) error {
				s, err := e.readable(ctx, args)
				call.Remarks = fmt.Sprintf("#%d is %s %.200s", s.ID, s.Method, s.URL())
				return err
			},
			run: func(ctx context.Context, args exchangeArgs, _ running) (Output, error) {
				_, err := e.readable(ctx, args)
				return e.slice(int64(args.ID), args.Offset, min(args.Length, maxSlice)), err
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

func (e Env) history(ctx context.Context, args historyArgs, run running) (Output, error) {
	wanted, err := filter.Parse(args.Filter)
	if err != nil {
		return Output{}, err
	}
	found, err := e.find(ctx, store.Query{Filter: wanted}, args.page, run.redactor)
	return e.list(found, privacy.Fixed("No exchanges found"), nil), err
}

func (e Env) search(ctx context.Context, args searchArgs, run running) (Output, error) {
	pattern, err := filter.Compile(args.Regex)
	if err != nil {
		return Output{}, err
	}
	query := store.Query{Filter: filter.InResponseBody(pattern), HideOutOfScope: args.ScopeOnly}
	found, err := e.find(ctx, query, args.page, run.redactor)
	return e.list(found, privacy.Fixed("No matches found"), func(x redacted) privacy.Clean {
		return snippet(x.response, len(httpmsg.Parse([]byte(x.response.String())).Head), pattern)
	}), err
}

func (e Env) searchMessages(ctx context.Context, args regexPage, run running) (Output, error) {
	pattern, err := filter.Compile(args.Regex)
	if err != nil {
		return Output{}, err
	}
	found, err := e.find(ctx, store.Query{Filter: filter.InMessages(pattern)}, args.page, run.redactor)
	return e.list(found, privacy.Fixed("No matches found"), func(x redacted) privacy.Clean {
		if inRequest := snippet(x.request, 0, pattern); inRequest.String() != "" {
			return privacy.Join(privacy.Fixed(" request"), inRequest)
		}
		return snippet(x.response, 0, pattern)
	}), err
}
