package gitea

import (
	"net/http"

	"belay/internal/lab"
)

// Drive takes alice and bob through a session. It leaves the public repositories alice/handbook and bob/recipes,
// and the private ones alice/payroll and bob/diary.
func (a *App) Drive() {
	a.t.Helper()
	a.NewBrowser().Get("/user/login").Submit(lab.Fields{"user_name": a.Alice.Login, "password": a.NewPassword()}).
		Shows("Username or password is incorrect.")
	alice, bob := a.LogIn(a.Alice), a.LogIn(a.Bob)
	a.fillInProfile(alice, a.Alice)
	a.fillInProfile(bob, a.Bob)
	aliceAPI, bobAPI := a.createToken(alice), a.createTokenByAPI(a.Bob)

	createRepository(alice, "handbook", "off")
	createRepository(alice, "payroll", "on")
	createRepository(bob, "recipes", "off")
	createRepository(bob, "diary", "on")
	a.commitDeploymentSettings(alice, aliceAPI)
	a.discussIssues(alice, bob, bobAPI)
	a.addWebhook(alice, aliceAPI)
	a.authorize(bob, a.registerOAuthApplication(alice))
	a.tryTwoFactor(bob)

	alice.Visit("/-/admin/users", "/-/admin/emails", "/api/swagger")
	bob.Visit("/explore/repos", "/explore/users")
	aliceAPI.Visit("/api/v1/user", "/api/v1/user/emails", "/api/v1/user/repos", "/api/v1/admin/users")
	bobAPI.Visit("/api/v1/user", "/api/v1/users/alice", "/api/v1/repos/search", "/api/v1/version")

	bob.Expecting(http.StatusNotFound).Visit("/alice/payroll", "/alice/payroll/issues/1")
	bob.Expecting(http.StatusForbidden).Get("/-/admin")
	bobAPI.Expecting(http.StatusNotFound).Get("/api/v1/repos/alice/payroll")
	a.NewBrowser().Expecting(http.StatusUnauthorized).Get("/api/v1/user")

	a.Truth.AddHarmless("/alice/payroll/issues/1", "/bob/recipes", `"login":"alice"`, `"login":"bob"`, `"full_name":"alice/payroll"`,
		`"is_admin":true`, "Powered by Gitea", "Username or password is incorrect.", "Generate New Token", "Full Name",
		"Two-Factor Authentication", "token is required", "window.config = {", `"token_type":"bearer"`,
		alice.Get("/").Find(`/assets/js/(index\.js\?v=[^"]+)"`))
}
