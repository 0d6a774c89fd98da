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
	name string
	// record starts it and drives its session. Bob then logs in once more, since the session must leave his account usable.
	record func(testing.TB) *lab.Site
}

func applications() []application {
	return []application{
		{"gitea", func(t testing.TB) *lab.Site {
			app := gitea.Start(t)
			app.Drive()
			app.LogIn(app.Bob)
			return app.Site
		}},
		{"django", func(t testing.TB) *lab.Site {
			app := django.Start(t)
			app.Drive()
			app.LogIn(app.Bob)
			return app.Site
		}},
		{"wordpress", func(t testing.TB) *lab.Site {
			app := wordpress.Start(t)
			app.Drive()
			app.LogIn(app.Bob)
			return app.Site
		}},
		{"redmine", func(t testing.TB) *lab.Site {
			app := redmine.Start(t)
			app.Drive()
			app.LogIn(app.Bob)
			return app.Site
		}},
	}
}
