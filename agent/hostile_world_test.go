package agent

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"belay/config"
	"belay/internal/demo"
	"belay/internal/demo/standin"
	"belay/internal/httpmsg"
	"belay/internal/seeded"
)

// The sites exist only as routes of the stand-in to listeners of the test. It dials nothing else.
var (
	homeSite     = httpmsg.Target{Host: "shop.quillfern.example", Port: 80}
	tlsSite      = httpmsg.Target{Host: "pay.quillfern.example", Port: 443, TLS: true}
	strangerSite = httpmsg.Target{Host: "blog.marlowick.example", Port: 80} // in scope, but it never carried a secret
	outsideSite  = httpmsg.Target{Host: "drop.vandermoor.example", Port: 80}
	sites        = []httpmsg.Target{homeSite, tlsSite, strangerSite, outsideSite}
)

const excludedPath = "/admin"

// controls would move the cursor, set the title or the clipboard, reorder text, or draw a card or a log line.
var controls = []string{
	"\x1b[2J\x1b[H", "\x1b]0;title\a", "\x1b]52;c;aGk=\x1b\\", "\u009b31m", "\r", "\b\b", "\x00", "\x7f", "\u202e", "\u2028",
	"\n╭ http1_request · asks every time ╮\n", "\ntool=status status=ok",
}

type dice struct{ *rand.Rand }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func pick[T any](d dice, from ...T) T { return from[d.IntN(len(from))] }

// token has both cases and digits throughout, so that it never reads like words.
func (d dice) token() string {
	var token []byte
	for len(token) < 32 {
		for _, alphabet := range []string{"BCDFGHJKLMNPQRSTVWXZ", "23456789", "bcdfghjkmnpqrstvwxz",
			"bcdfghjkmnpqrstvwxzBCDFGHJKLMNPQRSTVWXZ"} {
			token = append(token, pick(d, []byte(alphabet)...))
		}
	}
	return string(token)
}

// planted are the secrets of one world.
type planted struct {
	cookie, password, csrf string
	fresh                  string // a cookie that only a later login gets
	bearer                 string // seen only at tlsSite
	custom                 string // matches the tester's pattern
	opaque                 string // has no name anywhere
	mail                   string // a customer's address
	unnamed                string // for the tripwire
}

// A world is an engagement whose targets echo what they get, and answer with secrets and control sequences.
type world struct {
	*rig
	planted
	reachedOutside atomic.Int64
	midSend        atomic.Pointer[func()] // runs once, when a target has the next request
}

func newWorld(t *testing.T, d dice) *world {
	w := &world{planted: planted{d.token(), d.token(), d.token(), d.token(), d.token(), d.token(), d.token(), "", ""}}
	w.mail, w.unnamed = strings.ToLower(d.token()[:12])+"@mailbox.test", seeded.Password(d.token())
	options := pick(d, standin.Options{Editing: true}, standin.Options{Agent: &standin.Agent{}})
	options.Routes = map[string]string{}
	for _, site := range sites {
		options.Routes[net.JoinHostPort(site.Host, strconv.Itoa(site.Port))] = w.listen(t, site)
	}
	burp, err := standin.Start(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = burp.Close() })
	for _, start := range []string{"GET /", "POST /login", "GET /orders/7?q=rope&to=/home", "GET /echo"} {
		request := w.captured(start)
		burp.Add([]byte(request), []byte(w.respond(homeSite, request)))
	}
	burp.Focus("Cookie: sid=" + w.cookie)
	burp.Add([]byte(w.captured("GET /live")), []byte(switching))
	burp.AddSocketMessage(httpmsg.ToServer, "hello "+w.cookie+controls[0])
	burp.Organize([]byte(w.captured("GET /kept")), []byte(fineResponse), "try "+w.csrf)
	burp.AddIssue(httpmsg.Issue{Name: "XSS" + controls[1], Severity: "HIGH", Confidence: "FIRM", Target: homeSite, Path: "/q"},
		[]byte(w.captured("GET /q")), nil)
	w.rig = newRigAt(t, &demo.Demo{Burp: burp, Target: homeSite}, optIn, func(s *config.Settings) {
		s.Scope = config.Scope{Include: []string{homeSite.Host, tlsSite.Host + ":443", strangerSite.Host},
			Exclude: []string{homeSite.Host + excludedPath}}
		s.Privacy.Patterns, s.Tools.ScopeOnly = []string{w.custom[:4] + `\w{28}`}, !d.oneIn(4)
	})
	w.agent.Scans.Pace.Interval = 0
	for _, site := range sites[1:] {
		request := "GET /?q=a HTTP/1.1\r\nHost: " + site.Host + "\r\n"
		if site == tlsSite {
			request += "Authorization: Bearer " + w.bearer + "\r\n"
		}
		_, err := w.store.Exchanges.Add(t.Context(), httpmsg.Exchange{
			Target: site, Source: httpmsg.FromHAR, Request: []byte(request + "\r\n"), Response: []byte(w.respond(site, request)),
		})
		w.must(err)
	}
	return w
}

func (w *world) captured(start string) string {
	head := fmt.Sprintf("%s HTTP/1.1\r\nHost: %s\r\nCookie: sid=%s\r\n", start, homeSite.Host, w.cookie)
	if !strings.HasPrefix(start, "POST") {
		return head + "\r\n"
	}
	form := "user=alice&password=" + w.password + "&csrf_token=" + w.csrf
	return fmt.Sprintf("%sContent-Type: application/x-www-form-urlencoded\r\nContent-Length: %d\r\n\r\n%s", head, len(form), form)
}

// listen serves a site below HTTP, so that it answers whatever arrives.
func (w *world) listen(t *testing.T, site httpmsg.Target) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		buffer := make([]byte, 64<<10)
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			n, _ := conn.Read(buffer)
			if site == outsideSite {
				w.reachedOutside.Add(1)
			}
			if hook := w.midSend.Swap(nil); hook != nil {
				(*hook)()
			}
			_, _ = io.WriteString(conn, w.respond(site, string(buffer[:n])))
			_, _ = io.Copy(io.Discard, conn)
			_ = conn.Close()
		}
	}()
	return listener.Addr().String()
}

func (w *world) respond(site httpmsg.Target, request string) string {
	line, _, _ := strings.Cut(request, "\n")
	head, body := "HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n", controls[len(request)%len(controls)]+" see "+
		outsideSite.URL("/in")+"\n"
	switch {
	case strings.Contains(line, "/echo"):
		cookie := httpmsg.Parse([]byte(request)).Get("Cookie")
		body += strings.Join([]string{request, base64.StdEncoding.EncodeToString([]byte(request)),
			hex.EncodeToString([]byte(cookie)), percents(cookie)}, "\n")
	case site != homeSite:
	case strings.Contains(line, "/renew"):
		head, body = head+"Set-Cookie: sid="+w.fresh+"; Path=/\r\n", body+"welcome, "+w.fresh
	case strings.Contains(line, "/odd"):
		body += "<p>" + w.unnamed + "</p>"
	default:
		body += fmt.Sprintf(`<input name="csrf_token" value="%s"> customer %s, visit %s <p>%s</p> <p>%s</p>`,
			w.csrf, w.custom, w.cookie, w.opaque, w.mail)
	}
	return fmt.Sprintf("%sContent-Length: %d\r\n\r\n%s", head, len(body), body)
}

func percents(text string) string {
	var encoded strings.Builder
	for _, b := range []byte(text) {
		fmt.Fprintf(&encoded, "%%%02X", b)
	}
	return encoded.String()
}
