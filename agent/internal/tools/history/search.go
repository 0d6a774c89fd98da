package history

import (
	"bytes"
	"context"

	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/agent/internal/tools/show"
	"belay/agent/internal/tools/visible"
	"belay/internal/httpmsg"
	"belay/internal/store"
	"belay/internal/store/filter"
	"belay/privacy"
)

// maxMatches is the most matches that are counted in one message.
const maxMatches = 1000

type searchArgs struct {
	visible.RegexArgs
	ScopeOnly bool `json:"scopeOnly,omitempty"`
}

func (f Family) messageSearch() tools.Tool {
	firstFive := visible.RegexArgs{Page: show.Page{Count: 5}}
	return tools.Define(tools.Definition[visible.RegexArgs]{
		Name:        privacy.Fixed("proxy_http_history_regex"),
		Description: privacy.Fixed("Search whole requests and responses, headers included."),
		Tier:        gate.Confirm, WorksOn: tools.OnStore, Effect: tools.ReadsTraffic,
		Defaults: firstFive,
		Ignores:  []string{"includeUnpreprocessedResponse"},
		Check:    visible.RegexArgs.Check,
		Run:      f.searchMessages,
	})
}

func (f Family) bodySearch() tools.Tool {
	firstFive := visible.RegexArgs{Page: show.Page{Count: 5}}
	return tools.Define(tools.Definition[searchArgs]{
		Name:        privacy.Fixed("response_body_search"),
		Description: privacy.Fixed("Search response bodies."),
		Tier:        gate.Confirm, WorksOn: tools.OnStore, Effect: tools.ReadsTraffic, AlwaysOffered: true,
		Defaults: searchArgs{RegexArgs: firstFive, ScopeOnly: true},
		Check:    searchArgs.Check,
		Run:      f.searchBodies,
	})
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
