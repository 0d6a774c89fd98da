//go:build e2e

package agent

import (
	"bytes"
	"mime/multipart"
	"net/http"
	"slices"
	"strings"
	"testing"

	"belay/agent/events"
	"belay/internal/engagement"
	"belay/internal/httpmsg"
	"belay/internal/ingest"
	"belay/internal/lab"
	"belay/internal/lab/django"
	"belay/internal/lab/gitea"
	"belay/internal/lab/redmine"
	"belay/internal/lab/wordpress"
	"belay/internal/store"
)

// A guardedCall is a request that an application accepts only with a CSRF token of the session's.
type guardedCall struct {
	page, token string // where the token is handed out, and an expression that finds it there
	target      string
	field       string // the token's; a name with X- in front is a header's
	fields      lab.Fields
	multipart   bool
	status      int    // when the guard lets it pass
	answer      string // a part of the response then
}

func (c guardedCall) send(b *lab.Browser) {
	token, fields := b.Get(c.page).Find(c.token), lab.Fields{}
	for name, value := range c.fields {
		fields[name] = value
	}
	if strings.HasPrefix(c.field, "X-") {
		b = b.With(c.field, token)
	} else {
		fields[c.field] = token
	}
	if !c.multipart {
		b.Post(c.target, fields)
		return
	}
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	file, _ := form.CreateFormFile("unused", "a.bin") // a buffer takes any write
	_, _ = file.Write([]byte("\x00\x01\xff\xfe\r\n--\x02"))
	for name, value := range fields {
		_ = form.WriteField(name, value)
	}
	_ = form.Close()
	b.Send(http.MethodPost, c.target, form.FormDataContentType(), body.String())
}

// inThreeWays returns a call with its token in a form, in a multipart form and in a header.
func inThreeWays(c guardedCall, header, headerToken string) []guardedCall {
	asMultipart, inHeader := c, c
	asMultipart.multipart = true
	inHeader.field, inHeader.token = header, headerToken
	return []guardedCall{c, asMultipart, inHeader}
}

func TestSwapsAndLoginsOnRealApplications(t *testing.T) {
	for name, start := range map[string]func(*testing.T) (*lab.Session, []guardedCall){
		"gitea": func(t *testing.T) (*lab.Session, []guardedCall) {
			return gitea.Start(t).Browse(), inThreeWays(guardedCall{
				page: "/user/settings/appearance", token: `name="_csrf" value="([^"]+)`, field: "_csrf",
				target: "/user/settings/appearance/language", fields: lab.Fields{"language": "en-US"},
				status: http.StatusSeeOther, answer: "success",
			}, "X-Csrf-Token", `csrfToken: '([^']+)'`)
		},
		"django": func(t *testing.T) (*lab.Session, []guardedCall) {
			const token = `name="csrfmiddlewaretoken" value="([^"]+)`
			return django.Start(t).Browse(), inThreeWays(guardedCall{
				page: "/admin/password_change/", token: token, field: "csrfmiddlewaretoken", target: "/admin/password_change/",
				status: http.StatusOK, answer: "This field is required",
			}, "X-CSRFToken", token)
		},
		"wordpress": func(t *testing.T) (*lab.Session, []guardedCall) {
			calls := inThreeWays(guardedCall{
				page: "/wp-admin/profile.php", token: `name="color-nonce" value="([^"]+)`, field: "nonce",
				target: "/wp-admin/admin-ajax.php", fields: lab.Fields{"action": "save-user-color-scheme", "color_scheme": "light"},
				status: http.StatusOK, answer: `"success":true`,
			}, "X-WP-Nonce", `wpApiSettings = \{[^}]*"nonce":"(\w+)`)
			calls[2].target, calls[2].answer = "/?rest_route=/wp/v2/users/me", `"capabilities"`
			return wordpress.Start(t).Browse(), calls
		},
		"redmine": func(t *testing.T) (*lab.Session, []guardedCall) {
			return redmine.Start(t).Browse(), inThreeWays(guardedCall{
				page: "/my/account", token: `name="authenticity_token" value="([^"]+)`, field: "authenticity_token",
				target: "/my/account", fields: lab.Fields{"_method": "put", "pref[comments_sorting]": "asc"},
				status: http.StatusFound, answer: "/my/account\r\n",
			}, "X-CSRF-Token", `name="csrf-token" content="([^"]+)`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			session, calls := start(t)
			swapAndLogIn(t, session, calls)
		})
	}
}

func swapAndLogIn(t *testing.T, session *lab.Session, calls []guardedCall) {
	for _, c := range calls {
		session.AsBob.Browser.Get(c.page)
		c.send(session.AsAlice.Browser)
	}
	r := rigAtLab(t, session.Site)
	r.importLab(session.Site)
	alice, bob := session.Alice.Login, session.Bob.Login
	posts := r.newestCaptured(http.MethodPost, calls[0].target, calls[2].target)[:len(calls)]
	allPass := func(as string) {
		t.Helper()
		for i, c := range calls {
			x := r.replayed(posts[len(calls)-1-i], as)
			if httpmsg.Parse(x.Response).Status() != c.status || !strings.Contains(string(x.Response), c.answer) {
				t.Errorf("as %s, with %s:\n%s\n\n%.600s", as, c.field, x.Request, x.Response)
			}
			r.wantMaker(x.ID, as)
		}
	}
	allPass(bob)
	for i, c := range calls { // without this, the guard might let anything pass
		r.run("exchange_replay", object{
			"id": posts[len(calls)-1-i], "as": bob, "headers": object{calls[2].field: nil}, "form": object{calls[0].field: nil},
		})
		if x := r.lastExchange(); httpmsg.Parse(x.Response).Status() == c.status && strings.Contains(string(x.Response), c.answer) {
			t.Errorf("the guard passes a request with no %s", c.field)
		}
	}

	session.LogOut()
	r.importLab(session.Site)
	page := slices.Min(r.newestCaptured(http.MethodGet, calls[0].page))
	for _, user := range []string{alice, bob, alice} {
		rec := recorded(approveCard, func(emit func(events.Event)) error { return r.chat.LogIn(t.Context(), user, emit) })
		if rec.err != nil || len(rec.cards) != 2 {
			t.Fatalf("%s: %v, with %d cards: %+v\n%s", user, rec.err, len(rec.cards), rec.results, r.lastExchange().Request)
		}
		wantNotIn(t, rec.cards[1].Requests[0].Masked, session.Alice.Password, session.Bob.Password)
		if len(rec.cards[0].Warnings)+len(rec.cards[1].Warnings) > 0 {
			t.Errorf("%s: the cards warn: %q, %q", user, rec.cards[0].Warnings, rec.cards[1].Warnings)
		}
		if status := httpmsg.Parse(r.replayed(page, user).Response).Status(); status != http.StatusOK {
			t.Fatalf("%s gets %d after the login", user, status)
		}
		allPass(user)
	}
	for _, secret := range session.Truth.Secrets {
		wantNotIn(t, r.wire(), secret.Value)
	}
}

// rigAtLab returns a rig with no traffic, which reaches a site of the lab.
func rigAtLab(t *testing.T, site *lab.Site) *rig {
	r := newRig(t)
	settings := r.agent.engagement.Settings
	settings.Burp.URL, settings.Burp.Send, settings.Burp.Proxy = "off", "proxy", site.Proxy()
	settings.Scope.Include = []string{site.URL}
	e, err := engagement.Open(t.Context(), engagement.Options{Settings: settings, Ephemeral: true})
	r.must(err)
	t.Cleanup(func() { _ = e.Close() })
	r.agent, err = New(t.Context(), e, Options{})
	r.must(err)
	t.Cleanup(func() { _ = r.agent.Close() })
	r.store, r.chat = e.Store, r.agent.Chats.Temporary()
	return r
}

func (r *rig) importLab(site *lab.Site) {
	_, err := ingest.Import(r.Context(), r.store, bytes.NewReader(site.HAR()), func(warning string) { r.Log(warning) })
	r.must(err)
}

// newestCaptured returns the ids of the browsers' requests for any of some addresses, newest first.
func (r *rig) newestCaptured(method string, addresses ...string) (ids []int64) {
	for s, err := range r.store.Exchanges.Summaries(r.Context(), store.Range{NewestFirst: true}) {
		r.must(err)
		if s.Source != httpmsg.FromBelay && s.Method == method && slices.Contains(addresses, s.Path) {
			ids = append(ids, s.ID)
		}
	}
	return ids
}

func (r *rig) lastExchange() (x httpmsg.Exchange) {
	for s, err := range r.store.Exchanges.Summaries(r.Context(), store.Range{NewestFirst: true}) {
		r.must(err)
		x, err = r.store.Exchanges.Get(r.Context(), s.ID)
		r.must(err)
		break
	}
	return x
}

// replayed has the model replay an exchange as a user, and returns what was sent and answered.
func (r *rig) replayed(id int64, as string) httpmsg.Exchange {
	r.Helper()
	r.says(calls("exchange_replay", object{"id": id, "as": as}))
	rec := r.turn("go", events.Approve)
	if rec.outcomes() != "ok" {
		r.Fatalf("#%d as %s: %+v", id, as, rec.results)
	}
	isOfTheMethod := func(warning string) bool { return strings.HasSuffix(warning, "may change state on the target") }
	if warnings := slices.DeleteFunc(rec.cards[0].Warnings, isOfTheMethod); len(warnings) > 0 {
		r.Errorf("#%d as %s: the card warns: %q", id, as, warnings)
	}
	return r.lastExchange()
}

func (r *rig) wantMaker(id int64, user string) {
	r.Helper()
	roster, err := r.agent.engagement.Users.Roster(r.Context())
	r.must(err)
	if maker, _ := roster.MakerOf(id); maker.User != user {
		r.Errorf("#%d was sent as %s, and counts as %q's", id, user, maker.User)
	}
}
