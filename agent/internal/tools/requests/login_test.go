package requests_test

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"belay/agent/events"
	"belay/agent/internal/tools/tooltest"
	"belay/internal/httpmsg"
	"belay/internal/seeded"
	"belay/privacy"
)

const loginPage = `<form><input type="hidden" name="_csrf" value="%s"><input type="hidden" name="made" value="%d">` +
	`<input name="username"><input type="password" name="password"></form>`

// A loginSite gives each visitor a cookie and a form that are good for one login.
type loginSite struct {
	visits atomic.Int64
	answer string // where a right login leads, if not to a session
}

func issued(what string, visit int64) string { return seeded.Token(fmt.Sprint(what, visit)) }

func (s *loginSite) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	posted, _ := url.ParseQuery(string(body))
	visit := s.visits.Load()
	switch {
	case r.URL.Path == "/api/login":
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"access_token":%q}`, issued("bearer", 1))
	case r.URL.Path != "/login":
		_, _ = fmt.Fprint(w, "a page")
	case r.Method == http.MethodGet:
		visit = s.visits.Add(1)
		w.Header().Set("Set-Cookie", "sid="+issued("guest", visit))
		_, _ = fmt.Fprintf(w, loginPage, issued("csrf", visit), 1800000000+visit)
	case r.Header.Get("Cookie") != "sid="+issued("guest", visit) || posted.Get("_csrf") != issued("csrf", visit) ||
		posted.Get("made") != fmt.Sprint(1800000000+visit) || posted.Get("password") != seeded.Password("alice"):
		w.WriteHeader(http.StatusForbidden)
	case s.answer != "":
		http.Redirect(w, r, s.answer, http.StatusFound)
	default:
		w.Header().Set("Set-Cookie", "sid="+issued("session", visit))
		http.Redirect(w, r, "/", http.StatusFound)
	}
}

// record stores an exchange in which | is a line end.
func record(b *tooltest.Bench, line, rest, response string) int64 {
	crlf := strings.NewReplacer("|", "\r\n").Replace
	return b.Import(httpmsg.Exchange{
		Request:  []byte(crlf(line + " HTTP/1.1|Host: " + b.Demo.Target.Authority() + "|" + rest)),
		Response: []byte(crlf("HTTP/1.1 " + response)),
	})
}

func recordForm(b *tooltest.Bench) {
	record(b, "GET /login", "|", "200 OK|Content-Type: text/html|Set-Cookie: sid="+issued("guest", 0)+"||"+
		fmt.Sprintf(loginPage, issued("csrf", 0), 1800000000))
}

// recordSession stores alice's login, a page and her logout. It returns the page's id.
func recordSession(b *tooltest.Bench, moreFields, next string) int64 {
	session := "sid=" + issued("session", 0)
	record(b, "POST /login", "Cookie: sid="+issued("guest", 0)+"|Content-Type: application/x-www-form-urlencoded||_csrf="+
		issued("csrf", 0)+"&made=1800000000&username=alice&password="+url.QueryEscape(seeded.Password("alice"))+moreFields,
		"302 Found|Location: "+next+"|Set-Cookie: "+session+"||")
	page := record(b, "GET /account", "Cookie: "+session+"||", "200 OK||hers")
	record(b, "POST /logout", "Cookie: "+session+"||", "302 Found|Location: /login||")
	return page
}

// recordTokenLogin stores a login in JSON, and returns the id of a call with its token.
func recordTokenLogin(b *tooltest.Bench) int64 {
	record(b, "POST /api/login", `Content-Type: application/json||{"username":"alice","password":"`+issued("password", 0)+`"}`,
		`200 OK|Content-Type: application/json||{"access_token":"`+issued("bearer", 0)+`"}`)
	return record(b, "GET /api/me", "Authorization: Bearer "+issued("bearer", 0)+"||", "200 OK||hers")
}

func TestALoginWithAFormTakesTwoCardsEachTime(t *testing.T) {
	t.Parallel()
	for _, mode := range []privacy.Mode{privacy.Strict, privacy.Balanced} {
		b := tooltest.Site(t, new(loginSite).ServeHTTP)
		b.Vault.SetMode(mode)
		recordForm(b)
		page := recordSession(b, "", "/")
		card := b.Denied("exchange_replay", object{"id": page, "as": "alice"}).Cards[0]
		b.WantIn(strings.Join(card.Warnings, "\n"), "is dead", "/login alice")
		dead := b.Run("exchange_replay", object{"id": page})
		b.WantIn(strings.Join(dead.Cards[0].Warnings, "\n"), "is dead")
		b.WantIn(dead.ForModel, "is dead", "user_login")
		b.WantIn(strings.Join(dead.Notices, "\n"), "/login alice")

		for visit := int64(1); visit <= 2; visit++ {
			card, result := b.Sends("user_login", object{"user": "alice"})
			b.WantIn(card.Requests[0].Bytes, "GET /login ")
			b.WantNotIn(card.Requests[0].Bytes, "Cookie")
			b.WantIn(result, "the next call of user_login")

			card, result = b.Sends("user_login", object{"user": "alice"})
			b.WantNotIn(card.Requests[0].Masked, issued("guest", visit), issued("csrf", visit), url.QueryEscape(seeded.Password("alice")))
			b.WantIn(result, "alice is logged in again")

			card, _ = b.Sends("exchange_replay", object{"id": page, "as": "alice"})
			b.WantIn(card.Requests[0].Bytes, "sid="+issued("session", visit))
			b.WantNotIn(b.Seen(), issued("guest", visit), issued("csrf", visit), issued("session", visit), seeded.Password("alice"))
		}
	}
}

func TestALoginWhoseFormWasNotCapturedLooksForItAtItsOwnAddress(t *testing.T) {
	t.Parallel()
	b := tooltest.Site(t, new(loginSite).ServeHTTP)
	recordSession(b, "", "/")
	card, _ := b.Sends("user_login", object{"user": "alice"})
	b.WantMatch(card.Requests[0].Bytes, `^GET /login HTTP/1.1\r\nHost: \S+\r\n\r\n$`)
	b.WantIn(b.Denied("user_login", object{"user": "alice"}).Cards[0].Requests[0].Bytes, issued("guest", 1), issued("csrf", 1))
}

func TestALoginInJSONTakesOneCard(t *testing.T) {
	t.Parallel()
	b := tooltest.Site(t, new(loginSite).ServeHTTP)
	id := recordTokenLogin(b)
	_, result := b.Sends("user_login", object{"user": id})
	b.WantIn(result, "alice is logged in again")
	card, _ := b.Sends("exchange_replay", object{"id": id, "as": "alice"})
	b.WantIn(card.Requests[0].Bytes, "Bearer "+issued("bearer", 1))
}

func TestOfTwoKindsOfLoginTheDeadOneIsRepeated(t *testing.T) {
	t.Parallel()
	b := tooltest.Site(t, new(loginSite).ServeHTTP)
	recordForm(b)
	recordSession(b, "", "/")
	recordTokenLogin(b)
	card, _ := b.Sends("user_login", object{"user": "alice"})
	b.WantIn(card.Requests[0].Bytes, "GET /login ")
}

func TestAUserWithOnlyATokenHasNoLoginToRepeat(t *testing.T) {
	t.Parallel()
	b := tooltest.Site(t, http.NotFound)
	id := record(b, "GET /api/me", "Authorization: Bearer "+issued("bearer", 0)+"||",
		`200 OK|Content-Type: application/json||{"id":1,"username":"alice"}`)
	b.RefusedUnasked("user_login", object{"user": id}, "no login of that user was captured", "in the browser")
	id = record(b, "GET /api/trips", "Authorization: Bearer "+issued("bearer", 1)+"||", "200 OK||some")
	b.RefusedUnasked("user_login", object{"user": id}, fmt.Sprintf("/users merge user-%d NEW", id))
}

func TestALoginThatNeedsAPersonIsLeftToTheBrowser(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ fields, next, why string }{
		{"&otp=123456", "/", "second factor"},
		{"", "/user/two_factor", "second factor"},
		{"&g-recaptcha-response=abc", "/", "captcha"},
		{"", "https://app.example/callback?code=abcdefgh12&state=1", "single sign-on"},
	} {
		b := tooltest.Site(t, http.NotFound)
		b.RefusedUnasked("user_login", object{"user": "none"}, "no known user")
		recordForm(b)
		b.RefusedUnasked("user_login", object{"user": recordSession(b, c.fields, c.next)}, c.why, "in the browser")
	}
}

func TestALoginThatFailsSaysSo(t *testing.T) {
	t.Parallel()
	for answer, why := range map[string]string{"/login?error=1": "began no session", "/mfa": "second factor"} {
		b := tooltest.Site(t, (&loginSite{answer: answer}).ServeHTTP)
		recordForm(b)
		recordSession(b, "", "/")
		b.Sends("user_login", object{"user": "alice"})
		b.Ends(events.Failed, "user_login", object{"user": "alice"}, why, "log in as alice in the browser")
	}
	b := tooltest.Site(t, http.NotFound)
	recordForm(b)
	recordSession(b, "", "/")
	b.Ends(events.Failed, "user_login", object{"user": "alice"}, "status 404, lacks the form")
}

func TestALinkOnTheFormsPageDoesNotChangeWhereALoginGoes(t *testing.T) {
	t.Parallel()
	const form = `<a href="/index.php?title=%s">x</a><form><input type="hidden" name="_csrf" value="%s">` +
		`<input type="hidden" name="%s" value="Special:UserLogin"><input name="username"><input type="password" name="password"></form>`
	b := tooltest.Site(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		_, _ = fmt.Fprintf(w, form, "Special:CreateAccount", issued("csrf", 1), "was")
	})
	record(b, "GET /index.php", "|", "200 OK|Content-Type: text/html||"+
		fmt.Sprintf(form, "Special:UserLogin", issued("csrf", 0), "title"))
	record(b, "POST /index.php?title=Special:UserLogin", "Content-Type: application/x-www-form-urlencoded||title=Special:UserLogin"+
		"&_csrf="+issued("csrf", 0)+"&username=alice&password="+url.QueryEscape(seeded.Password("alice")),
		"302 Found|Location: /|Set-Cookie: sid="+issued("session", 0)+"||")
	record(b, "GET /account", "Cookie: sid="+issued("session", 0)+"||", "200 OK||hers")

	b.Sends("user_login", object{"user": "alice"})
	login := b.Denied("user_login", object{"user": "alice"}).Cards[0].Requests[0].Bytes
	b.WantIn(login, "POST /index.php?title=Special:UserLogin ", issued("csrf", 1))
	b.WantNotIn(login, "CreateAccount")
}

func TestALoginToAWikiWhoseOneScriptServesEveryPage(t *testing.T) {
	t.Parallel()
	const search = `<form><input type="hidden" name="title" value="Special:Search"></form>`
	form := func(visit int64) string {
		return `<form><input type="hidden" value="Special:UserLogin" name="title"/><input name="wpName">` +
			`<input name="wpPassword" type="password"><input name="wpLoginToken" type="hidden" value="` + issued("token", visit) +
			`+\"/></form>` + search
	}
	b := tooltest.Site(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		_, _ = fmt.Fprint(w, map[bool]string{true: form(1), false: search}[r.URL.RawQuery == "title=Special:UserLogin"])
	})
	record(b, "GET /index.php?title=Special:UserLogin", "|", "200 OK|Content-Type: text/html||"+form(0))
	record(b, "POST /index.php", "Content-Type: application/x-www-form-urlencoded||title=Special:UserLogin&wpLoginToken="+
		issued("token", 0)+"%2B%5C&wpName=alice&wpPassword="+url.QueryEscape(seeded.Password("alice")),
		"302 Found|Location: /index.php|Set-Cookie: sid="+issued("session", 0)+"||")
	start := record(b, "GET /index.php", "Cookie: sid="+issued("session", 0)+"||", "200 OK||hers")
	b.Sends("exchange_replay", object{"id": start, "as": "none"})

	card, _ := b.Sends("user_login", object{"user": "alice"})
	b.WantIn(card.Requests[0].Bytes, "GET /index.php?title=Special:UserLogin ")
	login := b.Denied("user_login", object{"user": "alice"}).Cards[0].Requests[0].Bytes
	b.WantIn(login, "title=Special:UserLogin&wpLoginToken="+issued("token", 1)+"%2B%5C&")
	b.Ends(events.Failed, "user_login", object{"user": "alice"}, "began no session")
	b.WantNotIn(b.Seen(), issued("token", 1))
}

func TestOneUsersLoginUsesUpTheFormForAll(t *testing.T) {
	t.Parallel()
	b := tooltest.Site(t, new(loginSite).ServeHTTP)
	for _, user := range []string{"alice", "bob"} {
		recordForm(b)
		record(b, "POST /login;jsessionid="+issued(user, 0), "Content-Type: application/x-www-form-urlencoded||_csrf="+
			issued("csrf", 0)+"&username="+user+"&password="+issued("password", 0),
			"302 Found|Location: /|Set-Cookie: sid="+issued(user, 1)+"||")
	}
	b.Sends("user_login", object{"user": "alice"})
	b.Run("user_login", object{"user": "alice"})
	b.WantIn(b.Denied("user_login", object{"user": "bob"}).Cards[0].Requests[0].Bytes, "GET /login ")
}
