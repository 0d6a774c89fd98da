package redmine

import (
	"net/url"
	"strings"

	"belay/internal/lab"
	"belay/internal/lab/madeup"
)

// The ids of the accounts. Redmine's built-in groups and its anonymous user take those in between.
const (
	aliceID = "1"
	bobID   = "5"
)

func (a *App) manageUsers(alice *lab.Browser) {
	alice.Get("/users/new").Submit(a.newAccountFields("dave")).Shows(">dave</a> created.")
	alice.Visit("/admin", "/admin/info", "/users", "/users.csv", "/users?name="+url.QueryEscape(a.Bob.Family),
		"/users/"+bobID, "/users/"+bobID+"/edit", "/custom_fields", "/roles")
	a.Truth.AddHarmless(">carol</a>", ">dave</a>", "/users/"+bobID+"/edit", "Login,First name,Last name,Email,Administrator",
		"Must change password at next logon", "Generate password", "Redmine version", "Rails version", "Minimum password length")
}

// addLDAPSource saves a directory that nothing connects to, since no account uses it and it creates none.
func (a *App) addLDAPSource(alice *lab.Browser) {
	host := strings.ToLower(madeup.Name()) + "-dc01"
	a.Truth.AddHosts(host)
	// A script gives the password's control its name, so the form cannot be submitted as it is.
	post(alice, "/auth_sources/new", "/auth_sources", lab.Fields{
		"type": "AuthSourceLdap", "auth_source[name]": "Staff directory", "auth_source[host]": host, "auth_source[port]": "636",
		"auth_source[ldap_mode]": "ldaps_verify_peer", "auth_source[account]": "svc-redmine",
		"auth_source[account_password]": a.NewPassword(), "auth_source[base_dn]": "ou=Staff,dc=corp",
		"auth_source[onthefly_register]": "0", "auth_source[attr_login]": "sAMAccountName",
		"auth_source[attr_firstname]": "givenName", "auth_source[attr_lastname]": "sn", "auth_source[attr_mail]": "mail",
	}).Shows("Successful creation.")
	alice.Get("/auth_sources/1/edit")
	a.Truth.AddHarmless("Staff directory", "svc-redmine", "sAMAccountName", "givenName", "ldaps_verify_peer", "AuthSourceLdap")
}
