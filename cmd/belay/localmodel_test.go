//go:build linux

package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

// localModel sets up a server that gives these replies in turn, a letter at a time, as the backend "server".
func (h faultHome) localModel(t *testing.T, replies ...string) {
	var asked atomic.Int32
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if !strings.HasSuffix(request.URL.Path, "/chat/completions") {
			http.NotFound(w, request)
			return
		}
		for _, letter := range replies[min(int(asked.Add(1)), len(replies))-1] {
			content, _ := json.Marshal(string(letter))
			_, _ = fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":{\"content\":%s}}]}\n\n", content)
		}
		_, _ = fmt.Fprint(w, "data: {\"choices\":[{\"finish_reason\":\"stop\"}]}\n\n")
	}))
	t.Cleanup(model.Close)
	h.configure(fmt.Sprintf("[backends.server]\nkind = 'openai-compatible'\nbase_url = '%s/v1'\nmodel = 'tiny'", model.URL))
}

func TestAskPrintsOnlyALocalModelsAnswer(t *testing.T) {
	t.Parallel()
	h := newFaultHome(t)
	h.localModel(t, "I should encode it.\n</think>\n"+`{"name":"url_encode","arguments":{"content":"a b"}}`,
		"Plainly:\nthat is all.")
	command := h.command("--backend", "server", "ask", "hello")
	var log strings.Builder
	command.Stderr = &log
	out, err := command.Output()
	must(t, err)
	h.wantText(log.String(), "encoded text for a URL · 3 B")
	if string(out) != "Plainly:\nthat is all.\n" {
		t.Errorf("the answer is %q", out)
	}
}

func TestFaultKillLeavesNoFolderOfACLI(t *testing.T) {
	t.Parallel()
	h, temporary := newFaultHome(t), t.TempDir()
	script := h.write("cli", `: >"$0.started"; exec sleep 600`)
	h.configure(fmt.Sprintf("[backends.cli]\nkind = 'gemini-cli'\ncommand = ['sh', '%s']", script))
	command := h.command("--backend", "cli", "ask", "hello")
	command.Env = append(command.Environ(), "TMPDIR="+temporary, "GEMINI_CLI_HOME="+t.TempDir())
	s := start(t, command)
	waitUntil(t, "its start", func() bool { return h.hasScratchFile("cli.started") })
	folders, _ := filepath.Glob(filepath.Join(temporary, "belay-cli-*"))
	if len(folders) != 1 {
		t.Fatalf("the folders are %q", folders)
	}
	s.kill()
	waitUntil(t, "the folder to go", func() bool {
		_, err := os.Stat(folders[0])
		return os.IsNotExist(err)
	})
}

func TestAskErasesReasoningFromATerminal(t *testing.T) {
	t.Parallel()
	h := newFaultHome(t)
	h.localModel(t, strings.Repeat("I ponder. ", 20)+"\nStill I ponder.\n</think>\nNine of them.")
	p := startPane(t, 80, 24, h.dir, "--burp", "off", "--backend", "server", "ask", "hello")
	p.sees("tiny (local) Nine of them. exit 0")
}

func TestAskStreamsIntoAPipe(t *testing.T) {
	t.Parallel()
	h := newFaultHome(t)
	endless := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.Method != http.MethodPost {
			http.NotFound(w, request)
			return
		}
		_, _ = io.Copy(io.Discard, request.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, `data: {"choices":[{"delta":{"content":"So far\n"}}]}`+"\n\n")
		_ = http.NewResponseController(w).Flush()
		<-request.Context().Done()
	}))
	t.Cleanup(endless.Close)
	h.configure(fmt.Sprintf("[backends.slow]\nkind = 'openai-compatible'\nmodel = 'llama'\nbase_url = '%s'", endless.URL))
	command := h.command("--backend", "slow", "ask", "hello")
	out, err := command.StdoutPipe()
	must(t, err)
	must(t, command.Start())
	defer func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	}()
	if line, err := bufio.NewReader(out).ReadString('\n'); line != "So far\n" {
		t.Errorf("before the reply's end came %q, %v", line, err)
	}
}
