package identity

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"belay/internal/httpmsg"
	"belay/internal/store"
	"belay/privacy"
)

// A step is an exchange in short: "[belay|cut] METHOD [host]/path|header|…||body => status|header|…||body".
type step = string

func message(short, format string) []byte {
	head, body, _ := strings.Cut(short, "||")
	lines := strings.Split(head, "|")
	lines[0] = fmt.Sprintf(format, lines[0])
	return []byte(strings.Join(lines, "\r\n") + "\r\n\r\n" + body)
}

func target(host string) httpmsg.Target {
	if host == "" {
		host = "www"
	}
	return httpmsg.Target{Host: host + ".shop.example", Port: 443, TLS: true}
}

func fill(t *testing.T, steps []step) *store.Store {
	st, err := store.OpenMemory(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = st.Close() })
	for i, s := range steps {
		x := httpmsg.Exchange{Source: httpmsg.FromHAR, Time: time.Unix(1_800_000_000+int64(i), 0)}
		if rest, found := strings.CutPrefix(s, "belay "); found {
			s = rest
			x.Source = httpmsg.FromBelay
		}
		s, x.Partial.Response = strings.CutPrefix(s, "cut ")
		request, response, _ := strings.Cut(s, " => ")
		method, rest, _ := strings.Cut(request, " ")
		host, rest, _ := strings.Cut(rest, "/")
		x.Target = target(host)
		x.Request = message(method+" /"+rest, "%s HTTP/1.1")
		x.Response = message(response, "HTTP/1.1 %s X")
		if x.Partial.Response {
			x.Response = x.Response[:len(x.Response)-6]
		}
		if _, err := st.Exchanges.Add(t.Context(), x); err != nil {
			t.Fatal(err)
		}
	}
	return st
}

func jwt(sub string, n int) string {
	encode := base64.RawURLEncoding.EncodeToString
	return encode([]byte(`{"alg":"HS256"}`)) + "." + encode(fmt.Appendf(nil, `{"sub":%q,"n":%d}`, sub, n)) + ".c2lnbmF0dXJl"
}

func login(user, cookies, sets string) step {
	return "POST /login|Cookie: " + cookies + "||user=" + user + "&password=pw => 302|Location: /home|Set-Cookie: " + sets
}

func describe(found Identity, err error) string {
	if err != nil {
		return "error: " + err.Error()
	}
	text := found.Label + ":"
	for _, c := range found.Credentials {
		text += fmt.Sprintf(" %s=%s%s@%d", c.Name, c.Prefix, c.Secret, c.Exchange)
	}
	return text
}

func TestFind(t *testing.T) {
	byMail := privacy.Marker(privacy.Email, privacy.NewKeys(nil).Handle(privacy.Sighting{Kind: privacy.Email, Spelling: "a@b.test"}))
	alice, bob := login("alice", "", "sid=alice-1"), login("bob", "", "sid=bobby-1")
	for name, c := range map[string]struct {
		steps []step
		want  map[string]string // by "name" or "name host"; a want that ends in … is a prefix
	}{
		"rotation, and a late request with the old cookie": {
			[]step{alice, bob, "GET /a|Cookie: sid=alice-1 => 200|Set-Cookie: sid=alice-2", "GET /b|Cookie: sid=alice-1 => 200"},
			map[string]string{"#4": "alice, logged in at #1: sid=alice-2@3", "BOB": "bob, logged in at #2: sid=bobby-1@2"},
		},
		"a session in a header, beside a key that all share": {
			[]step{
				`POST /login|X-Functions-Key: shared-key-1||{"user":"alice","password":"x"} => 200||{"sid":"alice-123"}`,
				"GET /a|X-Functions-Key: shared-key-1|X-Sid: alice-123 => 200",
				`POST /login|X-Functions-Key: shared-key-1||{"user":"bob","password":"x"} => 200||{"sid":"bobby-123"}`,
				"GET /a|X-Functions-Key: shared-key-1|X-Sid: bobby-123 => 200",
			},
			map[string]string{"bob": "bob, logged in at #3: X-Functions-Key=shared-key-1@4 X-Sid=bobby-123@4"},
		},
		"a second login": {
			[]step{alice, "GET /a|Cookie: sid=alice-1 => 200", login("Alice", "", "sid=alice-2")},
			map[string]string{"2": "Alice, logged in at #3: sid=alice-2@3"},
		},
		"one browser, two users": {
			[]step{
				"GET /login|Cookie: _ga=GA1.2.33333 => 200|Set-Cookie: sid=guest-1|Set-Cookie: ab_session=browser-1",
				login("alice", "_ga=GA1.2.33333; ab_session=browser-1; sid=guest-1", "sid=alice-1"),
				"GET /a|Cookie: _ga=GA1.2.33333; ab_session=browser-1; sid=alice-1 => 200",
				login("bob", "_ga=GA1.2.33333; ab_session=browser-1; sid=alice-1", "sid=bobby-1"),
				"GET /a|Cookie: _ga=GA1.2.33333; ab_session=browser-1; sid=bobby-1 => 200",
				"GET /a|Cookie: ab_session=browser-1; sid=carol-1 => 200",
			},
			map[string]string{
				"3": "alice, logged in at #2: sid=alice-1@2", "5": "bob, logged in at #4: sid=bobby-1@4",
				"1": "the user of #1: sid=guest-1@1", "6": "the user of #6: ab_session=browser-1@6 sid=carol-1@6",
			},
		},
		"a session id that outlives its users": {
			[]step{
				login("alice", "PHPSESSID=fixed-1", "x=1"), "GET /logout|Cookie: PHPSESSID=fixed-1 => 302",
				login("bob", "PHPSESSID=fixed-1", "x=2"),
			},
			map[string]string{
				"alice": "error: the session of alice may be someone else's since #3…",
				"bob":   "bob, logged in at #3: PHPSESSID=fixed-1@3 x=2@3",
			},
		},
		"failed logins": {
			[]step{
				alice, "POST /login|Cookie: sid=alice-1||user=bob&password=x => 401",
				"POST /login|Cookie: sid=alice-1||user=bob&password=x => 200|Set-Cookie: sid=alice-2||<input type=password>",
				"POST /login||user=bob&password=x => 302|Location: /login?e=1|Set-Cookie: sid=guest-1",
				`POST /login||{"user":"bob","password":"x"} => 200|Set-Cookie: sid=guest-2||{"success":false}`,
			},
			map[string]string{
				"alice": "alice, logged in at #1: sid=alice-1@1",
				"bob": "error: no login on this site shows that user name; " +
					"give the id of an exchange that the user made, or one of: alice (#1)",
			},
		},
		"a success that looks like a failure": {
			[]step{alice, "POST /login|Cookie: sid=alice-1||user=bob&password=x => 302|Location: /post-login|Set-Cookie: sid=bobby-1"},
			map[string]string{"alice": "alice, logged in at #1: sid=alice-1@1", "bob": "bob, logged in at #2: sid=bobby-1@2"},
		},
		"a browser and an app": {
			[]step{alice, `POST /login||{"user":"alice","password":"x"} => 200||{"token":"access-1"}`},
			map[string]string{"alice": "alice, logged in at #1: sid=alice-1@1"},
		},
		"a second factor": {
			[]step{alice, "POST /login/2fa|Cookie: sid=alice-1||code=123456 => 302|Location: /|Set-Cookie: sid=alice-2; Path=/"},
			map[string]string{"alice": "alice, logged in at #1: sid=alice-2@2"},
		},
		"an admin adds a user": {
			[]step{alice, "POST /users|Cookie: sid=alice-1||user=bob&password=x => 201|Set-Cookie: sid=alice-2"},
			map[string]string{"bob": "error: no login…"},
		},
		"logout": {
			[]step{
				alice, bob, login("bob", "", "sid=bobby-2"), "GET /bye|Cookie: sid=alice-1 => 302|Set-Cookie: sid=; Max-Age=0",
				"POST /logout|Cookie: sid=bobby-2 => 200|Set-Cookie: sid=guest-1",
			},
			map[string]string{
				"alice": "alice, logged in at #1, logged out at #4: sid=alice-1@1", "bob": "bob, logged in at #2: sid=bobby-1@2",
			},
		},
		"tokens in JSON": {
			[]step{
				`POST sso/login||{"email":"a@b.test","password":"x"} => ` +
					`200||{"data":{"access_token":"access-1","refresh_token":"refresh-1"}}`,
				"GET api/a|Authorization: Bearer access-1 => 200",
				`POST sso/token||grant_type=refresh_token&refresh_token=refresh-1 => 200||{"access_token":"access-2"}`,
				`POST api/invites|Authorization: Bearer access-1 => 200||{"access_token":"someone-else"}`,
			},
			map[string]string{
				"2 api": byMail + ", logged in at #1: Authorization=Bearer access-2@3", byMail + " api": byMail + ", logged in at #1…",
				"2 www": "error: " + byMail + " has no credentials…", "a@b.test api": "error: no login on this site shows that user name…",
			},
		},
		"JWTs with no login in sight": {
			[]step{
				"GET /a|Authorization: Bearer " + jwt("1", 1) + " => 200", "GET /a|Authorization: Bearer " + jwt("2", 1) + " => 200",
				"GET /a|Authorization: Bearer " + jwt("1", 2) + " => 200", "GET /a|Authorization: Bearer " + jwt("1", 3) + " => 401",
				"POST /auth/as|Authorization: Bearer " + jwt("1", 2) + ` => 200||{"token":"` + jwt("3", 1) + `"}`,
			},
			map[string]string{
				"1": "the user of #1: Authorization=Bearer " + jwt("1", 2) + "@3",
				"2": "the user of #2: Authorization=Bearer " + jwt("2", 1) + "@2",
			},
		},
		"CSRF tokens": {
			[]step{
				alice + "|Set-Cookie: XSRF-TOKEN=one%3D",
				"POST /a|Cookie: sid=alice-1; XSRF-TOKEN=one%3D|X-XSRF-Token: one=|X-CSRF: a => 200",
				"POST /a|Cookie: sid=alice-1|X-CSRF: b => 200|Set-Cookie: XSRF-TOKEN=two%3D",
			},
			map[string]string{"alice": "alice, logged in at #1: XSRF-TOKEN=two%3D@3 sid=alice-1@1 X-CSRF=b@3 X-XSRF-Token=two=@3"},
		},
		"domains, and a cookie of an odd name": {
			[]step{"POST sso/login||user=alice&password=x => 302|Set-Cookie: zz=0123456789abcdef; " +
				"Domain=.shop.example|Set-Cookie: sso_sid=only-sso"},
			map[string]string{"alice api": "alice, logged in at #1: zz=0123456789abcdef@1"},
		},
		"single sign-on": {
			[]step{
				"POST sso/login||user=alice&password=x => 302|Set-Cookie: sso=0123456789abcdef|Location: " +
					"https://www.shop.example/cb?code=code-0001&state=s",
				"GET /cb?code=code-0001&state=s => 302|Set-Cookie: sid=alice-1",
				"GET /cb?code=code-0002&state=s|Cookie: sid=alice-1 => 302|Set-Cookie: sid=other-1",
			},
			map[string]string{"alice": "alice, logged in at #2: sid=alice-1@2", "3": "the user of #3, logged in at #3: sid=other-1@3"},
		},
		"mixed credentials": {
			[]step{
				alice, login("bob", "", "auth=bobby-1"), "belay GET /a|Cookie: sid=alice-1; auth=bobby-1 => 200|Set-Cookie: sid=mixed-1",
				"GET /a|Cookie: sid=alice-1; auth=bobby-1 => 200|Set-Cookie: sid=mixed-2",
				"belay " + login("alice", "auth=bobby-1", "auth=mixed-3"),
				"belay GET /a|Cookie: sid=alice-1; role=admin => 200|Set-Cookie: sid=alice-2",
			},
			map[string]string{
				"alice": "alice, logged in at #1: sid=alice-2@6", "bob": "bob, logged in at #2: auth=bobby-1@2",
				"4": "exactly the credentials of #4: sid=alice-1@4 auth=bobby-1@4",
			},
		},
		"cut and redacted values": {
			[]step{alice, "cut GET /a|Cookie: sid=alice-1 => 200|Set-Cookie: sid=alice-2222", "GET /a|Cookie: sid=[STRIPPED] => 200"},
			map[string]string{
				"alice": "alice, logged in at #1: sid=alice-1@1", "3": "error: #3 carries no whole credentials…",
				"9": "error: #9: no such exchange…",
			},
		},
		"one name in two tenants": {
			[]step{login("admin&tenant=a", "", "sid=first-1"), login("admin&tenant=b", "", "sid=second-1")},
			map[string]string{"admin": "error: that name logged in at #1 and at #2…", "1": "admin, logged in at #1: sid=first-1@1"},
		},
		"a hidden name": {
			[]step{login("ACME-1", "", "sid=alice-1")},
			map[string]string{
				"ACME-1": "error: no login on this site shows that user name; give the id of an exchange that the user made",
				"1":      "the user of #1, logged in at #1: sid=alice-1@1",
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			st := fill(t, c.steps)
			r, _ := privacy.New(privacy.Options{Mode: privacy.Balanced, Patterns: []string{`ACME-\d`}, Known: &privacy.Known{}})
			request := message("GET /x|Cookie: sid=someone", "%s HTTP/1.1")
			for asked, want := range c.want {
				who, host, _ := strings.Cut(asked, " ")
				got := describe(Find(t.Context(), st, Query{Name: who, Target: target(host), Path: "/x", Request: request, Redactor: r}))
				if start, open := strings.CutSuffix(want, "…"); got != want && (!open || !strings.HasPrefix(got, start)) {
					t.Errorf("%s:\n got %s\nwant %s", asked, got, want)
				}
			}
		})
	}
}

func TestWhatIsACredential(t *testing.T) {
	for name, want := range map[string]bool{
		"Authorization": true, "X-Api-Key": true, "X-CSRFToken": true, "X-Sid": true,
		"X-Page-Token": false, ":authority": false, "Cookie": false, "Accept": false,
	} {
		if isUsersHeader(httpmsg.Header{Name: name, Value: "a1b2c3d4"}) != want {
			t.Errorf("isUsersHeader(%s) is not %v", name, want)
		}
	}
	for name, want := range map[string]bool{"sid": false, "role": false, "_ga_X1": true, "theme": true} {
		if IsPerBrowserCookie(name) != want {
			t.Errorf("IsPerBrowserCookie(%s) is not %v", name, want)
		}
	}
}

func TestOthersAreKnownToBeSomeoneElseAndStillLoggedIn(t *testing.T) {
	st := fill(t, []step{
		login("alice", "", "sid=alice-1"), login("bob", "", "sid=bobby-1"), login("alice", "", "sid=alice-2"),
		login("carol", "", "sid=carol-1"), "GET /logout|Cookie: sid=carol-1 => 302",
		"GET /a|Cookie: sid=nameless-1 => 200", "GET /a|Cookie: sid=alice-1 => 200",
	})
	r, _ := privacy.New(privacy.Options{Mode: privacy.Balanced})
	name, others, err := Others(t.Context(), st, Query{Target: target(""), Path: "/a", Redactor: r}, 7)
	if name != "alice" || !slices.Equal(others, []User{{"bob", 2}}) || err != nil {
		t.Errorf("got %q, %v, %v", name, others, err)
	}
}
