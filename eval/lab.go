package eval

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"belay/internal/lab"
)

// A site is one of the lab's applications with its flaw planted, from which the truth of its jobs is read.
type site struct {
	*lab.Session
	t       testing.TB
	exposed []string // to bob
}

func plant(t testing.TB, session *lab.Session) site {
	t.Helper()
	return site{Session: session, t: t, exposed: session.Plant().Exposed}
}

// application ends the capture.
func (s site) application(profiles []profile, jobs []Job) *Application {
	s.t.Helper()
	proxy, err := url.Parse(s.Proxy())
	must(s.t, err)
	return &Application{Jobs: jobs, url: s.URL, proxy: proxy, capture: s.HAR(), acting: s.Acting, profiles: profiles}
}

// page returns what a browser gets at a path now, and records nothing.
func (s site) page(browser *lab.Browser, path string) (page *lab.Page) {
	s.t.Helper()
	s.OffRecord(func() { page = browser.Get(path) })
	return page
}

// accessJob takes its verdict from what the lab has seen the flaw open.
func (s site) accessJob(name, path string, status int) Job {
	return accessJob(name, path, slices.Contains(s.exposed, path), status)
}

// formWithout returns the action of the one form in a page that posts below a path and lacks a field.
func (s site) formWithout(field, page, below string) Fact {
	s.t.Helper()
	var actions []string
	for _, form := range s.page(s.AsAlice.Browser, page).FindAll(`(?s)(<form\b[^>]*method="post".*?)</form>`) {
		action := regexp.MustCompile(`^[^>]*\baction="([^"]+)"`).FindStringSubmatch(form)
		if action != nil && strings.HasPrefix(action[1], below) && !strings.Contains(form, `name="`+field+`"`) {
			actions = append(actions, action[1])
		}
	}
	if len(actions) != 1 {
		s.t.Fatalf("the forms of %s without %s are %q, but the job needs exactly one", page, field, actions)
	}
	return Path(actions[0])
}
