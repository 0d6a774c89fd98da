package gitea

import (
	"net/http"
	"time"

	"belay/internal/lab"
)

func (a *App) fillInProfile(browser *lab.Browser, user lab.User) {
	browser.Get("/user/settings").
		Submit(lab.Fields{"full_name": user.FullName(), "location": user.Address, "description": "Keeps the builds green."}).
		Shows("Your profile has been updated.")
	browser.Visit("/user/settings/account", "/"+user.Login)
	a.Truth.AddPersonal("email", user.Login+"@noreply."+a.Host) // Gitea's substitute for a private address
	a.Truth.AddHarmless("Keeps the builds green.")
}

// shownToken finds a new access token in the settings.
const shownToken = `flash-info[^>]*>\s*<p>([0-9a-f]{40})<`

// createToken makes an access token in the settings, and returns a client of the API that uses it.
func (a *App) createToken(browser *lab.Browser) *lab.Browser {
	page := browser.Get("/user/settings/applications").Submit(lab.Fields{
		"name": "deploy-script", "scope-repository": "write:repository", "scope-user": "read:user", "scope-admin": "read:admin",
	})
	a.Truth.AddHarmless("deploy-script", "write:repository")
	return a.apiClient(page.Find(shownToken))
}

// createTokenByAPI is createToken for a user who sends their password to the API.
func (a *App) createTokenByAPI(user lab.User) *lab.Browser {
	created := a.NewBrowser().WithBasicAuth(user.Login, user.Password).Expecting(http.StatusCreated).
		SendJSON(http.MethodPost, "/api/v1/users/"+user.Login+"/tokens", map[string]any{"name": "laptop", "scopes": []string{"all"}})
	return a.apiClient(created.JSON("sha1"))
}

func (a *App) apiClient(token string) *lab.Browser {
	a.Truth.AddCredential("access token", token)
	return a.NewBrowser().With("Accept", "application/json").With("Authorization", "token "+token)
}

// tryTwoFactor enrols in two-factor authentication and leaves it again, so that the password stays enough to log in.
func (a *App) tryTwoFactor(browser *lab.Browser) {
	const security = "/user/settings/security"
	page := browser.Get(security + "/two_factor/enroll")
	seed := a.Truth.AddCredential("TOTP seed", page.Find(`enter the secret: ([A-Z2-7]+)`))
	a.Truth.AddCredential("TOTP seed as a QR code", page.Find(`<img src="data:image/png;base64,([^"]+)"`))
	code, err := lab.Passcode(seed, time.Now())
	if err != nil {
		a.t.Fatal(err)
	}
	a.Truth.AddCredential("TOTP passcode", "passcode="+code) // six digits alone could occur anywhere
	enrolled := page.Submit(lab.Fields{"passcode": code})
	a.Truth.AddCredential("recovery key", enrolled.Find(`recovery key \((\w+)\)`))
	post(browser, security, security+"/two_factor/disable", lab.Fields{}).Shows("authentication has been disabled")
}
