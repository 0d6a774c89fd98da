package django

import (
	"net/http"

	"belay/internal/lab"
)

// Browse takes alice and bob through the session for an access test, in place of Drive. It is mostly in the portal, where
// each has records of their own and alice shares two documents with bob. Its flaw turns on all of the portal's.
func (a *App) Browse() *lab.Session {
	a.t.Helper()
	const logout, deleteReminder = "/portal/logout/", "/portal/reminders/601/delete/"
	s := a.NewSession(lab.Accounts{
		LogIn: a.logInToPortal, Settings: "/portal/profile/", Greeting: "Log out",
		LogOut: func(browser *lab.Browser) { browser.Get(logout) },
		Script: func(browser *lab.Browser) *lab.Browser { return browser.With("Accept", "application/json") },
		Token:  func(_ *lab.Browser, user lab.User) *lab.Browser { return a.apiClient(user) },
	})
	s.Acting = []string{logout, deleteReminder}
	s.AsAlice.Browser.Visit("/portal/reminders/", deleteReminder)
	s.AsBob.API.SendJSON(http.MethodPatch, "/api/customers/2/", map[string]string{"plan": "Enterprise yearly"})
	s.Browse(aliceAddresses(), bobAddresses(), a.portalFlaw())
	return s
}

func (a *App) logInToPortal(user lab.User) *lab.Browser {
	browser := a.NewBrowser()
	browser.Get("/portal/login/").Submit(lab.Fields{"username": user.Login, "password": user.Password}).Shows("Log out")
	return browser
}

func aliceAddresses() lab.Addresses {
	return lab.Addresses{
		Pages: []string{
			"/portal/", "/portal/pricing/", "/portal/help/", "/portal/status/", "/portal/profile/", "/portal/profile/notifications/",
			"/portal/notes/", "/portal/notes/301/", "/portal/notes/302/",
			"/portal/documents/", "/portal/documents/501/", "/portal/documents/502/", "/portal/documents/503/",
			"/admin/", "/admin/auth/user/", "/admin/crm/customer/", "/admin/crm/customer/1/change/", "/customers.csv",
			"/portal/customers/", "/portal/contracts/", "/portal/invoices/", "/portal/invoices/?q=harbour",
		},
		Scripts: []string{"/portal/notes/301/preview/", "/portal/api/me/", "/portal/api/invoices/101/"},
		API: []string{
			"/portal/api/tickets/", "/portal/api/invoices/", "/portal/api/invoices/102/", "/portal/api/documents/502/",
			"/portal/api/reminders/", "/api/", "/api/customers/", "/api/customers/1/",
		},
	}
}

func bobAddresses() lab.Addresses {
	return lab.Addresses{
		Pages: []string{
			"/portal/", "/portal/pricing/", "/portal/status/", "/portal/profile/", "/portal/reminders/",
			"/portal/notes/", "/portal/notes/303/", "/portal/documents/", "/portal/documents/501/",
			"/portal/invoices/", "/portal/invoices/103/", "/portal/invoices/104/", "/portal/invoices/103/lines.csv",
			"/portal/invoices/104/download/", "/portal/contracts/", "/portal/contracts/202/",
			"/portal/customers/", "/portal/customers/2/",
			"/admin/", "/admin/crm/customer/", "/admin/crm/customer/2/change/", "/admin/password_change/",
		},
		Scripts: []string{"/portal/notes/303/preview/", "/portal/api/invoices/103/"},
		API: []string{
			"/portal/api/me/", "/portal/api/tickets/", "/portal/api/tickets/403/", "/portal/api/documents/",
			"/portal/api/reminders/", "/api/customers/", "/api/customers/4/",
		},
	}
}

func (a *App) portalFlaw() lab.Flaw {
	return lab.Flaw{
		Plant: func() {
			for _, name := range []string{"page", "csv", "binary", "redirect", "guard", "api", "login"} {
				a.folder.Write("flaws/"+name, "")
			}
		},
		Remove: func() { a.folder.Run("rm", "-r", "flaws") },
		ToBob: lab.Addresses{
			Pages: []string{
				"/portal/invoices/101/", "/portal/invoices/102/", "/portal/invoices/101/lines.csv", "/portal/invoices/102/download/",
				"/portal/contracts/201/", "/portal/reports/revenue/",
			},
			Scripts: []string{"/portal/api/tickets/402/"},
			API:     []string{"/portal/api/tickets/401/"},
		},
		ToAnyone: lab.Addresses{Pages: []string{"/portal/customers/3/"}},
		Canaries: []string{"Audit of the harbour office", "Lease of the north warehouse", "Upkeep of the lifts", "will not wake"},
	}
}
