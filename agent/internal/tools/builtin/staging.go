package builtin

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/burpapi"
	"belay/internal/httpmsg"
	"belay/privacy"
)

const tab, tab2 = "repeater_tab", "create_repeater_tab_http2"

type tabArgs struct {
	TabName string `json:"tabName,omitempty"`
}

type repeaterArgs struct {
	tabArgs
	requestArgs
}

type payloadArgs struct {
	repeaterArgs
	Replacements map[string]string `json:"replacements"`
}

type repeater2Args struct {
	tabArgs
	http2Args
}

// stagingTools leave a request one click from being sent, so they ask as a sender does.
func (e Env) stagingTools() []tools.Tool {
	return []tools.Tool{
		tools.Define(tools.Definition[repeaterArgs]{
			Name:        privacy.Fixed(tab),
			Description: privacy.Fixed("Put a raw request in Burp Repeater, unsent."),
			Tier:        gate.ConfirmEach, Unsafe: true, Source: tools.FromBurp, Working: true, Unavailable: e.lacks(tab),
			Prepare: func(ctx context.Context, args repeaterArgs, call *gate.Call) error {
				return e.prepareRaw(ctx, call, args.requestArgs, e.settleTab(ctx))
			},
			Run: func(ctx context.Context, args repeaterArgs, run tools.Running) (tools.Output, error) {
				return e.openTab(ctx, args.tabArgs, run)
			},
		}),
		tools.Define(tools.Definition[payloadArgs]{
			Name:        privacy.Fixed("repeater_tab_with_payload"),
			Description: privacy.Fixed("Put a raw request in Burp Repeater, with each key of replacements replaced by its value."),
			Tier:        gate.ConfirmEach, Unsafe: true, Source: tools.FromBurp, Unavailable: e.lacks(tab),
			Prepare: func(ctx context.Context, args payloadArgs, call *gate.Call) (err error) {
				if args.Content, err = replaced(args.Content, args.Replacements); err != nil {
					return err
				}
				return e.prepareRaw(ctx, call, args.requestArgs, e.settleTab(ctx))
			},
			Run: func(ctx context.Context, args payloadArgs, run tools.Running) (tools.Output, error) {
				return e.openTab(ctx, args.tabArgs, run)
			},
		}),
		tools.Define(tools.Definition[repeater2Args]{
			Name:        privacy.Fixed(tab2),
			Description: privacy.Fixed("Put an HTTP/2 request in Burp Repeater, unsent. pseudoHeaders has method and path."),
			Tier:        gate.ConfirmEach, Unsafe: true, Source: tools.FromBurp, Unavailable: e.lacks(tab2),
			Prepare: func(ctx context.Context, args repeater2Args, call *gate.Call) error {
				return e.prepareHTTP2(ctx, call, args.http2Args, e.settleFor(ctx, burpapi.Tool{Name: tab2, Takes: burpapi.HTTP2Request}))
			},
			Run: func(ctx context.Context, args repeater2Args, run tools.Running) (tools.Output, error) {
				return e.openTab(ctx, args.tabArgs, run)
			},
		}),
	}
}

// replaced makes all replacements in one pass, the longest key first. It works
// on what the model wrote, before any real value is put in.
func replaced(content string, replacements map[string]string) (string, error) {
	var pairs []string
	size := len(content)
	for _, key := range slices.SortedFunc(maps.Keys(replacements), func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }) {
		n := strings.Count(content, key)
		if key == "" || n == 0 {
			return "", errors.New("a key of replacements is not in content; write each exactly as it stands there")
		}
		if size += n * len(replacements[key]); size > tools.MaxArguments {
			return "", errors.New("the request would be over the 1 MiB limit; replace less")
		}
		pairs = append(pairs, key, replacements[key])
	}
	return strings.NewReplacer(pairs...).Replace(content), nil
}

// tabFor prefers the extension's tool for HTTP/2, if the request is that and there is one.
func (e Env) tabFor(raw []byte) burpapi.Tool {
	if httpmsg.Parse(raw).Version() == "HTTP/2" && e.Burp.Lacks(tab2) == nil {
		return burpapi.Tool{Name: tab2, Takes: burpapi.HTTP2Request}
	}
	return burpapi.Tool{Name: tab, Takes: burpapi.RawRequest}
}

func (e Env) settleTab(ctx context.Context) settler {
	return func(target httpmsg.Target, raw []byte) ([]byte, error) {
		if err := e.Burp.Connect(ctx); err != nil {
			return nil, err
		}
		return e.settleFor(ctx, e.tabFor(raw))(target, raw)
	}
}

func (e Env) openTab(ctx context.Context, args tabArgs, run tools.Running) (tools.Output, error) {
	_, err := e.stage(ctx, e.tabFor([]byte(run.Requests[0].Bytes)), run.Requests, map[string]any{"tabName": args.TabName})
	return tools.Text("Repeater tab created"), err
}

// stage hands Burp approved requests, which share one destination.
func (e Env) stage(ctx context.Context, tool burpapi.Tool, requests []gate.Request, more map[string]any) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, burpPatience)
	defer cancel()
	var raw [][]byte
	for _, r := range requests {
		raw = append(raw, []byte(r.Bytes))
	}
	text, err := e.Controls.Stage(ctx, burpapi.Staged{Tool: tool, Target: requests[0].Target, Contents: raw, Arguments: more})
	return text, asPolicy(err)
}
