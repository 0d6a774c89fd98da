package redmine

import (
	"net/http"

	"belay/internal/lab"
)

// useJSON calls the REST API as an administrator, with the key in a header.
func (a *App) useJSON(key string) {
	client := a.NewBrowser().With("Accept", "application/json").With("X-Redmine-API-Key", key)
	person := a.NewPerson("postbox.example")
	a.addBirthAsShown(person)
	id := client.Expecting(http.StatusCreated).SendJSON(http.MethodPost, "/users.json", map[string]any{"user": map[string]any{
		"login": "erin", "password": a.NewPassword(), "firstname": person.Given, "lastname": person.Family, "mail": person.Email,
		"custom_fields": []map[string]any{
			{"id": 1, "value": person.Phone}, {"id": 2, "value": person.Birth},
			{"id": 3, "value": person.Address}, {"id": 4, "value": person.NationalID},
		},
	}}).JSON("user.id")
	a.publishFile(client)
	client.Visit("/users.json", "/users.xml", "/users/"+id+".json", "/users/"+bobID+".json?include=memberships", "/my/account.json",
		"/projects.json", "/projects/webshop/memberships.json", "/projects/webshop/versions.json", "/issues.json",
		"/issues/1.json?include=journals,attachments", "/projects/webshop/wiki/Staging.json", "/custom_fields.json")
	client.Expecting(http.StatusUnprocessableEntity).
		SendJSON(http.MethodPost, "/users.json", map[string]any{"user": map[string]string{"login": "erin"}})
	a.Truth.AddHarmless(`"login":"alice"`, `"login":"erin"`, `"id":`+id, `"admin":true`, `"identifier":"payroll"`, `"name":"Phone"`,
		`"name":"Normal"`, `"twofa_scheme":null`, "Login has already been taken",
		`"passwd_changed_on":"`+client.Get("/users/"+aliceID+".json").JSON("user.passwd_changed_on")+`"`)
}

// publishFile adds a download to the webshop. The upload's token is the file's id and digest, which makes the digest a secret.
func (a *App) publishFile(client *lab.Browser) {
	const name, files = "release-notes.txt", "/projects/webshop/files"
	token := client.Expecting(http.StatusCreated).
		Send(http.MethodPost, "/uploads.json?filename="+name, "application/octet-stream", "Vouchers work again.\n").JSON("upload.token")
	client.Expecting(http.StatusNoContent).
		SendJSON(http.MethodPost, files+".json", map[string]any{"file": map[string]string{"token": token}})
	digest := client.Get(files + ".json").JSON("files.0.digest")
	client.Get(files + ".xml")
	a.NewBrowser().Get(files)
	a.Truth.AddCredential("upload token", digest)
	a.Truth.AddHarmless(name)
}

// useXML calls the REST API as bob: with the key in the query, with the key as a login, and with his password.
func (a *App) useXML(key string) {
	const subject = "Basket forgets the voucher"
	client := a.NewBrowser().With("Accept", "application/xml")
	client.Visit("/users/current.xml?key="+key, "/issues/1.xml?include=journals,attachments&key="+key)
	byKey := client.WithBasicAuth(key, "x")
	byKey.Expecting(http.StatusCreated).Send(http.MethodPost, "/issues.xml", "application/xml",
		"<issue><project_id>webshop</project_id><subject>"+subject+"</subject></issue>")
	byKey.Visit("/issues.xml", "/projects/webshop/memberships.xml", "/projects/webshop/wiki/Staging.xml")
	byKey.Expecting(http.StatusForbidden).Get("/projects/payroll.xml")
	client.WithBasicAuth(a.Bob.Login, a.Bob.Password).Visit("/my/account.xml", "/users/"+aliceID+".xml")
	a.Truth.AddHarmless(subject, "<login>bob</login>", "<admin>false</admin>", `<tracker id="1" name="Bug"/>`, `name="National ID"`)
}
