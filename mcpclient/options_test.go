package mcpclient_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"belay/mcpclient"
)

func open(t *testing.T, o mcpclient.Options) *mcpclient.Client {
	t.Helper()
	client, err := mcpclient.New(o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = client.Close() })
	return client
}

// paged has five tools, two to a page. Each echoes its arguments.
func paged() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "paged"}, &mcp.ServerOptions{PageSize: 2})
	for i := range 5 {
		addEcho(server, fmt.Sprint("echo", i))
	}
	return server
}

func addEcho(server *mcp.Server, name string) {
	add(server, name, func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(r.Params.Arguments)}}}, nil
	})
}

func token(text string) func(context.Context) (string, error) {
	return func(context.Context) (string, error) { return text, nil }
}

func requireToken(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer right" {
			http.Error(w, "who?", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	}
}

func TestTokenTLSAndHook(t *testing.T) {
	t.Parallel()
	server := httptest.NewTLSServer(requireToken(mcp.NewSSEHandler(func(*http.Request) *mcp.Server { return paged() }, nil)))
	t.Cleanup(server.Close)
	roots := x509.NewCertPool()
	roots.AddCert(server.Certificate())
	o := mcpclient.Options{Endpoint: server.URL, Token: token("right"), TLS: &tls.Config{RootCAs: roots}}
	client := open(t, o)
	if tools, err := client.Tools(t.Context()); err != nil || len(tools) != 5 || client.Ping(t.Context()) != nil {
		t.Errorf("got %v, %v", tools, err)
	}
	o.Token = token("wrong")
	err := open(t, o).Ping(t.Context())
	wantFailure(t, err, mcpclient.ErrUnauthorized)
	refusal := errors.New("taken")
	o.BeforeDial = func(_ context.Context, stream *url.URL) error { return fmt.Errorf("%s is %w", stream, refusal) }
	wantFailure(t, open(t, o).Ping(t.Context()), refusal)
}
