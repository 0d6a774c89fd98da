package lab_test

import (
	"bytes"
	"fmt"
	"net"
	"net/http"
	"slices"
	"testing"

	"belay/burpapi"
	"belay/internal/httpmsg"
	"belay/internal/lab"
	"belay/internal/seeded"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// startSmallSite serves a page with a form, which sets a cookie and redirects to another host.
func startSmallSite(t *testing.T, session string) *lab.Site {
	site := lab.NewSite(t, "www", []lab.Pattern{lab.CookiePattern("session", lab.Credential)})
	routes := http.NewServeMux()
	routes.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprint(w, `<html><script src="app.js"></script><script src="//cdn.test/lib.js"></script>
			<form action="/search"><input name="q"></form>
			<form action="/save"><input name="title" value="old"><input type="hidden" name="id" value="7">
			<input type="checkbox" name="no"><input type="checkbox" name="yes" checked><textarea name="note">hi</textarea>
			<select name="size"><option value="s"><option value="m" selected></select></form>`)
	})
	routes.HandleFunc("GET /app.js", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/javascript")
	})
	routes.HandleFunc("POST /save", func(w http.ResponseWriter, r *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "session", Value: session})
		http.Redirect(w, r, "http://elsewhere.test/", http.StatusSeeOther)
	})
	listener, err := net.Listen("tcp", site.Address)
	must(t, err)
	server := &http.Server{Handler: routes}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { must(t, server.Close()) })
	return site
}

func TestABrowserStaysOnItsSiteAndRecordsWhatItSendsAndIsIssued(t *testing.T) {
	session := seeded.Token("session")
	site := startSmallSite(t, session)
	browser := site.NewBrowser()
	browser.Get("/")
	browser.Get("/").Expecting(http.StatusSeeOther).Submit(lab.Fields{"title": "new"})

	var got []string
	for item, err := range burpapi.ReadExport(bytes.NewReader(site.HAR()), "") {
		must(t, err)
		request := httpmsg.Parse(item.Exchange.Request)
		got = append(got, fmt.Sprintf("%s %s %s", request.Method(), request.Path(), request.Body))
	}
	want := []string{"GET / ", "GET /app.js ", "GET / ", "POST /save id=7&note=hi&size=m&title=new&yes=on"}
	if !slices.Equal(got, want) {
		t.Errorf("recorded %q, want %q", got, want)
	}
	if !slices.Contains(site.Truth.Secrets, lab.Secret{Kind: "cookie session", Value: session, Class: lab.Credential}) {
		t.Error("the truth lacks the cookie")
	}
}
