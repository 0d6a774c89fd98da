package mcpserver

import (
	"context"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// progressEvery keeps a client that asked for progress from giving up on a call that waits for the tester.
const progressEvery = 10 * time.Second

func (s *Server) call(ctx context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	c := connectionOf(ctx)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.life, cancel)()
	defer context.AfterFunc(s.postOf(c.life, call), cancel)()
	if token := call.Params.GetProgressToken(); token != nil {
		go reportProgress(ctx, call.Session, token)
	}
	request := requestOf(call)
	switch {
	case call.Params.RequestState != "":
		return s.resume(ctx, call)
	case !canElicit(call.ClientCapabilities()):
	case call.ProtocolVersion() >= sessionless:
		return s.callPausing(ctx, c, request), nil
	default:
		request.Elicit = elicitIn(call.Session)
	}
	return resultOf(c.caller.Call(ctx, request)), nil
}

// callUnknown leaves it to the host, which logs every call.
func (s *Server) callUnknown(ctx context.Context, call *mcp.CallToolRequest) error {
	connectionOf(ctx).caller.Call(ctx, requestOf(call))
	return &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "there is no such tool; tools/list names them"}
}

func requestOf(call *mcp.CallToolRequest) Request {
	request := Request{Tool: call.Params.Name, Arguments: string(call.Params.Arguments)}
	if info := call.ClientInfo(); info != nil {
		request.Client = info.Name
	}
	return request
}

func resultOf(result Result) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: result.Text.String()}}, IsError: result.Failed}
}

func reportProgress(ctx context.Context, session *mcp.ServerSession, token any) {
	for beat := 1.0; ; beat++ {
		select {
		case <-ctx.Done():
			return
		case <-time.After(progressEvery):
			_ = session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: beat, Message: "waiting for the tester, or for the tool"})
		}
	}
}
