package mcpserver

import (
	"context"
	"time"

	"belay/internal/wait"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// progressInterval is how often a client that asked for progress gets some, so that it does not give up on a call that
// waits for the tester.
const progressInterval = 10 * time.Second

// call is the handler of every tool. The call is cancelled when its connection or its POST ends.
func (s *Server) call(ctx context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	c := connectionOf(ctx)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.ctx, cancel)()
	defer context.AfterFunc(s.contextOfPost(c.ctx, call), cancel)()
	if token := call.Params.GetProgressToken(); token != nil {
		go reportProgress(ctx, call.Session, token)
	}
	request := requestOf(call)
	switch {
	case call.Params.RequestState != "":
		return s.resumeCall(ctx, call)
	case !canElicit(call.ClientCapabilities()):
	case call.ProtocolVersion() >= sessionlessVersion:
		return s.callSessionless(ctx, c, request), nil
	default:
		request.Elicit = elicitOver(call.Session)
	}
	return resultOf(c.caller.Call(ctx, request)), nil
}

// callUnknown refuses a call of a tool that does not exist. The host still gets the call, since it logs every one.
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
	for count := 1.0; wait.For(ctx, progressInterval) == nil; count++ {
		_ = session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{
			ProgressToken: token, Progress: count, Message: "waiting for the tester, or for the tool",
		})
	}
}
