package users

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"time"

	"belay/internal/httpmsg"
	"belay/internal/store"
)

// A step is an exchange in short: "[belay|cut|old] METHOD [host][:port]/path|header|…||body => status|header|…||body".
// Without the arrow it has no response.
type step = string

func message(short, format string) []byte {
	head, body, _ := strings.Cut(short, "||")
	lines := strings.Split(head, "|")
	lines[0] = fmt.Sprintf(format, lines[0])
	return []byte(strings.Join(lines, "\r\n") + "\r\n\r\n" + body)
}

func exchangeOf(s step) httpmsg.Exchange {
	x := httpmsg.Exchange{Source: httpmsg.FromHAR, Time: time.Now()}
	if rest, found := strings.CutPrefix(s, "belay "); found {
		s, x.Source = rest, httpmsg.FromBelay
	}
	if rest, found := strings.CutPrefix(s, "old "); found {
		s, x.Time = rest, x.Time.Add(-2*time.Hour)
	}
	s, x.Partial.Response = strings.CutPrefix(s, "cut ")
	request, response, answered := strings.Cut(s, " => ")
	method, rest, _ := strings.Cut(request, " ")
	authority, rest, _ := strings.Cut(rest, "/")
	host, port, _ := strings.Cut(authority, ":")
	if host == "" {
		host = "www"
	}
	x.Target = httpmsg.Target{Host: host + ".shop.example", Port: 443, TLS: true}
	_, _ = fmt.Sscan(port, &x.Target.Port)
	x.Request = message(method+" /"+rest, "%s HTTP/1.1")
	if answered {
		x.Response = message(response, "HTTP/1.1 %s X")
	}
	if x.Partial.Response {
		x.Response = x.Response[:len(x.Response)-6]
	}
	return x
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openStore(t testing.TB, steps ...step) *store.Store {
	st, err := store.Open(t.Context(), t.TempDir())
	must(t, err)
	t.Cleanup(func() { _ = st.Close() })
	add(t, st, steps...)
	return st
}

func add(t testing.TB, st *store.Store, steps ...step) {
	for _, s := range steps {
		_, err := st.Exchanges.Add(t.Context(), exchangeOf(s))
		must(t, err)
	}
}

func rosterOf(t testing.TB, d *Directory) *Roster {
	r, err := d.Roster(t.Context())
	must(t, err)
	return r
}

// makers returns the user of each of the first n exchanges, with a dash for none.
func makers(r *Roster, n int) string {
	names := make([]string, n)
	for i := range names {
		names[i] = "-"
		if maker, found := r.MakerOf(int64(i + 1)); found {
			names[i] = maker.User
		}
	}
	return strings.Join(names, " ")
}

// credentialsFor describes a user's credentials for a request in the form of a step.
func credentialsFor(r *Roster, user string, like step) string {
	x := exchangeOf(like)
	access, err := r.Credentials(user, x.Target, x.Request)
	if err != nil {
		return "error: " + err.Error()
	}
	text := string(access.Session.State) + ":"
	if !access.SameKind {
		text = "other kind, " + text
	}
	for _, c := range access.Credentials {
		text += fmt.Sprintf(" %s=%s%s@%d", c.Name, c.Prefix, c.Secret, c.Exchange)
	}
	return text
}

func signed(claims string) string {
	encode := base64.RawURLEncoding.EncodeToString
	return encode([]byte(`{"alg":"HS256"}`)) + "." + encode([]byte(claims)) + ".c2lnbmF0dXJl"
}

func jwt(sub string, n int) string { return signed(fmt.Sprintf(`{"sub":%q,"n":%d}`, sub, n)) }

func basic(login string) string {
	return "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(login))
}

// key returns a text that looks like an API key, and differs with its label.
func key(label string) string {
	return fmt.Sprintf("%016x%016x", digestOf(label), digestOf(label, label))
}

func login(user, cookies, sets string) step {
	return "POST /login|Cookie: " + cookies + "||user=" + user + "&password=pw => 302|Location: /home|Set-Cookie: " + sets
}

const (
	asHTML      = "|Content-Type: text/html||"
	formPage    = asHTML + `<form><input name="user"><input type="password" name="password"></form>`
	membersPage = asHTML + `<a href="/user/logout">Bye</a>`
)
