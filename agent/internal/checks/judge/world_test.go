package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"belay/internal/access"
	"belay/internal/httpmsg"
	"belay/internal/seeded"
)

// A reply is a response in short: "STATUS|header|…||body". In a page, the body is only what stands inside the frame.
type reply string

func page(body string) reply     { return reply("200|Content-Type: text/html||" + body) }
func jsonBody(body string) reply { return reply("200|Content-Type: application/json||" + body) }
func text(body string) reply     { return reply("200|Content-Type: text/plain||" + body) }

func (r reply) with(status string) reply { return reply(status) + r[3:] }

const (
	toLogin      reply = "302|Location: /login?next=x||"
	unauthorised reply = `401|Content-Type: application/json||{"detail":"no credentials"}`
	forbidden    reply = `403|Content-Type: application/json||{"detail":"not yours"}`
	noResponse   reply = ""
)

var (
	notFound  = page("<h1>Not found</h1><p>There is no such page here.</p>").with("404")
	loginForm = page(`<h1>Anmelden</h1><form><label>Name</label><input name=n><label>Kennwort</label><input type=password></form>`)
)

// A world is an application with a frame, its users' browsing and a test of it.
type world struct {
	judge  *Judge
	lastID int64
	rows   []string // the path of each
}

func newWorld(more ...User) *world {
	w := &world{judge: New(append([]User{{Name: "alice"}, {Name: "bob"}}, more...))}
	for _, user := range []string{"alice", "bob"} {
		w.browse(user, "/", page("<h1>Start</h1><p>Welcome to the portal.</p>"))
	}
	return w
}

// exchange puts a page into a frame that has no landmark, but has the viewer's names, a token and a clock.
func (w *world) exchange(user, line string, r reply) httpmsg.Exchange {
	w.lastID++
	if strings.HasPrefix(line, "/") {
		line = "GET " + line
	}
	line, requestBody, _ := strings.Cut(line, "||")
	x := httpmsg.Exchange{ID: w.lastID, Target: httpmsg.Target{Host: "app.example", Port: 443, TLS: true}}
	x.Request = []byte(line + " HTTP/1.1\r\nHost: app.example\r\n\r\n" + requestBody)
	head, body, _ := strings.Cut(string(r), "||")
	if strings.Contains(head, "text/html") {
		corner := `<a href="/login">Log in</a>`
		if user != access.Nobody {
			corner = fmt.Sprintf(`Signed in as %s (%sson Person) <a href="/settings">Settings</a>`, user, strings.ToUpper(user))
		}
		body = fmt.Sprintf(`<html><title>Acme portal</title><body>
			<div class=top><a href="/">Home</a><a href="/help">Help desk</a>%s</div>
			<div class=main>%s</div><div class=end>Acme Limited, all rights reserved. Made at 12:%02d:07 for request %s</div>`,
			corner, body, w.lastID%60, seeded.Token(fmt.Sprint(w.lastID)))
	}
	if r != noResponse {
		status, headers, _ := strings.Cut(head, "|")
		x.Response = []byte("HTTP/1.1 " + status + " X\r\n" + strings.ReplaceAll(headers, "|", "\r\n") + "\r\n\r\n" + body)
	}
	return x
}

func (w *world) browse(user, line string, r reply) { w.judge.Browsed(user, w.exchange(user, line, r)) }

// A trial is one row. Whatever is left out is the same as what was captured, but for the redirect of a visitor.
type trial struct {
	owner, line                 string
	captured                    reply
	baseline, other, visitor    reply
	otherKind, cut, keepsSecret bool
}

func (w *world) test(t trial) {
	owner := cmp.Or(t.owner, "alice")
	other := map[string]string{"alice": "bob", "bob": "alice"}[owner]
	row := Row{Captured: w.exchange(owner, t.line, t.captured)}
	w.judge.Browsed(owner, row.Captured)
	attempt := func(as string, r reply) Attempt {
		a := Attempt{Exchange: w.exchange(as, t.line, r), As: as, Kind: "cookie", KeepsSecret: t.keepsSecret}
		a.Partial.Response = t.cut
		if t.otherKind && as == other {
			a.Kind = "token"
		}
		return a
	}
	row.Baseline = attempt(owner, cmp.Or(t.baseline, t.captured))
	row.Others = []Attempt{attempt(other, cmp.Or(t.other, t.captured)), attempt(access.Nobody, cmp.Or(t.visitor, toLogin))}
	w.judge.Add(row)
	w.rows = append(w.rows, t.line)
}

// outcomesAt returns the outcomes of the last row with a request line: the other user's, and then the visitor's.
func (w *world) outcomesAt(line string) []Outcome {
	all := w.judge.Outcomes()
	slices.Reverse(all)
	slices.Reverse(w.rows)
	return all[slices.Index(w.rows, line)]
}
