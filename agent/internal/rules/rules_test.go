package rules

import (
	"fmt"
	"strings"
	"testing"

	"belay/agent/internal/backend"
	"belay/config"
	"belay/internal/access"
	"belay/internal/engagement"
	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/seeded"
	"belay/privacy"
)

func TestLoginHeaders(t *testing.T) {
	for headers, want := range map[string]string{
		"Accept: */*":                      "",
		"Cookie: \r\nX-Sid: a":             "X-Sid",
		"X-Auth-Token: a\r\nAccept: */*":   "X-Auth-Token",
		"cookie: a=1\r\nCookie: b=2":       "cookie",
		"Authorization: a\r\nX-API-Key: b": "Authorization X-API-Key",
	} {
		request := httpmsg.Parse([]byte("GET / HTTP/1.1\r\n" + headers + "\r\n\r\n"))
		if got := strings.Join(loginHeaders(request), " "); got != want {
			t.Errorf("%q: got %q, want %q", headers, got, want)
		}
	}
}

// A chat holds a conversation with the rules of an engagement in memory.
type chat struct {
	*testing.T
	rules    *Backend
	switches Switches
	request  backend.Request
}

// newChat starts with no traffic, with shop.example in scope, and with everything switched on.
func newChat(t *testing.T, changes ...func(*config.Settings)) *chat {
	settings := config.Settings{
		Privacy: config.Privacy{Mode: "balanced"}, Scope: config.Scope{Include: []string{"https://shop.example"}},
	}
	for _, change := range changes {
		change(&settings)
	}
	e, err := engagement.OpenOffline(t.Context(), engagement.Options{Settings: settings, Ephemeral: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = e.Close() })
	c := &chat{T: t, switches: Switches{Unsafe: true, CanSend: true}}
	c.rules = New(e, func() Switches { return c.switches })
	for _, tool := range []string{readTool, sendTool, checkTool, accessTool} {
		c.request.Tools = append(c.request.Tools, backend.Tool{Name: c.clean(tool)})
	}
	return c
}

func (c *chat) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c *chat) clean(text string) privacy.Clean {
	r, err := c.rules.vault.Redactor(c.Context())
	c.must(err)
	return r.Text(text)
}

// browses stores an exchange with the shop.
func (c *chat) browses(request, response string) int64 {
	id, err := c.rules.store.Exchanges.Add(c.Context(), httpmsg.Exchange{
		Target:  httpmsg.Target{Host: "shop.example", Port: 443, TLS: true},
		Request: []byte(request), Response: []byte("HTTP/1.1 " + response),
	})
	c.must(err)
	return id
}

// readsOrder has a user log in and read an order. It returns their cookie, and the id of the read.
func (c *chat) readsOrder(user string, order int) (cookie string, id int64) {
	cookie = seeded.Token("sid" + user)
	form := "user=" + user + "&password=" + seeded.Token(user)
	c.browses("POST /login HTTP/1.1\r\nContent-Type: application/x-www-form-urlencoded\r\n\r\n"+form,
		"303 See Other\r\nLocation: /\r\nSet-Cookie: sid="+cookie+"; Secure; HttpOnly; SameSite=Lax\r\n\r\n")
	return cookie, c.browses(fmt.Sprintf("GET /api/orders/%d HTTP/1.1\r\nCookie: sid=%s\r\n\r\n", order, cookie),
		fmt.Sprintf("200 OK\r\nContent-Type: application/json\r\n\r\n{\"id\":%d}", order))
}

func (c *chat) replyTo(m backend.Message) backend.Reply {
	c.Helper()
	c.request.Messages = append(c.request.Messages, m)
	var streamed string
	reply, err := c.rules.Stream(c.Context(), c.request, func(d backend.Delta) { streamed += d.Text })
	if err != nil || streamed != reply.Text {
		c.Fatalf("reply %+v, streamed %q, error %v", reply, streamed, err)
	}
	past := backend.Message{Role: backend.Assistant}
	for _, call := range reply.Calls {
		past.Calls = append(past.Calls, backend.PastCall{Name: c.clean(call.Name), Arguments: c.clean(call.Arguments)})
	}
	c.request.Messages = append(c.request.Messages, past)
	return reply
}

func (c *chat) asks(typed string, attached ...int64) backend.Reply {
	c.Helper()
	return c.replyTo(backend.Message{Role: backend.User, Typed: c.clean(typed), Attached: attached})
}

// getsResult answers the last call.
func (c *chat) getsResult(text string, exchanges ...int64) backend.Reply {
	c.Helper()
	called := c.request.Messages[len(c.request.Messages)-1].Calls[0].Name
	return c.replyTo(backend.Message{Role: backend.Result, CallName: called, Text: c.clean(text), Exchanges: exchanges})
}

// wants checks a reply's call, which is a tool's name and the start of its arguments, and the texts that it holds in order.
func (c *chat) wants(reply backend.Reply, call string, texts ...string) {
	c.Helper()
	made := ""
	for _, one := range reply.Calls {
		made += one.Name + " " + one.Arguments
	}
	if !strings.HasPrefix(made, call) || call == "" && made != "" {
		c.Errorf("the call is %q, want %q, after:\n%s", made, call, reply.Text)
	}
	rest := reply.Text
	for _, text := range texts {
		var found bool
		_, rest, found = strings.Cut(rest, text)
		if !found {
			c.Fatalf("the reply lacks %q, or has it too early:\n%s", text, reply.Text)
		}
	}
}

const (
	firstQuestion = "what should I look at?"
	reflectsInput = "200 OK\r\nContent-Type: text/html\r\n\r\n<p><b>hats"
)

func TestTheNextStepFollowsFromWhoIsInTheTraffic(t *testing.T) {
	t.Parallel()
	c := newChat(t)
	c.wants(c.asks(firstQuestion), "", "no traffic")
	c.browses("GET / HTTP/1.1\r\n\r\n", "204 No Content\r\n\r\n")
	c.wants(c.asks(firstQuestion), `active_check {"filter":"~scope"}`, "No flaw shows in 1 exchange", "Nobody is logged in")
	c.wants(c.getsResult("1 endpoint: nothing proved; sent 2, #2 to #3; stopped early: 429"), "", "no flaw", "Not every check ran")
	c.wants(c.asks(firstQuestion), "", "no test left", "/report")

	cookie, _ := c.readsOrder("carol", 7)
	c.wants(c.asks("who can read what?"), accessTool, "requests of carol again, with no login", "second user")
	c.browses("POST /logout HTTP/1.1\r\nCookie: sid="+cookie+"\r\n\r\n", "302 Found\r\nSet-Cookie: sid=; Max-Age=0\r\n\r\n")
	c.wants(c.asks("who can read what?"), "", "`/login carol`")

	c = newChat(t)
	c.readsOrder("carol", 7)
	c.readsOrder("dave", 8)
	c.browses("GET /find?q=%3Cb%3Ehats HTTP/1.1\r\n\r\n", reflectsInput)
	c.wants(c.asks(firstQuestion), accessTool, "1 high", "Input reflected unescaped", "informative",
		"carol and dave again, as each other")
	c.wants(c.getsResult("This call was not authorised."), "", "no result", "/access")
	c.wants(c.asks("what next?"), `active_check {"checks":["reflection"],"id":5,"inputs":["q"]}`, "check #5")
}

func TestTrafficOutsideTheScopeIsLeftOut(t *testing.T) {
	t.Parallel()
	c := newChat(t, func(s *config.Settings) { s.Scope.Include = []string{"https://other.example"} })
	c.readsOrder("carol", 7)
	c.wants(c.asks(firstQuestion), "", "None of the traffic is in scope")
}

func TestAStepThatCannotRunSaysAllThatIsMissing(t *testing.T) {
	t.Parallel()
	const scope, unsafe, burp, tools = "`/scope add https://shop.example`", "`/unsafe on`", "`--send direct`", "`/tools on`"
	for switches, want := range map[Switches][]string{
		{ToolsOff: true}:              {tools, scope, unsafe, burp},
		{Unsafe: true}:                {scope, burp},
		{CanSend: true}:               {scope, unsafe},
		{Unsafe: true, CanSend: true}: {scope},
	} {
		c := newChat(t, func(s *config.Settings) { s.Scope = config.Scope{} })
		c.readsOrder("carol", 7)
		c.switches = switches
		reply := c.asks(firstQuestion)
		c.wants(reply, "", want...)
		if got := strings.Count(reply.Text, "\n- "); got != len(want) {
			t.Errorf("%+v: %d things to do, want %d:\n%s", switches, got, len(want), reply.Text)
		}
	}
	c := newChat(t)
	c.readsOrder("carol", 7)
	c.request.Tools = c.request.Tools[:1]
	c.wants(c.asks(firstQuestion), "", "`access_test` out of `tools.disabled`")
}

func TestTheFirstAnswerStaysShortHoweverManyFindingsThereAre(t *testing.T) {
	t.Parallel()
	c := newChat(t)
	id := c.browses("GET / HTTP/1.1\r\n\r\n", "204 No Content\r\n\r\n")
	for i := range 40 {
		f := finding.Finding{
			Key: fmt.Sprint(i), Title: fmt.Sprint("Fault ", i/2), Severity: finding.Severity(i / 10), Source: finding.Tester,
			Evidence: []finding.Evidence{{Exchange: id, Part: finding.Request}},
		}
		if i == 39 {
			f.Title, f.Source, f.WrittenIn = "A guess at a secret", finding.Model, "BALANCED"
		}
		_, _, err := c.rules.store.Findings.Record(t.Context(), f)
		c.must(err)
	}
	reply := c.asks(firstQuestion)
	c.wants(reply, checkTool, "**30 findings in 1 exchange: 10 high, 10 medium, 10 low.**", "f31 **high** Fault 15, and 1 like it",
		"and 21 more: 1 high, 10 medium, 10 low", "10 informative")
	if lines := strings.Count(reply.Text, "\n"); lines > 15 {
		t.Errorf("%d lines:\n%s", lines, reply.Text)
	}
	c.wants(c.asks("what is f31?"), "", "**Fault 15:** f31, high")
	if text := c.asks("what is f40?").Text; strings.Contains(text, "guess") {
		t.Errorf("a model's words are quoted: %s", text)
	}
}

func TestAnExchangeIsReadThenProbedThenChecked(t *testing.T) {
	t.Parallel()
	c := newChat(t)
	cookie, id := c.readsOrder("carol", 1041)
	c.wants(c.asks("what is #2?"), `exchange_get {"id":2}`)
	reply := c.getsResult("", id)
	c.wants(reply, `http1_request {"content":"GET /api/orders/1042 `, "/api/orders/1041` as carol", "Guessable id")
	if strings.Contains(reply.Calls[0].Arguments, cookie) {
		t.Errorf("the probe holds the cookie: %s", reply.Calls[0].Arguments)
	}
	served := c.browses("GET /api/orders/1042 HTTP/1.1\r\n\r\n", "200 OK\r\n\r\n{}")
	c.wants(c.getsResult("", served), `active_check {"checks":["ids"],"id":2}`, "gave out that record too")

	c.wants(c.asks("@2", id), sendTool)
	refused := c.browses("GET /api/orders/1042 HTTP/1.1\r\n\r\n", "403 Forbidden\r\n\r\n")
	c.wants(c.getsResult("", refused), "", "No flaw here", "403")
}

func TestNoCheckIsProposedForARequestThatMayChangeSomething(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]string{
		"GET /find":  `active_check {"checks":["reflection"],"id":1,"inputs":["q"]}`,
		"POST /find": "", "GET /delete": "",
	} {
		c := newChat(t)
		c.wants(c.asks("@1", c.browses(line+"?q=%3Cb%3Ehats HTTP/1.1\r\n\r\n", reflectsInput)), want)
	}
}

func TestTheVerdictOfAnAccessTest(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		verdicts [2]access.Verdict // as dave, and with no login
		want     string
	}{
		{[2]access.Verdict{access.Exposed, access.Denied}, "**dave can read carol's** `/api/orders/7`: finding f1, high."},
		{[2]access.Verdict{access.Exposed, access.Exposed}, "**With no login, anyone can read** `/api/orders/7`: finding f1, high."},
		{[2]access.Verdict{access.Denied, access.Denied}, "**No access flaw:**"},
		{[2]access.Verdict{access.Unsure, access.Denied}, "**No access flaw so far,** but 1 of 2 cells"},
		{[2]access.Verdict{access.Unsure, access.Skipped}, "nothing either way"},
	} {
		c := newChat(t)
		_, id := c.readsOrder("carol", 7)
		ids, _, err := c.rules.store.Findings.Record(t.Context(), finding.Finding{
			Key: "read", Title: "Read", Severity: finding.High, Source: finding.Check,
			Evidence: []finding.Evidence{{Exchange: id, Part: finding.Response}},
		})
		c.must(err)
		c.wants(c.asks(firstQuestion), accessTool)
		var cells []access.Cell
		for i, as := range []string{"dave", access.Nobody} {
			cell := access.Cell{Exchange: id, Method: "GET", Path: "/api/orders/7", Owner: "carol", As: as, Verdict: test.verdicts[i]}
			if cell.Verdict == access.Exposed {
				cell.Finding = ids[0]
			}
			cells = append(cells, cell)
		}
		c.must(c.rules.store.Access.Begin(t.Context(), "", cells))
		c.must(c.rules.store.Access.Put(t.Context(), cells...))
		c.wants(c.getsResult(access.Tally(cells)+"; sent 3 of 3, #3 to #5"), "", test.want, "`/grid`")
	}
}

func TestAnExposedCellIsNoCleanResultThoughItsFindingIsGone(t *testing.T) {
	t.Parallel()
	c := newChat(t)
	_, id := c.readsOrder("carol", 7)
	c.wants(c.asks(firstQuestion), accessTool)
	cell := access.Cell{Exchange: id, Method: "GET", Path: "/api/orders/7", Owner: "carol", As: "dave", Verdict: access.Exposed}
	c.must(c.rules.store.Access.Begin(t.Context(), "", []access.Cell{cell}))
	c.must(c.rules.store.Access.Put(t.Context(), cell))
	c.wants(c.getsResult("1 exposed; sent 2 of 2, #3 to #4"), "", "**The grid has 1 exposed cell,**")
}

func TestANewcomersQuestions(t *testing.T) {
	t.Parallel()
	c := newChat(t)
	_, id := c.readsOrder("carol", 1041)
	for question, want := range map[string]string{
		"help": "what is #12?", "?": "what is #12?", "What can you do?": "what is #12?",
		"write the report": "`/report`", "which users are there?": "- carol · 2 exchanges",
		"what is #99?": "no exchange 99", "finding 99": "no finding 99",
	} {
		c.wants(c.asks(question), "", want)
	}
	c.wants(c.asks("tell me a joke"), accessTool, "cannot answer that", "No flaw shows")
	for prompt, want := range map[string]string{
		"Explain this": "It identifies the caller by `Cookie`", "@2 give access-control ideas": "The caller chooses `1041`",
		"Write up this": "not yet proved",
	} {
		c.wants(c.asks(prompt, id), "", want)
	}
}

func TestTheTargetsTextIsRedactedEvenInOffAndCannotBecomeMarkdown(t *testing.T) {
	t.Parallel()
	out, err := newChat(t, func(s *config.Settings) { s.Privacy.Mode = "off" }).rules.newFormatter(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	token := seeded.Token("query")
	if got := out.code("/a`\n?access_token=" + token); !strings.HasPrefix(got, "`/a%60%0A?") || strings.Contains(got, token) {
		t.Errorf("the code is %q", got)
	}
	if got := out.sentence("a\n**b** `c`"); got != "a b 'c'" {
		t.Errorf("the sentence is %q", got)
	}
	if got := out.nameList([]string{"zoë", "*a*", "user-7", "d", "e"}); got != "zoë, `*a*`, user-7 and 2 more" {
		t.Errorf("the names are %q", got)
	}
}
