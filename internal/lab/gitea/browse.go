package gitea

import (
	"net/http"

	"belay/internal/lab"
)

// Browse takes alice and bob through the session for an access test, in place of Drive.
// Its flaw makes bob a reader of alice/payroll.
func (a *App) Browse() *lab.Session {
	a.t.Helper()
	var commit string
	a.OffRecord(func() { commit = a.addRepositories() })
	s := a.NewSession(lab.Accounts{
		LogIn: a.LogIn, Token: a.issueToken, Settings: "/user/settings", Greeting: "Sign Out",
		LogOut: func(browser *lab.Browser) { post(browser, "/", "/user/logout", lab.Fields{}) },
		Script: func(browser *lab.Browser) *lab.Browser { return browser.With("Accept", "*/*") },
	})
	s.Acting = []string{"/user/logout"}
	a.fillInProfile(s.AsAlice.Browser, a.Alice)
	a.fillInProfile(s.AsBob.Browser, a.Bob)
	post(s.AsBob.Browser, "/alice/handbook/issues/1", "/alice/handbook/issues/1/comments", lab.Fields{"content": "Chapter 4 too."})
	s.AsBob.Browser.Expecting(http.StatusNotFound).Get("/bob/recipies")
	s.Browse(aliceAddresses(), bobAddresses(), a.payrollFlaw(commit))
	return s
}

// issueToken has alice make her token in the settings, and bob his by the API.
func (a *App) issueToken(browser *lab.Browser, user lab.User) *lab.Browser {
	if user == a.Bob {
		return a.createTokenByAPI(user)
	}
	page := browser.Get("/user/settings/applications").Submit(lab.Fields{
		"name": "reports", "scope-repository": "read:repository", "scope-issue": "read:issue", "scope-user": "read:user",
		"scope-admin": "read:admin",
	})
	return a.apiClient(page.Find(shownToken))
}

func aliceAddresses() lab.Addresses {
	return lab.Addresses{
		Pages: []string{
			"/", "/notifications", "/issues", "/pulls", "/explore/repos", "/bob", "/bob/recipes", "/alice?tab=activity", "/alice.rss",
			"/user/settings/security", "/user/settings/keys", "/user/settings/repos", "/repo/create", "/-/admin/users",
			"/alice/handbook", "/alice/handbook/issues", "/alice/handbook/issues/1",
			"/alice/roadmap", "/alice/roadmap/issues", "/alice/roadmap/issues/1", "/alice/roadmap/src/branch/main/plan.md",
			"/alice/roadmap/settings/collaboration",
			"/alice/taxes", "/alice/taxes/raw/branch/main/2030.txt", "/alice/payroll/settings",
		},
		Scripts: []string{"/repo/search?sort=updated&order=desc&uid=1&q=&page=1&limit=15", "/notifications/new", "/user/stopwatches"},
		API: []string{
			"/api/v1/user", "/api/v1/user/emails", "/api/v1/user/repos", "/api/v1/admin/users", "/api/v1/repos/issues/search",
			"/api/v1/repos/alice/handbook", "/api/v1/repos/alice/roadmap/issues", "/api/v1/repos/alice/taxes",
			"/api/v1/repos/alice/payroll/releases",
		},
	}
}

func bobAddresses() lab.Addresses {
	return lab.Addresses{
		Pages: []string{
			"/", "/notifications", "/issues", "/milestones", "/explore/repos", "/explore/users", "/alice", "/bob?tab=stars",
			"/user/settings/appearance", "/user/settings/applications", "/user/settings/security", "/org/create",
			"/alice/handbook", "/alice/handbook/src/branch/main/holidays.md", "/alice/roadmap", "/alice/roadmap/issues",
			"/bob/recipes", "/bob/recipes/raw/branch/main/soup.md", "/bob/recipes/settings",
			"/bob/diary", "/bob/diary/issues", "/bob/diary/issues/1", "/bob/diary/src/branch/main/may.md",
			"/bob/diary/commits/branch/main", "/bob/diary/archive/main.zip",
		},
		Scripts: []string{"/repo/search?sort=updated&order=desc&uid=2&q=&page=1&limit=15", "/notifications/new"},
		API: []string{
			"/api/v1/user", "/api/v1/user/repos", "/api/v1/user/settings", "/api/v1/user/keys", "/api/v1/version",
			"/api/v1/users/alice", "/api/v1/repos/search", "/api/v1/repos/alice/roadmap", "/api/v1/repos/bob/diary",
			"/api/v1/repos/bob/diary/issues/1",
		},
	}
}

func (a *App) payrollFlaw(commit string) lab.Flaw {
	const pages, api = "/alice/payroll", "/api/v1/repos/alice/payroll"
	return lab.Flaw{
		Plant:  func() { a.addReader("alice/payroll") },
		Remove: func() { a.removeReader("alice/payroll") },
		ToBob: lab.Addresses{
			Pages: []string{
				pages, pages + "/src/branch/main/salaries.csv", pages + "/raw/branch/main/salaries.csv", pages + "/commits/branch/main",
				pages + "/commit/" + commit, pages + "/archive/main.zip", pages + "/issues", pages + "/issues/1", pages + "/issues/2",
				pages + "/pulls", pages + "/wiki/Home",
			},
			Scripts: []string{pages + "/issues/1/info"},
			API: []string{
				api, api + "/contents/salaries.csv", api + "/branches", api + "/issues", api + "/issues/1", api + "/issues/1/comments",
			},
		},
		Canaries: []string{"payroll", bounced, bonus},
	}
}
