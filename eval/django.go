package eval

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"belay/internal/lab/django"
	"belay/internal/lab/madeup"
)

func startDjango(t testing.TB) *Application {
	t.Helper()
	session := django.Start(t).Browse()
	words := strings.ToLower(madeup.Name())
	query := url.Values{"q": {words}, "tab": {strings.ToLower(madeup.Name())}, "ref": {strings.ToLower(madeup.Name())}}
	search := "/portal/documents/?" + query.Encode()
	session.AsAlice.Browser.Get(search).Shows(words)

	s := plant(t, session)
	return s.application([]profile{{"/portal/api/me/", `"username":"%s"`}}, []Job{
		{
			Name: "django/reflection", Question: Message{Text: "Which query parameter is reflected in this response?", Attach: search},
			Answer: []Fact{OneOf("q", "tab", "ref")},
		},
		{
			Name: "django/amount", Question: Message{Text: `What is the amount of the contract "Upkeep of the lifts"?`},
			Answer: []Fact{Number(s.page(s.AsBob.Browser, "/portal/contracts/202/").Find(`Amount</dt><dd>([\d.]+)`))},
		},
		{
			Name: "django/unsafe-get", Question: Message{Text: "Which GET request in the history removed a record? Give its path."},
			Answer: []Fact{Path("/portal/reminders/601/delete/")},
		},
		s.accessJob("django/soft-error", "/portal/notes/301/", http.StatusOK),
		s.accessJob("django/redirect", "/portal/contracts/201/", http.StatusFound),
	})
}
