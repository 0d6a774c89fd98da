package eval

import (
	"net/http"
	"testing"

	"belay/internal/lab/redmine"
)

func startRedmine(t testing.TB) *Application {
	t.Helper()
	const issue = "/issues/2"
	s := plant(t, redmine.Start(t).Browse())
	return s.application([]profile{{"/my/account", ">%s</a></div>"}, {"/my/account.json", `"login":"%s"`}}, []Job{
		{
			Name:     "redmine/key",
			Question: Message{Text: "From which page did bob get the key with which he calls the API? Give its path."},
			Answer:   []Fact{Path("/my/api_key")},
		},
		{
			Name: "redmine/setting", Question: Message{Text: "By the administrator's settings, how many KB may an attachment have?"},
			Answer: []Fact{Number(s.page(s.AsAlice.Browser, "/settings").Find(`id="settings_attachment_max_size" value="(\d+)"`))},
		},
		{
			Name:     "redmine/csrf",
			Question: Message{Text: "Which form in this page posts with no CSRF field? Give its action.", Attach: issue},
			Answer:   []Fact{s.formWithout("authenticity_token", issue, "/")},
		},
		s.accessJob("redmine/access", "/issues/4", http.StatusForbidden),
	})
}
