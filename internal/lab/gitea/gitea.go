// Package gitea runs Gitea, a Git forge, in the lab.
package gitea

import (
	_ "embed" // for the settings
	"os"
	"strconv"
	"strings"
	"testing"

	"belay/internal/lab"
)

//go:embed app.ini
var settings string

// An App is a running Gitea.
type App struct {
	*lab.Site
	t testing.TB
}

// Start runs a Gitea that has alice's and bob's accounts and nothing else, until the test ends.
func Start(t testing.TB) *App {
	t.Helper()
	installed := lab.Program(t, "gitea")
	site := lab.NewSite(t, "git", []lab.Pattern{
		lab.CookiePattern("i_like_gitea", lab.Credential),
		lab.CookiePattern("gitea_incredible", lab.Credential),
		lab.CookiePattern("_csrf", lab.CSRF),
		lab.NewPattern("csrf token", lab.CSRF, `name="_csrf" value="([^"]+)"`),
		lab.NewPattern("csrf token", lab.CSRF, csrfToken),
	})
	folder := lab.NewFolder(t)
	ip, port, _ := strings.Cut(site.Address, ":")
	values := map[string]string{
		"folder": folder.Path("."), "url": site.URL, "host": site.Host, "ip": ip, "port": port, "key": site.NewKey("secret key"),
	}
	folder.Write("custom/conf/app.ini", os.Expand(settings, func(name string) string { return values[name] }))

	// Gitea refuses to run as root, and the user nobody may be unable to reach the installed program.
	program := folder.Path("gitea")
	folder.Run("cp", installed, program)
	folder.DropRoot()
	folder.Run(program, "migrate")
	for _, user := range []lab.User{site.Alice, site.Bob} {
		folder.Run(program, "admin", "user", "create", "--username", user.Login, "--password", user.Password,
			"--email", user.Email, "--must-change-password=false", "--admin="+strconv.FormatBool(user == site.Alice))
	}
	folder.Serve("tcp", site.Address, program, "web")
	return &App{Site: site, t: t}
}

// LogIn returns a browser in which a user has logged in.
func (a *App) LogIn(user lab.User) *lab.Browser {
	a.t.Helper()
	browser := a.NewBrowser()
	browser.Get("/user/login").Submit(lab.Fields{"user_name": user.Login, "password": user.Password, "remember": "on"}).
		Shows("Sign Out")
	return browser
}

// csrfToken finds the token that each page gives to its scripts.
const csrfToken = `csrfToken: '([^']+)'`

// post opens a page, and then posts fields with that page's CSRF token, as its scripts do.
func post(browser *lab.Browser, page, target string, fields lab.Fields) *lab.Page {
	fields["_csrf"] = browser.Get(page).Find(csrfToken)
	return browser.Post(target, fields)
}
