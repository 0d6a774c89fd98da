//go:build unix

package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"belay/internal/demo"
	"belay/internal/demo/standin"
)

// A server is a running belay, mostly belay serve.
type server struct {
	*testing.T
	command  *exec.Cmd
	in       io.WriteCloser
	out, log <-chan string
}

func startServer(t *testing.T, home string, args ...string) server {
	return start(t, commandIn(home, "belay", append([]string{"serve"}, args...)...))
}

func start(t *testing.T, command *exec.Cmd) server {
	in, err := command.StdinPipe()
	must(t, err)
	lines := func(r io.ReadCloser, err error) <-chan string {
		must(t, err)
		all := make(chan string, 1000)
		go func() {
			defer close(all)
			for scanner := bufio.NewScanner(r); scanner.Scan(); {
				all <- scanner.Text()
			}
		}()
		return all
	}
	s := server{t, command, in, lines(command.StdoutPipe()), lines(command.StderrPipe())}
	must(t, command.Start())
	t.Cleanup(func() { _ = command.Process.Kill(); _ = command.Wait() })
	return s
}

// await returns the groups of the next line that matches.
func (s server) await(lines <-chan string, pattern string) []string {
	s.Helper()
	var passed []string
	for timeout := time.After(time.Minute); ; {
		select {
		case line, more := <-lines:
			if match := regexp.MustCompile(pattern).FindStringSubmatch(line); match != nil {
				return match
			}
			if passed = append(passed, line); more {
				continue
			}
		case <-timeout:
		}
		s.Fatalf("waited in vain for %s, and got %q", pattern, passed)
	}
}

func (s server) url() string { return s.await(s.log, `listens at (\S+)/mcp`)[1] }

func (s server) says(members string) {
	_, err := io.WriteString(s.in, `{"jsonrpc":"2.0",`+members+"}\n")
	must(s.T, err)
}

func (s server) opens(name string) {
	s.says(`"id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"` + name + `","version":"1"}}`)
	s.await(s.out, `"id":0,"result"`)
	s.says(`"method":"notifications/initialized"`)
}

func (s server) calls(id int, tool string, arguments map[string]any) {
	text, err := json.Marshal(arguments)
	must(s.T, err)
	s.says(fmt.Sprintf(`"id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s}`, id, tool, text))
}

func startShop(t *testing.T) *demo.Demo {
	d, err := demo.Start(standin.Options{})
	must(t, err)
	t.Cleanup(func() { _ = d.Close() })
	return d
}

func search(d *demo.Demo, word string) map[string]any {
	return map[string]any{"content": "GET /search?q=" + word + " HTTP/1.1\r\n\r\n", "targetHostname": d.Target.Host, "targetPort": d.Target.Port, "usesHttps": false}
}

func sentOnly(t *testing.T, d *demo.Demo, word string) {
	t.Helper()
	if sent := d.Burp.Sent(); len(sent) != 1 || !strings.HasPrefix(string(sent[0].Request), "GET /search?q="+word+" ") {
		t.Errorf("Burp got %q", sent)
	}
}

func TestServeFollowsBurpAndEndsOnASignal(t *testing.T) {
	t.Parallel()
	for _, args := range [][]string{{"--stdio"}, {"--listen", "0"}} {
		s := startServer(t, t.TempDir(), append(args, "--burp", startShop(t).Burp.URL())...)
		s.await(s.log, "New finding.* See belay findings")
		must(t, s.command.Process.Signal(syscall.SIGTERM))
		if line, more := <-s.out; more {
			t.Errorf("stdout has %q", line)
		}
		must(t, s.command.Wait())
	}
}

func TestEachBadRequestGetsOneError(t *testing.T) {
	t.Parallel()
	s := startServer(t, t.TempDir(), "--stdio", "--burp", "off")
	s.opens("careless")
	s.says(`"method":"ping","params":{"x":"` + strings.Repeat("a", 5<<20) + `"},"id":1`)
	s.await(s.out, `"id":1,"error".*limit`)
	_, err := io.WriteString(s.in, `[{"jsonrpc":"2.0","id":2,"method":"ping"}]`)
	must(t, errors.Join(err, s.in.Close()))
	s.await(s.out, "batches")
	if line, more := <-s.out; more {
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
	s.await(s.log, "(?i)refused.*origin")
	must(t, s.command.Process.Signal(os.Interrupt))
	rest := 0
	for range s.log {
		rest++
	}
	if rest > 2 { // the count of those left out, and the end
		t.Errorf("%d more lines", rest)
	}
}

func TestAClientGetsCardsInAPaneThatOpensLater(t *testing.T) {
	t.Parallel()
	for _, external := range []bool{false, true} {
		t.Run(fmt.Sprint("external=", external), func(t *testing.T) {
			t.Parallel()
			d := startShop(t)
			home := writeSettings(t, fmt.Sprintf("backend = 'rules'\n[serve]\nenabled = true\nlisten = '127.0.0.1:0'\nexternal = %t\n", external))
			s := startServer(t, home, "--stdio", "--burp", d.Burp.URL(), "--unsafe")
			s.opens("my-coder")
			s.await(s.log, "New finding")
			s.calls(1, "http1_request", search(d, "early"))
			s.await(s.out, `"id":1,.*/serve.*"isError":true`)

			p := openPane(t, 120, 40, home, "--burp", d.Burp.URL(), "--unsafe")
			s.await(s.log, "relaying to the pane.*--burp, --unsafe")
			s.await(s.out, "list_changed")
			p.sees("Burp ● 20") // the relay has let go of the link
			s.calls(2, "http1_request", search(d, "cancelled"))
			p.sees("my-coder", "q=cancelled")
			s.says(`"method":"notifications/cancelled","params":{"requestId":2}`)
			p.sees("withdrawn")
			s.calls(3, "http1_request", search(d, "approved"))
			p.sees("q=approved")
			p.answers("y")
			s.await(s.out, `"id":3,.*200`)
			s.calls(4, "http1_request", search(d, "open"))
			p.sees("q=open")
			p.tmux("kill-server")
			s.await(s.out, `"id":4,.*the pane closed`)
			s.await(s.log, "the pane closed")
			s.calls(5, "proxy_http_history", map[string]any{})
			s.await(s.out, `"id":5,.*q=approved`)
			sentOnly(t, d, "approved")
		})
	}
}

func TestAStrictClientIsKeptFromALooserPane(t *testing.T) {
	t.Parallel()
	home := writeSettings(t, "backend = 'rules'\n[serve]\nenabled = true\nlisten = '127.0.0.1:0'\n")
	p := openPane(t, 120, 40, home, "--burp", "off")
	s := startServer(t, home, "--stdio", "--burp", "off", "--mode", "strict")
	s.await(s.log, "not relaying.*BALANCED")
	p.sends("/mode strict")
	s.await(s.log, "^belay: relaying")
}
