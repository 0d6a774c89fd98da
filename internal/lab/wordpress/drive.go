package wordpress

import (
	"fmt"
	"html"
	"net/http"
	"net/url"
	"strings"

	"belay/internal/lab"
)

// api is where the REST API's routes begin.
const api = "/index.php?rest_route=/wp/v2"

// Drive takes alice and bob through a session, in which each writes a public and a private post and bob gets a new password.
func (a *App) Drive() {
	a.t.Helper()
	a.NewBrowser().Get("/wp-login.php").Submit(lab.Fields{"log": a.Alice.Login, "pwd": a.NewPassword()}).Shows("is incorrect")
	a.resetPassword(&a.Bob)
	alice, bob := a.LogIn(a.Alice), a.LogIn(a.Bob)
	fillInProfile(alice, a.Alice)
	fillInProfile(bob, a.Bob)
	aliceAPI, bobAPI := a.apiClient(alice, a.Alice), a.apiClient(bob, a.Bob)

	public, private := writePost(aliceAPI, "Opening hours in spring", "publish"), writePost(aliceAPI, "Budget draft", "private")
	writePost(bobAPI, "Notes from the workshop", "publish")
	writePost(bobAPI, "Ideas for later", "private")
	a.comment(public, bob)
	a.useXMLRPC()

	alice.Visit("/?p="+private, "/wp-admin/edit.php", "/wp-admin/edit-comments.php", "/wp-admin/users.php",
		"/wp-admin/user-edit.php?user_id=2", "/wp-admin/user-new.php", "/wp-admin/options-general.php")
	bob.Visit("/", "/?author=1", "/?feed=rss2", "/wp-admin/edit.php")
	aliceAPI.Visit(api+"/users&context=edit", api+"/comments&context=edit&status=hold", api+"/settings", api+"/posts/"+private)
	bobAPI.Visit(api+"/users/me&context=edit", api+"/posts")

	bob.Expecting(http.StatusNotFound).Get("/?p=" + private)
	bob.Expecting(http.StatusForbidden).Get("/wp-admin/users.php")
	bobAPI.Expecting(http.StatusForbidden).Get(api + "/posts/" + private)
	a.NewBrowser().Expecting(http.StatusUnauthorized).Get(api + "/users/me")

	for _, nonce := range strings.Fields(a.folder.Read("nonces.txt")) {
		a.Truth.AddCSRF("nonce", nonce)
	}
	a.Truth.AddHarmless("Opening hours in spring", "Budget draft", "user-edit.php?user_id=2", "action=lostpassword",
		`"username":"alice"`, `"slug":"bob"`, `"roles":["author"]`, "Application Passwords", "Confirm use of weak password",
		"First Name", "Powered by WordPress", "rest_not_logged_in", "window.generatePassword=", "jQuery v3")
	a.Truth.AddHarmless(alice.Get("/wp-admin/").FindAll(`\.js\?ver=([0-9a-f]{20})`)...) // the hashes of scripts
}

func (a *App) resetPassword(user *lab.User) {
	browser := a.NewBrowser()
	browser.Get("/wp-login.php?action=lostpassword").Submit(lab.Fields{"user_login": user.Email}).Shows("Check your email")
	link, err := url.Parse(a.LastMailedLink(a.folder))
	if err != nil {
		a.t.Fatal(err)
	}
	a.Truth.AddCredential("reset key", link.Query().Get("key"))
	user.Password = a.NewPassword()
	browser.Get(link.String()).Submit(lab.Fields{"pass1": user.Password, "pass2": user.Password}).Shows("has been reset")
}

func fillInProfile(browser *lab.Browser, user lab.User) {
	browser.Get("/wp-admin/profile.php").Submit(lab.Fields{
		"first_name": user.Given, "last_name": user.Family, "display_name": user.FullName(),
		"description": fmt.Sprintf("Call me on %s, or write to %s.", user.Phone, user.Address),
	}).Shows("Profile updated.")
}

// apiClient makes an application password as the profile page's script does, and returns a client of the API that uses it.
func (a *App) apiClient(browser *lab.Browser, user lab.User) *lab.Browser {
	nonce := browser.Get("/wp-admin/admin-ajax.php?action=rest-nonce").Body
	created := browser.With("X-WP-Nonce", nonce).Expecting(http.StatusCreated).
		SendJSON(http.MethodPost, api+"/users/me/application-passwords", map[string]string{"name": "Publishing script"})
	password := a.Truth.AddCredential("application password", created.JSON("password"))
	a.Truth.AddHarmless(created.JSON("uuid"), "Publishing script")
	return a.NewBrowser().With("Accept", "application/json").WithBasicAuth(user.Login, password)
}

// writePost returns the new post's id.
func writePost(client *lab.Browser, title, status string) string {
	post := map[string]string{"title": title, "status": status, "content": "More on this next week."}
	return client.Expecting(http.StatusCreated).SendJSON(http.MethodPost, api+"/posts", post).JSON("id")
}

// comment has a visitor with no account comment on a post, and then bob.
func (a *App) comment(post string, bob *lab.Browser) {
	visitor := a.NewPerson("mailbox.example")
	a.NewBrowser().Get("/?p=" + post).Submit(lab.Fields{
		"author": visitor.FullName(), "email": visitor.Email, "wp-comment-cookies-consent": "yes",
		"comment": fmt.Sprintf("You charged my card %s twice. Please ring %s.", visitor.Card, visitor.Phone),
	}).Shows("awaiting moderation")
	bob.Get("/?p=" + post).Submit(lab.Fields{"comment": "We are closed on the first of May."}).Shows("first of May")
	a.Truth.AddHarmless("We are closed on the first of May.")
}

func (a *App) useXMLRPC() {
	client := a.NewBrowser()
	callXMLRPC(client, "wp.getUsersBlogs", a.Alice.Login, a.Alice.Password).Shows("isAdmin")
	callXMLRPC(client, "wp.getProfile", "1", a.Bob.Login, a.Bob.Password).Shows(a.Bob.Email)
	callXMLRPC(client, "wp.getUsersBlogs", a.Bob.Login, a.NewPassword()).Shows("faultCode")
	a.Truth.AddHarmless("wp.getUsersBlogs", "<string>alice</string>", "Incorrect username or password.")
}

func callXMLRPC(client *lab.Browser, method string, args ...string) *lab.Page {
	var params strings.Builder
	for _, arg := range args {
		fmt.Fprintf(&params, "<param><value><string>%s</string></value></param>", html.EscapeString(arg))
	}
	const call = `<?xml version="1.0"?><methodCall><methodName>%s</methodName><params>%s</params></methodCall>`
	return client.Send(http.MethodPost, "/xmlrpc.php", "text/xml", fmt.Sprintf(call, method, &params))
}
