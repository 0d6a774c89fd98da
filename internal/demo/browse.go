package demo

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"belay/internal/httpmsg"
	"belay/internal/lazyregexp"
)

var (
	formToken   = lazyregexp.New(`name="csrf_token" value="([^"]+)"`)
	accessToken = lazyregexp.New(`"access_token":"([^"]+)"`)
	newsletter  = lazyregexp.New(`"newsletter":"([^"]+)"`)
)

// browse is a tester's first few minutes on the shop.
func (d *Demo) browse() error {
	alice := &browser{demo: d}
	d.alice = alice
	pages := []string{
		"/", "/static/app.js", "/static/logo.png", "/go?to=/catalogue", "/catalogue", "/search?q=%3Cb%3Erope", "/reviews",
	}
	for _, path := range pages {
		alice.get(path)
	}
	alice.logIn("alice")
	alice.get(firstMatch(newsletter(), alice.get("/api/me")))
	alice.get("/api/me", "Origin: https://partner.example")
	for _, path := range []string{"/api/orders", "/api/orders/1041", "/api/orders/latest"} {
		alice.get(path)
	}

	bob := &browser{demo: d}
	bob.logIn("bob")
	bob.get("/api/orders")
	token := firstMatch(accessToken(), bob.send(http.MethodPost, "/api/token", ""))
	app := &browser{demo: d}
	app.get("/api/me", "Authorization: Bearer "+token)
	return cmp.Or(alice.err, bob.err, app.err)
}

// BrowseFurther has alice visit the routes that Start leaves out: her invoice, and the staff page.
func (d *Demo) BrowseFurther() error {
	d.alice.get("/api/invoices/1041")
	d.alice.get("/admin")
	return d.alice.err
}

func firstMatch(pattern *regexp.Regexp, body string) string {
	return append(pattern.FindStringSubmatch(body), "", "")[1]
}

// A browser keeps one cookie, and its first error.
type browser struct {
	demo   *Demo
	cookie string
	err    error
}

func (b *browser) logIn(user string) {
	token := firstMatch(formToken(), b.get("/login"))
	form := url.Values{"csrf_token": {token}, "user": {user}, "password": {b.demo.Shop.Password(user)}}
	b.send(http.MethodPost, "/login", form.Encode(), "Content-Type: application/x-www-form-urlencoded")
}

func (b *browser) get(path string, headers ...string) string {
	return b.send(http.MethodGet, path, "", headers...)
}

func (b *browser) send(method, path, body string, headers ...string) string {
	head := []string{method + " " + path + " HTTP/1.1", "Host: " + b.demo.Target.Authority(), "User-Agent: Mozilla/5.0 (demo)"}
	head = append(head, headers...)
	head = append(head, "Referer: "+b.demo.Target.URL("/"))
	if b.cookie != "" {
		head = append(head, "Cookie: "+b.cookie)
	}
	if method == http.MethodPost {
		head = append(head, fmt.Sprint("Content-Length: ", len(body)))
	}
	raw, err := b.demo.Burp.Browse(b.demo.Target, []byte(strings.Join(head, "\r\n")+"\r\n\r\n"+body))
	b.err = cmp.Or(b.err, err)
	response := httpmsg.Parse(raw)
	if cookie, _, _ := strings.Cut(response.Get("Set-Cookie"), ";"); cookie != "" {
		b.cookie = cookie
	}
	return string(response.Readable())
}
