package tooltest

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/seeded"
)

const (
	// FineResponse is a response with nothing of note in it.
	FineResponse = "HTTP/1.1 200 OK\r\n\r\nfine"
	// Marker is a pattern for Find that matches a marker with a handle.
	Marker = `(\[[A-Z_]+:\w{10}\])`
)

// StrongToken returns a secret that no model could guess. It is the same for the same name.
func StrongToken(name string) string { return "t7" + strings.ToLower(seeded.Token(name)) + "4x9" }

// Capture stores an exchange with a host over TLS, and returns its id.
func (b *Bench) Capture(host, request, response string) int64 {
	b.Helper()
	return b.Add(httpmsg.Exchange{
		Target: httpmsg.Target{Host: host, Port: 443, TLS: true}, Source: httpmsg.FromHAR,
		Request: []byte(request), Response: []byte(response),
	})
}

// Add stores an exchange, and returns its id.
func (b *Bench) Add(x httpmsg.Exchange) int64 {
	b.Helper()
	id, err := b.Store.Exchanges.Add(b.Context(), x)
	b.Must(err)
	return id
}

// Import stores an exchange with the demo's site as a file would, and returns its id.
func (b *Bench) Import(x httpmsg.Exchange) int64 {
	b.Helper()
	x.Target = b.Demo.Target
	x.Source = httpmsg.FromHAR
	stored, err := b.Store.Exchanges.NewImporter(nil).Add(b.Context(), []httpmsg.Exchange{x})
	b.Must(err)
	return stored.IDs[0]
}

// CookieOf returns the real value of the session cookie in one of the shop's requests.
func (b *Bench) CookieOf(id int64) string {
	b.Helper()
	x, err := b.Store.Exchanges.Get(b.Context(), id)
	b.Must(err)
	return strings.TrimPrefix(httpmsg.Parse(x.Request).Get("Cookie"), "sid=")
}

// Findings returns the stored findings.
func (b *Bench) Findings() []finding.Finding {
	b.Helper()
	all, err := b.Store.Findings.All(b.Context())
	b.Must(err)
	return all
}

// Record stores findings.
func (b *Bench) Record(all ...finding.Finding) {
	b.Helper()
	_, _, err := b.Store.Findings.Record(b.Context(), all...)
	b.Must(err)
}

// Request returns a GET request to the demo's site.
func (b *Bench) Request(path string) []byte {
	return fmt.Appendf(nil, "GET %s HTTP/1.1\r\nHost: %s\r\n\r\n", path, b.Demo.Target.Authority())
}

// ToSite returns arguments that have the demo's site as their target, and more.
func (b *Bench) ToSite(more map[string]any) map[string]any {
	return With(map[string]any{"targetHostname": b.Demo.Target.Host, "targetPort": b.Demo.Target.Port, "usesHttps": false}, more)
}

// Raw returns the arguments of a raw request to the demo's site.
func (b *Bench) Raw(content string) map[string]any {
	return b.ToSite(map[string]any{"content": content})
}

// Get is Raw for a GET request.
func (b *Bench) Get(path string) map[string]any { return b.Raw("GET " + path + " HTTP/1.1\r\n\r\n") }

// With adds more to arguments, and returns them.
func With(arguments, more map[string]any) map[string]any {
	maps.Copy(arguments, more)
	return arguments
}

// LastSent returns the last request that Burp got.
func (b *Bench) LastSent() httpmsg.Message {
	sent := b.Demo.Burp.Sent()
	return httpmsg.Parse(sent[len(sent)-1].Request)
}

// LastBurpCall returns the name and the arguments of the last tool that Burp ran, as text.
func (b *Bench) LastBurpCall() string {
	all := b.Demo.Burp.Calls("")
	return fmt.Sprint(all[len(all)-1])
}

// NotesServer returns an MCP server whose one tool, echo, returns its arguments.
func NotesServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "notes"}, nil)
	AddTool(server, mcp.Tool{Name: "echo", Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}}, Echo)
	return server
}

// AddTool adds a tool to an MCP server. A tool with the name "fails" marks its answer as an error.
func AddTool(server *mcp.Server, tool mcp.Tool, answer func(ctx context.Context, arguments string) string) {
	if tool.InputSchema == nil {
		tool.InputSchema = map[string]any{"type": "object"}
	}
	server.AddTool(&tool, func(ctx context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		content := &mcp.TextContent{Text: answer(ctx, string(r.Params.Arguments))}
		return &mcp.CallToolResult{Content: []mcp.Content{content}, IsError: tool.Name == "fails"}, nil
	})
}

// Echo is an answer for AddTool that returns the arguments.
func Echo(_ context.Context, arguments string) string { return arguments }

// Always returns an answer for AddTool that never changes.
func Always(text string) func(context.Context, string) string {
	return func(context.Context, string) string { return text }
}

// Serve serves an MCP server until the test ends, and returns its URL.
func Serve(t testing.TB, server *mcp.Server) string {
	web := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	t.Cleanup(web.Close)
	return web.URL
}

// Must ends the test at an error.
func (b *Bench) Must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// WantSent checks how many requests Burp has got.
func (b *Bench) WantSent(count int) {
	b.Helper()
	if sent := len(b.Demo.Burp.Sent()); sent != count {
		b.Errorf("%d requests were sent, not %d", sent, count)
	}
}

// WantIn checks that a text holds each part.
func (b *Bench) WantIn(text string, parts ...string) {
	b.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			b.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

// WantMatch checks that a text matches each pattern.
func (b *Bench) WantMatch(text string, patterns ...string) {
	b.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(text) {
			b.Errorf("%s does not match:\n%s", pattern, text)
		}
	}
}

// varying matches what differs from run to run, and so holds any short text now and then: aliases, handles, ports and times.
var varying = regexp.MustCompile(`host-[0-9a-f]{12}|:[a-z2-7]{10}\]|\d{5,}`)

// WantNotIn checks that a text holds none of the parts. For a short part, it overlooks what varies from run to run.
func (b *Bench) WantNotIn(text string, parts ...string) {
	b.Helper()
	for _, part := range parts {
		searched := text
		if len(part) <= 5 {
			searched = varying.ReplaceAllString(text, "…")
		}
		if i := strings.Index(searched, part); i >= 0 {
			b.Errorf("%q should not be in: …%s…", part, searched[max(0, i-100):min(len(searched), i+100)])
		}
	}
}
