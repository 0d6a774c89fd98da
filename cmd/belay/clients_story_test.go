//go:build unix

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"belay/internal/porttest"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// servedAt returns the last address that the pane has announced.
func (p pane) servedAt() string {
	p.Helper()
	p.sees("MCP ●", "/mcp")
	all := regexp.MustCompile(`http://\S+/mcp`).FindAllString(p.screen(), -1)
	return all[len(all)-1]
}

// callFromNewClient has a new client make a call, and delivers its result or error as text.
func (p pane) callFromNewClient(ctx context.Context, name, url, tool string, arguments map[string]any) <-chan string {
	p.Helper()
	client := mcp.NewClient(&mcp.Implementation{Name: name, Version: "1"}, nil)
	session, err := client.Connect(p.Context(), &mcp.StreamableClientTransport{Endpoint: url, MaxRetries: -1}, nil)
	must(p.T, err)
	p.Cleanup(func() { _ = session.Close() })
	answer := make(chan string, 1)
	go func() {
		result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: arguments})
		text, _ := json.Marshal(result)
		answer <- fmt.Sprint(string(text), err)
	}()
	return answer
}

func TestThePaneDecidesForMCPClients(t *testing.T) {
	t.Parallel()
	for _, width := range []int{50, 120} {
		t.Run(fmt.Sprint(width), func(t *testing.T) {
			t.Parallel()
			home := writeSettings(t, fmt.Sprintf("[serve]\nenabled = true\nlisten = %q\n", porttest.Free(t)))
			p := openPane(t, width, 30, home, "--demo")
			p.sends("/serve")
			p.sees("the MCP server is off") // whatever the setting says
			p.sends("/serve on")
			url := p.servedAt()
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			p.callFromNewClient(ctx, "fickle", url, "exchange_replay", map[string]any{"id": 14, "path": "/api/orders/1"})
			p.sees(`MCP client "fickle"`)
			arguments := map[string]any{"id": 14, "path": "/api/orders/1042"}
			answer := p.callFromNewClient(t.Context(), "coder\x1b[2J", url, "exchange_replay", arguments)
			p.sees("2 cards")
			cancel()
			p.sees(`withdrawn, not run: "fickle"`, `MCP client "coder\x1b[2J"`, "GET /api/orders/1042", "1 card",
				"Type a letter, then Enter")
			time.Sleep(readingTime) // a Tab that comes with the card does not count
			p.presses("Tab")
			p.sees("Press a letter")
			p.presses("y")
			p.sees(`you approved once: "coder`, " 21")
			if got := <-answer; !strings.Contains(got, "bob") || !strings.Contains(got, "[STRIPPED:") {
				t.Errorf("the client got %s", got)
			}
			p.sends("/serve off")
			p.seesNo("MCP ●")
			if conn, err := net.Dial("tcp", strings.Split(url, "/")[2]); err == nil {
				_ = conn.Close()
				t.Error("the port is still open")
			}
		})
	}
}

func TestThePanesServerFailsMovesAndYields(t *testing.T) {
	t.Parallel()
	squatter := httptest.NewServer(http.NotFoundHandler())
	defer squatter.Close()
	home := writeSettings(t, fmt.Sprintf("[serve]\nenabled = true\nlisten = %q\n", squatter.Listener.Addr()))
	args := []string{"--burp", "off", "--backend", "rules"}
	p := openPane(t, 100, 50, home, args...)
	p.sees("MCP failed", "the MCP server failed")
	p.sends("/serve on")
	p.sees("another port ×2")
	p.sends("/serve 0")
	p.servedAt()
	p.sends("/serve 0.0.0.0:0")
	p.sees("not a loopback address", "MCP ●")
	p.presses("C-u")
	address := porttest.Free(t)
	p.sends("/serve " + address)
	p.sees("http://"+address+"/mcp", "belay serve --stdio --engagement")

	successor := openPane(t, 50, 30, home, args...)
	successor.sees("MCP ✗")
	successor.sends("/serve " + address)
	successor.sees("MCP ●")
	p.sees("the MCP server is off: another belay on this engagement took over")
}
