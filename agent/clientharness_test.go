package agent

import (
	"context"
	"io"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"belay/agent/events"
	"belay/config"
)

// A clientProtocol is a transport and a protocol version.
type clientProtocol struct{ transport, version string }

const (
	withSessions    = "2025-11-25"
	withoutSessions = "2026-07-28"
)

func everyProtocol(t *testing.T, test func(*testing.T, clientProtocol)) {
	for _, w := range []clientProtocol{{"stream", withSessions}, {"stream", withoutSessions}, {"http", withSessions},
		{"http", withoutSessions}, {"sse", withSessions}} {
		t.Run(w.transport+"/"+w.version, func(t *testing.T) { test(t, w) })
	}
}

// A mcpClient is an MCP client of the rig's agent.
type mcpClient struct {
	*rig
	session *mcp.ClientSession
	vanish  func() // cuts its connections without a word
}

func (r *rig) client() *mcpClient { return r.clientBy(clientProtocol{"stream", withSessions}, nil) }

func (r *rig) clientBy(w clientProtocol, options *mcp.ClientOptions) *mcpClient {
	return r.clientNamed("visitor", w, options)
}

func (r *rig) clientNamed(name string, w clientProtocol, options *mcp.ClientOptions) *mcpClient {
	r.Helper()
	g := &mcpClient{rig: r}
	var transport mcp.Transport
	switch w.transport {
	case "stream":
		in, toServer := io.Pipe()
		fromServer, out := io.Pipe()
		go func() {
			_ = out.CloseWithError(r.agent.Gateway.ServeStream(r.Context(), in, out))
			_ = in.Close()
		}()
		transport, g.vanish = &mcp.IOTransport{Reader: fromServer, Writer: toServer}, func() { _ = toServer.Close() }
	case "http":
		web := httptest.NewServer(r.agent.Gateway.Protocol(r.Context()).Streamable())
		r.Cleanup(web.Close)
		transport, g.vanish = &mcp.StreamableClientTransport{Endpoint: web.URL, MaxRetries: -1}, func() {
			_ = web.Listener.Close()
			web.CloseClientConnections()
		}
	case "sse":
		web := httptest.NewServer(r.agent.Gateway.Protocol(r.Context()).SSE())
		r.Cleanup(web.Close)
		transport, g.vanish = &mcp.SSEClientTransport{Endpoint: web.URL}, web.CloseClientConnections
	}
	var err error
	g.session, err = mcp.NewClient(&mcp.Implementation{Name: name}, options).Connect(r.Context(), transport,
		&mcp.ClientSessionOptions{ProtocolVersion: w.version})
	r.must(err)
	if got := g.session.InitializeResult().ProtocolVersion; got != w.version {
		r.Fatalf("the protocol is %s", got)
	}
	r.Cleanup(func() { _ = g.session.Close() })
	return g
}

// A clientResult is what a call returned. A protocol error is its text too.
type clientResult struct {
	text   string
	failed bool
}

func (g *mcpClient) callIn(ctx context.Context, tool string, arguments any) clientResult {
	result, err := g.session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		return clientResult{"protocol error: " + err.Error(), true}
	}
	return clientResult{result.Content[0].(*mcp.TextContent).Text, result.IsError}
}

func (g *mcpClient) call(tool string, arguments any) clientResult {
	return g.callIn(g.Context(), tool, arguments)
}

func (g *mcpClient) read(tool string, arguments any) string {
	g.Helper()
	got := g.call(tool, arguments)
	if got.failed {
		g.Fatalf("%s: %s", tool, got.text)
	}
	return got.text
}

func (g *mcpClient) start(ctx context.Context, tool string, arguments any) <-chan clientResult {
	result := make(chan clientResult, 1)
	go func() { result <- g.callIn(ctx, tool, arguments) }()
	return result
}

// decided makes a call, and answers its card.
func (g *mcpClient) decided(cards <-chan *events.Card, d events.Decision, tool string,
	arguments any) (*events.Card, clientResult) {
	g.Helper()
	result := g.start(g.Context(), tool, arguments)
	select {
	case card := <-cards:
		card.Decide(d)
		return card, arrives(g, result)
	case got := <-result:
		return nil, got
	}
}

func (g *mcpClient) tools() map[string]*mcp.Tool {
	g.Helper()
	list, err := g.session.ListTools(g.Context(), nil)
	g.must(err)
	all := map[string]*mcp.Tool{}
	for _, tool := range list.Tools {
		all[tool.Name] = tool
	}
	return all
}

func arrives[T any](t testing.TB, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(time.Minute):
		t.Fatal("nothing arrived")
	}
	return value
}

func (r *rig) awaitCards(count int) {
	r.Helper()
	for r.agent.Gateway.CardsWaiting() != count {
		arrives(r, r.agent.changed)
	}
}

func eliciting(s *config.Settings) { s.Serve.Elicitation = true }

// answering is a client whose user gives the next of the answers, and keeps the questions.
func answering(asked chan<- string, answers ...*mcp.ElicitResult) *mcp.ClientOptions {
	return &mcp.ClientOptions{ElicitationHandler: func(_ context.Context, r *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
		asked <- r.Params.Message
		next := answers[0]
		answers = answers[min(1, len(answers)-1):]
		return next, nil
	}}
}

func accept(approve bool) *mcp.ElicitResult {
	return &mcp.ElicitResult{Action: "accept", Content: object{"approve": approve}}
}
