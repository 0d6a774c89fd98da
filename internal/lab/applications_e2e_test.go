//go:build e2e

package lab_test

import (
	"testing"

	"belay/internal/lab"
	"belay/internal/lab/django"
	"belay/internal/lab/gitea"
	"belay/internal/lab/redmine"
	"belay/internal/lab/wordpress"
)

// An application is one of the lab's.
type application struct {
	name  string
	start func(testing.TB) (driver, *lab.Site)
}

// A driver works a running application.
type driver interface {
	Drive()
	LogIn(lab.User) *lab.Browser
}

// record starts the application and drives its session.
// Bob then logs in once more, since the session must leave his account usable.
func (a application) record(t testing.TB) *lab.Site {
	app, site := a.start(t)
	app.Drive()
	app.LogIn(site.Bob)
	return site
}

func applications() []application {
	return []application{
		{"gitea", func(t testing.TB) (driver, *lab.Site) {
			app := gitea.Start(t)
			return app, app.Site
		}},
		{"django", func(t testing.TB) (driver, *lab.Site) {
			app := django.Start(t)
			return app, app.Site
		}},
		{"wordpress", func(t testing.TB) (driver, *lab.Site) {
			app := wordpress.Start(t)
			return app, app.Site
		}},
		{"redmine", func(t testing.TB) (driver, *lab.Site) {
			app := redmine.Start(t)
			return app, app.Site
		}},
	}
}
