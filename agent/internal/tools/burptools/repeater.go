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

func (a tabArgs) tab() string { return a.TabName }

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

// repeaterTool defines a tool that opens a tab. That leaves a request one click from being sent, so it asks each time.
func repeaterTool[A interface{ tab() string }](b *burp, d tools.Definition[A]) tools.Tool {
	d.Tier = gate.ConfirmEach
	d.Effect = tools.Adds
	d.Unsafe = true
	d.Run = func(ctx context.Context, args A, run tools.Invocation) (tools.Output, error) {
		return tools.Text("Repeater tab created"), b.sender.OpenRepeaterTab(ctx, run.Permit, args.tab())
	}
	return inBurp(b, d)
}

func repeaterTools(b *burp, preparer prepare.Preparer) []tools.Tool {
	delivery := prepare.Delivery{Form: b.FormForRepeater}
	return []tools.Tool{
		repeaterTool(b, tools.Definition[repeaterArgs]{
			Name:            privacy.Fixed(send.RepeaterTab),
			Description:     privacy.Fixed("Put a raw request in Burp Repeater, unsent."),
			AlwaysOffered:   true,
			ShownInRequests: prepare.RawNames(),
			Prepare: func(ctx context.Context, args repeaterArgs, call *gate.Call) error {
				return preparer.Raw(ctx, call, args.RawArgs, delivery)
			},
		}),
		repeaterTool(b, tools.Definition[payloadArgs]{
			Name:            privacy.Fixed(send.RepeaterTabReplaced),
			Description:     privacy.Fixed("Put a raw request in Burp Repeater, with each key of replacements replaced by its value."),
			ShownInRequests: prepare.RawNames("replacements"), Unavailable: b.Needs(send.RepeaterTab),
			Prepare: func(ctx context.Context, args payloadArgs, call *gate.Call) (err error) {
				args.Content, err = replaced(args.Content, args.Replacements)
				if err != nil {
					return err
				}
				return preparer.Raw(ctx, call, args.RawArgs, delivery)
			},
		}),
		repeaterTool(b, tools.Definition[repeaterHTTP2Args]{
			Name:            privacy.Fixed(send.RepeaterTabHTTP2),
			Description:     privacy.Fixed("Put an HTTP/2 request in Burp Repeater, unsent. pseudoHeaders has method and path."),
			ShownInRequests: prepare.HTTP2Names(),
			Prepare: func(ctx context.Context, args repeaterHTTP2Args, call *gate.Call) error {
				form := b.FormFor(send.RepeaterTabHTTP2, burpapi.HTTP2Request)
				return preparer.HTTP2(ctx, call, args.HTTP2Args, prepare.Delivery{Form: form})
			},
		}),
	}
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
