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

// A way is a transport and a protocol version.
type way struct{ transport, version string }

const (
	withSessions    = "2025-11-25"
	withoutSessions = "2026-07-28"
)

func everyWay(t *testing.T, test func(*testing.T, way)) {
	for _, w := range []way{{"stream", withSessions}, {"stream", withoutSessions}, {"http", withSessions},
		{"http", withoutSessions}, {"sse", withSessions}} {
		t.Run(w.transport+"/"+w.version, func(t *testing.T) { test(t, w) })
	}
}

// A guest is an MCP client of the rig's agent.
type guest struct {
	*rig
	session *mcp.ClientSession
	vanish  func() // cuts its connections without a word
}

func (r *rig) guest() *guest { return r.guestBy(way{"stream", withSessions}, nil) }

func (r *rig) guestBy(w way, options *mcp.ClientOptions) *guest {
	return r.guestNamed("visitor", w, options)
}

func (r *rig) guestNamed(name string, w way, options *mcp.ClientOptions) *guest {
	r.Helper()
	g := &guest{rig: r}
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

// A told is what a call returned. A protocol error is its text too.
type told struct {
	text   string
	failed bool
}

func (g *guest) callIn(ctx context.Context, tool string, arguments any) told {
	result, err := g.session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		return told{"protocol error: " + err.Error(), true}
	}
	return told{result.Content[0].(*mcp.TextContent).Text, result.IsError}
}

func (g *guest) call(tool string, arguments any) told { return g.callIn(g.Context(), tool, arguments) }

func (g *guest) read(tool string, arguments any) string {
	g.Helper()
	got := g.call(tool, arguments)
	if got.failed {
		g.Fatalf("%s: %s", tool, got.text)
	}
	return got.text
}

func (g *guest) start(ctx context.Context, tool string, arguments any) <-chan told {
	result := make(chan told, 1)
	go func() { result <- g.callIn(ctx, tool, arguments) }()
	return result
}

// decided makes a call, and answers its card.
func (g *guest) decided(cards <-chan *events.Card, d events.Decision, tool string, arguments any) (*events.Card, told) {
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

func (g *guest) tools() map[string]*mcp.Tool {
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
