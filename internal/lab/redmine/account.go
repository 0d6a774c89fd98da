package redmine

import (
	"maps"
	"strings"
	"time"

	"belay/internal/lab"
	"belay/internal/lab/madeup"
)

// personFields returns what the forms of an account ask about its owner.
func (a *App) personFields(person madeup.Person) lab.Fields {
	a.addBirthAsShown(person)
	return lab.Fields{
		"user[firstname]": person.Given, "user[lastname]": person.Family, "user[mail]": person.Email,
		"user[custom_field_values][1]": person.Phone, "user[custom_field_values][2]": person.Birth,
		"user[custom_field_values][3]": person.Address, "user[custom_field_values][4]": person.NationalID,
	}
}

// addBirthAsShown adds a date of birth to the truth as Redmine's pages spell it.
func (a *App) addBirthAsShown(person madeup.Person) {
	birth, err := time.Parse(time.DateOnly, person.Birth)
	if err != nil {
		a.t.Fatal(err)
	}
	a.Truth.AddPersonal("birth", birth.Format("01/02/2006"))
}

// newAccountFields makes up a person and a password, for a form that creates an account.
func (a *App) newAccountFields(login string) lab.Fields {
	password := a.NewPassword()
	fields := lab.Fields{"user[login]": login, "user[password]": password, "user[password_confirmation]": password}
	maps.Copy(fields, a.personFields(a.NewPerson("mailbox.example")))
	return fields
}

func (a *App) register(login string) {
	browser := a.NewBrowser()
	browser.Get("/account/register").Submit(a.newAccountFields(login)).Shows("Account was successfully created.")
	a.followMailedLink(browser, "activation token").Shows("Your account has been activated.")
	a.Truth.AddHarmless("/account/activate?token=", "Your account has been activated.")
}

func (a *App) resetPassword(user *lab.User) {
	browser := a.NewBrowser()
	browser.Get("/account/lost_password").Submit(lab.Fields{"mail": user.Email})
	user.Password = a.NewPassword()
	a.followMailedLink(browser, "reset token").
		Submit(lab.Fields{"new_password": user.Password, "new_password_confirmation": user.Password}).
		Shows("Password was successfully updated.")
	a.Truth.AddHarmless("Password was successfully updated.", "Must be at least 8 characters long.")
}

func (a *App) followMailedLink(browser *lab.Browser, kind string) *lab.Page {
	link := a.LastMailedLink(a.folder)
	_, token, _ := strings.Cut(link, "?token=")
	a.Truth.AddCredential(kind, token)
	return browser.Get(link)
}

func (a *App) fillInAccount(browser *lab.Browser, user lab.User) {
	fields := a.personFields(user.Person)
	fields["pref[hide_mail]"] = "0"
	profile := browser.Get("/my/account").Submit(fields).Shows("Account was successfully updated.").
		Find(`Logged in as <a [^>]*href="([^"]+)"`)
	second := strings.ToLower(madeup.Name()) + "@mailbox.example"
	a.Truth.AddPersonal("email", second)
	addresses := profile + "/email_addresses"
	post(browser, addresses, addresses, lab.Fields{"email_address[address]": second}).Shows(second)
	browser.Visit(profile, "/my/page", "/my/password")
	a.Truth.AddHarmless(`href="`+profile+`"`, ">"+user.Login+"</a>", "First name", "Last name", "Date of birth", "Street address",
		"National ID", "Hide my email address", "(GMT+01:00) Amsterdam", `name="user[custom_field_values][4]"`)
}

// returnByAutologin logs in, and comes back as a browser does after a restart: with the lasting cookie and no session.
func (a *App) returnByAutologin(user lab.User) {
	first := a.NewBrowser()
	sendPassword(first, user.Login, user.Password)
	a.NewBrowser().With("Cookie", "autologin="+first.Cookie("autologin")).Get("/my/page").Shows("Sign out")
}

// apiKey returns the key that a user's account page shows on request.
func (a *App) apiKey(browser *lab.Browser) string {
	browser.With("X-Requested-With", "XMLHttpRequest").With("Accept", "text/javascript").Get("/my/api_key")
	a.Truth.AddHarmless("API access key", "$('#api-access-key').hide();")
	return a.Truth.AddCredential("API key", browser.Get("/my/api_key").Find(`<pre>(\w+)</pre>`))
}

// readFeeds follows the links to feeds, with the user's Atom key in them, as a feed reader does.
func (a *App) readFeeds(browser *lab.Browser) {
	reader := a.NewBrowser().With("Accept", "application/atom+xml")
	for _, page := range []string{"/projects/webshop/issues", "/projects/webshop/activity", "/issues/1", "/projects"} {
		reader.Get(browser.Get(page).Find(`<a class="atom"[^>]* href="([^"]+)"`)).Shows("<entry>")
	}
	a.Truth.AddHarmless("http://www.w3.org/2005/Atom", "Atom access key", "/issues/1.atom")
}
