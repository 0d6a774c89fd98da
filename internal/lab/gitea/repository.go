package gitea

import (
	"encoding/base64"
	"fmt"
	"net/http"

	"belay/internal/lab"
)

// createRepository makes a repository with a first commit. private is the state of that checkbox: "on" or "off".
func createRepository(browser *lab.Browser, name, private string) {
	browser.Get("/repo/create").Submit(lab.Fields{"repo_name": name, "private": private, "auto_init": "on"}).Shows("README.md")
}

// commitDeploymentSettings commits a file with a password in it, and reads it back in each way that Gitea offers.
func (a *App) commitDeploymentSettings(alice, api *lab.Browser) {
	database := "db01." + a.Domain
	a.Truth.AddHosts(database)
	file := fmt.Sprintf("DB_HOST=%s\nDB_PASSWORD=%s\nDB_POOL_SIZE=20\n", database, a.NewKey("password in a committed file"))
	encoded := base64.StdEncoding.EncodeToString([]byte(file))
	a.Truth.AddCredential("committed file with a password, in base64", encoded)
	created := api.Expecting(http.StatusCreated).SendJSON(http.MethodPost, "/api/v1/repos/alice/payroll/contents/deploy.env",
		map[string]string{"content": encoded, "message": "Add the settings for deployment"})
	commit := created.JSON("commit.sha")
	alice.Visit("/alice/payroll/commits/branch/main", "/alice/payroll/commit/"+commit,
		"/alice/payroll/src/branch/main/deploy.env", "/alice/payroll/raw/branch/main/deploy.env")
	api.Visit("/api/v1/repos/alice/payroll/commits", "/api/v1/repos/alice/payroll/branches")
	a.Truth.AddHarmless(commit, created.JSON("commit.parents.0.sha"), created.JSON("content.sha"), "Add the settings for deployment")
}

// discussIssues files a private issue about an employee, and a public one on which both users write.
func (a *App) discussIssues(alice, bob, bobAPI *lab.Browser) {
	employee := a.NewPerson("mailbox.example")
	alice.Get("/alice/payroll/issues/new").Submit(lab.Fields{
		"title":   "The March salary bounced",
		"content": fmt.Sprintf("The bank refused %s. Please write to %s or call %s.", employee.IBAN, employee.Email, employee.Phone),
	})
	bob.Get("/alice/handbook/issues/new").Submit(lab.Fields{"title": "The holiday page is out of date", "content": "See chapter 4."})
	post(alice, "/alice/handbook/issues/1", "/alice/handbook/issues/1/comments", lab.Fields{"content": "Thanks, @bob."})
	alice.Get("/alice/payroll/issues/1").Shows(employee.IBAN)
	bob.Get("/alice/handbook/issues/1").Shows("Thanks")
	bobAPI.Visit("/api/v1/repos/alice/handbook/issues", "/api/v1/repos/alice/handbook/issues/1/comments")
	a.Truth.AddHarmless("The March salary bounced", "The holiday page is out of date")
}

// addWebhook adds a webhook that is not active, so that Gitea never looks its host up.
func (a *App) addWebhook(alice, api *lab.Browser) {
	const hooks = "/alice/payroll/settings/hooks"
	receiver := "ci." + a.Domain
	a.Truth.AddHosts(receiver)
	post(alice, hooks+"/gitea/new", hooks+"/gitea/new", lab.Fields{
		"payload_url": "https://" + receiver + "/hooks/build?token=" + a.NewKey("token in a webhook's URL"),
		"http_method": http.MethodPost, "content_type": "1", "events": "push_only", "branch_filter": "*",
		"secret":               a.NewKey("webhook secret"),
		"authorization_header": "Bearer " + a.NewKey("webhook authorization"),
	}).Shows("The webhook has been added.")
	alice.Get(hooks + "/1")
	api.Get("/api/v1/repos/alice/payroll/hooks").Shows(`"active":false`)
	a.Truth.AddHarmless("/hooks/build")
}
