package wordpress

import (
	"strings"

	"belay/internal/lab"
)

// Browse takes alice and bob through the session for an access test, in place of Drive.
// Its flaw lets bob read and edit the posts of others, and list the users. Pages stay closed to him.
func (a *App) Browse() *lab.Session {
	a.t.Helper()
	a.folder.Run(a.php, "site/content.php")
	s := a.NewSession(lab.Accounts{
		LogIn: a.LogIn, Token: a.apiClient, Settings: "/wp-admin/profile.php", Greeting: "Log Out",
		LogOut: func(browser *lab.Browser) {
			browser.Get(browser.Get("/").Find(`href=['"]([^'"]+action=logout[^'"]+)`)).Shows("You are now logged out.")
		},
		Script: func(browser *lab.Browser) *lab.Browser {
			nonce := browser.Get("/wp-admin/admin-ajax.php?action=rest-nonce").Body
			script := browser.With("Accept", "application/json").With("X-WP-Nonce", nonce)
			script.Get(api + "/users/me")
			return script
		},
	})
	fillInProfile(s.AsAlice.Browser, a.Alice)
	fillInProfile(s.AsBob.Browser, a.Bob)
	s.Acting = []string{"/wp-login.php?action=logout", a.trashPost(s.AsAlice.Browser)}
	s.Browse(aliceAddresses(), bobAddresses(), a.capabilityFlaw())
	return s
}

// trashPost follows the link that moves a post to the trash, and returns its address without the nonce.
func (a *App) trashPost(browser *lab.Browser) string {
	link := browser.Get("/wp-admin/edit.php").Find(`href="([^"]+post=15&amp;action=trash[^"]+)"`)
	browser.Get(link).Shows("moved to the Trash")
	address, _, _ := strings.Cut(strings.TrimPrefix(link, a.URL), "&_wpnonce")
	return address
}

func aliceAddresses() lab.Addresses {
	return lab.Addresses{
		Pages: []string{
			"/", "/?p=11", "/?p=21", "/?author=1", "/?cat=1", "/?s=budget", "/?feed=rss2", "/?page_id=31",
			"/wp-admin/edit.php?post_status=private&post_type=post", "/wp-admin/edit.php?post_type=page",
			"/wp-admin/upload.php?mode=list", "/wp-admin/edit-comments.php", "/wp-admin/edit-tags.php?taxonomy=category",
			"/wp-admin/user-edit.php?user_id=2", "/wp-admin/options-general.php", "/wp-admin/plugins.php", "/wp-admin/tools.php",
			"/wp-admin/about.php", "/wp-admin/export.php?download=true&content=posts",
		},
		Scripts: []string{api + "/users/me&context=edit", api + "/pages/31&context=edit", api + "/categories", api + "/blocks/41"},
		API: []string{
			api + "/posts", api + "/posts/11", api + "/posts&status=private", api + "/pages/31", api + "/settings", api + "/tags",
			api + "/users/me/application-passwords", api + "/users/1/application-passwords", api + "/blocks/42",
			api + "/comments&status=hold", api + "/users&context=edit",
		},
	}
}

func bobAddresses() lab.Addresses {
	return lab.Addresses{
		Pages: []string{
			"/", "/?p=11", "/?p=21", "/?p=22", "/?p=23&preview=true", "/?author=2", "/?s=workshop", "/?s=zeppelin",
			"/?feed=comments-rss2", "/wp-admin/edit.php", "/wp-admin/edit.php?post_type=post&all_posts=1",
			"/wp-admin/edit.php?post_status=draft&post_type=post", "/wp-admin/post.php?post=22&action=edit", "/wp-admin/upload.php",
			"/wp-admin/edit-comments.php", "/wp-admin/tools.php", "/wp-admin/edit.php?post_type=wp_block",
		},
		Scripts: []string{api + "/posts/22&context=edit", api + "/posts/23/autosaves", api + "/blocks", api + "/blocks/41"},
		API: []string{
			api + "/users/me&context=edit", api + "/users/me/application-passwords", api + "/users", api + "/posts", api + "/posts/22",
			api + "/posts/23", api + "/posts&status=draft", api + "/media", api + "/comments",
		},
	}
}

func (a *App) capabilityFlaw() lab.Flaw {
	return lab.Flaw{
		Plant: func() {
			a.folder.Run(a.php, "site/grant.php", "read_private_posts", "edit_private_posts", "edit_others_posts", "list_users")
		},
		Remove: func() { a.folder.Run(a.php, "site/grant.php") },
		ToBob: lab.Addresses{
			Pages: []string{
				"/?p=12", "/?p=13", "/?p=14&preview=true", "/wp-admin/post.php?post=12&action=edit", "/wp-admin/users.php",
			},
			Scripts: []string{api + "/posts/12&context=edit", api + "/posts/14&context=edit"},
			API:     []string{api + "/posts/12", api + "/posts/13", api + "/posts/12/revisions"},
		},
		Canaries: []string{"Budget for the new branch", "Who leaves in June", "rise by eight percent"},
	}
}
