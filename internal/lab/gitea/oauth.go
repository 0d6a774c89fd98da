package gitea

import (
	"net/http"
	"net/url"

	"belay/internal/lab"
	"belay/internal/lab/madeup"
)

// An oauthClient is another application, whose users log in with Gitea.
type oauthClient struct{ id, secret, callback string }

func (a *App) registerOAuthApplication(browser *lab.Browser) oauthClient {
	host := "wiki." + a.Domain
	a.Truth.AddHosts(host)
	callback := "https://" + host + "/oauth/callback"
	page := browser.Get("/user/settings/applications").
		Submit(lab.Fields{"application_name": "Team wiki", "redirect_uris": callback, "confidential_client": "on"})
	client := oauthClient{id: page.Find(`id="client-id"[^>]* value="([^"]+)"`), secret: page.Find(`(gto_\w+)`), callback: callback}
	a.Truth.AddCredential("client secret", client.secret)
	a.Truth.AddHarmless(client.id, "Team wiki")
	return client
}

// authorize plays the authorization code flow, both as the user and as the client.
func (a *App) authorize(browser *lab.Browser, client oauthClient) {
	query := url.Values{
		"client_id": {client.id}, "redirect_uri": {client.callback}, "response_type": {"code"}, "scope": {"openid profile email"},
		"state": {madeup.Key()},
	}
	consent := browser.Get("/login/oauth/authorize?" + query.Encode())
	granted := consent.Expecting(http.StatusSeeOther).Submit(lab.Fields{"granted": "true"})
	callback, err := url.Parse(granted.Header.Get("Location"))
	if err != nil {
		a.t.Fatal(err)
	}

	server := a.NewBrowser().With("Accept", "application/json")
	tokens := server.Post("/login/oauth/access_token", lab.Fields{
		"grant_type": "authorization_code", "code": a.Truth.AddCredential("authorization code", callback.Query().Get("code")),
		"client_id": client.id, "client_secret": client.secret, "redirect_uri": client.callback,
	})
	for _, name := range []string{"access_token", "refresh_token", "id_token"} {
		a.Truth.AddCredential("OAuth "+name, tokens.JSON(name))
	}
	server.With("Authorization", "Bearer "+tokens.JSON("access_token")).Get("/login/oauth/userinfo")
}
