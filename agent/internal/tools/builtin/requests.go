package builtin

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"belay/agent/internal/gate"
	"belay/agent/internal/request"
	"belay/agent/internal/tools"
	"belay/internal/httpmsg"
	"belay/privacy"
)

type requestArgs struct {
	Content string `json:"content"`
	targetArgs
}

type http2Args struct {
	Pseudo  map[string]string `json:"pseudoHeaders"`
	Headers map[string]string `json:"headers,omitempty"`
	Body    string            `json:"requestBody,omitempty"`
	targetArgs
}

func (e Env) requestTools() []tools.Tool {
	return []tools.Tool{
		tools.Define(tools.Definition[requestArgs]{
			Name:        privacy.Fixed("http1_request"),
			Description: privacy.Fixed("Send a raw HTTP request."),
			Tier:        gate.ConfirmEach, Unsafe: true, Source: tools.FromSender, Working: true, Unavailable: e.cannotSend("http1_request"),
			Prepare: func(ctx context.Context, args requestArgs, call *gate.Call) error {
				return e.prepareRaw(ctx, call, args, e.settleSend(ctx))
			},
			Run: func(ctx context.Context, _ requestArgs, run tools.Running) (tools.Output, error) {
				return e.sendOne(ctx, run)
			},
		}),
		tools.Define(tools.Definition[http2Args]{
			Name:        privacy.Fixed("http2_request"),
			Description: privacy.Fixed("Send an HTTP/2 request. pseudoHeaders has method and path."),
			Tier:        gate.ConfirmEach, Unsafe: true, Source: tools.FromSender, Unavailable: e.cannotSend("http2_request"),
			Prepare: func(ctx context.Context, args http2Args, call *gate.Call) error {
				return e.prepareHTTP2(ctx, call, args, e.settleSend(ctx))
			},
			Run: func(ctx context.Context, _ http2Args, run tools.Running) (tools.Output, error) {
				return e.sendOne(ctx, run)
			},
		}),
	}
}

// A settler puts a request in the form that its way out leaves unchanged.
type settler = func(httpmsg.Target, []byte) ([]byte, error)

func (e Env) prepareRaw(ctx context.Context, call *gate.Call, args requestArgs, settle settler) error {
	if err := e.addRaw(ctx, call, args, settle); err != nil {
		return err
	}
	return e.findOrigin(ctx, call)
}

func (e Env) addRaw(ctx context.Context, call *gate.Call, args requestArgs, settle settler) error {
	to, err := e.destination(ctx, args.targetArgs, call.Words)
	if err != nil {
		return err
	}
	text, err := request.Read(args.Content)
	if err != nil {
		return err
	}
	return e.add(ctx, call, plan{to: to, text: text, draft: text, settle: settle})
}

// prepareHTTP2 writes the request as text, as Burp shows it.
func (e Env) prepareHTTP2(ctx context.Context, call *gate.Call, args http2Args, settle settler) error {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(args.Pseudo)) {
		lines = append(lines, ":"+strings.TrimPrefix(name, ":")+": "+args.Pseudo[name])
	}
	for _, name := range slices.Sorted(maps.Keys(args.Headers)) {
		lines = append(lines, name+": "+args.Headers[name])
	}
	if strings.ContainsAny(strings.Join(lines, ""), "\r\n") {
		return errors.New("a header holds a line break, which no card could show truly; leave it out")
	}
	content := strings.Join(lines, "\r\n") + "\r\n\r\n" + args.Body
	if _, err := request.Read(content); err != nil {
		return errors.New(`pseudoHeaders needs a method and a path, such as {"method":"GET","path":"/"}`)
	}
	return e.prepareRaw(ctx, call, requestArgs{content, args.targetArgs}, settle)
}
