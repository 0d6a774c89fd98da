package redmine

import (
	"fmt"
	"net/http"

	"belay/internal/lab"
)

// useMailService turns on the web service for incoming mail, and hands it a message from bob as a mail server does.
func (a *App) useMailService(alice *lab.Browser) {
	const subject = "Invoices arrive twice"
	key := a.enableService(alice, "mail_handler", "mail_handler_api", "incoming mail key")
	message := fmt.Sprintf("From: %s <%s>\r\nTo: redmine@%s\r\nSubject: %s\r\n\r\nSince Monday, for every order.\r\n",
		a.Bob.FullName(), a.Bob.Email, a.Domain, subject)
	a.NewBrowser().Expecting(http.StatusCreated).
		Post("/mail_handler", lab.Fields{"key": key, "email": message, "issue[project]": "webshop"})
	a.Truth.AddHarmless(subject, "Enable WS for incoming emails", "$('#settings_mail_handler_api_key').val(randomKey(20))")
}

// useRepositoryService turns on the web service for repositories, and calls it as a commit hook does.
func (a *App) useRepositoryService(alice *lab.Browser) {
	key := a.enableService(alice, "repositories", "sys_api", "repository service key")
	hook := a.NewBrowser()
	hook.Visit("/sys/projects?key="+key, "/sys/fetch_changesets?id=webshop&key="+key)
	hook.Expecting(http.StatusForbidden).Get("/sys/projects?key=" + a.NewKey("outdated repository service key"))
	a.Truth.AddHarmless("/sys/fetch_changesets?id=webshop", "Repository management WS is disabled or key is invalid.")
}

// enableService turns on a web service in a tab of the settings, and returns its new key.
func (a *App) enableService(alice *lab.Browser, tab, setting, kind string) string {
	key := a.NewKey(kind)
	alice.Get("/settings?tab=" + tab).
		Submit(lab.Fields{"settings[" + setting + "_enabled]": "1", "settings[" + setting + "_key]": key}).Shows(key)
	return key
}
