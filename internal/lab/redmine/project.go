package redmine

import (
	"crypto/sha256"
	"fmt"
	"net/http"

	"belay/internal/lab"
	"belay/internal/lab/madeup"
)

func (a *App) createProjects(alice *lab.Browser) {
	const developer = "4"
	createProject(alice, "Webshop Relaunch", "webshop", "1")
	createProject(alice, "Payroll Migration", "payroll", "0")
	post(alice, "/projects/webshop/settings/members", "/projects/webshop/memberships",
		lab.Fields{"membership[user_ids][]": bobID, "membership[role_ids][]": developer})
	alice.Get("/projects/webshop/versions/new").
		Submit(lab.Fields{"version[name]": "4.12.0", "version[effective_date]": "2031-03-14"}).Shows("Successful creation.")
	alice.Visit("/projects/webshop", "/projects/webshop/roadmap")
	a.Truth.AddHarmless("Webshop Relaunch", "Payroll Migration", "/projects/payroll", "4.12.0", "2031-03-14", "Developer")
}

func createProject(alice *lab.Browser, name, identifier, public string) {
	alice.Get("/projects/new").
		Submit(lab.Fields{"project[name]": name, "project[identifier]": identifier, "project[is_public]": public}).
		Shows("Successful creation.")
}

func (a *App) discussIssues(alice, bob *lab.Browser) {
	const refund, salaries = "Refund fails for Espresso Grinder Pro", "Import the salary bands"
	customer := a.NewPerson("mailbox.example")
	bob.Get("/projects/webshop/issues/new").Submit(lab.Fields{
		"issue[subject]": refund, "issue[assigned_to_id]": bobID, "issue[due_date]": "2031-02-27",
		"issue[custom_field_values][5]": customer.FullName(), "issue[custom_field_values][6]": customer.IBAN,
		"issue[description]": fmt.Sprintf("Order ORD-2031-00417 was paid with the card %s. Write to %s or call %s.",
			customer.Card, customer.Email, customer.Phone),
	}).Shows("created.")
	alice.Get("/projects/payroll/issues/new").Submit(lab.Fields{"issue[subject]": salaries}).Shows("created.")

	commit := fmt.Sprintf("%.20x", sha256.Sum256([]byte(madeup.Key())))
	alice.Get("/issues/1/edit").Submit(lab.Fields{"issue[notes]": "Broken since commit " + commit, "issue[status_id]": "2"}).
		Shows("Successful update.")
	a.attachSettings(bob)
	alice.Visit("/issues", "/issues.csv?c[]=all_inline&c[]=description", "/search?q=refund", "/activity")
	bob.Visit("/issues/1", "/my/page", "/projects/webshop/issues/gantt")
	a.Truth.AddHarmless(refund, salaries, commit, "ORD-2031-00417", "2031-02-27", "02/27/2031", "Customer name", "Refund account",
		"In Progress", "Bug #1")
}

// attachSettings uploads a file as the page's script does, attaches it to the first issue, and reads it back.
func (a *App) attachSettings(browser *lab.Browser) {
	const name = "gateway.yml"
	host := "pay-gw." + a.Domain
	a.Truth.AddHosts(host)
	content := fmt.Sprintf("gateway:\n  host: %s\n  username: shop-backend\n  password: %s\n  api_key: %s\n  retry_limit: 5\n",
		host, a.NewPassword(), a.NewKey("key in an attachment"))
	token := browser.With("X-CSRF-Token", browser.Get("/issues/1").Find(csrfToken)).With("X-Requested-With", "XMLHttpRequest").
		Send(http.MethodPost, "/uploads.js?attachment_id=1&filename="+name, "application/octet-stream", content).
		Find(`\.val\('(\d+\.\w+)'\)`)
	post(browser, "/issues/1", "/issues/1", lab.Fields{"_method": "patch", "attachments[1][token]": token}).Shows(name)
	browser.Visit("/attachments/1", "/attachments/download/1/"+name)
	a.Truth.AddHarmless(name, "shop-backend", "retry_limit: 5")
}

func (a *App) writeWiki(alice, bob *lab.Browser) {
	const page = "/projects/webshop/wiki/Staging"
	host := "db-stage." + a.Domain
	a.Truth.AddHosts(host)
	onCall := a.NewPerson(a.Domain)
	text := fmt.Sprintf("h1. Staging runbook\n\n<pre>\nDATABASE_URL=postgres://shop:%s@%s:5432/shop_staging\n"+
		"RAILS_MAX_THREADS=8\n</pre>\n\n* Login: deploy-bot\n* Password: %s\n", a.NewKey("password in a URL"), host, a.NewPassword())
	alice.Get(page + "/edit").Submit(lab.Fields{"content[text]": text}).Shows("Staging runbook")
	text += fmt.Sprintf("\nh2. On call\n\n|_. Name|_. Phone|_. Email|\n|%s|%s|%s|\n", onCall.FullName(), onCall.Phone, onCall.Email)
	bob.Get(page + "/edit").Submit(lab.Fields{"content[text]": text, "content[comments]": "Add the rota"}).Shows("On call")
	alice.Visit(page+"/history", page+"/diff?version=2", page+".txt")
	a.Truth.AddHarmless("Staging runbook", "shop_staging", "RAILS_MAX_THREADS=8", "deploy-bot", "Add the rota")
}
