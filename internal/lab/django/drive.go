package django

import (
	"fmt"
	"net/http"
	"net/url"
	"path"

	"belay/internal/lab"
)

// Drive takes alice and bob through a session, in which each adds a customer and bob gets a new password.
func (a *App) Drive() {
	a.t.Helper()
	a.NewBrowser().Get("/admin/").Submit(lab.Fields{"username": a.Alice.Login, "password": a.NewPassword()}).
		Shows("Please enter the correct username and password")
	a.resetPassword(&a.Bob)
	alice, bob := a.LogIn(a.Alice), a.LogIn(a.Bob)
	a.editCustomers(alice)
	a.useAPI(a.apiClient(a.Alice), a.apiClient(a.Bob))

	// The admin's list spells dates in its own way, such as "Sept. 4, 1984".
	a.Truth.AddPersonal("birth", alice.Get("/admin/crm/customer/").FindAll(`field-date_of_birth[^>]*>([^<]+)<`)...)
	alice.Visit("/admin/auth/user/", "/admin/auth/user/2/change/", "/admin/authtoken/tokenproxy/", "/admin/password_change/",
		"/api/customers/", "/api/customers/1/", "/customers.csv")
	bob.Visit("/admin/crm/customer/", "/admin/crm/customer/2/change/", "/customers.csv")

	bob.Expecting(http.StatusForbidden).Get("/admin/auth/user/")
	bob.Expecting(http.StatusForbidden).Post("/admin/logout/", lab.Fields{}).Shows("CSRF verification failed")
	bob.Expecting(http.StatusNotFound).Get("/invoices/")
	alice.Expecting(http.StatusInternalServerError).Get("/customers.csv?limit=all").Shows("Traceback")

	a.Truth.AddHarmless("/admin/auth/user/2/change/", "/admin/crm/customer/3/change/", "/api/customers/1/", "Django administration",
		"Django REST framework", "Date of birth", "Card number", "Auth Token", "pbkdf2_sha256", `"owner":"bob"`, `"id":4`,
		"id,first_name,last_name,email", "invalid literal for int()", "django.contrib.sessions.backends.db",
		"CSRF verification failed", "Authentication credentials were not provided.", "Enter the same password as before")
}

func (a *App) resetPassword(user *lab.User) {
	browser := a.NewBrowser()
	browser.Get("/accounts/password_reset/").Submit(lab.Fields{"email": user.Email})
	link := a.LastMailedLink(a.folder)
	a.Truth.AddCredential("reset token", path.Base(link))
	user.Password = a.NewPassword()
	browser.Get(link).Submit(lab.Fields{"new_password1": user.Password, "new_password2": user.Password}).
		Shows("Your password has been set")
}

func (a *App) editCustomers(alice *lab.Browser) {
	const customers = "/admin/crm/customer/"
	added := a.NewPerson("postbox.example")
	a.Customers = append(a.Customers, added)
	alice.Get(customers + "add/").Submit(lab.Fields{
		"owner": "1", "first_name": added.Given, "last_name": added.Family, "email": added.Email, "phone": added.Phone,
		"address": added.Address, "card_number": added.Card, "iban": added.IBAN, "national_id": added.NationalID,
		"date_of_birth": added.Birth, "plan": "Starter monthly",
	}).Shows("was added successfully")
	alice.Get(customers + "3/change/").Submit(lab.Fields{"plan": "Enterprise yearly"}).Shows("was changed successfully")
	alice.Visit(customers+"3/history/", customers+"?q="+url.QueryEscape(a.Customers[0].Email))
	a.Truth.AddHarmless("Starter monthly", "Enterprise yearly")
	a.Truth.AddHarmless(alice.Get(customers).FindAll(`field-reference">([^<]+)<`)...)
}

// apiClient trades a user's password for a token, and returns a client of the API that uses it.
func (a *App) apiClient(user lab.User) *lab.Browser {
	client := a.NewBrowser().With("Accept", "application/json")
	issued := client.SendJSON(http.MethodPost, "/api/token/", map[string]string{"username": user.Login, "password": user.Password})
	return client.With("Authorization", "Token "+a.Truth.AddCredential("API token", issued.JSON("token")))
}

func (a *App) useAPI(alice, bob *lab.Browser) {
	added := a.NewPerson("postbox.example")
	a.Customers = append(a.Customers, added)
	id := bob.Expecting(http.StatusCreated).SendJSON(http.MethodPost, "/api/customers/", added).JSON("id")
	bob.SendJSON(http.MethodPatch, fmt.Sprintf("/api/customers/%s/", id), map[string]string{"plan": "Enterprise yearly"})
	alice.Visit("/api/", "/api/customers/", "/api/customers/1/")
	bob.Visit("/api/customers/", "/api/customers/2/")

	bob.Expecting(http.StatusNotFound).Get("/api/customers/1/")
	bob.Expecting(http.StatusBadRequest).SendJSON(http.MethodPost, "/api/customers/", map[string]string{"email": "none"})
	a.NewBrowser().With("Accept", "application/json").Expecting(http.StatusUnauthorized).Get("/api/customers/")
}
