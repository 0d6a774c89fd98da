package lab

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/net/html"
)

// A Page is the response at the end of a request's redirects. Its methods fail the test if it lacks what they look for.
type Page struct {
	URL    *url.URL
	Status int
	Header http.Header
	Body   string

	browser *Browser
}

// Expecting returns the page with a browser that expects another status when a form is submitted.
func (p *Page) Expecting(status int) *Page {
	other := *p
	other.browser = p.browser.Expecting(status)
	return &other
}

// Shows checks that the body holds a text, since many applications answer a refused form with 200 OK.
func (p *Page) Shows(text string) *Page {
	t := p.browser.site.t
	t.Helper()
	if !strings.Contains(p.Body, text) {
		t.Fatalf("%s does not show %q", p.URL, text)
	}
	return p
}

// Find returns the first group of an expression's first match in the body.
func (p *Page) Find(expression string) string {
	p.browser.site.t.Helper()
	return p.FindAll(expression)[0]
}

// FindAll returns the first group of each match in the body, without HTML's escapes.
func (p *Page) FindAll(expression string) (all []string) {
	t := p.browser.site.t
	t.Helper()
	for _, match := range regexp.MustCompile(expression).FindAllStringSubmatch(p.Body, -1) {
		all = append(all, html.UnescapeString(match[1]))
	}
	if all == nil {
		t.Fatalf("nothing in %s matches %s", p.URL, expression)
	}
	return all
}

// JSON returns the value at a path such as "commit.sha" in a JSON body.
func (p *Page) JSON(path string) string {
	t := p.browser.site.t
	t.Helper()
	value := gjson.Get(p.Body, path).String()
	if value == "" {
		t.Fatalf("%s has no %s: %.500s", p.URL, path, p.Body)
	}
	return value
}

// assets returns the URLs of the scripts and style sheets that an HTML page links.
func (p *Page) assets() (all []string) {
	if !strings.HasPrefix(p.Header.Get("Content-Type"), "text/html") {
		return nil
	}
	for node := range p.document().Descendants() {
		switch {
		case isElement(node, "script") && hasAttribute(node, "src"):
			all = append(all, p.resolve(attribute(node, "src")))
		case isElement(node, "link") && attribute(node, "rel") == "stylesheet":
			all = append(all, p.resolve(attribute(node, "href")))
		}
	}
	return all
}

func (p *Page) document() *html.Node {
	document, err := html.Parse(strings.NewReader(p.Body))
	must(p.browser.site.t, err)
	return document
}

func (p *Page) resolve(reference string) string {
	resolved, err := p.URL.Parse(reference)
	must(p.browser.site.t, err)
	return resolved.String()
}
