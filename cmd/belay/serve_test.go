//go:build unix

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

func startServer(t *testing.T, home string, args ...string) childProcess {
	return start(t, commandIn(home, "belay", append([]string{"serve"}, args...)...))
}

func (s childProcess) url() string { return s.await(s.stderr, `listens at (\S+)/mcp`)[1] }

// sendsRPC writes a JSON-RPC message with these members to standard input.
func (s childProcess) sendsRPC(members string) {
	_, err := io.WriteString(s.stdin, `{"jsonrpc":"2.0",`+members+"}\n")
	must(s.T, err)
}

// initializes does the handshake of an MCP client with this name.
func (s childProcess) initializes(name string) {
	client := `"clientInfo":{"name":"` + name + `","version":"1"}`
	s.sendsRPC(`"id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},` + client + `}`)
	s.await(s.stdout, `"id":0,"result"`)
	s.sendsRPC(`"method":"notifications/initialized"`)
}

func (s childProcess) callsTool(id int, tool string, arguments map[string]any) {
	text, err := json.Marshal(arguments)
	must(s.T, err)
	s.sendsRPC(fmt.Sprintf(`"id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s}`, id, tool, text))
}

func TestServeFollowsBurpAndEndsOnASignal(t *testing.T) {
	t.Parallel()
	for _, args := range [][]string{{"--stdio"}, {"--listen", "0"}} {
		s := startServer(t, t.TempDir(), append(args, "--burp", startShop(t).Burp.URL())...)
		s.await(s.stderr, "New finding.* See belay findings")
		must(t, s.command.Process.Signal(syscall.SIGTERM))
		if line, more := <-s.stdout; more {
			t.Errorf("stdout has %q", line)
		}
		must(t, s.command.Wait())
	}
}

func TestEachBadRequestGetsOneError(t *testing.T) {
	t.Parallel()
	s := startServer(t, t.TempDir(), "--stdio", "--burp", "off")
	s.initializes("careless")
	s.sendsRPC(`"method":"ping","params":{"x":"` + strings.Repeat("a", 5<<20) + `"},"id":1`)
	s.await(s.stdout, `"id":1,"error".*limit`)
	_, err := io.WriteString(s.stdin, `[{"jsonrpc":"2.0","id":2,"method":"ping"}]`)
	must(t, errors.Join(err, s.stdin.Close()))
	s.await(s.stdout, "batches")
	if line, more := <-s.stdout; more {
		t.Errorf("then came %s", line)
	}
	must(t, s.command.Wait())
}

func TestServeShowsRefusalsOnce(t *testing.T) {
	t.Parallel()
	s := startServer(t, t.TempDir(), "--burp", "off", "--listen", "0")
	url := s.url()
	for range 20 {
		must(t, exec.Command(program(t, "curl"), "-s", "--noproxy", "*", "-H", "Origin: https://other.example", url+"/mcp").Run())
	}
	s.await(s.stderr, "(?i)refused.*origin")
	must(t, s.command.Process.Signal(os.Interrupt))
	rest := 0
	for range s.stderr {
		rest++
	}
	if rest > 2 { // the count of those left out, and the end
		t.Errorf("%d more lines", rest)
	}
}

// servingSettings make a pane serve MCP on a free port. More keys of [serve] may follow.
const servingSettings = "backend = 'rules'\n[serve]\nenabled = true\nlisten = '127.0.0.1:0'\n"

func TestAClientGetsCardsInAPaneThatOpensLater(t *testing.T) {
	t.Parallel()
	for _, external := range []bool{false, true} {
		t.Run(fmt.Sprint("external=", external), func(t *testing.T) {
			t.Parallel()
			d := startShop(t)
			home := writeSettings(t, servingSettings+fmt.Sprintf("external = %t\n", external))
			s := startServer(t, home, "--stdio", "--burp", d.Burp.URL(), "--unsafe")
			s.initializes("my-coder")
			s.await(s.stderr, "New finding")
			s.callsTool(1, "http1_request", searchArguments(d, "early"))
			s.await(s.stdout, `"id":1,.*/serve.*"isError":true`)

			p := openPane(t, 120, 40, home, "--burp", d.Burp.URL(), "--unsafe")
			s.await(s.stderr, "relaying to the pane.*--burp, --unsafe")
			s.await(s.stdout, "list_changed")
			p.sees("Burp ● 20") // so the relay has released the link to Burp
			s.callsTool(2, "http1_request", searchArguments(d, "cancelled"))
			p.sees("my-coder", "q=cancelled")
			s.sendsRPC(`"method":"notifications/cancelled","params":{"requestId":2}`)
			p.sees("withdrawn")
			s.callsTool(3, "http1_request", searchArguments(d, "approved"))
			p.sees("q=approved")
			p.answers("y")
			s.await(s.stdout, `"id":3,.*200`)
			s.callsTool(4, "http1_request", searchArguments(d, "open"))
			p.sees("q=open")
			p.tmux("kill-server")
			s.await(s.stdout, `"id":4,.*the pane closed`)
			s.await(s.stderr, "the pane closed")
			s.callsTool(5, "proxy_http_history", map[string]any{})
			s.await(s.stdout, `"id":5,.*q=approved`)
			wantOnlySearch(t, d, "approved")
		})
	}
}

func TestAStrictClientIsKeptFromALooserPane(t *testing.T) {
	t.Parallel()
	home := writeSettings(t, servingSettings)
	p := openPane(t, 120, 40, home, "--burp", "off")
	s := startServer(t, home, "--stdio", "--burp", "off", "--mode", "strict")
	s.await(s.stderr, "not relaying.*BALANCED")
	p.sends("/mode strict")
	s.await(s.stderr, "^belay: relaying")
}
