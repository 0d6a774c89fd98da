package history_test

import (
	"net/url"
	"testing"

	"belay/agent/internal/tools/tooltest"
	"belay/config"
)

func TestAModelKnowsUsersOnlyByTheirRedactedNames(t *testing.T) {
	t.Parallel()
	b := tooltest.Offline(t, func(s *config.Settings) { s.Scope.Include = []string{"https://shop.example/"} })
	const mail, phone = "ysolde@postbox.example", "+447700900417"
	logIn := func(host, field, user, more string) {
		b.Capture(host, "POST /login HTTP/1.1\r\nContent-Type: application/x-www-form-urlencoded\r\n\r\n"+
			field+"="+url.QueryEscape(user)+"&password=pw"+more,
			"HTTP/1.1 302 Found\r\nSet-Cookie: sid="+tooltest.StrongToken(user+more)+"\r\n\r\n")
	}
	logIn("shop.example", "user", "alice", "")
	logIn("shop.example", "email", mail, "&tenant=a")
	logIn("shop.example", "email", mail, "&tenant=b")
	logIn("shop.example", "phone", phone, "")
	logIn("other.example", "user", "outsider", "")
	b.Capture("shop.example", "GET /api/me HTTP/1.1\r\nAuthorization: Bearer "+tooltest.StrongToken("key")+"\r\n\r\n",
		"HTTP/1.1 200 OK\r\n\r\n"+`{"login":"alice","is_admin":true}`)

	b.WantMatch(b.Run("users_list", object{}).Text,
		`^alice \(admin\): 2 exchanges; session live, served at #1; cookie sid; Authorization scheme Bearer\n\[EMAIL:\w+\]: 1 `)
	marker := b.Find(`(\[EMAIL:\w+\])`)
	b.WantMatch(b.Run("proxy_http_history", object{"filter": "~user " + marker}).Text, `^#2 POST [^\n]* by \[EMAIL:\w+\]\n$`)
	b.WantMatch(b.Run("proxy_http_history", object{"filter": "~user ALICE"}).Text, `^#6 .* by alice\n#1 .* by alice\n$`)
	b.WantNotIn(b.Seen(), "ysolde", phone[1:], "outsider")
	for _, guess := range []string{mail, phone, "outsider"} {
		b.WantIn(b.Run("proxy_http_history", object{"filter": "~user " + guess}).Text, "No exchanges found")
	}
}
