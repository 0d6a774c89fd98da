package users

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"belay/internal/httpmsg"
)

// A story is some traffic, and what must come of it.
type story struct {
	steps  []step
	makers string
	// By a user's name, and then a request if it is not one with a cookie. A want that ends in … is a prefix.
	credentials map[string]string
	users       map[string]string // by name: the role, the state and its reason
}

// tell checks each story twice: read at once, and read one exchange at a time, each by a new process from a checkpoint.
func tell(t *testing.T, stories map[string]story) {
	for name, s := range stories {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			st := openStore(t)
			for _, one := range s.steps {
				add(t, st, one)
				d := New(st)
				rosterOf(t, d)
				d.saveAfter(t.Context(), 0)
			}
			s.check(t, rosterOf(t, New(st)))
			s.check(t, rosterOf(t, New(openStore(t, s.steps...))))
		})
	}
}

func (s story) check(t *testing.T, r *Roster) {
	if got := makers(r, len(s.steps)); got != s.makers {
		t.Errorf("makers:\n got %s\nwant %s", got, s.makers)
	}
	for asked, want := range s.credentials {
		user, like, found := strings.Cut(asked, " ")
		if !found {
			like = "GET /x|Cookie: sid=someone"
		}
		got := credentialsFor(r, user, like)
		if start, open := strings.CutSuffix(want, "…"); got != want && (!open || !strings.HasPrefix(got, start)) {
			t.Errorf("%s:\n got %s\nwant %s", asked, got, want)
		}
	}
	for name, want := range s.users {
		u, _ := r.User(name)
		if got := strings.TrimSpace(fmt.Sprintf("%s %s: %s", u.Role, u.State, u.Best().Why)); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

type wants = map[string]string

var alice, bob = login("alice", "", "sid=alice-1"), login("bob", "", "sid=bobby-1")

func TestSessionsFollowTheirCookies(t *testing.T) {
	tell(t, map[string]story{
		"rotation, and a late request with the old cookie": {
			steps:  []step{alice, bob, "GET /a|Cookie: sid=alice-1 => 200|Set-Cookie: sid=alice-2", "GET /b|Cookie: sid=alice-1 => 200"},
			makers: "alice bob alice alice", credentials: wants{"alice": "live: sid=alice-2@3", "BOB": "live: sid=bobby-1@2"},
		},
		"a second login": {
			steps:  []step{alice, "GET /a|Cookie: sid=alice-1 => 200", login("Alice", "", "sid=alice-2")},
			makers: "alice alice alice", credentials: wants{"alice": "live: sid=alice-2@3"},
		},
		"one browser, two users": {
			steps: []step{
				"GET /login|Cookie: _ga=GA1.2.33333 => 200|Set-Cookie: sid=guest-1|Set-Cookie: ab_session=browser-1",
				login("alice", "_ga=GA1.2.33333; ab_session=browser-1; sid=guest-1", "sid=alice-1"),
				"GET /a|Cookie: _ga=GA1.2.33333; ab_session=browser-1; sid=alice-1 => 200",
				login("bob", "_ga=GA1.2.33333; ab_session=browser-1; sid=alice-1", "sid=bobby-1"),
				"GET /a|Cookie: _ga=GA1.2.33333; ab_session=browser-1; sid=bobby-1 => 200",
				"GET /a|Cookie: ab_session=browser-1; sid=carol-1 => 200",
			},
			makers: "- alice alice bob bob user-6",
			credentials: wants{
				"alice": "live: sid=alice-1@2", "bob": "live: sid=bobby-1@4", "user-6": "live: ab_session=browser-1@6 sid=c…",
			},
		},
		"a session id that outlives its users": {
			steps: []step{
				login("alice", "PHPSESSID=fixed-1", "x=1"), "GET /logout|Cookie: PHPSESSID=fixed-1 => 302",
				"GET /|Cookie: PHPSESSID=fixed-1 => 200", login("bob", "PHPSESSID=fixed-1", "x=2"),
			},
			makers: "alice alice - bob",
			credentials: wants{
				"alice": "error: that user's session may be someone else's since #4…", "bob": "live: PHPSESSID=fixed-1@4 x=2@4",
			},
		},
		"a second factor": {
			steps:  []step{alice, "POST /login/2fa|Cookie: sid=alice-1||code=123456 => 302|Location: /|Set-Cookie: sid=alice-2; Path=/"},
			makers: "alice alice", credentials: wants{"alice": "live: sid=alice-2@2"},
		},
		"an admin adds a user": {
			steps:  []step{alice, "POST /users|Cookie: sid=alice-1||user=bob&password=x => 201|Set-Cookie: sid=alice-2"},
			makers: "alice alice", credentials: wants{"bob": "error: no user…", "alice": "live: sid=alice-2@2"},
		},
		"a name and a password at an odd address, in another's session": {
			steps:  []step{alice, "POST /door|Cookie: sid=alice-1||user=bob&password=x => 200|Set-Cookie: sid=whose-1"},
			makers: "alice -", credentials: wants{"alice": "live: sid=alice-1@1"},
		},
		"CSRF tokens": {
			steps: []step{
				alice + "|Set-Cookie: XSRF-TOKEN=one%3D",
				"POST /a|Cookie: sid=alice-1; XSRF-TOKEN=one%3D|X-XSRF-Token: one=|X-CSRF: a => 200",
				"POST /a|Cookie: sid=alice-1|X-CSRF: b => 200|Set-Cookie: XSRF-TOKEN=two%3D",
			},
			makers: "alice alice alice",
			credentials: wants{
				"alice": "live: XSRF-TOKEN=two%3D@3 sid=alice-1@1",
				"alice POST /x|Cookie: sid=someone|X-CSRF: c|X-XSRF-Token: d": "live: XSRF-TOKEN=two%3D@3 sid=alice-1@1 " +
					"X-CSRF=b@3 X-XSRF-Token=two=@3",
			},
		},
		"domains, and a cookie of an odd name": {
			steps: []step{"POST sso/login||user=alice&password=x => 302|Set-Cookie: zz=0123456789abcdef; " +
				"Domain=.shop.example|Set-Cookie: sso_sid=only-sso"},
			makers: "alice", credentials: wants{"alice GET api/x|Cookie: zz=x": "live: zz=0123456789abcdef@1"},
		},
		"single sign-on": {
			steps: []step{
				"POST sso/login||user=alice&password=x => 302|Set-Cookie: sso=0123456789abcdef|Location: " +
					"https://www.shop.example/cb?code=code-0001&state=s",
				"GET /cb?code=code-0001&state=s => 302|Set-Cookie: sid=alice-1",
				"GET /cb?code=code-0002&state=s|Cookie: sid=alice-1 => 302|Set-Cookie: sid=other-1", "GET /a|Cookie: sid=other-1 => 200",
			},
			makers: "alice alice user-3 user-3", credentials: wants{"alice": "live: sid=alice-1@2", "user-3": "live: sid=other-1@3"},
		},
		"mixed credentials": {
			steps: []step{
				alice, login("bob", "", "auth=bobby-1"), "belay GET /a|Cookie: sid=alice-1; auth=bobby-1 => 200|Set-Cookie: sid=mixed-1",
				"GET /a|Cookie: sid=alice-1; auth=bobby-1 => 200|Set-Cookie: sid=mixed-2",
				"belay GET /a|Cookie: sid=alice-1; role=admin => 200|Set-Cookie: sid=alice-2",
			},
			makers: "alice bob - - alice", credentials: wants{"alice": "live: sid=alice-2@5", "bob": "live: auth=bobby-1@2"},
		},
		"cut and redacted values": {
			steps: []step{
				alice, "cut GET /a|Cookie: sid=alice-1 => 200|Set-Cookie: sid=alice-2222", "GET /a|Cookie: sid=[STRIPPED] => 200",
			},
			makers: "alice alice -", credentials: wants{"alice": "live: sid=alice-1@1"},
		},
		"two applications on one host": {
			steps: []step{
				"POST :3000/login||user=alice&password=x => 302|Set-Cookie: one_sid=alice-1",
				"GET :4000/|Cookie: one_sid=alice-1 => 302|Location: /login|Set-Cookie: two_sid=guest-1",
				"POST :4000/login|Cookie: one_sid=alice-1; two_sid=guest-1||user=bob&password=x => 302|Set-Cookie: two_sid=bobby-1",
				"GET :4000/a|Cookie: one_sid=alice-1; two_sid=bobby-1 => 200", "GET :3000/a|Cookie: one_sid=alice-1; two_sid=bobby-1 => 200",
				"GET :5000/api|Cookie: one_sid=alice-1 => 200",
			},
			makers: "alice - bob bob alice alice",
			credentials: wants{
				"alice GET :3000/x|Cookie: one_sid=x": "live: one_sid=alice-1@1",
				"alice GET :4000/x|Cookie: two_sid=x": "error: that user has no…",
				"alice GET :5000/x|Cookie: one_sid=x": "live: one_sid=alice-1@1",
				"bob GET :3000/x|Cookie: one_sid=x":   "error: that user has no…",
			},
		},
	})
}

func TestOnlyLoginsThatSucceedNameAUser(t *testing.T) {
	odd := asHTML + `<form><input type=text name=kto><input type=PASSWORD name=tajne></form>`
	tell(t, map[string]story{
		"failed logins": {
			steps: []step{
				alice, "POST /login|Cookie: sid=alice-1||user=bob&password=x => 401",
				"POST /login|Cookie: sid=alice-1||user=bob&password=x => 200|Set-Cookie: sid=alice-2||<input type=password>",
				"POST /login||user=bob&password=x => 302|Location: /login?e=1|Set-Cookie: sid=guest-1",
				`POST /login||{"user":"bob","password":"x"} => 200|Set-Cookie: sid=guest-2||{"success": false}`,
				`POST /login|Cookie: sid=guest-2||{"user":"bob","password":"x"} => 200||{"code":7,"msg":"密码错误"}`,
				"GET /a|Cookie: sid=guest-2 => 200",
			},
			makers: "alice alice - - - - -", credentials: wants{"alice": "live: sid=alice-1@1"},
		},
		"a failure that only the next page tells": {
			steps:  []step{login("bob", "PHPSESSID=fixed-1", "x=1"), "GET /home|Cookie: PHPSESSID=fixed-1 => 200" + formPage},
			makers: "- -",
		},
		"an application whose one page always holds the form": {
			steps: []step{
				`POST /login||{"user":"bob","password":"x"} => 204|Set-Cookie: sid=bobby-1`, "GET /|Cookie: sid=bobby-1 => 200" + formPage,
			},
			makers: "bob bob",
		},
		"a success that looks like a failure": {
			steps: []step{
				alice, "POST /login|Cookie: sid=alice-1||user=bob&password=x => 302|Location: /post-login|Set-Cookie: sid=bobby-1",
			},
			makers: "alice bob", credentials: wants{"alice": "live: sid=alice-1@1", "bob": "live: sid=bobby-1@2"},
		},
		"fields of any name": {
			steps: []step{
				"GET /wejscie => 200" + odd, "POST /wejscie||kto=alice&tajne=x&zapamietaj=tak => 302|Set-Cookie: s=" + key("a"),
				"POST /anmelden||benutzer=bob&kennwort=x&senden=on => 302|Set-Cookie: s=" + key("b"),
			},
			makers: "- alice bob",
		},
		"names that cannot be used": {
			steps: []step{
				login("none", "", "sid=first-1"), login("x%27+or+1%3D1--%1B", "", "sid=second-1"), "GET /a|Cookie: sid=second-1 => 200",
			},
			makers: "none-2 user-2 user-2",
		},
		"one name in two tenants, and on two hosts": {
			steps: []step{
				login("admin&tenant=a", "", "sid=first-1"), login("admin&tenant=b", "", "sid=second-1"),
				login("admin&tenant=b", "", "sid=third-1"),
				alice, "POST wiki/login||user=alice&password=x => 302|Set-Cookie: sid=alice-2",
			},
			makers:      "admin admin-2 admin-2 alice alice",
			credentials: wants{"admin": "live: sid=first-1@1", "alice": "live: sid=alice-1@4"},
		},
		"guests and reset links": {
			steps: []step{
				"GET / => 200|Set-Cookie: sessionid=guest-1", "GET /a|Cookie: sessionid=guest-1 => 200",
				"GET /reset?token=" + key("r") + " => 200", "GET /file?key=" + key("f") + " => 200",
				"GET ads/pixel|Cookie: IDE=" + key("ad") + " => 200",
				"GET /a|Cookie: PHPSESSID=guest-2 => 200", login("alice", "PHPSESSID=guest-2", "PHPSESSID=alice-1"),
			},
			makers: "- - - - - - alice",
		},
		"a capture that begins logged in": {
			steps: []step{
				"GET /a.css|Cookie: i_like_tea=" + key("a") + " => 200|Content-Type: text/css",
				"GET /a|Cookie: i_like_tea=" + key("a") + " => 200" + membersPage,
				"GET /a|Cookie: i_like_tea=" + key("b") + " => 200" + membersPage, "GET /a|Cookie: sid=carol-1 => 200",
			},
			makers: "user-1 user-1 user-3 user-4",
		},
		"a login of an unknown kind": {
			steps: []step{
				"GET / => 200|Set-Cookie: sid=guest-1", "POST /passkey|Cookie: sid=guest-1 => 200",
				"GET /a|Cookie: sid=guest-1 => 200" + membersPage, "GET /b|Cookie: sid=guest-1 => 200",
			},
			makers: "- - user-3 user-3",
		},
	})
}

func TestTokensFindTheirUsers(t *testing.T) {
	bearer := func(token string) string { return "GET /a|Authorization: Bearer " + token }
	tell(t, map[string]story{
		"a session in a header, beside a key that all share": {
			steps: []step{
				"GET /news|X-Functions-Key: shared-key-1 => 200",
				`POST /login|X-Functions-Key: shared-key-1||{"user":"alice","password":"x"} => 200||{"sid":"alice-123"}`,
				"GET /a|X-Functions-Key: shared-key-1|X-Sid: alice-123 => 200",
				`POST /login|X-Functions-Key: shared-key-1||{"user":"bob","password":"x"} => 200||{"sid":"bobby-123"}`,
				"GET /a|X-Functions-Key: shared-key-1|X-Sid: bobby-123 => 200",
			},
			makers: "- alice alice bob bob",
			credentials: wants{
				"bob GET /a|X-Functions-Key: shared-key-1|X-Sid: x": "live: X-Functions-Key=shared-key-1@5 X-Sid=bobby-123@5",
			},
		},
		"a shared key, with no login in sight": {
			steps: []step{
				bearer(key("a")) + "|Apikey: shared-key-1 => 200", bearer(key("b")) + "|Apikey: shared-key-1 => 200",
				bearer(key("a")) + "|Apikey: shared-key-1 => 200",
			},
			makers: "user-1 user-2 user-1",
		},
		"a staging server's password": {
			steps: []step{
				"GET /|" + basic("staging:door") + " => 200",
				"POST /login|" + basic("staging:door") + "||user=alice&password=x => 302|Set-Cookie: sid=alice-1",
				"GET /a|Cookie: sid=alice-1|" + basic("staging:door") + " => 200", "GET /|" + basic("staging:door") + " => 200",
			},
			makers: "- alice alice -",
		},
		"tokens in JSON": {
			steps: []step{
				`POST sso/login||{"email":"a@b.test","password":"x"} => 200||` +
					`{"data":{"access_token":"access-1","refresh_token":"refresh-1"}}`,
				"GET api/a|Authorization: Bearer access-1 => 200",
				`POST sso/token||grant_type=refresh_token&refresh_token=refresh-1 => 200||{"access_token":"access-2"}`,
				`POST api/invites|Authorization: Bearer access-1 => 200||{"access_token":"someone-else"}`,
			},
			makers: "a@b.test a@b.test a@b.test a@b.test",
			credentials: wants{
				"a@b.test GET api/x|Authorization: Bearer x": "live: Authorization=Bearer access-2@3", "a@b.test": "error: that user has no…",
			},
		},
		"a token that a script also puts in a cookie": {
			steps: []step{
				`POST /login||{"identity":"alice","password":"x"} => 200||{"token":"access-1"}`,
				bearer("access-1") + "|Cookie: token=access-1 => 200",
				`POST /login||{"identity":"bob","password":"x"} => 200||{"token":"access-2"}`,
			},
			makers:      "alice alice bob",
			credentials: wants{"bob " + bearer("x") + "|Cookie: token=x": "live: token=access-2@3 Authorization=Bearer access-2@3"},
		},
		"JWTs with no login in sight": {
			steps: []step{
				bearer(jwt("1", 1)) + " => 200", bearer(jwt("2", 1)) + " => 200", bearer(jwt("1", 2)) + " => 200",
				"GET /b|Authorization: Bearer " + jwt("1", 3) + " => 401",
				"POST /auth/as|Authorization: Bearer " + jwt("1", 2) + ` => 200||{"token":"` + jwt("3", 1) + `"}`,
				"GET :8000/a|Authorization: Bearer " + jwt("1", 4) + " => 200",
			},
			makers:      "user-1 user-2 user-1 user-1 - user-6",
			credentials: wants{"user-1 " + bearer("x"): "live: Authorization=Bearer " + jwt("1", 2) + "@3"},
		},
		"names and roles in JWTs": {
			steps: []step{
				bearer(signed(`{"sub":"7","preferred_username":"alice","realm_access":{"roles":["offline_access","editor"]}}`)) + " => 200",
				bearer(jwt("bob", 1)) + " => 200", bearer(signed(`{"sub":"access","user_id":9}`)) + " => 200",
			},
			makers: "alice bob user-3", users: wants{"alice": "editor live: served at #1"},
		},
		"HTTP Basic": {
			steps: []step{
				"GET /a|" + basic("alice:right") + " => 200", "GET /a|" + basic("bob:wrong") + " => 401",
				"GET /a|" + basic(key("k")+":x") + " => 200",
				"POST /token|" + basic("webshop:secret") + "||grant_type=client_credentials => 200",
			},
			makers: "alice - user-3 -",
		},
		"who am I": {
			steps: []step{
				login("al@b.test", "", "sid=alice-1"),
				`GET /api/v1/user|Authorization: token ` + key("a") + ` => 200||{"id":1,"login":"alice","email":"al@b.test","is_admin":true}`,
				"GET /users/current.xml?key=" + key("b") + " => 200|Content-Type: application/xml||<user><id>2</id><login>bob</login></user>",
				`POST /graphql|X-Api-Key: ` + key("c") + `||{"query":"{ viewer { login } }"} => 200||{"data":{"viewer":{"login":"carol"}}}`,
				`GET /api/user?id=1|X-Api-Key: ` + key("d") + ` => 200||{"login":"alice"}`,
				`GET /orders/5/user|X-Api-Key: ` + key("e") + ` => 200||{"login":"alice"}`,
			},
			makers: "alice alice bob carol user-5 user-6", users: wants{"alice": "admin live: served at #1"},
			credentials: wants{"bob GET /x?key=" + key("x"): "live: key=" + key("b") + "@3"},
		},
		"two people of one display name": {
			steps: []step{
				`GET /me|Cookie: sid=first-1 => 200||{"id":1,"name":"Alex"}`, `GET /me|Cookie: sid=second-1 => 200||{"id":2,"name":"Alex"}`,
				`GET /me|Cookie: sid=third-1 => 200||{"id":1,"name":"Alex"}`,
			},
			makers: "Alex Alex-2 Alex",
		},
		"a cookie that changes hands": {
			steps: []step{
				alice, `GET /me|Cookie: sid=alice-1 => 200||{"username":"alice"}`,
				`GET /me|Cookie: sid=alice-1 => 200||{"username":"bob"}`, "GET /a|Cookie: sid=alice-1 => 200",
			},
			makers: "alice alice bob bob", credentials: wants{"alice": "error: that user's session may be someone else's since #3…"},
		},
		"a key that a page showed": {
			steps: []step{
				alice, bob, "GET /settings/tokens|Cookie: sid=alice-1 => 200||<p>" + key("a") + "</p>",
				"GET /keys|Cookie: sid=alice-1 => 200||<li>" + key("b") + "</li><li>" + key("c") + "</li><li>" + key("d") + "</li>",
				"GET /keys|Cookie: sid=alice-1 => 200||<td>" + key("e") + "<td>bob", `GET /users/7|Cookie: sid=alice-1 => 200||` + key("f"),
				"GET /new|Cookie: sid=alice-1 => 200||" + key("g"),
				bearer(key("a")) + " => 200", bearer(key("c")) + " => 200", bearer(key("e")) + " => 200", bearer(key("f")) + " => 200",
				bearer(key("g")) + " => 200", "GET /me|Authorization: Bearer " + key("g") + ` => 200||{"login":"bob"}`,
				"GET /a|" + basic(key("a")+":x") + " => 200",
			},
			makers: "alice bob alice alice alice alice alice alice user-9 user-10 user-11 bob bob alice",
		},
		"a key of the application's": {
			steps:  []step{"GET / => 200" + asHTML + key("a"), "GET /a|X-Api-Key: " + key("a") + " => 200"},
			makers: "- -",
		},
		"each kind for its like": {
			steps: []step{
				alice, `GET /api/me|Authorization: token ` + key("a") + ` => 200|Set-Cookie: sid=guest-1||{"login":"alice"}`,
				"GET /dav/a|" + basic("alice:pw") + " => 200", bob,
			},
			makers: "alice alice alice bob",
			credentials: wants{
				"alice": "live: sid=alice-1@1", "alice " + bearer("x"): "live: Authorization=token " + key("a") + "@2",
				"alice GET /x|" + basic("bob:x"): "live: Authorization=Basic YWxpY2U6cHc=@3",
				"alice GET /api/x|X-Api-Key: x":  "other kind, live: Authorization=token " + key("a") + "@2",
				"bob " + bearer("x"):             "other kind, live: sid=bobby-1@4",
			},
		},
	})
}

func TestASessionDiesOnlyOnEvidence(t *testing.T) {
	served, toLogin := "GET /a|Cookie: sid=alice-1 => 200", "GET /a|Cookie: sid=alice-1 => 302|Location: /user/login?next=/a"
	expiring := func(in time.Duration) string {
		return signed(fmt.Sprintf(`{"sub":"alice","exp":%d}`, time.Now().Add(in).Unix()))
	}
	tell(t, map[string]story{
		"logout": {
			steps: []step{
				alice, bob, login("bob", "", "sid=bobby-2"), "GET /bye|Cookie: sid=alice-1 => 302|Set-Cookie: sid=; Max-Age=0",
				"POST /logout|Cookie: sid=bobby-2 => 200|Set-Cookie: sid=guest-1", "GET /a|Cookie: sid=guest-1 => 200",
			},
			makers: "alice bob bob alice bob -", credentials: wants{"alice": "dead: sid=alice-1@1", "bob": "live: sid=bobby-1@2"},
			users: wants{"alice": "dead: logged out at #4"},
		},
		"what only looks like a logout": {
			steps: []step{
				alice, "GET /logout.svg|Cookie: sid=alice-1 => 200|Content-Type: image/svg+xml",
				"GET /logout|Cookie: sid=alice-1 => 200" + asHTML + `<form action="/logout">Sure?</form>`,
			},
			makers: "alice alice alice", users: wants{"alice": "live: served at #3"},
		},
		"the end of other sessions, and logouts in a query": {
			steps: []step{
				alice, "POST /admin/users/7/logout|Cookie: sid=alice-1 => 204", "GET /api/logout-timeout|Cookie: sid=alice-1 => 200",
				"POST /issues|Cookie: sid=alice-1||title=logout => 302", "GET /ucp.php?mode=logout|Cookie: sid=alice-1 => 302",
				bob, "POST /api/v4/users/logout|Cookie: sid=bobby-1 => 200",
			},
			makers: "alice alice alice alice alice bob bob",
			users:  wants{"alice": "dead: logged out at #5", "bob": "dead: logged out at #7"},
		},
		"a redirect to single sign-on": {
			steps:  []step{alice, served, "GET /a|Cookie: sid=alice-1 => 302|Location: https://sso.example/auth?response_type=code"},
			makers: "alice alice alice", users: wants{"alice": "dead: asked to log in at #3"},
		},
		"a refusal where it was served, with a guest's cookie": {
			steps:  []step{alice, served, toLogin + "|Set-Cookie: sid=guest-1", "GET /news|Cookie: sid=alice-1 => 200"},
			makers: "alice alice alice alice", credentials: wants{"alice": "dead: sid=alice-1@1"},
			users: wants{"alice": "dead: asked to log in at #3"},
		},
		"a login form where it was served": {
			steps:  []step{alice, served, "belay " + served + formPage},
			makers: "alice alice alice", users: wants{"alice": "dead: asked to log in at #3"},
		},
		"served again": {
			steps: []step{alice, served, toLogin, served}, makers: "alice alice alice alice", users: wants{"alice": "live: served at #4"},
		},
		"refusals that say nothing": {
			steps: []step{
				alice, "GET /a|Cookie: sid=alice-1|X-WP-Nonce: abcdef1234 => 200", "GET /a|Cookie: sid=alice-1 => 401",
				"GET /b|Cookie: sid=alice-1 => 200|Set-Cookie: sid=alice-2", "GET /b|Cookie: sid=alice-1 => 401",
				"belay GET /admin|Cookie: sid=alice-2 => 302|Location: /login",
			},
			makers: "alice alice alice alice alice alice", users: wants{"alice": "live: served at #4"},
		},
		"yesterday's capture": {
			steps: []step{"old " + alice, "old " + served}, makers: "alice alice", users: wants{"alice": "unknown: last served at #2"},
		},
		"an expired JWT": {
			steps:  []step{"old GET /a|Authorization: Bearer " + expiring(-time.Hour) + " => 200"},
			makers: "alice", users: wants{"alice": "dead: its token has expired"},
		},
		"a dead login beside a live token": {
			steps:  []step{alice, "GET /logout|Cookie: sid=alice-1 => 302", "GET /a|" + basic("alice:pw") + " => 200"},
			makers: "alice alice alice", users: wants{"alice": "dead: logged out at #2"},
		},
		"a login that belay sent": {
			steps: []step{
				alice, served, "belay " + toLogin, "belay GET /login => 200|Set-Cookie: sid=guest-1" + formPage,
				"belay " + login("alice", "sid=guest-1", "sid=alice-2"),
				"belay GET /login => 200|Set-Cookie: PHP=" + key("p") + formPage, "belay " + login("bob", "PHP="+key("p"), "x=1"),
			},
			makers:      "alice alice alice - alice - bob",
			credentials: wants{"alice": "live: sid=alice-2@5", "bob": "live: PHP=" + key("p") + "@7 x=1@7"},
		},
	})
}

func TestOtherRequestsOfBelaysCreateNothing(t *testing.T) {
	d := New(openStore(t, alice, "GET /a|Authorization: Bearer "+jwt("bob", 1)+" => 200"))
	rosterOf(t, d)
	secrets := len(d.tracker.Owners)
	add(t, d.store,
		"belay GET /a => 200|Set-Cookie: sid=guest-1", "belay GET /a|Cookie: sid=made-up-1 => 200",
		"belay GET /a|Authorization: Bearer "+jwt("bob", 2)+" => 200",
		"belay GET /cb?code=code-0001&state=s => 302|Set-Cookie: sid=new-one",
		"belay GET /a|Cookie: sid=alice-1|Authorization: Bearer "+jwt("bob", 1)+" => 200",
		`belay GET /me|Cookie: sid=alice-1 => 200||{"login":"alice"}`, `belay GET /me|Cookie: sid=alice-1 => 200||{"login":"bob"}`)
	got := makers(rosterOf(t, d), 9)
	if got != "alice bob - - - - - alice alice" || len(d.tracker.Sessions) != 2 || len(d.tracker.Owners) != secrets {
		t.Errorf("got %s, with %d sessions and %d secrets", got, len(d.tracker.Sessions), len(d.tracker.Owners))
	}
}

func TestWhatIsACredential(t *testing.T) {
	for name, want := range map[string]bool{
		"Authorization": true, "X-Api-Key": true, "X-CSRFToken": true, "X-Sid": true, "X-WP-Nonce": true,
		"X-Page-Token": false, ":authority": false, "Cookie": false, "Accept": false,
	} {
		if (headerJudge{}).isUsers(httpmsg.Header{Name: name, Value: "a1b2c3d4"}) != want {
			t.Errorf("isUsers(%s) is not %v", name, want)
		}
	}
	for name, want := range map[string]bool{"sid": false, "role": false, "_ga_X1": true, "theme": true} {
		if IsPerBrowserCookie(name) != want {
			t.Errorf("IsPerBrowserCookie(%s) is not %v", name, want)
		}
	}
	for name, want := range map[string]bool{
		"_token": true, "authenticity_token": true, "__RequestVerificationToken": true, "form_key": true, "sesskey": true,
		"token": false, "access_token": false, "breadcrumb": false,
	} {
		if IsCSRF(name) != want {
			t.Errorf("IsCSRF(%s) is not %v", name, want)
		}
	}
	request := httpmsg.Parse(message("GET /?key=spring-collection-overview&api_key="+key("a"), "%s HTTP/1.1"))
	if got := Carried(request); len(got) != 1 || got[0].kind() != "query api_key" {
		t.Errorf("the query carries %v", got)
	}
}

func FuzzTracker(f *testing.F) {
	f.Add(alice,
		`GET /me?key=`+key("a")+`|Cookie: sid=alice-1 => 200|Set-Cookie: sid=alice-2||{"data":{"login":"bob","roles":["a"]}}`)
	f.Add("GET /login => 200"+formPage,
		"POST /users/7/logout|"+basic("a:bc")+"|Authorization: Bearer "+jwt("1", 1)+" => 302|Location: /?code=1")
	f.Add(`POST /graphql|X-Api-Key: `+key("c")+`||{"query":"{ me { id } }"} => 200|Content-Type: text/xml||<a><id>1</id></a>`,
		"belay "+bob)
	f.Fuzz(func(t *testing.T, first, second step) {
		tracker := newTracker()
		steps := []step{alice, first, second, first, "GET /a|Cookie: sid=alice-1 => 200"}
		for i, s := range steps {
			x := exchangeOf(strings.ReplaceAll(s, "cut ", ""))
			x.ID = int64(i + 1)
			tracker.observe(x)
		}
		r := newRoster(tracker, nil, time.Now())
		for _, u := range r.Users() {
			if found, _ := r.User(u.Name); found.Exchanges != u.Exchanges {
				t.Errorf("the name %q does not lead to its user", u.Name)
			}
			credentialsFor(r, u.Name, strings.ReplaceAll(second, "cut ", ""))
		}
	})
}
