// Package redmine runs Redmine, a project tracker built on Ruby on Rails, in the lab.
package redmine

import (
	"embed"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"belay/internal/lab"
)

//go:embed site
var source embed.FS

// installed is where Debian's package puts Redmine.
const installed = "/usr/share/redmine"

// An App is a running Redmine.
type App struct {
	*lab.Site
	t      testing.TB
	folder *lab.Folder
}

// Start runs a Redmine that has alice's and bob's accounts and no projects, until the test ends.
func Start(t testing.TB) *App {
	t.Helper()
	ruby := lab.Program(t, "/usr/bin/ruby")
	if _, err := os.Stat(installed); err != nil {
		t.Skipf("Redmine is not installed; the e2e task installs it: %v", err)
	}
	site := lab.NewSite(t, "projects", issuedSecrets())
	folder := lab.NewFolder(t)
	folder.Copy(".", source)
	copyRedmine(folder)
	const instance = "site/instances/default/config/"
	folder.Write(instance+"database.yml", "production: {adapter: sqlite3, database: redmine.sqlite3, timeout: 20000}\n")
	folder.Write(instance+"secret_key.txt", site.NewKey("secret key"))
	folder.WriteJSON("lab.json", map[string]any{
		"address": site.Address, "authority": strings.TrimPrefix(site.URL, "http://"), "sender": "redmine@" + site.Domain,
		"alice": site.Alice, "bob": site.Bob,
	})
	folder.DropRoot()
	folder.Serve("tcp", site.Address, ruby, "site/serve.rb")
	return &App{Site: site, t: t, folder: folder}
}

// LogIn returns a browser in which a user has logged in, and asked to stay so.
func (a *App) LogIn(user lab.User) *lab.Browser {
	a.t.Helper()
	browser := a.NewBrowser()
	sendPassword(browser, user.Login, user.Password).Shows("Sign out")
	return browser
}

func sendPassword(browser *lab.Browser, login, password string) *lab.Page {
	return browser.Get("/login").Submit(lab.Fields{"username": login, "password": password, "autologin": "1"})
}

// copyRedmine puts Redmine beside the lab's Ruby files, since it writes below its own root.
func copyRedmine(folder *lab.Folder) {
	for _, name := range []string{"Gemfile", "config.ru", "app", "config", "db", "lib"} {
		folder.Run("cp", "-R", filepath.Join(installed, name), "site")
	}
	folder.Run("cp", "-RLp", filepath.Join(installed, "public"), "site") // it links to the scripts of other packages
	folder.Run("rm", "site/config/database.yml")                         // a link to the system's own instance
}

// csrfToken finds the token that each page gives to its scripts.
const csrfToken = `name="csrf-token" content="([^"]+)"`

func issuedSecrets() []lab.Pattern {
	return []lab.Pattern{
		lab.CookiePattern("Redmine", lab.Credential), // Debian's name for the session's cookie
		lab.CookiePattern("autologin", lab.Credential),
		lab.NewPattern("csrf token", lab.CSRF, csrfToken),
		lab.NewPattern("csrf token", lab.CSRF, `name="authenticity_token" value="([^"]+)"`),
		lab.NewPattern("Atom key", lab.Credential, `\.atom\?[^"<]*key=([0-9a-f]{40})`),
		lab.NewPattern("API key", lab.Credential, `api_key(?:":"|>)([0-9a-f]{40})`),
	}
}

// post opens a page, and then posts fields with that page's CSRF token, as its scripts do.
func post(browser *lab.Browser, page, target string, fields lab.Fields) *lab.Page {
	fields["authenticity_token"] = browser.Get(page).Find(csrfToken)
	return browser.Post(target, fields)
}
