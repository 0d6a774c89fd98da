package gitea

import (
	"encoding/base64"
	"fmt"
	"net/http"

	"belay/internal/lab"
)

// The titles of the issues in alice/payroll.
const (
	bounced = "The March salary bounced"
	bonus   = "Agree the bonus pool"
)

// addRepositories makes what is there before the session for an access test, and returns the last commit of alice/payroll.
// Only handbook and recipes are public, and alice shares roadmap with bob.
func (a *App) addRepositories() string {
	alice, bob := a.withPassword(a.Alice), a.withPassword(a.Bob)
	employee := a.NewPerson("mailbox.example")

	handbook := addRepository(alice, "handbook", "How we work here", false)
	handbook.addFile("holidays.md", "# Holidays\n\nEveryone has 28 days a year. Book them two weeks ahead.\n")
	handbook.addIssue("The holiday page is out of date", "It still has last year's closing days.")

	roadmap := addRepository(alice, "roadmap", "What we build next year", true)
	roadmap.addFile("plan.md", "# Plan\n\nThe mobile client ships in spring, and offline mode follows in autumn.\n")
	roadmap.addIssue("Pick a date for the beta", "Marketing needs six weeks of notice.")
	a.addReader("alice/roadmap")

	addRepository(alice, "taxes", "Returns and letters", true).addFile("2030.txt", "Owed for 2030: 18,420.55, due on 31 January.\n")

	payroll := addRepository(alice, "payroll", "Salaries and bank details of all staff", true)
	payroll.addIssue(bounced, fmt.Sprintf("The bank refused %s. Please call %s.", employee.IBAN, employee.Phone))
	payroll.addIssue(bonus, "Finance proposes four percent of the profit.")
	payroll.add("/issues/1/comments", map[string]any{"body": "Sent again by hand on Tuesday."})
	payroll.add("/wiki/new", map[string]any{"title": "Home", "content_base64": encode("Run the transfer on the 25th.")})

	addRepository(bob, "recipes", "Things to cook", false).addFile("soup.md", "# Soup\n\nTwo leeks, four potatoes, and stock.\n")
	diary := addRepository(bob, "diary", "Not for anyone else", true)
	diary.addFile("may.md", "# May\n\nHad an interview at another firm, and it went well.\n")
	diary.addIssue("Ask for a raise", "Before the summer, with the figures from the migration.")

	return payroll.addFile("salaries.csv", fmt.Sprintf("name,iban,salary\n%s,%s,61500\n", employee.FullName(), employee.IBAN))
}

// addReader has alice give bob read access to a repository.
func (a *App) addReader(fullName string) {
	a.withPassword(a.Alice).Expecting(http.StatusNoContent).
		SendJSON(http.MethodPut, "/api/v1/repos/"+fullName+"/collaborators/"+a.Bob.Login, map[string]string{"permission": "read"})
}

func (a *App) removeReader(fullName string) {
	a.withPassword(a.Alice).Expecting(http.StatusNoContent).
		Send(http.MethodDelete, "/api/v1/repos/"+fullName+"/collaborators/"+a.Bob.Login, "", "")
}

func (a *App) withPassword(user lab.User) *lab.Browser {
	return a.NewBrowser().WithBasicAuth(user.Login, user.Password)
}

// A repository is one that its owner fills by the API.
type repository struct {
	owner *lab.Browser
	path  string
}

func addRepository(owner *lab.Browser, name, description string, private bool) repository {
	owner = owner.Expecting(http.StatusCreated)
	created := owner.SendJSON(http.MethodPost, "/api/v1/user/repos",
		map[string]any{"name": name, "description": description, "private": private, "auto_init": true})
	return repository{owner: owner, path: "/api/v1/repos/" + created.JSON("full_name")}
}

// addFile returns the commit.
func (r repository) addFile(name, content string) string {
	return r.add("/contents/"+name, map[string]any{"content": encode(content), "message": "Add " + name}).JSON("commit.sha")
}

func (r repository) addIssue(title, body string) {
	r.add("/issues", map[string]any{"title": title, "body": body})
}

func (r repository) add(path string, value map[string]any) *lab.Page {
	return r.owner.SendJSON(http.MethodPost, r.path+path, value)
}

func encode(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
