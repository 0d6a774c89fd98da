package redmine

import (
	"fmt"
	"net/http"

	"belay/internal/lab"
)

// Texts that only the project payroll holds.
const (
	payrollPurpose = "Moving all salaries to the new bank"
	salaryBands    = "Import the salary bands"
	bandsRemark    = "The table is attached."
	bouncedSalary  = "The March salary bounced"
)

// The ids of two of Redmine's default roles.
const (
	manager  = 3
	reporter = 5
)

// A record is the fields of something that the REST API makes.
type record = map[string]any

// addProjects makes what is there before the session for an access test. The issues' ids count from 1.
// Only webshop is public, alice shares move with bob, and garden is his.
func (a *App) addProjects() {
	alice, bob := a.creator(a.Alice), a.creator(a.Bob)
	addProject(alice, "webshop", "Webshop Relaunch", "A faster shop by the summer", true)
	addProject(alice, "move", "Office Move", "Everything about the new building", false)
	addProject(alice, "merger", "Merger Talks", "For the board alone", false)
	addProject(alice, "payroll", "Payroll Migration", payrollPurpose, false)
	addProject(alice, "garden", "Roof Garden", "What grows above the canteen", false)
	a.addBob("move", reporter)
	a.addBob("garden", manager)

	employee := a.NewPerson("mailbox.example")
	bands := alice.Send(http.MethodPost, "/uploads.json", "application/octet-stream", "band,from,to\nJunior,38000,46000\n")
	addIssue(bob, "webshop", "Refund fails for large orders", "The gateway answers with a timeout.")
	addIssue(alice, "move", "Order the packing crates", "We need about ninety, by the 12th.")
	addIssue(alice, "move", "Tell the post office", "Mail must be forwarded for a year.")
	addIssue(alice, "merger", "Value the other firm", "Their debts are higher than they said.")
	addIssue(alice, "payroll", salaryBands, bandsRemark, record{"token": bands.JSON("upload.token"), "filename": "bands.csv"})
	addIssue(alice, "payroll", bouncedSalary, fmt.Sprintf("The bank refused %s. Please call %s.", employee.IBAN, employee.Phone))
	addIssue(bob, "garden", "Plant the tulip bulbs", "Before the first frost, along the south wall.")

	addWiki(alice, "move", "The lift is booked from seven until noon.")
	addWiki(alice, "payroll", "Run the transfer on the 25th, after two people have signed.")
	addWiki(bob, "garden", "Water the tomatoes every second evening.")
}

// addBob has alice make bob a member of a project, and returns the membership's id.
func (a *App) addBob(project string, role int) string {
	return a.creator(a.Alice).SendJSON(http.MethodPost, "/projects/"+project+"/memberships.json",
		record{"membership": record{"user_id": bobID, "role_ids": []int{role}}}).JSON("membership.id")
}

func (a *App) removeMembership(id string) {
	a.creator(a.Alice).Expecting(http.StatusNoContent).Send(http.MethodDelete, "/memberships/"+id+".json", "", "")
}

// creator returns a client of the API that sends a user's password, and expects each request to make something.
func (a *App) creator(user lab.User) *lab.Browser {
	return a.NewBrowser().WithBasicAuth(user.Login, user.Password).Expecting(http.StatusCreated)
}

func addProject(creator *lab.Browser, identifier, name, description string, public bool) {
	creator.SendJSON(http.MethodPost, "/projects.json",
		record{"project": record{"identifier": identifier, "name": name, "description": description, "is_public": public}})
}

func addIssue(creator *lab.Browser, project, subject, description string, uploads ...record) {
	creator.SendJSON(http.MethodPost, "/issues.json",
		record{"issue": record{"project_id": project, "subject": subject, "description": description, "uploads": uploads}})
}

func addWiki(creator *lab.Browser, project, text string) {
	creator.SendJSON(http.MethodPut, "/projects/"+project+"/wiki/Wiki.json", record{"wiki_page": record{"text": text}})
}
