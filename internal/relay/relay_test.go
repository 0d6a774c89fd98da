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

func next(t *testing.T, lines <-chan string, want ...string) string {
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

// A fake answers with its name. It never answers "wait", and puts a question for "ask".
type fake struct {
	name  string
	heard chan string
}

func newFake(name string) fake { return fake{name, make(chan string, 100)} }

func (f fake) serve(_ context.Context, in io.Reader, out io.Writer) error {
	for lines := bufio.NewScanner(in); lines.Scan(); {
		f.heard <- lines.Text()
		switch id, method := gjson.Get(lines.Text(), "id").Raw, gjson.Get(lines.Text(), "method").Str; {
		case id == "" || method == "" || method == "wait":
		case method == listen:
			_, _ = fmt.Fprintf(out, `{"method":%q,"params":{"_meta":{"io.modelcontextprotocol/subscriptionId":%s}}}`+"\n", acknowledged, id)
		case method == "ask":
			_, _ = io.WriteString(out, `{"id":1,"method":"elicitation/create"}`+"\n")
			fallthrough
		default:
			_, _ = fmt.Fprintf(out, `{"id":%s,"result":%q}`+"\n", id, f.name)
		}
	}
	return nil
}

type client struct {
	*testing.T
	in        io.WriteCloser
	got, told chan string
	own       fake
	ended     chan error
}

func (c *client) Write(line []byte) (int, error) { c.got <- string(line); return len(line), nil }

func start(t *testing.T, terms Terms) *client {
	in, to := io.Pipe()
	c := &client{t, to, make(chan string, 100), make(chan string, 100), newFake("own"), make(chan error, 1)}
	go func() {
		c.ended <- Relay{Terms: terms, Own: c.own.serve, Tell: func(text string) { c.told <- text }}.Run(t.Context(), in, c)
	}()
	t.Cleanup(func() { _ = to.Close() })
	return c
}

func (c *client) says(members string) {
	_, err := io.WriteString(c.in, `{"jsonrpc":"2.0",`+members+"}\r\n")
	must(c.T, err)
}

func (c *client) reaches(name string) {
	c.Helper()
	c.says(`"id":"who","method":"who"`)
	next(c.T, c.got, `"id":"who"`, name)
}

// open starts a pane, and returns what closes it.
func open(t *testing.T, h Host) (fake, func()) {
	pane := newFake("pane")
	if h.Serve = pane.serve; h.Keeps == nil {
		h.Keeps = func(context.Context, string) error { return nil }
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
	c := start(t, Terms{Engagement: dir})
	c.says(`"id":1,"method":"initialize","params":{"clientInfo":{"name":"coder"}}`)
	next(t, c.got, "own")
	c.says(`"method":"notifications/initialized"`)
	c.reaches("own")
	for range 2 {
		pane, stop := open(t, Host{Engagement: dir})
		next(t, c.told, "relaying")
		next(t, c.got, "list_changed")
		next(t, pane.heard, `"name":"coder"`)
		next(t, pane.heard, initialized)
		c.says(`"id":2,"method":"wait"`)
		c.says(`"id":3,"method":"wait"`)
		c.says(`"method":"notifications/cancelled","params":{"requestId":2}`)
		c.reaches("pane")
		stop()
		next(t, c.got, `"id":3`, "the pane closed", "not repeated")
		next(t, c.told, "the pane closed")
		next(t, c.got, "list_changed")
		c.reaches("own")
	}
	must(t, c.in.Close())
	must(t, <-c.ended)
	for len(c.own.heard) > 0 {
		if line := <-c.own.heard; strings.Contains(line, "wait") {
			t.Errorf("%s was repeated", line)
		}
	}
}

func TestASubscriptionFollowsAndALateAnswerDoesNot(t *testing.T) {
	dir := t.TempDir()
	c := start(t, Terms{Engagement: dir})
	c.says(`"id":7,"method":"subscriptions/listen","params":{"notifications":{"toolsListChanged":true}}`)
	next(t, c.got, acknowledged)
	ask := func() string {
		c.says(`"id":8,"method":"ask"`)
		defer next(t, c.got, `"id":8`)
		return gjson.Get(next(t, c.got, "elicitation"), "id").Raw
	}
	old := ask()
	pane, _ := open(t, Host{Engagement: dir})
	next(t, c.got, "list_changed", `subscriptionId":7`)
	next(t, pane.heard, listen)
	current := ask()
	next(t, pane.heard, "ask")
	c.says(`"id":` + old + `,"result":"late"`)
	c.says(`"id":` + current + `,"result":"timely"`)
	next(t, pane.heard, `"id":1,`, "timely")
}

func TestWhatWasReadIsAnsweredAfterTheEnd(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"own", "pane"} {
		var out bytes.Buffer
		r := Relay{Terms: Terms{Engagement: dir}, Own: newFake("own").serve, Tell: func(string) {}}
		must(t, r.Run(t.Context(), strings.NewReader("\ufeff\n"+`{"jsonrpc":"2.0","id":1,"method":"who"}`), &out))
		if want := `{"id":1,"result":"` + name + "\"}\n"; out.String() != want {
			t.Errorf("got %q, want %q", &out, want)
		}
		open(t, Host{Engagement: dir})
	}
}

func TestAClientThatStopsReadingCannotKeepTheRelay(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	unread, out := io.Pipe()
	defer func() { _ = unread.Close() }()
	own, ended := newFake("own"), make(chan error)
	calls := strings.Repeat(`{"jsonrpc":"2.0","id":1,"method":"who"}`+"\n", 9)
	go func() { ended <- Relay{Own: own.serve}.Run(ctx, strings.NewReader(calls), out) }()
	next(t, own.heard)
	next(t, own.heard)
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Errorf("the relay ended with %v", err)
	}
}

func TestAPaneOnOtherTermsGetsNoCall(t *testing.T) {
	dir, copied := t.TempDir(), t.TempDir()
	pane, _ := open(t, Host{Engagement: dir, Keeps: func(context.Context, string) error { return errors.New("it is looser") }})
	must(t, os.CopyFS(copied, os.DirFS(dir)))
	for reason, terms := range map[string]Terms{
		"another engagement": {Engagement: copied},
		"same --config":      {Engagement: dir, Settings: copied},
		"it is looser":       {Engagement: dir, Mode: "strict"},
	} {
		c := start(t, terms)
		next(t, c.told, "not relaying", reason)
		c.reaches("own")
	}
	if len(pane.heard) > 0 {
		t.Errorf("the pane heard %s", <-pane.heard)
	}
}

func TestANewerPaneIsLeftAlone(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, announcementFile), []byte(`{"Port":"of another type","Version":2}`), 0o600))
	c := start(t, Terms{Engagement: dir})
	next(t, c.told, "not relaying", "newer belay")
	c.reaches("own")
}

func TestAPaneThatLoosensAnswersNoMore(t *testing.T) {
	dir := t.TempDir()
	var loose atomic.Bool
	open(t, Host{Engagement: dir, Keeps: func(context.Context, string) error {
		return map[bool]error{true: errors.New("it is looser")}[loose.Load()]
	}})
	c := start(t, Terms{Engagement: dir, Mode: "strict"})
	c.reaches("pane")
	loose.Store(true)
	c.reaches("it is looser")
	c.reaches("own")
}

func TestTheNextHolderOfAKilledPanesPortGetsNothing(t *testing.T) {
	dir, other := t.TempDir(), t.TempDir()
	stranger, _ := open(t, Host{Engagement: other})
	text, err := os.ReadFile(filepath.Join(other, announcementFile))
	must(t, err)
	_, err = announce(filepath.Join(dir, announcementFile), int(gjson.GetBytes(text, "Port").Int()))
	must(t, err)
	c := start(t, Terms{Engagement: dir})
	c.reaches("own")
	if len(stranger.heard)+len(c.told) > 0 {
		t.Error("the relay got as far as greeting a stranger")
	}
}

func TestAPaneTakesNobodyWithoutTheKey(t *testing.T) {
	dir := t.TempDir()
	open(t, Host{Engagement: dir})
	text, err := os.ReadFile(filepath.Join(dir, announcementFile))
	must(t, err)
	var a announcement
	must(t, json.Unmarshal(text, &a))
	config, err := a.config()
	must(t, err)
	config.Certificates = nil
	raw, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", a.Port))
	must(t, err)
	defer func() { _ = raw.Close() }()
	conn := tls.Client(raw, config)
	if err := greet(conn, bufio.NewReader(conn), Terms{Engagement: dir}); err == nil {
		t.Error("the pane agreed")
	}
}
