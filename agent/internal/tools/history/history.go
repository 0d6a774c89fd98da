// Package history has the tools that list, search and read the stored exchanges, and list their users.
package history

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/agent/internal/tools/show"
	"belay/agent/internal/tools/visible"
	"belay/internal/httpmsg"
	"belay/internal/store"
	"belay/internal/store/filter"
	"belay/internal/users"
	"belay/privacy"
)

// maxMatches is the most matches that are counted in one message.
const maxMatches = 1000

// Family is what the history tools work with.
type Family struct {
	Store   *store.Store
	Traffic *visible.Traffic
	Users   *users.Directory
}

type searchArgs struct {
	visible.RegexArgs
	ScopeOnly bool `json:"scopeOnly,omitempty"`
}

type exchangeArgs struct {
	ID     tools.ExchangeID `json:"id"`
	Offset int              `json:"offset,omitempty"`
	Length int              `json:"length,omitempty"`
}

// Tools returns the family's tools.
func (f Family) Tools() []tools.Tool {
	firstFive := visible.RegexArgs{Page: show.Page{Count: 5}}
	return []tools.Tool{
		tools.Define(tools.Definition[visible.FilterArgs]{
			Name: privacy.Fixed("proxy_http_history"),
			Description: privacy.Fixed("List exchanges, newest first. " +
				"filter: ~d host ~u url ~m method ~c status ~h header ~b body ~t type ~user name ~sent, with ! & |"),
			Tier: gate.Confirm, WorksOn: tools.OnStore, Effect: tools.ReadsTraffic, AlwaysOffered: true,
			Defaults: visible.FilterArgs{Page: show.Page{Count: 20}},
			Ignores:  []string{"includeUnpreprocessedResponse", "listenerPort"},
			Check:    visible.FilterArgs.Check,
			Run:      f.list,
		}),
		tools.Define(tools.Definition[visible.RegexArgs]{
			Name:        privacy.Fixed("proxy_http_history_regex"),
			Description: privacy.Fixed("Search whole requests and responses, headers included."),
			Tier:        gate.Confirm, WorksOn: tools.OnStore, Effect: tools.ReadsTraffic,
			Defaults: firstFive,
			Ignores:  []string{"includeUnpreprocessedResponse"},
			Check:    visible.RegexArgs.Check,
			Run:      f.searchMessages,
		}),
		tools.Define(tools.Definition[searchArgs]{
			Name:        privacy.Fixed("response_body_search"),
			Description: privacy.Fixed("Search response bodies."),
			Tier:        gate.Confirm, WorksOn: tools.OnStore, Effect: tools.ReadsTraffic, AlwaysOffered: true,
			Defaults: searchArgs{RegexArgs: firstFive, ScopeOnly: true},
			Check:    searchArgs.Check,
			Run:      f.searchBodies,
		}),
		tools.Define(tools.Definition[exchangeArgs]{
			Name:        privacy.Fixed("exchange_get"),
			Description: privacy.Fixed("Read one exchange, in slices."),
			Tier:        gate.Confirm, WorksOn: tools.OnStore, Effect: tools.ReadsTraffic, AlwaysOffered: true,
			Defaults: exchangeArgs{Length: show.DefaultSlice},
			Prepare:  f.prepareGet,
			Run:      f.get,
		}),
		tools.Define(tools.Definition[show.Page]{
			Name:        privacy.Fixed("users_list"),
			Description: privacy.Fixed("List the users in the traffic: name, role, session state and kinds of credential."),
			Tier:        gate.Confirm, WorksOn: tools.OnStore, Effect: tools.ReadsTraffic,
			Defaults: show.Page{Count: 20},
			Check:    show.Page.Check,
			Run:      f.listUsers,
		}),
	}
}

func (f Family) list(ctx context.Context, args visible.FilterArgs, run tools.Invocation) (tools.Output, error) {
	wanted, err := filter.Parse(args.Filter)
	if err != nil {
		return tools.Output{}, err
	}
	matches, err := f.Traffic.Find(ctx, store.Query{Filter: wanted}, args.Page, run.Redactor)
	return matches.Headlines(f.Store, privacy.Fixed("No exchanges found")), err
}

func (f Family) searchMessages(ctx context.Context, args visible.RegexArgs, run tools.Invocation) (tools.Output, error) {
	pattern, err := filter.Compile(args.Regex)
	if err != nil {
		return tools.Output{}, err
	}
	matches, err := f.Traffic.Find(ctx, store.Query{Filter: filter.InMessages(pattern)}, args.Page, run.Redactor)
	return matches.Details(f.Store, privacy.Fixed("No matches found"), func(x show.Redacted) privacy.Clean {
		if inRequest := snippet(x.Request, 0, pattern); inRequest.String() != "" {
			return privacy.Join(privacy.Fixed(" request"), inRequest)
		}
		return snippet(x.Response, 0, pattern)
	}), err
}

func (f Family) searchBodies(ctx context.Context, args searchArgs, run tools.Invocation) (tools.Output, error) {
	pattern, err := filter.Compile(args.Regex)
	if err != nil {
		return tools.Output{}, err
	}
	query := store.Query{Filter: filter.InResponseBody(pattern), HideOutOfScope: args.ScopeOnly}
	matches, err := f.Traffic.Find(ctx, query, args.Page, run.Redactor)
	return matches.Details(f.Store, privacy.Fixed("No matches found"), func(x show.Redacted) privacy.Clean {
		return snippet(x.Response, len(httpmsg.Parse([]byte(x.Response.String())).Head), pattern)
	}), err
}

// snippet counts the matches after an offset, and shows the first within its line.
func snippet(message privacy.Clean, from int, pattern filter.Pattern) privacy.Clean {
	text := message.Searchable()[from:]
	matches := pattern.Find(text, maxMatches)
	if len(matches) == 0 {
		return privacy.Clean{} // the message matched under an earlier mode
	}
	at := matches[0][0]
	start := max(at-show.Margin, bytes.LastIndexByte(text[:at], '\n')+1)
	line, _, _ := bytes.Cut(text[start:min(len(text), matches[0][1]+show.Margin, start+show.MaxLine)], []byte("\n"))
	line = bytes.TrimSuffix(line, []byte("\r"))
	return privacy.Format(" matches=%s\n  %s", privacy.Number(len(matches)), message.Slice(from+start, len(line)))
}

func (f Family) prepareGet(ctx context.Context, args exchangeArgs, call *gate.Call) error {
	if args.Length < 1 || args.Offset < 0 {
		return errors.New("length must be 1 or more, and offset 0 or more")
	}
	s, err := f.Traffic.Summary(ctx, args.ID)
	call.Remark(fmt.Sprintf("#%d is %s %.200s", s.ID, s.Method, s.URL()))
	return err
}

func (f Family) get(ctx context.Context, args exchangeArgs, _ tools.Invocation) (tools.Output, error) {
	_, err := f.Traffic.Summary(ctx, args.ID) // the scope may have changed while the card waited
	return show.Slice(f.Store, int64(args.ID), args.Offset, min(args.Length, tools.MaxResult)), err
}
