package mcpclient_test

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"belay/mcpclient"
)

func streamable(server *mcp.Server, o *mcp.StreamableHTTPOptions) http.HandlerFunc {
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, o).ServeHTTP
}

func piped(server *mcp.Server) func(context.Context) (io.ReadWriteCloser, error) {
	return func(context.Context) (io.ReadWriteCloser, error) {
		ours, theirs := net.Pipe()
		_, err := server.Connect(context.Background(), &mcp.IOTransport{Reader: theirs, Writer: theirs}, nil)
		return ours, err
	}
}

// goRun runs a subtest that mostly waits. Unlike t.Parallel, it is not limited by the number of processors.
func goRun(t *testing.T, subtests *sync.WaitGroup, name string, test func(*testing.T)) {
	subtests.Go(func() { t.Run(name, test) })
}

func everyTransport(t *testing.T, test func(*testing.T, *mcp.Server, *mcpclient.Client)) {
	var subtests sync.WaitGroup
	defer subtests.Wait()
	for _, name := range []string{"pipes", "streamable", "plain JSON", "fallback"} {
		goRun(t, &subtests, name, func(t *testing.T) {
			server, o := paged(), mcpclient.Options{Transport: mcpclient.Either, Token: token("right"), MaxMessage: 1 << 20}
			switch name {
			case "pipes":
				o.Start = piped(server)
			case "fallback":
				o.Endpoint = serve(t, requireToken(mcp.NewSSEHandler(func(*http.Request) *mcp.Server { return server }, nil)))
			default:
				o.Endpoint = serve(t, requireToken(streamable(server, &mcp.StreamableHTTPOptions{JSONResponse: name == "plain JSON"})))
			}
			test(t, server, open(t, o))
		})
	}
}

func add(server *mcp.Server, name string, handle mcp.ToolHandler) {
	server.AddTool(&mcp.Tool{Name: name, InputSchema: map[string]any{"type": "object"}}, handle)
}

func wantEcho(t *testing.T, client *mcpclient.Client) {
	t.Helper()
	if result, err := client.Call(t.Context(), "echo0", map[string]any{"a": 1}); err != nil || result.Text != `{"a":1}` {
		t.Fatalf("got %+v, %v", result, err)
	}
}

func TestFollowSeesChangesAndReconnects(t *testing.T) {
	t.Parallel()
	everyTransport(t, func(t *testing.T, server *mcp.Server, client *mcpclient.Client) {
		counts := make(chan int, 100)
		go client.WatchTools(func(tools []mcpclient.Tool, _ error) bool { counts <- len(tools); return true })
		await := func(want int) {
			for count := -1; count != want; {
				select {
				case count = <-counts:
				case <-time.After(20 * time.Second):
					t.Fatalf("never saw %d tools", want)
				}
			}
		}
		await(5)
		addEcho(server, "late")
		await(6)
		for session := range server.Sessions() {
			_ = session.Close()
		}
		await(0)
		await(6)
		wantEcho(t, client)
	})
}

func TestFollowReportsAProgramThatEndsJustAfterAChange(t *testing.T) {
	server, reports := paged(), make(chan error, 100)
	go open(t, mcpclient.Options{Start: piped(server)}).WatchTools(func(_ []mcpclient.Tool,
		err error) bool {
		reports <- err
		return true
	})
	if err := <-reports; err != nil {
		t.Fatal(err)
	}
	addEcho(server, "late")
	time.Sleep(80 * time.Millisecond) // By now the client has the announcement, and pauses before it lists again.
	for session := range server.Sessions() {
		_ = session.Close()
	}
	for err := error(nil); err == nil; {
		select {
		case err = <-reports:
		case <-time.After(20 * time.Second):
			t.Fatal("its end was never reported")
		}
	}
}

func TestEveryKindOfAnswer(t *testing.T) {
	t.Parallel()
	everyTransport(t, func(t *testing.T, server *mcp.Server, client *mcpclient.Client) {
		add(server, "mixed", func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{StructuredContent: map[string]any{"a": "<b>"}, Content: []mcp.Content{
				&mcp.ImageContent{MIMEType: "image/png", Data: []byte("abc")},
				&mcp.EmbeddedResource{Resource: &mcp.ResourceContents{URI: "note:1", Text: "hello"}},
			}}, nil
		})
		add(server, "refuses", func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return nil, &jsonrpc.Error{Code: -32000, Message: "not today"}
		})
		var floods atomic.Int32
		add(server, "floods", func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			floods.Add(1)
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: strings.Repeat("x", 2<<20)}}}, nil
		})
		for tool, want := range map[string]mcpclient.Result{
			"mixed":   {Text: "[image/png, 3 bytes, not shown]\n[resource note:1]\nhello\n" + `{"a":"<b>"}`},
			"refuses": {Text: "not today", IsError: true},
		} {
			if got, err := client.Call(t.Context(), tool, nil); got != want || err != nil {
				t.Errorf("%s: got %+v, %v", tool, got, err)
			}
		}
		_, err := client.Call(t.Context(), "floods", nil)
		wantFailure(t, err, mcpclient.ErrLost)
		wantEcho(t, client)
		if floods.Load() != 1 {
			t.Errorf("the call ran %d times", floods.Load())
		}
	})
}

func TestServerOfTheNewestProtocolOnly(t *testing.T) {
	t.Parallel()
	server := mcp.NewServer(&mcp.Implementation{Name: "new"}, &mcp.ServerOptions{SupportedProtocolVersions: []string{"2026-07-28"}})
	addEcho(server, "echo0")
	wantEcho(t, open(t, mcpclient.Options{Start: piped(server)}))
	wantEcho(t, open(t, mcpclient.Options{
		Transport: mcpclient.Either, Endpoint: serve(t, streamable(server, &mcp.StreamableHTTPOptions{Stateless: true})),
	}))
}

func TestStreamableWantsItsToken(t *testing.T) {
	t.Parallel()
	err := open(t, mcpclient.Options{Transport: mcpclient.Either,
		Endpoint: serve(t, requireToken(streamable(paged(), nil)))}).Ping(t.Context())
	wantFailure(t, err, mcpclient.ErrUnauthorized)
}

// A broken answer is resumed by a GET, and a 404 to that does not mean that the call never ran.
func TestCallIsNotRepeatedWhenItsStreamCannotBeResumed(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	others := streamable(paged(), nil)
	client := open(t, mcpclient.Options{Transport: mcpclient.Streamable,
		Endpoint: serve(t, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			r.Body = io.NopCloser(strings.NewReader(string(body)))
			switch {
			case r.Method == http.MethodGet:
				http.NotFound(w, r)
			case strings.Contains(string(body), "tools/call"):
				calls.Add(1)
				stream("id: 1\nretry: 1\ndata:\n\n")(w, r)
			default:
				others(w, r)
			}
		})})
	_, err := client.Call(t.Context(), "echo0", nil)
	wantFailure(t, err, mcpclient.ErrLost)
	if calls.Load() != 1 {
		t.Errorf("the call was posted %d times", calls.Load())
	}
}

// A blockedPipe stops taking writes once it has seen a call.
type blockedPipe struct {
	io.ReadWriteCloser
	reached context.CancelFunc
	until   <-chan struct{}
}

func (d blockedPipe) Write(p []byte) (int, error) {
	if strings.Contains(string(p), "tools/call") {
		d.reached()
		<-d.until
	}
	return d.ReadWriteCloser.Write(p)
}

func TestCallStuckInAPipeCanBeCancelled(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	client := open(t, mcpclient.Options{Start: func(ctx context.Context) (io.ReadWriteCloser, error) {
		pipes, err := piped(paged())(ctx)
		return blockedPipe{pipes, cancel, t.Context().Done()}, err
	}})
	if _, err := client.Call(ctx, "echo0", nil); !errors.Is(err, mcpclient.ErrLost) {
		t.Errorf("got %v", err)
	}
}
