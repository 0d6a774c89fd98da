package local

import "testing"

func TestWhatANewAnswerShowsOfAFault(t *testing.T) {
	const cookie, login = "200 OK|Set-Cookie: sid=a1", "POST http://shop.example/in" + asForm + "password=a1b2"
	stillThere, gone, nothing := Recheck{StillThere: true}, Recheck{Gone: true}, Recheck{}
	unsigned, sound := jwt("none", `{"sub":"al"}`, ""), jwt("HS256", `{"sub":"al"}`, issued)
	for _, c := range []struct {
		id, request, earlier, again string
		want                        Recheck
	}{
		{"cookie-httponly", "GET /", cookie, cookie, stillThere},
		{"cookie-httponly", "GET /", cookie, cookie + "; HttpOnly|Set-Cookie: auth=b2", gone},
		{"cookie-httponly", "GET /", cookie, "200 OK", nothing},
		{"no-csp", "GET /", asPage, "200 OK|Content-Type: text/html|Content-Security-Policy: default-src 'self'||<html>", gone},
		{"no-csp", "GET /", asPage, "302 Found|Location: /login", nothing},
		{"repository", "GET /.git/HEAD", asText + "ref: refs/heads/a", "404 No", Recheck{Gone: true, IsFile: true}},
		{"stack-trace", "GET /", "500 Oops||at /a.js:1:2", "500 Oops||at /a.js:9:2", stillThere},
		{"stack-trace", "GET /", "500 Oops||at /a.js:1:2", "404 No", nothing},
		{"unescaped-input", "GET /?q=%3Cb%3Ex", asPage + "<b>x", asPage + "&lt;b>x", gone},
		{"plain-password", login, "200 OK", "200 OK", stillThere},
		{"plain-password", login, "200 OK", "308 Moved|Location: https://shop.example/in", gone},
		{"plain-password", login, "200 OK", "403 No", nothing},
		{"secret-in-url", "GET /?token=" + issued, "200 OK", "401 No", nothing},
		{"jwt-unsigned", "POST /", asJSON + `"` + unsigned + `"`, asJSON + `"` + sound + `"`, gone},
		{"jwt-unsigned", "GET /|Authorization: Bearer " + unsigned, "200 OK", "401 No", nothing},
	} {
		earlier := traffic(c.request, c.earlier)
		if got := New().Recheck(foundBy(c.id, earlier)[0], earlier, traffic(c.request, c.again)); got != c.want {
			t.Errorf("%s, then %q: %+v", c.id, c.again, got)
		}
	}
}
