package redmine

import (
	"net/http"

	"belay/internal/lab"
)

// Drive takes alice and bob through a session, in which three more people get accounts and bob a new password.
// It leaves the public project webshop, of which bob is a member, and the private one payroll.
func (a *App) Drive() {
	a.t.Helper()
	sendPassword(a.NewBrowser(), a.Alice.Login, a.NewPassword()).Shows("Invalid user or password")
	a.register("carol")
	a.resetPassword(&a.Bob)
	alice, bob := a.LogIn(a.Alice), a.LogIn(a.Bob)
	a.fillInAccount(alice, a.Alice)
	a.fillInAccount(bob, a.Bob)
	a.returnByAutologin(a.Bob)
	a.manageUsers(alice)
	a.addLDAPSource(alice)

	a.createProjects(alice)
	a.discussIssues(alice, bob)
	a.writeWiki(alice, bob)
	a.useMailService(alice)
	a.useRepositoryService(alice)
	a.readFeeds(alice)
	a.readFeeds(bob)
	a.useJSON(a.apiKey(alice))
	a.useXML(a.apiKey(bob))
	a.meetErrors(bob)
	a.tryTwoFactor(bob, a.Bob)

	home := alice.Get("/")
	a.Truth.AddHarmless(home.FindAll(`(?:src|href)="(/(?:javascripts|stylesheets)/[^"]+\?\d+)"`)...)
	a.Truth.AddHarmless(home.Header.Get("X-Request-Id"), home.Header.Get("ETag"), home.Header.Get("Server"),
		"Powered by", "Invalid user or password", "Stay logged in", "Lost password", `name="authenticity_token"`,
		`name="csrf-param" content="authenticity_token"`, "$('#username').focus();", "keepAnchorOnSignIn(this)",
		"function randomKey(size)", "warnLeavingUnsaved(", "X-CSRF-Token")
	post(alice, "/", "/logout", lab.Fields{}).Shows("Sign in")
}

func (a *App) meetErrors(bob *lab.Browser) {
	bob.Expecting(http.StatusForbidden).Visit("/admin", "/users", "/projects/payroll", "/issues/2")
	bob.Expecting(http.StatusNotFound).Visit("/issues/9041", "/invoices")
	bob.Expecting(http.StatusNotAcceptable).Get("/projects/webshop/issues.ics")
	a.NewBrowser().Expecting(http.StatusUnprocessableEntity).Post("/account/lost_password", lab.Fields{"mail": a.Bob.Email})
	a.NewBrowser().Expecting(http.StatusUnauthorized).Get("/users/current.json")
	a.Truth.AddHarmless("/issues/9041", "You are not authorized to access this page.", "Invalid form authenticity token.",
		"Page not found", `Basic realm="Redmine API"`)
}
