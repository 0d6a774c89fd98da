package redmine

import (
	"strings"
	"time"

	"belay/internal/lab"
)

// tryTwoFactor enrols in two-factor authentication, logs in with a backup code, and leaves it again with another,
// so that the password stays enough to log in.
func (a *App) tryTwoFactor(browser *lab.Browser, user lab.User) {
	seed := a.enrol(browser)
	codes := post(browser, "/my/account", "/my/twofa/backup_codes/init", lab.Fields{}).
		Submit(a.passcodeField(seed, time.Now())).FindAll(`<li><code>([^<]+)</code>`)
	for _, code := range codes {
		a.addGroupedSecret("backup code", code)
	}
	second := a.NewBrowser()
	sendPassword(second, user.Login, user.Password).Submit(lab.Fields{"twofa_code": codes[0]}).Shows("Sign out")
	post(second, "/my/account", "/my/twofa/totp/deactivate/init", lab.Fields{}).
		Submit(lab.Fields{"twofa_code": codes[1]}).Shows("Two-factor authentication disabled.")
	a.Truth.AddHarmless("Plain text key", "Two-factor authentication backup codes", "/my/twofa/totp/activate", "Authenticator app")
}

// enrol pairs an authenticator and returns its seed. Redmine takes each period's passcode once, so this uses that of the
// last period and leaves the present one. If a period ends meanwhile, the passcode is too old and it tries once more.
func (a *App) enrol(browser *lab.Browser) string {
	const period, enabled = 30 * time.Second, "Two-factor authentication successfully enabled."
	page := post(browser, "/my/account", "/my/twofa/totp/activate/init", lab.Fields{})
	seed := a.addGroupedSecret("TOTP seed", page.Find(`<code>([A-Z2-7 ]+)</code>`))
	a.Truth.AddCredential("TOTP seed as a QR code", page.Find(`src="data:image/png;base64,([^"]+)"`))
	page = page.Submit(a.passcodeField(seed, time.Now().Add(-period)))
	if !strings.Contains(page.Body, enabled) {
		page.Submit(a.passcodeField(seed, time.Now().Add(-period))).Shows(enabled)
	}
	return seed
}

func (a *App) passcodeField(seed string, at time.Time) lab.Fields {
	code, err := lab.Passcode(seed, at)
	if err != nil {
		a.t.Fatal(err)
	}
	a.Truth.AddCredential("TOTP passcode", "twofa_code="+code) // six digits alone could occur anywhere
	return lab.Fields{"twofa_code": code}
}

// addGroupedSecret adds a secret that is shown in groups to the truth, and also returns it in one piece.
func (a *App) addGroupedSecret(kind, grouped string) string {
	a.Truth.AddCredential(kind, grouped)
	return a.Truth.AddCredential(kind, strings.ReplaceAll(grouped, " ", ""))
}
