package swap_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"belay/agent/events"
	"belay/agent/internal/request"
	"belay/agent/internal/tools/prepare"
	"belay/agent/internal/tools/swap"
	"belay/agent/internal/tools/tooltest"
	"belay/config"
	"belay/internal/access"
	"belay/internal/httpmsg"
	"belay/internal/seeded"
	"belay/privacy"
)

type object = map[string]any

// A site is a bench whose traffic a test writes.
type site struct{ *tooltest.Bench }

func newSite(t testing.TB, options ...tooltest.Option) site {
	return site{tooltest.Site(t, func(http.ResponseWriter, *http.Request) {}, options...)}
}

// A browser is one session on a site. In what it sends and gets, | is a line end, and SID and TOKEN are its own.
type browser struct {
	site
	sid, token string
	login      int64
}

func (s site) logIn(name, session string) *browser {
	b := &browser{site: s, sid: seeded.Token("sid" + name + session), token: seeded.Token("token" + name + session)}
	b.login = b.capture("POST /login|Content-Type: application/x-www-form-urlencoded||username="+url.QueryEscape(name)+
		"&password="+url.QueryEscape(seeded.Password(name)), "302 Found|Location: /|Set-Cookie: sid=SID; Path=/||")
	return b
}

func (b *browser) fill(text string) string {
	return strings.NewReplacer("|", "\r\n", "SID", b.sid, "TOKEN", b.token, "ESCAPED", url.QueryEscape(b.token)).Replace(text)
}

func (b *browser) capture(request, response string) int64 {
	line, rest, _ := strings.Cut(request, "|")
	return b.Import(httpmsg.Exchange{
		Request:  []byte(b.fill(line + " HTTP/1.1|Host: " + b.Demo.Target.Authority() + "|" + rest)),
		Response: []byte(b.fill("HTTP/1.1 " + response)),
	})
}

func (b *browser) opens(path, page string) int64 {
	return b.capture("GET "+path+"|Cookie: sid=SID||", "200 OK|Content-Type: text/html||"+page)
}

func (b *browser) sends(request string) int64 {
	return b.capture(strings.Replace(request, "|", "|Cookie: sid=SID|", 1), "200 OK||done")
}

func (s site) replay(id int64, as any) (sent, said string, card *events.Card) {
	card = s.Denied("exchange_replay", object{"id": id, "as": as}).Cards[0]
	return card.Requests[0].Bytes, strings.Join(card.Warnings, "\n"), card
}

const (
	form      = "POST /save|Content-Type: application/x-www-form-urlencoded||"
	jsonPost  = "POST /save|Content-Type: application/json||"
	multipart = "POST /save|Content-Type: multipart/form-data; boundary=b||" +
		"--b|Content-Disposition: form-data; name=\"f\"; filename=\"a\"||\x00\x01\xff\x02|--b"
	hiddenInput = `<form><input type="hidden" name="_csrf" value="TOKEN"></form>`
)

func TestATokenIsSwappedWhereverItStands(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ request, without string }{
		"query":       {"GET /save?a=1&_csrf=ESCAPED||", "GET /save?a=1 "},
		"form":        {form + "_csrf=ESCAPED&a=1", "||a=1"},
		"multipart":   {multipart + `|Content-Disposition: form-data; name="_csrf"||TOKEN|--b--|`, "\xff\x02|--b--|"},
		"JSON":        {jsonPost + `{"a":1,"meta":{"b":2, "_csrf": "TOKEN"}}`, `{"a":1,"meta":{"b":2}}`},
		"XML":         {"POST /save|Content-Type: text/xml||<a><csrf>TOKEN</csrf></a>", "<csrf></csrf>"},
		"header":      {"DELETE /save|X-CSRF-Token: TOKEN|Accept: a||", "Accept: a"},
		"everywhere":  {"POST /save?_csrf=ESCAPED|X-CSRF-Token: TOKEN|Content-Type: application/json||" + `{"_csrf":"TOKEN"}`, "||{}"},
		"in a URL":    {form + "_csrf=ESCAPED&back=%2Flist%3F_csrf%3DESCAPED", "||back=%2Flist%3F_csrf%3D"},
		"JSON inside": {form + "data=%7B%22_csrf%22%3A%22ESCAPED%22%7D", "%3A%22%22%7D"},
		"session id":  {"GET /save;jsessionid=SID?a=1||", "jsessionid=?a=1"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			alice, bob := s.logIn("alice", ""), s.logIn("bob", "")
			alice.opens("/edit", hiddenInput)
			bob.opens("/edit", hiddenInput)
			id := alice.sends(c.request)
			line, rest, _ := strings.Cut(bob.fill(c.request), "\r\n")
			for _, mode := range []privacy.Mode{privacy.Strict, privacy.Balanced, privacy.Off} {
				s.Vault.SetMode(mode)
				sent, warnings, card := s.replay(id, "bob")
				head, body, _ := strings.Cut("\r\n"+rest, "\r\n\r\n")
				s.WantIn(sent, line, head, "\r\n\r\n"+body, "Cookie: sid="+bob.sid)
				s.WantNotIn(sent, alice.sid, alice.token)
				s.WantNotIn(card.Requests[0].Masked, bob.sid, bob.token)
				s.WantNotIn(warnings, "yet", "still holds", "another form")

				sent, warnings, _ = s.replay(id, "none")
				s.WantIn(sent, bob.fill(c.without))
				s.WantNotIn(sent+warnings, alice.sid, alice.token, "still holds")
			}
			s.Vault.SetMode(privacy.Balanced)
			_, result := s.Sends("exchange_replay", object{"id": id, "as": "bob"})
			s.WantNotIn(result, alice.sid, alice.token, bob.sid, bob.token)
		})
	}
}

func TestATokenIsFoundWhereverItIsHandedOut(t *testing.T) {
	t.Parallel()
	decoy := `<input type="hidden" name="other" value="0123456789abcdef"><meta name="x" content="0123456789abcdef">`
	for name, c := range map[string]struct{ response, plus, slash string }{
		"hidden input":     {"||" + decoy + hiddenInput, "&#43;", "/"},
		"value first":      {"||" + decoy + `<input value='TOKEN' type=hidden name=_csrf />`, "&#x2B;", "&#x2F;"},
		"meta tag":         {"||" + decoy + `<meta content="TOKEN" name="csrf-token">`, "+", "/"},
		"script":           {`||<script>a={"nonce":"0123456789"};apiSettings={"root":"/api","nonce":"TOKEN"}`, `\u002B`, `\/`},
		"JSON":             {`||{"id":"0123456789","session":{"guard":"TOKEN"}}`, "+", `\/`},
		"JSON in HTML":     {`||<p data-page="{&quot;id&quot;:&quot;0123456789&quot;,&quot;csrf&quot;:&quot;TOKEN&quot;}">`, "+", "/"},
		"link":             {`||<a href="/out?a=1&amp;_csrf=TOKEN&amp;b=2">`, "%2B", "%2F"},
		"header":           {"|X-Guard: TOKEN||", "+", "/"},
		"the whole answer": {"||TOKEN", "+", "/"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			alice, bob := s.logIn("alice", ""), s.logIn("bob", "")
			alice.token, bob.token = "/"+alice.token+"+a=", bob.token+"+b/c=="
			for _, b := range []*browser{bob, alice} {
				written := strings.NewReplacer("+", c.plus, "/", c.slash).Replace(b.token)
				b.capture("GET /start|Cookie: sid=SID||", "200 OK"+strings.ReplaceAll(c.response, "TOKEN", written))
			}
			sent, _, _ := s.replay(alice.sends(form+"_csrf=ESCAPED"), "bob")
			s.WantIn(sent, bob.fill("||_csrf=ESCAPED"))
		})
	}
}

func TestATokenThatRepeatsACookieFollowsTheCookie(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	alice, bob := s.logIn("alice", ""), s.logIn("bob", "")
	alice.token, bob.token = alice.token+"=", bob.token+"="

	bob.capture("GET /|Cookie: sid=SID||", "200 OK|Set-Cookie: XSRF=ESCAPED; Path=/||")
	id := alice.capture("POST /save|Cookie: sid=SID; XSRF=ESCAPED; lang=fr|X-Guard: TOKEN||", "200 OK||")
	sent, warnings, _ := s.replay(id, "bob")
	s.WantIn(sent, bob.fill("X-Guard: TOKEN|"), bob.fill("XSRF=ESCAPED"), "lang=fr")
	s.WantNotIn(warnings, "prove nothing")
}

func TestATokenForOneFormComesFromThatForm(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	alice, bob := s.logIn("alice", ""), s.logIn("bob", "")
	formFor := func(action string) string {
		return `<form action="/` + action + `"><input type="hidden" name="_wpnonce" value="` + action[:3] + `TOKEN"></form>`
	}
	page := alice.opens("/profile", formFor("delete")+formFor("update"))
	id := alice.sends(form + "_wpnonce=updTOKEN")

	sent, warnings, _ := s.replay(id, "bob")
	s.WantNotIn(sent, "_wpnonce")
	s.WantIn(warnings, "bob has no _wpnonce yet", fmt.Sprintf("open a page as bob first, such as #%d", page))

	bob.opens("/posts", formFor("publish"))
	sent, warnings, _ = s.replay(id, "bob")
	s.WantIn(sent, "_wpnonce=pub"+bob.token)
	s.WantIn(warnings, "is from another form")

	bob.opens("/profile", formFor("delete")+formFor("update"))
	bob.opens("/posts", formFor("publish"))
	sent, warnings, _ = s.replay(id, "bob")
	s.WantIn(sent, "_wpnonce=upd"+bob.token)
	s.WantNotIn(warnings, "another form")
}

func TestAFormThatTheUserNeverOpenedGetsTheTokenForAllForms(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	alice, bob := s.logIn("alice", ""), s.logIn("bob", "")
	const page = `<meta name="csrf-token" content="allTOKEN"><input type="hidden" name="authenticity_token" value="oneTOKEN">`
	alice.opens("/admin", page)
	bob.opens("/home", page)
	sent, warnings, _ := s.replay(alice.sends(form+"authenticity_token=oneTOKEN"), "bob")
	s.WantIn(sent, "authenticity_token=all"+bob.token)
	s.WantNotIn(warnings, "another form")
}

func TestATokenWithNoKnownOriginIsTheOneLastSent(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	alice, bob := s.logIn("alice", ""), s.logIn("bob", "")
	bob.sends(form + "_csrf=oldTOKEN")
	bob.sends(jsonPost + `{"_csrf":"TOKEN"}`)
	s.Sends("exchange_replay", object{"id": bob.sends(form + "a=1"), "form": object{"_csrf": "written-by-a-model"}})
	sent, _, _ := s.replay(alice.sends(form+"_csrf=TOKEN"), "bob")
	s.WantIn(sent, "_csrf="+bob.token)
}

func TestATokenIsToldFromWhatTheRequestIsAboutByItsUse(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	alice, bob := s.logIn("alice", ""), s.logIn("bob", "")
	const page = `<input type="hidden" name="wpEditToken" value="aTOKEN"><input type="hidden" name="zq" value="bTOKEN">`
	for _, b := range []*browser{alice, bob} {
		b.opens("/one", page)
		b.opens("/two", page)
		b.opens("/invitation/cTOKEN", `<input type="hidden" name="invite_token" value="cTOKEN">`)
		b.opens("/record", `<input type="hidden" name="record" value="dTOKEN">`)
	}
	sent, warnings, _ := s.replay(alice.sends(form+"wpEditToken=aTOKEN&zq=bTOKEN&invite_token=cTOKEN&record=dTOKEN"), "bob")
	s.WantIn(sent, bob.fill("wpEditToken=aTOKEN&zq=bTOKEN")+alice.fill("&invite_token=cTOKEN&record=dTOKEN"))
	s.WantIn(warnings, "still holds a secret")
}

func TestAKeyInTheQueryBecomesTheOtherUsersKey(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	alice, bob := s.logIn("alice", ""), s.logIn("bob", "")
	var ids []int64
	for _, b := range []*browser{alice, bob} {
		b.capture("POST /api/tokens|Cookie: sid=SID||", `201 Created|Content-Type: application/json||{"token":"TOKEN"}`)
		b.capture("GET /api/projects?api_key=TOKEN||", "200 OK||[]")
		ids = append(ids, b.capture("GET /api/orders?api_key=TOKEN&page=2||", "200 OK||[]"))
	}
	sent, warnings, card := s.replay(ids[0], "bob")
	s.WantIn(sent, bob.fill("GET /api/orders?api_key=TOKEN&page=2 "))
	s.WantNotIn(sent+warnings+card.Requests[0].Masked, "Cookie", "prove nothing", alice.token)
}

func TestNoSecretStaysInTheQueryOrInReferer(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	alice := s.logIn("alice", "")
	s.logIn("bob", "")
	for referer, want := range map[string]string{
		"/list?page=2": "/list?page=2|", "/list?_csrf=TOKEN": "/list|", "/reset/SID/?a=1": "/|",
	} {
		id := alice.sends("GET /feed?api_key=TOKEN&v=" + seeded.Token("build") + "|Referer: https://a.example" + referer + "||")
		for _, as := range []string{"bob", "none"} {
			sent, warnings, _ := s.replay(id, as)
			s.WantIn(sent, "GET /feed?v=", alice.fill("Referer: https://a.example"+want))
			s.WantNotIn(sent+warnings, alice.token, alice.sid, "still holds")
		}
	}
}

func TestAnOldCaptureGetsItsUsersNewestSession(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	yesterday := s.logIn("alice", "yesterday")
	yesterday.opens("/edit", hiddenInput)
	id := yesterday.sends(form + "_csrf=TOKEN")
	sent, warnings, _ := s.replay(id, "alice")
	s.WantIn(sent, yesterday.sid, yesterday.token)
	s.WantNotIn(warnings, "alice")

	today := s.logIn("alice", "today")
	today.opens("/edit", hiddenInput)
	sent, _, _ = s.replay(id, "alice")
	s.WantIn(sent, today.sid, today.token)

	card, result := s.Sends("exchange_replay", object{"id": id})
	s.WantIn(card.Requests[0].Bytes, yesterday.sid, yesterday.token)
	s.WantIn(strings.Join(card.Remarks, "\n"), "newer", "a replay as alice")
	s.WantIn(result, "newer", `as: "alice"`)
}

func TestAHiddenNameIsOnlyKnownByItsStandIn(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	id := s.logIn("alice", "").opens("/", "")
	carol := s.logIn("carol@mail.example", "")
	s.Run("exchange_get", object{"id": carol.login})
	marker := s.Find(`username=` + tooltest.Marker)
	right := s.Run("exchange_replay", object{"id": id, "as": "carol@mail.example"}).ForModel
	if wrong := s.Run("exchange_replay", object{"id": id, "as": "dave@mail.example"}).ForModel; right != wrong {
		t.Errorf("a right guess gets %q, and a wrong one %q", right, wrong)
	}
	s.WantIn(right, marker)
	sent, _, card := s.replay(id, marker)
	s.WantIn(sent, carol.sid)
	s.WantNotIn(strings.Join(card.Remarks, "\n")+s.Seen(), "carol")
}

func TestAnExchangeOfNoKnownUserGivesExactlyItsCredentials(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	alice := s.logIn("alice", "")
	stranger := &browser{site: s, token: seeded.Token("stranger")}
	other := stranger.capture("POST /other|Cookie: u=7|X-CSRF-Token: TOKEN||", "200 OK||")
	sent, warnings, card := s.replay(alice.sends("POST /save|X-CSRF-Token: TOKEN||"), other)
	s.WantIn(sent, "Cookie: u=7\r\n", stranger.token)
	s.WantIn(warnings, `never sent the credential "sid"`)
	s.WantIn(strings.Join(card.Remarks, "\n"), "exactly the credentials of")
}

func TestAUserIsUnknownWhileTheScopeHidesAllTheirTraffic(t *testing.T) {
	t.Parallel()
	s := newSite(t, func(s *config.Settings) { s.Scope.Exclude = []string{"127.0.0.1:*/login"} })
	id := s.logIn("alice", "").opens("/", "")
	bob := s.logIn("bob", "")
	s.RefusedUnasked("exchange_replay", object{"id": id, "as": "bob"}, "no user has that name", fmt.Sprintf("alice (#%d)", id))
	s.RefusedUnasked("exchange_replay", object{"id": id, "as": bob.login}, "outside the scope")
	s.WantNotIn(s.Seen(), "bob")
	bob.opens("/", "")
	sent, _, _ := s.replay(id, "bob")
	s.WantIn(sent, bob.sid)
}

// BenchmarkAPlan swaps 500 requests four times each. Each has a token of its own page, as with Rails.
func BenchmarkAPlan(b *testing.B) {
	s := newSite(b)
	browsers := []*browser{s.logIn("alice", ""), s.logIn("bob", ""), s.logIn("carol", "")}
	filler := strings.Repeat(`<li><a href="/somewhere">Some text</a></li>`, 1000)
	var captured []httpmsg.Exchange
	for i := range 500 {
		for _, user := range browsers {
			user.token = seeded.Token(fmt.Sprint(user.sid, i))
			user.opens(fmt.Sprint("/page/", i), `<meta name="csrf-token" content="TOKEN">`+filler)
		}
		id := browsers[0].sends(fmt.Sprintf("GET /api/%d?a=1|Referer: http://a.example/page/%[1]d|X-CSRF-Token: TOKEN||", i))
		x, err := s.Store.Exchanges.Get(b.Context(), id)
		s.Must(err)
		captured = append(captured, x)
	}
	roster, err := s.Engagement.Users.Roster(b.Context())
	s.Must(err)
	s.Redactor()
	for b.Loop() {
		swapper, err := swap.New(b.Context(), s.Store, s.Vault, roster)
		s.Must(err)
		for _, x := range captured {
			r, err := request.Read(string(x.Request))
			s.Must(err)
			for _, user := range []string{"alice", "bob", "carol", access.Nobody} {
				_, err := swapper.As(b.Context(), x, user, &prepare.Request{To: prepare.Destination{Actual: x.Target}, Masked: r, Draft: r})
				s.Must(err)
			}
		}
	}
}

func TestAHeaderThatIsSteadilyAnothersIsSwapped(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	var last int64
	for _, user := range [][2]string{{"bob", "finch"}, {"alice", "harbour"}} {
		b := s.logIn(user[0], "")
		for n := range 3 {
			last = b.sends(fmt.Sprintf("GET /trips/%d|X-Azienda: %s|X-Step: %s%[1]d|X-Version: 4||", n, user[1], user[0]))
		}
	}
	sent, _, _ := s.replay(last, "bob")
	s.WantIn(sent, "X-Azienda: finch\r\n", "X-Step: alice2\r\n", "X-Version: 4\r\n")
	sent, _, _ = s.replay(last, "alice")
	s.WantIn(sent, "X-Azienda: harbour\r\n")
}
