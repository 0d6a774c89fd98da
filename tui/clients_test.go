package tui

import (
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"belay/agent/events"
	"belay/tui/internal/awkward"
	"belay/tui/internal/card"
	"belay/tui/internal/ui"
)

// A caller is an MCP client, on pipes since the test's clock stands still while a socket is open.
type caller struct {
	s     *session
	lines io.WriteCloser
	last  int

	mu      sync.Mutex
	answers map[int]string
}

func (s *session) connect(name string) *caller {
	in, lines := io.Pipe()
	answers, out := io.Pipe()
	c := &caller{s: s, lines: lines, answers: map[int]string{}}
	s.jobs.work.Go(func() {
		_ = s.Agent.Gateway.ServeStream(s.ctx, in, out)
		_, _ = in.Close(), out.Close()
	})
	go c.listen(answers)
	const params = `{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":%s,"version":"1"}}`
	c.write(`"id":0,"method":"initialize","params":`+params, quoted(name))
	c.write(`"method":"notifications/initialized"`)
	return c
}

func (c *caller) listen(answers io.Reader) {
	for decoder := json.NewDecoder(answers); ; {
		var answer struct {
			ID     int
			Result json.RawMessage
		}
		if decoder.Decode(&answer) != nil {
			return
		}
		c.mu.Lock()
		c.answers[answer.ID] = string(answer.Result)
		c.mu.Unlock()
	}
}

func (c *caller) write(format string, values ...any) {
	must(fmt.Fprintf(c.lines, `{"jsonrpc":"2.0",`+format+"}\n", values...))
	c.s.send(nil)
}

func (c *caller) call(tool string, arguments map[string]any) (id int) {
	c.last++
	c.write(`"id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s}`, c.last, tool, quoted(arguments))
	return c.last
}

// excludes asks for a change that has a card and needs no Burp.
func (c *caller) excludes(path string) (id int) {
	return c.call("scope_exclude", map[string]any{"url": "https://shop.example/" + path})
}

func (c *caller) cancel(id int) {
	c.write(`"method":"notifications/cancelled","params":{"requestId":%d}`, id)
}

func (c *caller) answer(id int) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.answers[id]
}

func (c *caller) ran(id int) {
	c.s.t.Helper()
	c.s.holds(c.answer(id), "content", "!"+refused, `!"isError":true`)
}

func (c *caller) stillWaits(id int) {
	c.s.t.Helper()
	c.s.wait(10 * time.Second)
	if c.answer(id) != "" {
		c.s.t.Fatalf("the call was answered: %s\n%s", c.answer(id), c.s.View())
	}
}

func withClient(t *testing.T, script func(*session, *caller), replies ...string) {
	t.Helper()
	play(t, replies, func(s *session) {
		s.capture("/orders/1", "200 OK\r\n\r\n"+secret)
		s.enter("/unsafe on")
		script(s, s.connect("coder"))
	})
}

func TestAClientsGrantsAreListedAndRevoked(t *testing.T) {
	t.Parallel()
	withClient(t, func(s *session, c *caller) {
		c.excludes("one")
		s.answer("a")
		c.ran(c.excludes("two"))
		s.enter("/grants")
		s.shows(`approved scope_exclude for MCP client "coder"`)
		s.enter("/grants revoke scope_exclude")
		s.shows("revoked 1 grant")
		c.stillWaits(c.excludes("three"))
		s.answer("d")
		s.enter("/grants")
		s.shows(`denied   scope_exclude for MCP client "coder"`)
		_ = c.lines.Close()
		s.wait(time.Second)
		s.enter("/grants")
		s.shows("no grants")
	})
}

func TestAClientsCardIsAnsweredAndStaysOutOfTheChat(t *testing.T) {
	t.Parallel()
	withClient(t, func(s *session, c *caller) {
		id := c.excludes("private-path")
		s.shows("1 card", "╭ Narrow the scope", `MCP client "coder"`, "private-path", "a approve for this client", "!this chat")
		s.holds(s.written.String(), "\a")
		s.answer("y")
		c.ran(id)
		s.shows(`you approved once: "coder" scope_exclude`, "!╭", "!1 card")
		s.enter("hello")
		s.modelGot(1, "!coder", "!approved")
	})
}

func TestAClientGetsTheNoteAndItsStandingAnswer(t *testing.T) {
	t.Parallel()
	withClient(t, func(s *session, c *caller) {
		id := c.excludes("a")
		s.answer("r")
		s.shows("Deny, and tell the client:")
		s.enter("not that one")
		s.holds(c.answer(id), refused, "not that one")
		s.shows("note: not that one")
		s.wait(time.Second)
		c.excludes("b")
		s.answer("a")
		s.shows(`you approved for this client: "coder"`)
		c.ran(c.excludes("c"))
		other := s.connect("other")
		other.stillWaits(other.excludes("d"))
	})
}

func TestAClientsRequestCanBeViewedPinnedAndEdited(t *testing.T) {
	t.Parallel()
	withClient(t, func(s *session, c *caller) {
		id := c.call("exchange_replay", map[string]any{"id": 1, "path": "/orders/2", "headers": map[string]any{"Content-Length": "9"}})
		c.excludes("later")
		s.shows("2 cards", "+ GET /orders/2 ", "!Host:")
		s.answer("v")
		s.shows("Host: shop.example")
		s.answer("p")
		s.shows("+ Content-Length: 9", "pinned", `"coder"`)
		s.editRequest("GET /orders/3 HTTP/1.1\nHost: shop.example\n\n")
		s.wait(time.Second)
		s.shows("you edited", "+ GET /orders/3 ")
		s.answer("n")
		s.holds(c.answer(id), refused)
		s.shows(`you denied once: "coder" exchange_replay to https://shop.example:443`, "later")
	})
}

func TestTheChatsCardAndAClientsWaitForEachOther(t *testing.T) {
	t.Parallel()
	withClient(t, func(s *session, c *caller) {
		first, second := c.excludes("a"), c.excludes("b")
		s.enter("look")
		s.shows("3 cards", "shop.example/a", "!╭ Read #")
		s.wait(time.Second)
		s.press(tea.KeyTab)
		s.write("y")
		c.ran(first)
		s.shows("2 cards", "╭ Read #", "!MCP client")
		s.wait(time.Second)
		s.answer("y")
		s.modelGot(2, secret)
		s.shows("1 card", "shop.example/b")
		c.stillWaits(second)
	}, readCall())
}

func TestACommandsQuestionGoesAheadOfAClientsCard(t *testing.T) {
	t.Parallel()
	withClient(t, func(s *session, c *caller) {
		id := c.excludes("a")
		s.send(ui.Ask{Card: events.Offer(events.SendAll, func(events.Answer) {}), Approved: ui.Notice("it was agreed")})
		s.shows("2 cards", "Give a remote model")
		s.press(tea.KeyEsc)
		s.shows("1 card", "shop.example/a")
		c.stillWaits(id)
		s.shows("!it was agreed")
	})
}

func TestAKeyMeantForSomethingElseApprovesNothing(t *testing.T) {
	t.Parallel()
	for name, stray := range map[string]func(s *session, swap func()){
		"swapped just before the letter": func(s *session, swap func()) {
			swap()
			s.wait(card.TimeToRead - ms)
			s.write("y")
			s.wait(time.Second)
			s.press(tea.KeyEnter)
		},
		"swapped between the letter and Enter": func(s *session, swap func()) {
			s.write("y")
			swap()
			s.wait(time.Second)
			s.press(tea.KeyEnter)
		},
		"swapped just before Tab": func(s *session, swap func()) {
			swap()
			s.press(tea.KeyTab)
			s.wait(time.Second)
			s.write("y")
		},
		"swapped after Tab": func(s *session, swap func()) {
			s.press(tea.KeyTab)
			swap()
			s.wait(time.Second)
			s.write("y")
		},
		"swapped behind the help": func(s *session, swap func()) {
			s.press(tea.KeyTab, tea.KeyF1)
			swap()
			s.press(tea.KeyEsc)
			s.wait(time.Second)
			s.write("y")
		},
		"the answer is repeated": func(s *session, _ func()) {
			s.answer("y")
			s.write("y")
			s.wait(time.Second)
			s.press(tea.KeyEnter)
		},
	} {
		t.Run(name, func(t *testing.T) {
			withClient(t, func(s *session, c *caller) {
				bait, id := c.excludes("bait"), c.excludes("switch")
				s.wait(time.Second)
				stray(s, func() { c.cancel(bait) })
				c.stillWaits(id)
				s.draftIs("y")
				s.press(tea.KeyCtrlU)
				s.answer("y")
				c.ran(id)
			})
		})
	}
}

func TestTheAnswerToAWithdrawnCardIsNoMessage(t *testing.T) {
	t.Parallel()
	for _, typedFirst := range []bool{true, false} {
		withClient(t, func(s *session, c *caller) {
			id := c.excludes("a")
			s.wait(time.Second)
			if !typedFirst {
				c.cancel(id)
			}
			s.write("y")
			c.cancel(id)
			s.press(tea.KeyEnter)
			s.shows("withdrawn, not run", "no card waits; Enter again sends y")
			s.draftIs("y")
			s.press(tea.KeyEnter)
			s.modelGot(1, `\ny"`)
		})
	}
}

func TestANoteForAWithdrawnCardGoesNowhere(t *testing.T) {
	t.Parallel()
	withClient(t, func(s *session, c *caller) {
		first, second := c.excludes("a"), c.excludes("b")
		s.answer("r")
		s.write("wrong ")
		c.cancel(first)
		s.shows("withdrawn, not run", "Withdrawn;", "wrong")
		s.enter("host")
		s.shows("shop.example/b", "!denied")
		s.draftIs("")
		c.stillWaits(second)
		if len(s.server.received()) > 0 {
			t.Error("the note went to the model")
		}
	})
}

func TestAClientsCardOutlivesTheChatButNotEscOrBelay(t *testing.T) {
	t.Parallel()
	withClient(t, func(s *session, c *caller) {
		s.enter("look")
		first, second, third := c.excludes("a"), c.excludes("b"), c.excludes("c")
		s.press(tea.KeyEsc)
		s.shows("stopped", "3 cards")
		s.enter("/new")
		s.enter("/clear")
		c.stillWaits(first)
		s.press(tea.KeyEsc)
		s.holds(c.answer(first), refused)
		s.press(tea.KeyCtrlC)
		s.holds(c.answer(second), refused)
		s.shows("Ctrl+C again quits")
		if s.quit {
			t.Fatal("belay quit at once")
		}
		s.press(tea.KeyCtrlC)
		if !s.quit {
			t.Fatal("a client kept belay from quitting")
		}
		s.end()
		if got := c.answer(third); got != "" && !strings.Contains(got, refused) && !strings.Contains(got, `"isError":true`) {
			t.Errorf("the call ran: %s", got)
		}
	}, readCall())
}

func TestAFloodOfCardsIsBounded(t *testing.T) {
	t.Parallel()
	withClient(t, func(s *session, c *caller) {
		for range 520 {
			c.cancel(c.excludes("a"))
		}
		kept, rings := strings.Count(s.View(), "withdrawn, not run"), strings.Count(s.written.String(), "\a")
		if kept != 1 || rings != 1 {
			t.Errorf("%d lines are kept, and the bell rang %d times", kept, rings)
		}
		s.shows("unsafe is on", "×520", "!╭")
	})
}

func TestAClientsNameStaysInItsQuotes(t *testing.T) {
	t.Parallel()
	withClient(t, func(s *session, _ *caller) {
		random := rand.New(rand.NewPCG(1, 0))
		for i := range 20 {
			c := s.connect([]string{"x\" │\n╰─╯", "\x1b[7m STRICT ", ""}[i%3] + awkward.Text(random))
			c.excludes("a")
			s.fits(random, `MCP client "`)
			if frame := s.View(); strings.Count(frame, "╰") != 1 || strings.Contains(frame, `"x" `) {
				t.Fatalf("the name got out:\n%s", frame)
			}
			_ = c.lines.Close()
			s.wait(ms)
			s.shows("withdrawn", "!╭")
		}
	})
}

// The server's own runs need real ports, so they are in the stories of cmd/belay.

func TestTheStatusLineKeepsTheServersState(t *testing.T) {
	t.Parallel()
	const url = "https://127.0.0.1:4567/mcp"
	withClient(t, func(s *session, c *caller) {
		c.excludes("a")
		c.excludes("b")
		for status, want := range map[events.ServerStatus][2]string{
			{Phase: events.ServerStarting}:                          {"MCP …", "MCP starting"},
			{Phase: events.ServerServing, URL: url}:                 {"MCP ●", "MCP ● :4567"},
			{Phase: events.ServerServing, URL: url, External: true}: {"MCP ext", "MCP external :4567"},
			{Phase: events.ServerRestarting, URL: url}:              {"MCP ↻", "MCP restarting"},
			{Phase: events.ServerFailed}:                            {"MCP ✗", "MCP failed"},
			{Problem: "taken over"}:                                 {"!MCP", "!MCP"},
		} {
			for i, width := range []int{50, 120} {
				s.send(tea.WindowSizeMsg{Width: width, Height: 30})
				now := s.status.Status()
				now.Server = status
				s.status.Set(now) // with no refresh, which would bring back the real state
				s.holds(s.statusLine(), "BALANCED", "UNSAFE", "2 cards", "local", "no Burp", want[i])
			}
		}
	})
}

func TestARestartIsToldOnce(t *testing.T) {
	t.Parallel()
	play(t, nil, func(s *session) {
		restarting := events.ServerStatus{Phase: events.ServerRestarting, Problem: "accept failed"}
		s.send(ui.ServerChanged(restarting))
		s.send(ui.ServerChanged(restarting))
		if got := strings.Count(s.View(), "the MCP server restarts: accept failed"); got != 1 {
			t.Errorf("told %d times:\n%s", got, s.View())
		}
	})
}

func TestServeCompletesAndRefusesStrayWords(t *testing.T) {
	t.Parallel()
	play(t, nil, func(s *session) {
		s.write("/serve o")
		s.shows("/serve on", "/serve off")
		s.enter("f")
		s.shows("write /serve on, /serve off, or")
		s.enter("F")
		s.shows("the MCP server is off")
	})
}
