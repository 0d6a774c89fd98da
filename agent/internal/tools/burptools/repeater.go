package burptools

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"belay/agent/internal/gate"
	"belay/agent/internal/send"
	"belay/agent/internal/tools"
	"belay/agent/internal/tools/prepare"
	"belay/burpapi"
	"belay/privacy"
)

type tabArgs struct {
	TabName string `json:"tabName,omitempty"`
}

type repeaterArgs struct {
	tabArgs
	prepare.RawArgs
}

type payloadArgs struct {
	repeaterArgs
	Replacements map[string]string `json:"replacements"`
}

type repeaterHTTP2Args struct {
	tabArgs
	prepare.HTTP2Args
}

// repeater has the Repeater tools. They leave a request one click from being sent, so they ask each time, as a sending tool does.
type repeater struct {
	burp     *burp
	preparer prepare.Preparer
}

func (r repeater) tools() []tools.Tool {
	delivery := prepare.Delivery{Form: r.burp.FormForRepeater}
	return []tools.Tool{
		inBurp(r.burp, tools.Definition[repeaterArgs]{
			Name:        privacy.Fixed(send.RepeaterTab),
			Description: privacy.Fixed("Put a raw request in Burp Repeater, unsent."),
			Tier:        gate.ConfirmEach, Effect: tools.Adds, Unsafe: true, AlwaysOffered: true,
			ShownInRequests: prepare.RawNames(),
			Prepare: func(ctx context.Context, args repeaterArgs, call *gate.Call) error {
				return r.preparer.Raw(ctx, call, args.RawArgs, delivery)
			},
			Run: func(ctx context.Context, args repeaterArgs, run tools.Invocation) (tools.Output, error) {
				return r.open(ctx, args.tabArgs, run)
			},
		}),
		inBurp(r.burp, tools.Definition[payloadArgs]{
			Name:        privacy.Fixed(send.RepeaterTabReplaced),
			Description: privacy.Fixed("Put a raw request in Burp Repeater, with each key of replacements replaced by its value."),
			Tier:        gate.ConfirmEach, Effect: tools.Adds, Unsafe: true,
			ShownInRequests: prepare.RawNames("replacements"), Unavailable: r.burp.Needs(send.RepeaterTab),
			Prepare: func(ctx context.Context, args payloadArgs, call *gate.Call) (err error) {
				args.Content, err = replaced(args.Content, args.Replacements)
				if err != nil {
					return err
				}
				return r.preparer.Raw(ctx, call, args.RawArgs, delivery)
			},
			Run: func(ctx context.Context, args payloadArgs, run tools.Invocation) (tools.Output, error) {
				return r.open(ctx, args.tabArgs, run)
			},
		}),
		inBurp(r.burp, tools.Definition[repeaterHTTP2Args]{
			Name:        privacy.Fixed(send.RepeaterTabHTTP2),
			Description: privacy.Fixed("Put an HTTP/2 request in Burp Repeater, unsent. pseudoHeaders has method and path."),
			Tier:        gate.ConfirmEach, Effect: tools.Adds, Unsafe: true,
			ShownInRequests: prepare.HTTP2Names(),
			Prepare: func(ctx context.Context, args repeaterHTTP2Args, call *gate.Call) error {
				form := r.burp.FormFor(send.RepeaterTabHTTP2, burpapi.HTTP2Request)
				return r.preparer.HTTP2(ctx, call, args.HTTP2Args, prepare.Delivery{Form: form})
			},
			Run: func(ctx context.Context, args repeaterHTTP2Args, run tools.Invocation) (tools.Output, error) {
				return r.open(ctx, args.tabArgs, run)
			},
		}),
	}
}

func (r repeater) open(ctx context.Context, args tabArgs, run tools.Invocation) (tools.Output, error) {
	return tools.Text("Repeater tab created"), r.burp.sender.OpenRepeaterTab(ctx, run.Permit, args.TabName)
}

// replaced makes all replacements in one pass, the longest key first. It works
// on what the model wrote, before any real value is put in.
func replaced(content string, replacements map[string]string) (string, error) {
	var pairs []string
	size := len(content)
	longestFirst := func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }
	for _, key := range slices.SortedFunc(maps.Keys(replacements), longestFirst) {
		n := strings.Count(content, key)
		if key == "" || n == 0 {
			return "", errors.New("a key of replacements is not in content; write each exactly as it stands there")
		}
		size += n * len(replacements[key])
		if size > tools.MaxArguments {
			return "", errors.New("the request would be over the 1 MiB limit; replace less")
		}
		pairs = append(pairs, key, replacements[key])
	}
	return strings.NewReplacer(pairs...).Replace(content), nil
}
