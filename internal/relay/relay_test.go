package relay

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantNext returns the next line, which must hold each text.
func wantNext(t *testing.T, lines <-chan string, want ...string) string {
	t.Helper()
	select {
	case line := <-lines:
		for _, text := range want {
			if !strings.Contains(line, text) {
				t.Fatalf("got %s, want %s in it", line, text)
			}
		}
		return line
	case <-time.After(time.Minute):
		t.Fatalf("waited in vain for %q", want)
		return ""
	}
}

// A fakeServer answers with its name. It never answers "wait", and puts a question for "ask".
type fakeServer struct {
	name     string
	received chan string
}

func newFakeServer(name string) fakeServer { return fakeServer{name, make(chan string, 100)} }

func (f fakeServer) serve(_ context.Context, in io.Reader, out io.Writer) error {
	for lines := bufio.NewScanner(in); lines.Scan(); {
		f.received <- lines.Text()
		switch id, method := gjson.Get(lines.Text(), "id").Raw, gjson.Get(lines.Text(), "method").Str; {
		case id == "" || method == "" || method == "wait":
		case method == listen:
			const format = `{"method":%q,"params":{"_meta":{"io.modelcontextprotocol/subscriptionId":%s}}}` + "\n"
			_, _ = fmt.Fprintf(out, format, acknowledged, id)
		case method == "ask":
			_, _ = io.WriteString(out, `{"id":1,"method":"elicitation/create"}`+"\n")
			fallthrough
		default:
			_, _ = fmt.Fprintf(out, `{"id":%s,"result":%q}`+"\n", id, f.name)
		}
	}
	return nil
}

// A client is an MCP client with its relay. The relay's fallback answers as "own".
type client struct {
	*testing.T
	in           io.WriteCloser
	got, notices chan string
	own          fakeServer
	ended        chan error
}

func (c *client) Write(line []byte) (int, error) { c.got <- string(line); return len(line), nil }

func startRelay(t *testing.T, terms Terms) *client {
	in, to := io.Pipe()
	c := &client{
		T: t, in: to, own: newFakeServer("own"),
		got: make(chan string, 100), notices: make(chan string, 100), ended: make(chan error, 1),
	}
	r := Relay{Terms: terms, Fallback: c.own.serve, Notify: func(text string) { c.notices <- text }}
	r.pollInterval = 20 * time.Millisecond
	go func() { c.ended <- r.Run(t.Context(), in, c) }()
	t.Cleanup(func() { _ = to.Close() })
	return c
}

func (c *client) sends(members string) {
	_, err := io.WriteString(c.in, `{"jsonrpc":"2.0",`+members+"}\r\n")
	must(c.T, err)
}

func (c *client) isAnsweredBy(name string) {
	c.Helper()
	c.sends(`"id":"who","method":"who"`)
	wantNext(c.T, c.got, `"id":"who"`, name)
}

// startPane runs a Host, and returns its server and a function that closes it.
func startPane(t *testing.T, h Host) (fakeServer, func()) {
	pane := newFakeServer("pane")
	h.Serve = pane.serve
	if h.CheckMode == nil {
		h.CheckMode = func(context.Context, string) error { return nil }
	}
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan struct{})
	go func() { _ = h.Run(ctx); close(done) }()
	stop := func() { cancel(); <-done }
	t.Cleanup(stop)
	for text := []byte(nil); !json.Valid(text); time.Sleep(time.Millisecond) {
		text, _ = os.ReadFile(filepath.Join(h.Engagement, announcementFile))
	}
	return pane, stop
}

func TestOneSessionOutlastsPanes(t *testing.T) {
	dir := filepath.Join(t.TempDir(), strings.Repeat("long", 40))
	must(t, os.Mkdir(dir, 0o700))
	c := startRelay(t, Terms{Engagement: dir})
	c.sends(`"id":1,"method":"initialize","params":{"clientInfo":{"name":"coder"}}`)
	wantNext(t, c.got, "own")
	c.sends(`"method":"notifications/initialized"`)
	c.isAnsweredBy("own")
	for range 2 {
		pane, stop := startPane(t, Host{Engagement: dir})
		wantNext(t, c.notices, "relaying")
		wantNext(t, c.got, "list_changed")
		wantNext(t, pane.received, `"name":"coder"`)
		wantNext(t, pane.received, initialized)
		c.sends(`"id":2,"method":"wait"`)
		c.sends(`"id":3,"method":"wait"`)
		c.sends(`"method":"notifications/cancelled","params":{"requestId":2}`)
		c.isAnsweredBy("pane")
		stop()
		wantNext(t, c.got, `"id":3`, "the pane closed", "not repeated")
		wantNext(t, c.notices, "the pane closed")
		wantNext(t, c.got, "list_changed")
		c.isAnsweredBy("own")
	}
	must(t, c.in.Close())
	must(t, <-c.ended)
	for len(c.own.received) > 0 {
		if line := <-c.own.received; strings.Contains(line, "wait") {
			t.Errorf("%s was repeated", line)
		}
	}
}

func TestASubscriptionFollowsAndALateAnswerDoesNot(t *testing.T) {
	dir := t.TempDir()
	c := startRelay(t, Terms{Engagement: dir})
	c.sends(`"id":7,"method":"subscriptions/listen","params":{"notifications":{"toolsListChanged":true}}`)
	wantNext(t, c.got, acknowledged)
	ask := func() string {
		c.sends(`"id":8,"method":"ask"`)
		defer wantNext(t, c.got, `"id":8`)
		return gjson.Get(wantNext(t, c.got, "elicitation"), "id").Raw
	}
	old := ask()
	pane, _ := startPane(t, Host{Engagement: dir})
	wantNext(t, c.got, "list_changed", `subscriptionId":7`)
	wantNext(t, pane.received, listen)
	current := ask()
	wantNext(t, pane.received, "ask")
	c.sends(`"id":` + old + `,"result":"late"`)
	c.sends(`"id":` + current + `,"result":"timely"`)
	wantNext(t, pane.received, `"id":1,`, "timely")
}

func TestWhatWasReadIsAnsweredAfterTheEnd(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"own", "pane"} {
		var out bytes.Buffer
		r := Relay{Terms: Terms{Engagement: dir}, Fallback: newFakeServer("own").serve, Notify: func(string) {}}
		must(t, r.Run(t.Context(), strings.NewReader("\ufeff\n"+`{"jsonrpc":"2.0","id":1,"method":"who"}`), &out))
		if want := `{"id":1,"result":"` + name + "\"}\n"; out.String() != want {
			t.Errorf("got %q, want %q", &out, want)
		}
		startPane(t, Host{Engagement: dir})
	}
}

func TestAClientThatStopsReadingCannotKeepTheRelay(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	unread, out := io.Pipe()
	defer func() { _ = unread.Close() }()
	own, ended := newFakeServer("own"), make(chan error)
	calls := strings.Repeat(`{"jsonrpc":"2.0","id":1,"method":"who"}`+"\n", 9)
	go func() { ended <- Relay{Fallback: own.serve}.Run(ctx, strings.NewReader(calls), out) }()
	wantNext(t, own.received)
	wantNext(t, own.received)
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Errorf("the relay ended with %v", err)
	}
}

func TestAPaneOnOtherTermsGetsNoCall(t *testing.T) {
	dir, copied := t.TempDir(), t.TempDir()
	pane, _ := startPane(t, Host{
		Engagement: dir, CheckMode: func(context.Context, string) error { return errors.New("it is looser") },
	})
	must(t, os.CopyFS(copied, os.DirFS(dir)))
	for reason, terms := range map[string]Terms{
		"another engagement": {Engagement: copied},
		"same --config":      {Engagement: dir, Settings: copied},
		"it is looser":       {Engagement: dir, Mode: "strict"},
	} {
		c := startRelay(t, terms)
		wantNext(t, c.notices, "not relaying", reason)
		c.isAnsweredBy("own")
	}
	if len(pane.received) > 0 {
		t.Errorf("the pane got %s", <-pane.received)
	}
}

func TestANewerPaneIsLeftAlone(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, announcementFile), []byte(`{"Port":"of another type","Version":2}`), 0o600))
	c := startRelay(t, Terms{Engagement: dir})
	wantNext(t, c.notices, "not relaying", "newer belay")
	c.isAnsweredBy("own")
}

func TestAPaneThatLoosensAnswersNoMore(t *testing.T) {
	dir := t.TempDir()
	var loose atomic.Bool
	startPane(t, Host{Engagement: dir, CheckMode: func(context.Context, string) error {
		if loose.Load() {
			return errors.New("it is looser")
		}
		return nil
	}})
	c := startRelay(t, Terms{Engagement: dir, Mode: "strict"})
	c.isAnsweredBy("pane")
	loose.Store(true)
	c.isAnsweredBy("it is looser")
	c.isAnsweredBy("own")
}

func TestTheNextHolderOfAKilledPanesPortGetsNothing(t *testing.T) {
	dir, other := t.TempDir(), t.TempDir()
	stranger, _ := startPane(t, Host{Engagement: other})
	text, err := os.ReadFile(filepath.Join(other, announcementFile))
	must(t, err)
	_, err = announce(filepath.Join(dir, announcementFile), int(gjson.GetBytes(text, "Port").Int()))
	must(t, err)
	c := startRelay(t, Terms{Engagement: dir})
	c.isAnsweredBy("own")
	if len(stranger.received)+len(c.notices) > 0 {
		t.Error("the relay got as far as greeting a stranger")
	}
}

func TestAPaneTakesNobodyWithoutTheKey(t *testing.T) {
	dir := t.TempDir()
	startPane(t, Host{Engagement: dir})
	text, err := os.ReadFile(filepath.Join(dir, announcementFile))
	must(t, err)
	var a announcement
	must(t, json.Unmarshal(text, &a))
	config, err := a.tlsConfig()
	must(t, err)
	config.Certificates = nil
	raw, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", a.Port))
	must(t, err)
	defer func() { _ = raw.Close() }()
	conn := tls.Client(raw, config)
	if err := proposeTerms(conn, bufio.NewReader(conn), Terms{Engagement: dir}); err == nil {
		t.Error("the pane agreed")
	}
}
