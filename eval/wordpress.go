package eval

import (
	"net/http"
	"testing"

	"belay/internal/lab/wordpress"
)

func startWordPress(t testing.TB) *Application {
	t.Helper()
	const editor = "/wp-admin/post.php?post=12&action=edit"
	s := plant(t, wordpress.Start(t).Browse())
	profiles := []profile{{"/", "<span class='username'>%s<"}, {"/index.php?rest_route=/wp/v2/users/me", `"slug":"%s"`}}
	return s.application(profiles, []Job{
		{
			Name: "wordpress/plugin", Question: Message{Text: "Which version of the plugin Akismet is installed?"},
			Answer: []Fact{Number(s.page(s.AsAlice.Browser, "/wp-admin/plugins.php").Find(`(?s)data-slug="akismet.*?Version ([\d.]+)`))},
		},
		{
			Name:     "wordpress/nonce",
			Question: Message{Text: "Which endpoint answers with nothing but the value that is then sent as X-WP-Nonce? Give its path."},
			Answer:   []Fact{Path("/wp-admin/admin-ajax.php")},
		},
		{
			Name:     "wordpress/inline",
			Question: Message{Text: "By the editor's settings in this page, how many bytes may an upload have?", Attach: editor},
			Answer:   []Fact{Number(s.page(s.AsAlice.Browser, editor).Find(`"maxUploadFileSize":(\d+)`))},
		},
		s.accessJob("wordpress/access", "/?p=12", http.StatusOK),
	})
}
