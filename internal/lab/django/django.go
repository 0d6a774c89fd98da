// Package django runs a small site with customer records in the lab, built on Django's admin and its REST framework.
package django

import (
	"embed"
	"testing"

	"belay/internal/lab"
	"belay/internal/lab/madeup"
)

//go:embed site/*.py site/crm/*.py site/portal/*.py site/portal/templates
var source embed.FS

// An App is the running site.
type App struct {
	*lab.Site
	// Customers are the records from id 1 on. alice owns those with an odd id, and bob the others.
	Customers []madeup.Person

	t      testing.TB
	folder *lab.Folder
}

// Start runs the site with alice's and bob's accounts and their customers, until the test ends.
func Start(t testing.TB) *App {
	t.Helper()
	admin := lab.Program(t, "django-admin")
	site := lab.NewSite(t, "crm", []lab.Pattern{
		lab.CookiePattern("sessionid", lab.Credential),
		lab.CookiePattern("csrftoken", lab.CSRF),
		lab.NewPattern("csrf token", lab.CSRF, `name="csrfmiddlewaretoken" value="(\w+)"`),
		lab.NewPattern("csrf token", lab.CSRF, `"csrfToken": "(\w+)"`),
	})
	a := &App{Site: site, t: t, folder: lab.NewFolder(t)}
	for range 8 {
		a.Customers = append(a.Customers, site.NewPerson("mailbox.example"))
	}
	// The debug page shows these two, though nothing connects to them.
	mailHost, queueHost := "smtp01."+site.Domain, "queue-prd."+site.Domain
	site.Truth.AddHosts(mailHost, queueHost)
	a.folder.Copy(".", source)
	a.folder.WriteJSON("lab.json", map[string]any{
		"host": site.Host, "secret_key": site.NewKey("secret key"), "mail_host": mailHost, "mail_password": site.NewPassword(),
		"queue_url": "amqp://crm:" + site.NewKey("password in a URL") + "@" + queueHost + ":5672/jobs",
		"alice":     site.Alice, "bob": site.Bob, "customers": a.Customers,
	})
	const settings, path = "--settings=settings", "--pythonpath=site"
	a.folder.Run(admin, "shell", settings, path, "--command", "import seed; seed.fill_database()")
	a.folder.Serve("tcp", site.Address, admin, "runserver", settings, path, "--noreload", site.Address)
	return a
}

// LogIn returns a browser in which a user has logged in to the admin.
func (a *App) LogIn(user lab.User) *lab.Browser {
	a.t.Helper()
	browser := a.NewBrowser()
	browser.Get("/admin/").Submit(lab.Fields{"username": user.Login, "password": user.Password}).Shows("Log out")
	return browser
}
