package eval

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"belay/internal/httpmsg"
)

// An Application is a running site, a capture of alice and bob at work in it, and the jobs on that capture.
type Application struct {
	Jobs []Job

	url      string
	proxy    *url.URL // the way to url; nil if it is reached directly
	capture  []byte
	acting   []string  // how the addresses start that change something on a mere GET
	profiles []profile // one for each kind of credential
}

// A profile is an address that tells who is logged in.
type profile struct {
	path  string
	shows string // with %s for the user's name
}

// A Starter runs an application until the test ends.
type Starter struct {
	Name  string
	Start func(testing.TB) *Application
}

// Starters returns all the applications. Only the demo runs without the lab's programs.
func Starters() []Starter {
	return []Starter{
		{"demo", startDemo}, {"django", startDjango}, {"gitea", startGitea}, {"redmine", startRedmine}, {"wordpress", startWordPress},
	}
}

// onlyReads reports whether a request leaves the application as it is, for the jobs that follow.
func (a *Application) onlyReads(request httpmsg.Message) bool {
	path, err := url.PathUnescape(request.Path())
	acts := slices.ContainsFunc(a.acting, func(start string) bool { return strings.Contains(path, start) })
	return err == nil && !acts && (request.Method() == http.MethodGet || request.Method() == http.MethodHead)
}

// takesFor asks the application whether the credentials in a request are a user's.
func (a *Application) takesFor(t testing.TB, user string, request httpmsg.Message) bool {
	t.Helper()
	transport := &http.Transport{Proxy: http.ProxyURL(a.proxy), DisableKeepAlives: true}
	return slices.ContainsFunc(a.profiles, func(p profile) bool {
		probe, err := http.NewRequestWithContext(t.Context(), http.MethodGet, a.url+p.path, nil)
		must(t, err)
		for _, name := range []string{"Cookie", "Authorization", "X-Redmine-API-Key"} {
			for _, value := range request.Values(name) {
				probe.Header.Add(name, value)
			}
		}
		response, err := transport.RoundTrip(probe)
		must(t, err)
		body, err := io.ReadAll(response.Body)
		must(t, err)
		must(t, response.Body.Close())
		return strings.Contains(string(body), fmt.Sprintf(p.shows, user))
	})
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
