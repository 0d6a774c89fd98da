package mcpserver

import (
	"context"
	"crypto/rand"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"belay/internal/screen"
	"belay/privacy"
)

const (
	// From sessionlessVersion on, MCP has no sessions, and a server cannot send a request. It ends the call with a question
	// instead, and the client repeats the call with the answer.
	sessionlessVersion = "2026-07-28"
	// approve names the one field of the form, and the one input request.
	approve = "approve"
	// questionTimeout is how long such a question stays open. Nothing else shows that the client has given up.
	questionTimeout = 10 * time.Minute
)

func canElicit(client *mcp.ClientCapabilities) bool {
	return client != nil && client.Elicitation != nil && (client.Elicitation.Form != nil || client.Elicitation.URL == nil)
}

// formFor returns a form with one checkbox. It escapes the question, which the client may draw in a terminal.
func formFor(question privacy.Clean) *mcp.ElicitParams {
	lines := strings.Split(strings.ReplaceAll(question.String(), "\r\n", "\n"), "\n")
	for i, line := range lines {
		lines[i] = screen.Escape(line).Unstyled()
	}
	return &mcp.ElicitParams{Mode: "form", Message: strings.Join(lines, "\n"), RequestedSchema: &jsonschema.Schema{
		Type: "object", Required: []string{approve},
		Properties: map[string]*jsonschema.Schema{approve: {Type: "boolean", Title: "Run this call once", Default: []byte("false")}},
	}}
}

func isYes(answer *mcp.ElicitResult) bool {
	return answer != nil && answer.Action == "accept" && answer.Content[approve] == true
}

func elicitOver(session *mcp.ServerSession) func(context.Context, privacy.Clean) (bool, error) {
	return func(ctx context.Context, question privacy.Clean) (bool, error) {
		answer, err := session.Elicit(ctx, formFor(question))
		return isYes(answer), err
	}
}

// A pausedCall waits for the answer to its question. It outlives the request that began it, so that the answer applies to
// the very call that was shown.
type pausedCall struct {
	tool     string
	stop     context.CancelFunc
	question chan privacy.Clean
	answer   chan bool
	result   chan Result
}

// callSessionless runs a call until it ends or has a question for the client's user. It then returns the result or the
// question.
func (s *Server) callSessionless(ctx context.Context, c *connection, request Request) *mcp.CallToolResult {
	callCtx, stop := context.WithCancel(s.ctx)
	p := &pausedCall{
		tool: request.Tool, stop: stop,
		question: make(chan privacy.Clean, 1), answer: make(chan bool, 1), result: make(chan Result, 1),
	}
	state := rand.Text()
	request.Elicit = func(ctx context.Context, question privacy.Clean) (bool, error) {
		if !c.persistent { // such a connection ends as soon as the question is sent
			ctx = callCtx
		}
		ctx, cancel := context.WithTimeout(ctx, questionTimeout)
		defer cancel()
		s.paused.Store(state, p)
		defer s.paused.Delete(state)
		p.question <- question
		select {
		case yes := <-p.answer:
			return yes, nil
		case <-ctx.Done():
			return false, ctx.Err()
		}
	}
	go func() {
		defer stop()
		p.result <- c.caller.Call(callCtx, request)
	}()
	defer context.AfterFunc(ctx, stop)()
	select {
	case result := <-p.result:
		return resultOf(result)
	case question := <-p.question:
		return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{approve: formFor(question)}, RequestState: state}
	}
}

// resumeCall gives a paused call its answer, which counts only once. The arguments that come with the answer are not read.
func (s *Server) resumeCall(ctx context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	found, open := s.paused.LoadAndDelete(call.Params.RequestState)
	if !open {
		const message = "no question with this requestState is open: it has had its answer, or has expired"
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: message}
	}
	p := found.(*pausedCall)
	defer context.AfterFunc(ctx, p.stop)()
	answer, _ := call.Params.InputResponses[approve].(*mcp.ElicitResult)
	p.answer <- isYes(answer) && call.Params.Name == p.tool
	return resultOf(<-p.result), nil
}
