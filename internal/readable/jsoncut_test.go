package readable

import (
	"strings"
	"testing"

	"belay/internal/seeded"
)

func TestCutJSONHasAShapeAndPaths(t *testing.T) {
	t.Parallel()
	document := `{"total":900,"users":[` + users(900) + `],"next":null}`
	for _, mediaType := range []string{"application/json", "text/html"} {
		x := redacted(t, get, answer(mediaType, document[:len(document)/2]))
		wantIn(t, View(x, Options{}), `"total":900`, `"login":"user1"`, "users[*].id", cutNote)
		wantIn(t, View(x, Options{Path: "users[400].login"}), `"user400"`)
		wantIn(t, View(x, Options{Path: "next"}), "no such path", cutNote)
	}
	lines := strings.ReplaceAll(users(100), "},{", "}\n{")
	wantIn(t, View(redacted(t, get, answer("application/x-ndjson", lines[:len(lines)-20])), Options{Path: "[99].id"}), "99\n")
	followed := redacted(t, get, answer("application/json", document+"\n<!-- took 3 ms in /srv/shop -->"))
	wantIn(t, View(followed, Options{}), `"next":null}`, "after it stands:\n<!-- took 3 ms in /srv/shop -->")
	sent := redacted(t, post("application/json", document[:9000]), answer("text/plain", "ok"))
	wantIn(t, View(sent, Options{Path: "total"}), "900")
}

func TestJSONThatIsCutAtAnyByteKeepsItsPathsAndIsShownAsItIs(t *testing.T) {
	t.Parallel()
	const start = `{"first":"the first value","second":2,`
	document := start + ` "a\"]" : [ -1.5e3, true, {"b":{}, "c":[[], "\u00e9\\ é漢 {"]}, null ], "password": 48151623, "d":"e"}`
	for end := len(start); end < len(document); end++ {
		x := redacted(t, get, answer("application/json", document[:end]))
		wantIn(t, View(x, Options{Path: "first"}), `"the first value"`, cutNote)
		wantIn(t, View(x, Options{}), strings.TrimSpace(x.Response.String()))
	}
}

func TestTextThatOnlyStartsAsJSONStaysText(t *testing.T) {
	t.Parallel()
	for _, text := range []string{repeated(900, "[%d] INFO started", "\n"), `{"name":"a"b","users":[` + users(20) + "]}"} {
		wantIn(t, View(redacted(t, get, answer("text/plain", text)), Options{}), text[:100], "reads on")
	}
}

func TestCutJSONKeepsItsPathsPastWhatIsHidden(t *testing.T) {
	t.Parallel()
	secret := seeded.Token("cut")
	for _, member := range []string{
		`"password":48151623`, `"card":4111111111111111`, `"token":"` + secret + `"`, `"to":"a\nann@mailbox.test\n"`,
		`"url":"https:\/\/shop.example\/a?token=` + secret + `\u0026b=\"c\""`, `"password":["` + secret + `","` + secret + `"]`,
		`"inner":"{\"password\":48151623,\"token\":\"` + secret + `\"}"`, `"phone":14155550123,"ssn":123456789`,
	} {
		view := View(redacted(t, get, answer("application/json", "{"+member+`,"users":[`+users(20))), Options{Path: "users[9].id"})
		wantIn(t, view, "\n9\n")
	}
}
