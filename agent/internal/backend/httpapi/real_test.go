//go:build e2e

package httpapi_test

import (
	"context"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"belay/agent/internal/backend"
	bt "belay/agent/internal/backend/backendtest"
	"belay/config"
	"belay/internal/porttest"
	"belay/internal/samples"
	"belay/privacy"
)

// A realServer runs real programs in a home of their own.
type realServer struct {
	*testing.T
	home, url, host, port string
}

func newRealServer(t *testing.T) realServer {
	url := porttest.FreeURL(t)
	host := strings.TrimPrefix(url, "http://")
	return realServer{t, t.TempDir(), url, host, host[strings.LastIndexByte(host, ':')+1:]}
}

func (m realServer) command(program string, args ...string) *exec.Cmd {
	if _, err := exec.LookPath(program); err != nil {
		m.Skipf("%s is not installed", program)
	}
	c := exec.CommandContext(m.Context(), program, args...)
	c.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + m.home, "OLLAMA_HOST=" + m.host, "OLLAMA_NO_CLOUD=1",
		"OLLAMA_CONTEXT_LENGTH=3072",
	}
	// An interrupt lets Ollama end its model process.
	c.Cancel, c.WaitDelay = func() error { return c.Process.Signal(os.Interrupt) }, 10*time.Second
	return c
}

func (m realServer) run(program string, args ...string) {
	if output, err := m.command(program, args...).CombinedOutput(); err != nil {
		m.Fatalf("%s: %v\n%s", program, err, output)
	}
}

// serve waits until b is healthy.
func (m realServer) serve(b backend.Backend, program string, args ...string) {
	c := m.command(program, args...)
	if err := c.Start(); err != nil {
		m.Fatal(err)
	}
	m.Cleanup(func() { _ = c.Wait() })
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(50 * time.Millisecond) {
		if err := server(m.T, b).Health(m.Context()); err == nil {
			return
		} else if time.Now().After(deadline) {
			m.Fatal(err)
		}
	}
}

func (m realServer) writeModel() { m.run(samples.Path(m.T, "tools/tiny-model"), m.home) }

func (m realServer) connect(kind bt.Kind, model string, maxTokens int) backend.Backend {
	return kind.Connect(m.T, config.Backend{BaseURL: m.url + "/v1", Model: model, MaxTokens: maxTokens})
}

// cue ends a chat that has history with one of the tiny model's cues.
func cue(text privacy.Clean) backend.Request {
	request := bt.Request()
	request.Messages[len(request.Messages)-1].Text, request.Context, request.Deterministic = text, 2048, true
	return request
}

func (m realServer) checkConversation(t *testing.T, kind bt.Kind) {
	b := m.connect(kind, "tiny", 0)
	ask := func(request backend.Request) (bt.Outcome, backend.Reply) {
		return bt.Stream(t.Context(), t, b, request, func() {})
	}
	got, reply := ask(cue(privacy.Fixed("@think")))
	if got != (bt.Outcome{Text: "Thought it over.", Reasoning: "Let me weigh this up."}) ||
		reply.Usage.Input == 0 || reply.Usage.Output == 0 {
		t.Errorf("got %+v, with usage %+v", got, reply.Usage)
	}
	request := cue(privacy.Fixed("@think"))
	request.Messages = append(request.Messages,
		backend.Message{Role: backend.Assistant, Text: privacy.Fixed("Thought it over."), Opaque: reply.Opaque},
		backend.Message{Role: backend.User, Text: privacy.Fixed("@tool")})
	if got, _ := ask(request); !strings.HasSuffix(strings.ReplaceAll(got.Calls, " ", ""), `:get_request({"id":7})`) {
		t.Errorf("the call is %+v", got)
	}
	request.Messages = request.Messages[:3]
	if got, _ := ask(request); got != (bt.Outcome{Text: "The tool has answered."}) {
		t.Errorf("after a result: %+v", got)
	}
	got, _ = bt.Stream(t.Context(), t, m.connect(kind, "tiny", 18), cue(privacy.Fixed("@tool")), func() {})
	if got != (bt.Outcome{Err: backend.ErrCut.Error()}) {
		t.Errorf("a cut call: %+v", got)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if got, _ := bt.Stream(ctx, t, b, cue(privacy.Fixed("@loop")), cancel); got.Err != context.Canceled.Error() || got.Text == "" {
		t.Errorf("after a cancel: %+.200q", got)
	}
	bt.Expect(t, b, bt.Outcome{Text: "Hello from the tiny model. café ✓"})
}

// checkOverflow tries a chat whose newest message is too long, one whose oldest is, and a reply that fills the context.
func checkOverflow(t *testing.T, b backend.Backend) {
	for _, at := range []int{0, 4} {
		request := cue(privacy.Fixed("hi"))
		request.Messages[at].Text = privacy.Join(slices.Repeat([]privacy.Clean{privacy.Fixed("0123456789")}, 600)...)
		if _, err := b.Stream(t.Context(), request, func(backend.Delta) {}); backend.CauseOf(err) != backend.Overflow {
			t.Errorf("with message %d too long: %v", at, err)
		}
	}
	if got, _ := bt.Stream(t.Context(), t, b, cue(privacy.Fixed("@loop")), func() {}); got.Err != backend.ErrCut.Error() {
		t.Errorf("with the context filled: %+.200q", got)
	}
}

func checkDescription(t *testing.T, b backend.Backend, want backend.Facts, models ...string) {
	t.Helper()
	names, err := server(t, b).Models(t.Context())
	if got := server(t, b).Describe(t.Context()); got != want || !slices.Equal(names, models) {
		t.Errorf("got %+v and %q, %v; want %+v", got, names, err, want)
	}
}

func TestRealLlamaServer(t *testing.T) {
	m := newRealServer(t)
	m.writeModel()
	m.serve(m.connect(chatKind, "tiny", 0), "llama-server", "-m", filepath.Join(m.home, "tiny.gguf"), "-a", "tiny",
		"--host", "127.0.0.1", "--port", m.port, "-c", "2048", "-np", "1", "-t", "1", "--offline", "--no-ui")
	for name, kind := range map[string]bt.Kind{"chat": chatKind, "responses": responsesKind, "messages": messagesKind} {
		t.Run(name, func(t *testing.T) {
			m.checkConversation(t, kind)
			checkOverflow(t, m.connect(kind, "tiny", 0))
			checkDescription(t, m.connect(kind, "tiny", 0), backend.Facts{Context: 2048}, "tiny")
		})
	}
}

func TestRealOllama(t *testing.T) {
	m := newRealServer(t)
	m.writeModel()
	b := ollamaKind.Connect(t, config.Backend{BaseURL: m.url, Model: "tiny"})
	m.serve(b, "ollama", "serve")
	m.run("ollama", "create", "tiny", "-f", filepath.Join(m.home, "Modelfile"))
	m.run("ollama", "create", "tiny-notools", "-f", filepath.Join(m.home, "Modelfile.notools"))
	models := []string{"tiny-notools:latest", "tiny:latest"}
	checkDescription(t, b, backend.Facts{Context: 16384}, models...)
	checkDescription(t, m.connect(ollamaKind, "tiny-notools", 0), backend.Facts{Context: 16384, NoTools: true}, models...)
	expectFailure(t, m.connect(ollamaKind, "tiny-notools", 0), "does not support tools", backend.NoTools)
	expectFailure(t, m.connect(ollamaKind, "nope", 0), "set model", backend.Other)
	m.checkConversation(t, ollamaKind)
	checkOverflow(t, b)

	// Loaded larger than the default, which is what /v1 goes back to.
	large := bt.Question()
	large.Context = 20480
	if _, err := b.Stream(t.Context(), large, func(backend.Delta) {}); err != nil {
		t.Fatal(err)
	}
	checkDescription(t, b, backend.Facts{Context: 20480}, models...)
	for name, kind := range map[string]bt.Kind{"chat": chatKind, "responses": responsesKind, "messages": messagesKind} {
		t.Run(name, func(t *testing.T) {
			checkDescription(t, m.connect(kind, "tiny", 0), backend.Facts{Context: 3072}, models...)
			m.checkConversation(t, kind)
		})
	}
}

func TestRealMitmproxy(t *testing.T) {
	m := newRealServer(t)
	target := listenTLS(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			bt.Send(w, `{"data":[]}`)
		} else {
			says(t, r.Header.Get("X-Via"))(w, r)
		}
	})
	own := writeFile(t, asPEM(target.Certificate().Raw))
	b := viaProxy(t, target.URL, m.url, filepath.Join(m.home, ".mitmproxy", "mitmproxy-ca-cert.pem"))
	m.serve(b, "mitmdump", "--listen-host", "127.0.0.1", "--listen-port", m.port,
		"--set", "ssl_verify_upstream_trusted_ca="+own, "--modify-headers", "/~q/X-Via/mitmproxy")
	bt.Expect(t, b, bt.Outcome{Text: "mitmproxy"})
	expectFailure(t, viaProxy(t, target.URL, m.url, own), "export the CA certificate", backend.Other)
	expectFailure(t, viaProxy(t, target.URL, m.url, ""), "gives no certificate at /cert", backend.Other)
	expectFailure(t, viaProxy(t, porttest.FreeURL(t), m.url, ""),
		"(through the proxy at "+m.host+") answered 502: a web page", backend.Transient)
}
