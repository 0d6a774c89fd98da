package external

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"belay/config"
	"belay/internal/httpmsg"
	"belay/internal/porttest"
	"belay/internal/seeded"
)

// With one of these arguments, the test binary plays a server's program.
const serveFlag, crashFlag = "-serve", "-crash"

func TestMain(m *testing.M) {
	switch os.Args[len(os.Args)-1] {
	case serveFlag:
		fmt.Println("a banner that is no message")
		_ = notesServer(nil, nil).Run(context.Background(), &mcp.StdioTransport{})
		syscall.Exit(0) // Under the race detector, os.Exit would wait for a second.
	case crashFlag:
		fmt.Fprintln(os.Stderr, "cannot log in with", os.Getenv("NOTES_KEY"))
		syscall.Exit(3)
	}
	m.Run()
}

// notesServer has the tools env, which returns its environment, and hang, which counts its calls and waits for release.
func notesServer(hung *atomic.Int32, release <-chan struct{}) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "notes"}, nil)
	add := func(name string, handle mcp.ToolHandler) {
		server.AddTool(&mcp.Tool{Name: name, InputSchema: map[string]any{"type": "object"}}, handle)
	}
	add("env", func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: strings.Join(os.Environ(), "\n")}}}, nil
	})
	add("hang", func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		hung.Add(1)
		<-release
		return nil, context.Canceled
	})
	return server
}

// listen serves notesServer over HTTP. If token is set, requests must carry it.
func listen(t *testing.T, token string, hung *atomic.Int32) string {
	notes := notesServer(hung, t.Context().Done())
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return notes }, nil)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if token != "" && r.Header.Get("Authorization") != "Bearer "+token {
			http.Error(w, "who?", http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// connect loads a table [mcp.notes], and returns its server after the first attempt to connect.
func connect(t *testing.T, table string, o Options) *Server {
	t.Helper()
	home := t.TempDir()
	o.Paths = config.Paths{Settings: filepath.Join(home, "config.toml"), MasterKey: filepath.Join(home, "master.key")}
	if err := os.WriteFile(o.Paths.Settings, []byte("[mcp.notes]\n"+table), 0o600); err != nil {
		t.Fatal(err)
	}
	settings, err := config.Load(o.Paths.Settings)
	if err != nil {
		t.Fatal(err)
	}
	o.Servers = settings.MCP
	if o.Changed == nil {
		o.Changed = func(Status) {}
	}
	servers := New(o)
	t.Cleanup(servers.Close)
	servers.Await(t.Context())
	return servers[0]
}

func programTable(t *testing.T, flag string) string {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("command = [%q, %q]\n", self, flag)
}

func wantDown(t *testing.T, s *Server, parts ...string) {
	t.Helper()
	status := s.Status()
	if status.State != Down || s.Lacks() == nil || s.Tools() != nil {
		t.Errorf("the status is %+v", status)
	}
	for _, part := range parts {
		if !strings.Contains(status.Problem, part) {
			t.Errorf("the problem %q lacks %q", status.Problem, part)
		}
	}
}

func TestAServerComesUpWithItsTokenAndTools(t *testing.T) {
	t.Parallel()
	token := seeded.Token("notes")
	var mu sync.Mutex
	var changes []Status
	s := connect(t, fmt.Sprintf("url = %q\ntoken = %q", listen(t, token, nil), token), Options{Changed: func(status Status) {
		mu.Lock()
		defer mu.Unlock()
		changes = append(changes, status)
	}})
	mu.Lock()
	defer mu.Unlock()
	want := Status{Name: "notes", State: Up, Tools: 2}
	if !slices.Equal(changes, []Status{want}) || s.Status() != want || s.Lacks() != nil || len(*s.Tools()) != 2 {
		t.Errorf("the status is %+v, after the changes %+v", s.Status(), changes)
	}
	if got := s.Conceal("got " + token); got != "got [REDACTED]" {
		t.Errorf("the token is shown as %q", got)
	}
	if got := s.Conceal(token, httpmsg.Draft{Text: "is it " + token + "?"}); got != token {
		t.Errorf("a guess is confirmed by %q", got)
	}
}

func TestARefusedTokenNamesTheFix(t *testing.T) {
	t.Parallel()
	s := connect(t, fmt.Sprintf("url = %q", listen(t, seeded.Token("notes"), nil)), Options{})
	wantDown(t, s, "refused the token", "belay secret set mcp.notes")
}

func TestADeadServerIsNamedWithoutTheKeyInItsAddress(t *testing.T) {
	key := seeded.Token("query")
	s := connect(t, fmt.Sprintf("url = %q", porttest.FreeURL(t)+"/mcp?k="+key), Options{})
	wantDown(t, s, "nothing answers", "check url under [mcp.notes]")
	if problem := s.Status().Problem; strings.Contains(problem, key) {
		t.Errorf("the problem is %q", problem)
	}
	if _, err := s.Call(t.Context(), "env", nil); err == nil || !strings.Contains(err.Error(), "nothing was sent") {
		t.Errorf("a call gives %v", err)
	}
}

func TestADisabledServerIsNotContacted(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("it was contacted") }))
	defer server.Close()
	s := connect(t, fmt.Sprintf("url = %q", server.URL), Options{Disabled: []string{"ext:notes:*"}})
	if s.Status().State != Off || s.Lacks() == nil {
		t.Errorf("the status is %+v", s.Status())
	}
}

func TestACallWithNoAnswerHasAnUnknownOutcomeAndIsNotRepeated(t *testing.T) {
	t.Parallel()
	var hung atomic.Int32
	s := connect(t, fmt.Sprintf("url = %q", listen(t, "", &hung)), Options{})
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		for hung.Load() == 0 && ctx.Err() == nil {
			time.Sleep(time.Millisecond)
		}
	}()
	_, err := s.Call(ctx, "hang", nil)
	if err == nil || !strings.HasPrefix(err.Error(), "outcome unknown") || hung.Load() != 1 {
		t.Errorf("%d calls, error %v", hung.Load(), err)
	}
}

func TestASecretThatCannotBeReadEndsTheRetries(t *testing.T) {
	t.Parallel()
	s := connect(t, fmt.Sprintf("url = %q\ntoken_env = \"BELAY_TEST_UNSET\"", listen(t, "", nil)), Options{})
	wantDown(t, s, "BELAY_TEST_UNSET")
	_, err := s.bearerToken(t.Context())
	if s.report(nil, err) {
		t.Errorf("the client is told to go on after %v", err)
	}
}

func TestAProgramGetsOnlyItsOwnVariablesAndEndsWithClose(t *testing.T) {
	t.Setenv("NOTES_DIR", "/a/plain/path")
	t.Setenv("UNRELATED", "unrelated")
	key := seeded.Token("notes")
	s := connect(t, programTable(t, serveFlag)+fmt.Sprintf("pass_env = [\"NOTES_DIR\"]\nenv = { NOTES_KEY = %q }", key), Options{})
	result, err := s.Call(t.Context(), "env", nil)
	if err != nil || !strings.Contains(result.Text, "NOTES_KEY="+key) || strings.Contains(result.Text, "UNRELATED") {
		t.Fatalf("got %+v, %v", result, err)
	}
	if shown := s.Conceal(result.Text); strings.Contains(shown, key) || !strings.Contains(shown, "NOTES_DIR=/a/plain/path") {
		t.Errorf("the result is shown as %q", shown)
	}
	s.close()
	s.mu.Lock()
	process := s.program.process
	s.mu.Unlock()
	<-process.Done()
	if run := process.Run(); !slices.Contains(run.Output, "a banner that is no message") {
		t.Errorf("the run is %+v", run)
	}
}

func TestAProgramThatFailsIsQuotedWithoutItsSecrets(t *testing.T) {
	t.Parallel()
	s := connect(t, programTable(t, crashFlag)+`env = { NOTES_KEY = "plain words" }`, Options{})
	wantDown(t, s, "cannot log in with [REDACTED]", "check command and env under [mcp.notes]")
}

func TestAMissingProgramIsNotQuoted(t *testing.T) {
	t.Parallel()
	s := connect(t, fmt.Sprintf("command = [%q]", filepath.Join(t.TempDir(), "pasted-by-mistake")), Options{})
	wantDown(t, s, "its program cannot start")
	if problem := s.Status().Problem; strings.Contains(problem, "pasted-by-mistake") {
		t.Errorf("the problem is %q", problem)
	}
}

func TestASecretInsideAnotherIsHiddenWithIt(t *testing.T) {
	if got := replaceSecrets("abcd abcd-efgh ab", []string{"ab", "abcd", "abcd-efgh"}); got != "[REDACTED] [REDACTED] ab" {
		t.Errorf("got %q", got)
	}
}
