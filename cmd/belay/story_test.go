//go:build unix

package main

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"belay/internal/demo/standin"
	"belay/internal/porttest"
	"belay/internal/samples"
)

func TestOneExchangeOfTheDemoIsReadAndProbed(t *testing.T) {
	t.Parallel()
	for _, size := range [][2]int{{40, 10}, {50, 30}, {120, 30}} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			t.Parallel()
			home := t.TempDir()
			p := openPane(t, size[0], size[1], home, "--demo")
			p.sees("BALANCED")
			p.sends("what is #14?")
			p.sees("╭ Read #")
			p.answers("y")
			p.sees("╭ Send 1 request", "GET /api/orders/1042", "in scope")
			p.answers("y")
			p.sees("╭ Check #")
			p.answers("n")
			p.sees("no result")
			p.sends("/mode strict")
			p.sees("STRICT")
			p.presses("Tab")
			p.sees("> #21 200")
			p.presses("Enter")
			p.sees("── request")
			p.presses("G")
			p.sees(`"owner": "bob"`)
			p.presses("C-c")
			p.until("the shell's screen, with echo on", func(string) bool {
				all := p.tmux("capture-pane", "-p", "-J", "-S", "-")
				return strings.Contains(all, "before\nexit 0") && strings.Contains(strings.Join(strings.Fields(all), " "), " echo ")
			})
			if written, _ := os.ReadDir(home); len(written) > 0 {
				t.Errorf("the demo wrote %v", written)
			}
		})
	}
}

func TestBurpStartsLateAndRestarts(t *testing.T) {
	t.Parallel()
	address := porttest.Free(t)
	p := openPane(t, 120, 20, t.TempDir(), "--burp", address, "--backend", "rules")
	p.sees("Burp down", "nothing answers")
	for restarts := range 2 {
		burp, err := standin.Start(standin.Options{Addr: address})
		must(t, err)
		for i := range restarts + 1 {
			burp.Add(fmt.Appendf(nil, "GET /page%d HTTP/1.1\r\nHost: shop.example\r\n\r\n", i), []byte("HTTP/1.1 204 No Content\r\n\r\n"))
		}
		p.sees(fmt.Sprintf("Burp ● %d", restarts+1), fmt.Sprintf("/page%d", restarts))
		must(t, burp.Close())
		p.sees("Burp down")
		porttest.WaitUntilClosed(t, address)
	}
}

func TestStoryOnRealLlamaServer(t *testing.T) {
	t.Parallel()
	d := startShop(t)
	send := func(cue, path string) string {
		const format = `%s=http1_request {"content": "GET %s HTTP/1.1\r\n\r\n", ` +
			`"targetHostname": %q, "targetPort": %d, "usesHttps": false}`
		return fmt.Sprintf(format, cue, path, d.Target.Host, d.Target.Port)
	}
	server := startLlama(t, "--call", send("first", "/search?q=yes"), "--call", send("second", "/search?q=no"))
	home := writeSettings(t, llamaSettings(server))
	p := openPane(t, 80, 40, home, "--burp", d.Burp.URL(), "--unsafe")
	p.sees("tiny (local)", "Burp ● 20")

	p.sends("hello @14")
	p.sees("+ #", "Hello from the tiny model. café ✓")
	p.sends("@first")
	p.sees("╭ Send 1 request", "GET /search?q=yes HTTP/1.1")
	p.answers("y")
	p.sees("✓ sent GET", "#21", "The tool has answered.")
	p.sends("@second")
	p.sees("GET /search?q=no HTTP/1.1")
	p.answers("n")
	p.sees("· denied ◆ tiny (local) The tool has answered.")
	if sent := d.Burp.Sent(); len(sent) != 1 || !strings.HasPrefix(string(sent[0].Request), "GET /search?q=yes ") {
		t.Errorf("Burp got %q", sent)
	}

	// This reply never ends, so only streaming can put it on the screen.
	p.sends("@loop")
	p.sees("› @loop ◆ tiny (local)")
	p.presses("Escape")
	p.sees("• stopped")
}

// llamaSettings chooses the server at a URL as the backend. More keys of that backend may follow.
func llamaSettings(url string) string {
	return fmt.Sprintf("backend = 'llama'\n[backends.llama]\nkind = 'openai-compatible'\nbase_url = '%s/v1'\nmodel = 'tiny'\n", url)
}

// startLlama serves a tiny model whose replies are chosen by cues, and returns its URL.
func startLlama(t *testing.T, cues ...string) string {
	command, address := llamaCommand(t, cues...)
	server := exec.CommandContext(t.Context(), command[0], command[1:]...)
	must(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() })
	waitUntil(t, "llama-server to be ready", func() bool {
		response, err := http.Get("http://" + address + "/health")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
	return "http://" + address
}

func llamaCommand(t *testing.T, cues ...string) (command []string, address string) {
	llama, dir := program(t, "llama-server"), t.TempDir()
	writeModel := exec.Command(program(t, "python3"), append([]string{samples.Path(t, "tools/tiny-model"), dir}, cues...)...)
	if out, err := writeModel.CombinedOutput(); err != nil {
		t.Fatalf("tiny-model: %v\n%s", err, out)
	}
	address = porttest.Free(t)
	host, port, _ := net.SplitHostPort(address)
	return []string{
		"env", "-i", "HOME=" + dir, llama, "-m", filepath.Join(dir, "tiny.gguf"), "-a", "tiny",
		"--host", host, "--port", port, "-c", "32768", "-np", "1", "-t", "1", "--offline", "--no-ui",
	}, address
}
