package users

import "strings"

// An application is what the tracker has learned about one origin.
type application struct {
	SetsSessions bool
	AlwaysLogout bool              // it offers a way to log out even to a visitor with no cookie
	SendsOn      bool              // it has answered a login with a redirect
	LoginPage    string            // the path to which such a login was posted, if that serves nothing else
	Forms        map[string]string // the user field of each login form, by its password field
}

func (t *tracker) application(at origin) *application {
	if t.Apps[at] == nil {
		t.Apps[at] = &application{}
	}
	return t.Apps[at]
}

func (app *application) learnFrom(e *exchange) {
	const mostForms = 16
	app.AlwaysLogout = app.AlwaysLogout || e.page.offersLogout && len(e.carried) == 0 && !e.mayChangeState() &&
		!e.Stripped && !e.Partial.Request && !e.Source.IsTest() && e.request.Get("Cookie") == ""
	if form := e.page.form; form.user != "" && form.password != "" && len(app.Forms) < mostForms {
		if app.Forms == nil {
			app.Forms = map[string]string{}
		}
		app.Forms[form.password] = form.user
	}
}

// learnLogin takes in a login that has succeeded.
func (app *application) learnLogin(e *exchange) {
	if e.status/100 != 3 {
		return
	}
	app.SendsOn = true
	own, _, _ := strings.Cut(e.path, "?")
	_, last := splitLast(own)
	mayServeAll := last == "" || strings.Contains(last, ".") || e.operation != ""
	if e.fillsLoginForm && !mayServeAll && !strings.HasPrefix(e.redirectPath(), own) {
		app.LoginPage = strings.Clone(own)
	}
}
