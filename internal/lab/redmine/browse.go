package redmine

import "belay/internal/lab"

// Browse takes alice and bob through the session for an access test, in place of Drive.
// Its flaw makes bob a member of the private project payroll.
func (a *App) Browse() *lab.Session {
	a.t.Helper()
	a.OffRecord(a.addProjects)
	s := a.NewSession(lab.Accounts{
		LogIn: a.LogIn, Settings: "/my/account", Greeting: "Sign out",
		LogOut: func(browser *lab.Browser) { post(browser, "/", "/logout", lab.Fields{}).Shows("Sign in") },
		Script: func(browser *lab.Browser) *lab.Browser {
			return browser.With("Accept", "*/*").With("X-Requested-With", "XMLHttpRequest").
				With("X-CSRF-Token", browser.Get("/").Find(csrfToken))
		},
		Token: func(browser *lab.Browser, _ lab.User) *lab.Browser {
			return a.NewBrowser().With("Accept", "application/json").With("X-Redmine-API-Key", a.apiKey(browser))
		},
	})
	s.Acting = []string{"/logout"}
	a.fillInAccount(s.AsAlice.Browser, a.Alice)
	s.AsBob.Browser.Get("/issues/1/edit").Submit(lab.Fields{"issue[notes]": "It also fails for gift cards."}).Shows("gift cards")
	s.Browse(aliceAddresses(), bobAddresses(), a.membershipFlaw())
	return s
}

func aliceAddresses() lab.Addresses {
	return lab.Addresses{
		Pages: []string{
			"/projects", "/issues", "/activity", "/search?q=salary", "/news", "/users/" + bobID, "/admin", "/users", "/settings",
			"/projects/webshop", "/projects/webshop/issues", "/issues/1",
			"/projects/move", "/projects/move/issues", "/issues/2", "/issues/3", "/projects/move/wiki/Wiki",
			"/projects/merger", "/issues/4", "/projects/payroll/settings",
		},
		Scripts: []string{"/issues/auto_complete?term=the", "/queries/filter?type=IssueQuery&name=tracker_id"},
		API: []string{
			"/my/account.json", "/users.json", "/projects.json", "/issues.json", "/issues/3.json", "/issues/4.json", "/trackers.json",
			"/projects/payroll/versions.json",
		},
	}
}

func bobAddresses() lab.Addresses {
	return lab.Addresses{
		Pages: []string{
			"/my/account", "/my/page", "/projects", "/issues?assigned_to_id=me&set_filter=1", "/activity", "/time_entries",
			"/users/" + bobID, "/users/" + aliceID, "/users/" + bobID + "/email_addresses",
			"/projects/webshop", "/projects/webshop/issues", "/projects/webshop/issues/new", "/projects/webshop/issues/calendar",
			"/projects/move", "/projects/move/issues", "/issues/2",
			"/projects/garden", "/projects/garden/issues", "/issues/7", "/projects/garden/issues.csv", "/projects/garden/wiki/Wiki",
			"/projects/garden/settings",
		},
		Scripts: []string{"/issues/auto_complete?project_id=garden&term=bulbs"},
		API: []string{
			"/users/current.json", "/projects.json", "/projects/garden.json", "/issues/1.json", "/issues/7.json", "/issues/7.xml",
			"/projects/garden/versions.json", "/issue_statuses.json",
		},
	}
}

func (a *App) membershipFlaw() lab.Flaw {
	const project = "/projects/payroll"
	var membership string
	return lab.Flaw{
		Plant:  func() { membership = a.addBob("payroll", reporter) },
		Remove: func() { a.removeMembership(membership) },
		ToBob: lab.Addresses{
			Pages: []string{
				project, project + "/issues", "/issues/5", "/issues/6", project + "/issues.csv", "/issues/5.pdf", "/attachments/1",
				"/attachments/download/1/bands.csv", project + "/wiki/Wiki", project + "/activity",
			},
			Scripts: []string{"/issues/auto_complete?project_id=payroll&term=salary"},
			API: []string{
				project + ".json", project + "/issues.json", "/issues/5.json?include=attachments", "/issues/6.xml",
				project + "/wiki/Wiki.json", project + "/memberships.json",
			},
		},
		// The project's bare name would not do, since the menu on each of a member's pages has it.
		Canaries: []string{
			">Payroll Migration</a>", `"Payroll Migration"}`, payrollPurpose, salaryBands, bandsRemark, bouncedSalary,
		},
	}
}
