package mcpext

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"belay/burpapi"
	"belay/internal/httpmsg"
)

// The tools that send a request.
const (
	SendHTTP1 = "http1_request"
	SendHTTP2 = "http2_request"
)

// sender implements burpapi.Sender. Neither extension tells Burp which protocol to use for HTTP/1.
type sender struct{ *connection }

func sendingTool(http2 bool) burpapi.Tool {
	if http2 {
		return burpapi.Tool{Name: SendHTTP2, Takes: burpapi.HTTP2Request}
	}
	return burpapi.Tool{Name: SendHTTP1, Takes: burpapi.RawRequest}
}

func (sender) Route() burpapi.Route {
	return burpapi.Route{SlowHint: "waiting for Burp, which may be asking in its own window whether to send this"}
}

func (s sender) Normalize(ctx context.Context, _ httpmsg.Target, request []byte) ([]byte, error) {
	return controls(s).Normalize(ctx, sendingTool(httpmsg.Parse(request).Version() == "HTTP/2"), request)
}

func (s sender) Send(ctx context.Context, target httpmsg.Target, request []byte) (burpapi.Response, error) {
	tool := sendingTool(burpapi.IsHTTP2(httpmsg.Parse(request)))
	a, err := s.attachFor(ctx, tool.Name)
	if err != nil {
		return burpapi.Response{}, err
	}
	return a.Send(target, request, func() (string, error) {
		return stage(ctx, a, s.actor(a), burpapi.Staged{Tool: tool, Target: target, Contents: [][]byte{request}})
	})
}

// controls implements burpapi.Controls and burpapi.AI.
type controls struct{ *connection }

func (c controls) Run(ctx context.Context, tool string, arguments map[string]any) (string, error) {
	for _, name := range []string{"content", "pseudoHeaders", "requests"} {
		if _, given := arguments[name]; given {
			return "", errors.New("a request goes to Burp only through Send or Stage")
		}
	}
	a, err := c.attachFor(ctx, tool)
	if err != nil {
		return "", err
	}
	return c.actor(a)(ctx, tool, arguments)
}

func (c controls) Normalize(ctx context.Context, tool burpapi.Tool, request []byte) ([]byte, error) {
	a, err := c.attachFor(ctx, tool.Name)
	if err != nil {
		return nil, err
	}
	return normalize(a, tool, request)
}

func (c controls) Stage(ctx context.Context, staged burpapi.Staged) (string, error) {
	a, err := c.attachFor(ctx, staged.Tool.Name)
	if err != nil {
		return "", err
	}
	return stage(ctx, a, c.actor(a), staged)
}

func (c controls) KeepsPositions(tool string) bool { return tool == c.traits().PositionsTool }

func (c controls) NewCollaboratorPayload(
	ctx context.Context, customData string, options []string,
) (burpapi.CollaboratorPayload, error) {
	const tool = "collaborator_generate"
	a, err := c.attachFor(ctx, tool)
	if err != nil {
		return burpapi.CollaboratorPayload{}, err
	}
	arguments := map[string]any{"options": append([]string{}, options...)}
	if customData != "" {
		arguments["customData"] = customData
	}
	answer, err := c.actor(a)(ctx, tool, arguments)
	payload := a.CollaboratorPayload(answer)
	if err == nil && payload.Host == "" {
		err = errors.New("no payload is in Burp's answer; the tester can check Burp's Collaborator settings")
	}
	return payload, err
}

func (c controls) CollaboratorInteractions(ctx context.Context, poll burpapi.CollaboratorPoll) (string, error) {
	a, err := c.attachFor(ctx, "collaborator_poll")
	if err != nil {
		return "", err
	}
	interactions, err := a.CollaboratorInteractions(ctx, c.actor(a), poll)
	return cmp.Or(interactions, "No interactions"), err
}

func (c controls) Analyze(ctx context.Context, text string, maxTokens int) (string, error) {
	answer := ""
	a, err := c.attach(ctx)
	if err == nil {
		answer, err = a.Analyze(ctx, c.actor(a), text, maxTokens)
	}
	if err != nil && ctx.Err() != nil {
		return "", ctx.Err()
	}
	return answer, err
}

// stage gives requests or texts to a tool, once. After an exception in Burp, nobody knows how far the tool got.
func stage(ctx context.Context, a Adapter, act Call, staged burpapi.Staged) (string, error) {
	arguments, err := argumentsOf(a, staged)
	if err != nil {
		return "", err
	}
	answer, err := act(ctx, staged.Tool.Name, arguments)
	if _, thrown := errors.AsType[Exception](err); thrown {
		return "", fmt.Errorf("%w: %w", burpapi.ErrOutcomeUnknown, err)
	}
	return answer, err
}

// argumentsOf returns all of a tool's arguments, or refuses contents that would not arrive as they were approved.
func argumentsOf(a Adapter, staged burpapi.Staged) (map[string]any, error) {
	tool, contents := staged.Tool, staged.Contents
	if takesOne := tool.Takes != burpapi.RawRequests && tool.Takes != burpapi.Texts; takesOne && len(contents) != 1 {
		return nil, fmt.Errorf("%s does not take %d requests", tool.Name, len(contents))
	}
	arguments := map[string]any{}
	maps.Copy(arguments, staged.Arguments)
	if tool.Takes == burpapi.MarkedRequest {
		request := string(contents[0])
		if tool.Name == a.Traits().PositionsTool {
			request, arguments["insertionPoints"] = burpapi.SplitPositions(request)
		} else {
			request = strings.ReplaceAll(request, burpapi.PositionMark, "\xa7") // Burp knows the mark as one byte
		}
		contents = [][]byte{[]byte(request)}
	}
	texts := make([]string, len(contents))
	for i, content := range contents {
		if normal, err := normalize(a, tool, content); err != nil || !bytes.Equal(normal, content) {
			return nil, errors.New("the extension that is attached now would change the request, so nothing was sent; try again")
		}
		texts[i] = textOf(content)
	}
	switch tool.Takes {
	case burpapi.Text:
		arguments["text"] = texts[0]
		return arguments, nil
	case burpapi.Texts:
		arguments["items"] = texts
		return arguments, nil
	case burpapi.RawRequests:
		arguments["requests"] = texts
	case burpapi.HTTP2Request:
		addHTTP2(arguments, staged.Target, contents[0])
	default:
		arguments["content"] = texts[0]
	}
	arguments["targetHostname"] = staged.Target.Host
	arguments["targetPort"] = staged.Target.Port
	arguments["usesHttps"] = staged.Target.TLS
	return arguments, a.CheckTarget(staged.Target)
}

// ResponseField comes before the response in the answer to a send.
const ResponseField = " httpResponse="

// ParseResponse reads the answer to a send. That is Java's debug text, in which nothing is escaped:
//
//	HttpRequestResponse{httpRequest=…, httpResponse=…, messageAnnotations=…}
//
// The echo of the request may be redacted, even of the comma after it, and its body may hold ResponseField.
// So as many of those are skipped as the request holds. If the answer was cut, the response runs to its end.
func ParseResponse(answer string, request []byte, cut bool) ([]byte, error) {
	parts := strings.SplitN(answer, ResponseField, bytes.Count(request, []byte(ResponseField))+2)
	text := parts[len(parts)-1]
	if end := strings.LastIndex(text, " messageAnnotations="); len(parts) > 1 && end >= 0 && !cut {
		text = strings.TrimSuffix(text[:end], ",")
	}
	if text == "null" || text == "" || text == noResponse {
		return nil, burpapi.ErrNoResponse
	}
	response := bytesOf(text)
	if len(response) > httpmsg.MaxSize {
		return nil, fmt.Errorf("%w: the response is over the 64 MiB limit, so it was dropped", burpapi.ErrOutcomeUnknown)
	}
	return response, nil
}
