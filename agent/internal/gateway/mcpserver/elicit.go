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
	// From this version on there are no sessions, and a server cannot send a request:
	// it ends the call with a question, and the client repeats the call with the answer.
	sessionless = "2026-07-28"
	approve     = "approve"
	// maxPause is how long a question stays open. Nothing else tells that the client has given up.
	maxPause = 10 * time.Minute
)

func canElicit(client *mcp.ClientCapabilities) bool {
	return client != nil && client.Elicitation != nil && (client.Elicitation.Form != nil || client.Elicitation.URL == nil)
}

// formFor escapes the question, which the client may draw in a terminal.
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

func elicitIn(session *mcp.ServerSession) func(context.Context, privacy.Clean) (bool, error) {
	return func(ctx context.Context, question privacy.Clean) (bool, error) {
		answer, err := session.Elicit(ctx, formFor(question))
		return isYes(answer), err
	}
}

// A pausedCall outlives the request that began it, so that the answer is to the very call that was shown.
type pausedCall struct {
	tool     string
	stop     context.CancelFunc
	question chan privacy.Clean
	answer   chan bool
	result   chan Result
}

func (s *Server) callPausing(ctx context.Context, c *connection, request Request) *mcp.CallToolResult {
	life, stop := context.WithCancel(s.life)
	p := &pausedCall{request.Tool, stop, make(chan privacy.Clean, 1), make(chan bool, 1), make(chan Result, 1)}
	state := rand.Text()
	request.Elicit = func(ctx context.Context, question privacy.Clean) (bool, error) {
		if !c.lasting { // it ends with the request that gets the question
			ctx = life
		}
		ctx, cancel := context.WithTimeout(ctx, maxPause)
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
		p.result <- c.caller.Call(life, request)
	}()
	defer context.AfterFunc(ctx, stop)()
	select {
	case result := <-p.result:
		return resultOf(result)
	case question := <-p.question:
		return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{approve: formFor(question)}, RequestState: state}
	}
}

// resume takes an answer once. The arguments that come with it are not read.
func (s *Server) resume(ctx context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	found, open := s.paused.LoadAndDelete(call.Params.RequestState)
	if !open {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "no question with this requestState is open: it has had its answer, or has expired"}
	}
	p := found.(*pausedCall)
	defer context.AfterFunc(ctx, p.stop)()
	answer, _ := call.Params.InputResponses[approve].(*mcp.ElicitResult)
	p.answer <- isYes(answer) && call.Params.Name == p.tool
	return resultOf(<-p.result), nil
}
