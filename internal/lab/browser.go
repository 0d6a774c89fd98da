package lab

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
)

// A Browser is one client of a site, with cookies of its own. It follows redirects within the site, and fetches the scripts
// and style sheets of each page, unless one of the site's browsers has done so before. It runs no script.
type Browser struct {
	site   *Site
	client *http.Client
	header http.Header
	status int // what each request must end with
}

// NewBrowser returns a browser with no cookies, which expects 200 OK.
func (s *Site) NewBrowser() *Browser {
	s.t.Helper()
	jar, err := cookiejar.New(nil)
	must(s.t, err)
	header := http.Header{
		"User-Agent":      {"Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0"},
		"Accept":          {"text/html,application/xhtml+xml,*/*;q=0.8"},
		"Accept-Language": {"en-US,en;q=0.5"},
	}
	client := &http.Client{Transport: s.recorder, Jar: jar, CheckRedirect: followWithinSite}
	return &Browser{site: s, client: client, header: header, status: http.StatusOK}
}

func followWithinSite(next *http.Request, earlier []*http.Request) error {
	const maxRedirects = 10
	if next.URL.Host != earlier[0].URL.Host || len(earlier) > maxRedirects {
		return http.ErrUseLastResponse
	}
	return nil
}

// With returns a browser that shares b's cookies, and sets one more header.
func (b *Browser) With(name, value string) *Browser {
	other := *b
	other.header = b.header.Clone()
	other.header.Set(name, value)
	return &other
}

// WithBasicAuth is With for HTTP's basic authentication. It adds the encoded credentials to the truth.
func (b *Browser) WithBasicAuth(login, password string) *Browser {
	encoded := base64.StdEncoding.EncodeToString([]byte(login + ":" + password))
	return b.With("Authorization", "Basic "+b.site.Truth.AddCredential("basic credentials", encoded))
}

// Expecting returns a browser that shares b's cookies, and fails the test on any status but this one.
func (b *Browser) Expecting(status int) *Browser {
	other := *b
	other.status = status
	return &other
}

// Cookie returns the value of a cookie that the site has set for all its paths.
func (b *Browser) Cookie(name string) string {
	t := b.site.t
	t.Helper()
	root, err := url.Parse(b.site.URL)
	must(t, err)
	for _, cookie := range b.client.Jar.Cookies(root) {
		if cookie.Name == name {
			return cookie.Value
		}
	}
	t.Fatalf("the browser has no cookie %s", name)
	return ""
}

// Get fetches a path, or a URL of the site.
func (b *Browser) Get(target string) *Page {
	b.site.t.Helper()
	return b.Send(http.MethodGet, target, "", "")
}

// Visit fetches each target in turn.
func (b *Browser) Visit(targets ...string) {
	b.site.t.Helper()
	for _, target := range targets {
		b.Get(target)
	}
}

// Post sends fields as a form does.
func (b *Browser) Post(target string, fields Fields) *Page {
	b.site.t.Helper()
	return b.postOver(target, url.Values{}, fields)
}

// SendJSON sends a value as JSON.
func (b *Browser) SendJSON(method, target string, value any) *Page {
	b.site.t.Helper()
	body, err := json.Marshal(value)
	must(b.site.t, err)
	return b.Send(method, target, "application/json", string(body))
}

// Send makes a request with any method and body.
func (b *Browser) Send(method, target, contentType, body string) *Page {
	t := b.site.t
	t.Helper()
	page := b.exchange(b.client, method, target, contentType, body)
	if page.Status != b.status {
		t.Fatalf("%s %s: status %d, want %d: %.500s", method, target, page.Status, b.status, page.Body)
	}
	b.fetchAssets(page)
	return page
}

// peek returns the first answer at a target, whatever its status, and follows no redirect.
func (b *Browser) peek(target string) *Page {
	b.site.t.Helper()
	client := *b.client
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return b.exchange(&client, http.MethodGet, target, "", "")
}

func (b *Browser) exchange(client *http.Client, method, target, contentType, body string) *Page {
	t := b.site.t
	t.Helper()
	if strings.HasPrefix(target, "/") {
		target = b.site.URL + target
	}
	request, err := http.NewRequestWithContext(t.Context(), method, target, strings.NewReader(body))
	must(t, err)
	maps.Copy(request.Header, b.header)
	if contentType != "" {
		request.Header.Set("Content-Type", contentType)
	}
	response, err := client.Do(request) //nolint:bodyclose // readAndClose closes it.
	must(t, err)
	content, err := readAndClose(response.Body)
	must(t, err)
	return &Page{URL: response.Request.URL, Status: response.StatusCode, Header: response.Header, Body: string(content), browser: b}
}

// postOver sends a form's values, with fields in place of those of the same name.
func (b *Browser) postOver(target string, values url.Values, fields Fields) *Page {
	b.site.t.Helper()
	for name, value := range fields {
		values.Set(name, value)
	}
	return b.With("Origin", b.site.URL).Send(http.MethodPost, target, "application/x-www-form-urlencoded", values.Encode())
}

func (b *Browser) fetchAssets(page *Page) {
	b.site.t.Helper()
	for _, asset := range page.assets() {
		if strings.HasPrefix(asset, b.site.URL+"/") && !b.site.fetched[asset] {
			b.site.fetched[asset] = true
			b.Expecting(http.StatusOK).With("Accept", "*/*").With("Referer", page.URL.String()).Get(asset)
		}
	}
}
