package tui

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/lipgloss"
	"github.com/muesli/termenv"

	"belay/agent"
	"belay/agent/background"
	"belay/config"
	"belay/internal/engagement"
	"belay/internal/httpmsg"
	"belay/internal/store"
	"belay/tui/internal/keyboard"
)

// emptyStore is an engagement for each session to copy, which is far quicker than running the migrations.
var emptyStore string

// TestMain turns styles off, so that any escape in a frame came from its text.
func TestMain(m *testing.M) {
	lipgloss.SetColorProfile(termenv.Ascii)
	time.Local = time.UTC // for the golden screens
	emptyStore = must(os.MkdirTemp("", "belay-tui-test-"))
	defer func() { _ = os.RemoveAll(emptyStore) }()
	must(0, must(store.Open(context.Background(), emptyStore)).Close())
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func quoted(value any) string { return string(must(json.Marshal(value))) }

func says(text string) string { return quoted(map[string]string{"content": text}) }

func calls(tool string, arguments map[string]any) string {
	return fmt.Sprintf(`{"tool_calls":[{"function":{"name":%s,"arguments":%s}}]}`, quoted(tool), quoted(quoted(arguments)))
}

// A modelServer gives its replies in order, then says "Done." to everything.
type modelServer struct {
	mu       sync.Mutex
	replies  []string // each a delta
	requests []string
}

func (m *modelServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.mu.Lock()
	defer m.mu.Unlock()
	// An idle connection would keep the test's clock from moving.
	w.Header().Set("Connection", "close")
	if !strings.HasSuffix(r.URL.Path, "/completions") {
		_, _ = io.WriteString(w, `{"data":[{"id":"tiny"},{"id":"huge"}]}`)
		return
	}
	delta := says("Done.")
	if len(m.requests) < len(m.replies) {
		delta = m.replies[len(m.requests)]
	}
	m.requests = append(m.requests, string(must(io.ReadAll(r.Body))))
	_, _ = fmt.Fprintf(w, `data: {"choices":[{"delta":%s,"finish_reason":"stop"}]}`+"\n\n", delta)
}

func (m *modelServer) received() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.requests
}

// A session stands in for Bubble Tea's loop, on a clock that moves only in wait.
// SQLite sleeps when two connections meet, and this clock stands still while a goroutine waits for a
// sync.Mutex. So a lock that is held over a query, and that two goroutines want here, must be a wait.Lock.
type session struct {
	*model
	Options
	t        *testing.T
	server   *modelServer
	messages chan tea.Msg
	quit     bool
	written  strings.Builder // to the terminal, past Bubble Tea
	end      func()          // what Run does once the loop is over
}

// play runs script on a screen whose model gives these replies.
func play(t *testing.T, replies []string, script func(*session), changes ...func(*Options)) {
	t.Helper()
	server := &modelServer{replies: replies}
	listener := httptest.NewUnstartedServer(server)
	listener.Config.ReadHeaderTimeout = 2 * time.Second // a turn that is cancelled while it dials leaves an idle connection
	listener.Start()
	defer listener.Close()
	playAt(t, listener.URL, func(s *session) {
		s.server = server
		script(s)
	}, changes...)
}

func playAt(t *testing.T, modelURL string, script func(*session), changes ...func(*Options)) {
	t.Helper()
	// Burp's listener only has to be set for the tools that send; no test approves one.
	burp := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		t.Error("a call reached Burp")
		w.Header().Set("Connection", "close")
	}))
	defer burp.Close()
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		// In memory, a reader would sleep while another writes, and this clock does not move by itself.
		folder := t.TempDir()
		must(0, os.CopyFS(folder, os.DirFS(emptyStore)))
		st, work := must(store.Open(ctx, folder)), &sync.WaitGroup{}
		defer func() { _ = st.Close() }()
		s := &session{t: t, messages: make(chan tea.Msg, 1024), end: func() { cancel(); work.Wait() }}
		defer time.Sleep(time.Second) // lets timers run out
		defer s.end()
		s.Options = optionsFor(ctx, st, modelURL, burp.URL)
		for _, change := range changes {
			change(&s.Options)
		}
		s.model = must(newModel(ctx, s.Options, terminal{out: &s.written, canSuspend: true}, work))
		defer func() { _ = s.Agent.Close() }()
		s.run(s.Init())
		s.send(tea.WindowSizeMsg{Width: 100, Height: 40})
		script(s)
	})
}

func optionsFor(ctx context.Context, st *store.Store, modelURL, burpURL string) Options {
	settings := config.Settings{
		Backend: "test", Privacy: config.Privacy{Mode: "balanced"}, Burp: config.Burp{Send: "proxy", Proxy: burpURL},
		Backends: map[string]config.Backend{"test": {Kind: "openai-compatible", BaseURL: modelURL, Model: "tiny"}},
	}
	settings.Bell = true
	e := engagement.On(st, engagement.Options{Name: "shop", Settings: settings, Ephemeral: true})
	return Options{Engagement: e, Agent: must(agent.New(ctx, e, agent.Options{}))}
}

func (s *session) run(cmd tea.Cmd) {
	if cmd != nil {
		go func() { s.messages <- cmd() }()
	}
}

// send delivers a message, and all that follow from it with next to no time passing.
func (s *session) send(msg tea.Msg) {
	for {
		switch msg := msg.(type) {
		case nil:
		case tea.QuitMsg:
			s.quit = true
		case tea.BatchMsg:
			for _, cmd := range msg {
				s.run(cmd)
			}
		default:
			_, cmd := s.Update(fromKeyboard(msg))
			s.run(cmd)
		}
		time.Sleep(time.Microsecond) // SQLite sleeps that long when two connections meet
		synctest.Wait()
		if len(s.messages) == 0 {
			return
		}
		msg = <-s.messages
	}
}

// fromKeyboard makes a key the burst that it would be if it came now.
func fromKeyboard(msg tea.Msg) tea.Msg {
	if key, isKey := msg.(tea.KeyMsg); isKey {
		return keyboard.Burst{Keys: []tea.KeyMsg{key}, At: time.Now()}
	}
	return msg
}

func typed(text string) tea.KeyMsg { return tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(text)} }

func (s *session) wait(d time.Duration) {
	time.Sleep(d)
	s.send(nil)
}

func (s *session) press(keys ...tea.KeyType) {
	for _, key := range keys {
		s.send(tea.KeyMsg{Type: key})
	}
}

// write types text a key at a time, as a slow typist does.
func (s *session) write(text string) {
	for i, r := range text {
		if i > 0 {
			s.wait(200 * time.Millisecond)
		}
		s.send(typed(string(r)))
	}
}

func (s *session) paste(text string) { s.send(keyboard.Burst{Paste: text, At: time.Now()}) }

// together delivers keys that arrive together, as over a slow link, from a script, or in a short paste that nothing marks.
func (s *session) together(keys ...tea.KeyMsg) { s.send(keyboard.Burst{Keys: keys, At: time.Now()}) }

func (s *session) enter(text string) {
	s.paste(text)
	s.press(tea.KeyEnter)
}

// capture stores an exchange as a poll of Burp would, and lets the screen notice.
func (s *session) capture(path, response string) {
	must(s.Store.Exchanges.Add(s.ctx, httpmsg.Exchange{
		Target: httpmsg.Target{Host: "shop.example", Port: 443, TLS: true}, Source: httpmsg.FromBurp,
		Request:  []byte("GET " + path + " HTTP/1.1\r\nHost: shop.example\r\nCookie: sid=crumb-of-login\r\n\r\n"),
		Response: []byte("HTTP/1.1 " + response),
	}))
	s.wait(background.PollInterval)
}

// holds checks text for each phrase, or for its absence if it starts with "!".
func (s *session) holds(text string, phrases ...string) {
	s.t.Helper()
	for _, phrase := range phrases {
		if words, absent := strings.CutPrefix(phrase, "!"); strings.Contains(text, words) == absent {
			s.t.Fatalf("want %q in:\n%s", phrase, text)
		}
	}
}

func (s *session) shows(phrases ...string) {
	s.t.Helper()
	s.holds(s.View(), phrases...)
}

func (s *session) statusLine() string {
	line, _, _ := strings.Cut(s.View(), "\n")
	return line
}

// modelGot checks how many requests the model has had, and what the last one holds.
func (s *session) modelGot(count int, phrases ...string) {
	s.t.Helper()
	received := s.server.received()
	if len(received) != count {
		s.t.Fatalf("the model had %d requests, want %d:\n%s", len(received), count, s.View())
	}
	s.holds(received[count-1], phrases...)
}

func (s *session) draftIs(want string) {
	s.t.Helper()
	if got := s.composer.Text(); got != want {
		s.t.Fatalf("the draft is %q, want %q", got, want)
	}
}
