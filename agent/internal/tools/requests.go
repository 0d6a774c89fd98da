package tools

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"belay/agent/internal/gate"
	"belay/agent/internal/request"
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

func (e Env) requestTools() []tool {
	return []tool{
		define(definition[requestArgs]{
			name:        privacy.Fixed("http1_request"),
			description: privacy.Fixed("Send a raw HTTP request."),
			tier:        gate.ConfirmEach, unsafe: true, source: FromSender, working: true, lacks: e.cannotSend("http1_request"),
			prepare: func(ctx context.Context, args requestArgs, call *gate.Call) error {
				return e.prepareRaw(ctx, call, args, e.settleSend(ctx))
			},
			run: func(ctx context.Context, _ requestArgs, run running) (Output, error) { return e.sendOne(ctx, run) },
		}),
		define(definition[http2Args]{
			name:        privacy.Fixed("http2_request"),
			description: privacy.Fixed("Send an HTTP/2 request. pseudoHeaders has method and path."),
			tier:        gate.ConfirmEach, unsafe: true, source: FromSender, lacks: e.cannotSend("http2_request"),
			prepare: func(ctx context.Context, args http2Args, call *gate.Call) error {
				return e.prepareHTTP2(ctx, call, args, e.settleSend(ctx))
			},
			run: func(ctx context.Context, _ http2Args, run running) (Output, error) { return e.sendOne(ctx, run) },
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
