package local

import (
	"net/http"
	"slices"
	"strings"

	"belay/internal/finding"
	"belay/internal/httpmsg"
)

// A Recheck is what a request's new answer shows of a fault that its earlier one had. If both flags are false, it shows nothing.
type Recheck struct {
	StillThere, Gone bool
	// IsFile says that the fault was a file or a page that should not be served, so that a refusal is the fix.
	IsFile bool
}

// Recheck runs the check that made a finding of an earlier exchange on the same request, sent again.
func (c *Checker) Recheck(f finding.Finding, earlier, again httpmsg.Exchange) Recheck {
	again.Source, again.Guessed = earlier.Source, earlier.Guessed
	was, now := parse(earlier), parse(again)
	was.sharedState, now.sharedState = c.shared, c.shared
	for i := range c.checks {
		if c.checks[i].title != f.Title {
			continue
		}
		for _, h := range c.checks[i].run(was) {
			if c.checks[i].finding(was, h).Key == f.Key {
				return c.checks[i].recheck(was, now, h)
			}
		}
	}
	return Recheck{}
}

func (c *check) recheck(earlier, again *exchange, h hit) Recheck {
	// The cause is not compared, since a trace that has moved to another line is still shown.
	recurs := slices.ContainsFunc(c.run(again), func(now hit) bool { return now.name == h.name && now.path == h.path })
	// A fault of the request is in every copy of it, and counts only while the server takes that copy.
	if recurs && (h.part == finding.Response || answersAlike(earlier, again)) {
		return Recheck{StillThere: true}
	}
	shows := c.fixShows
	if shows == nil {
		shows = inTheSameAnswer
	}
	return Recheck{Gone: !again.Partial.Response && (c.isFile || shows(earlier, again, h)), IsFile: c.isFile}
}

func answersAlike(earlier, again *exchange) bool {
	leadsTo := func(x *exchange) string { return strings.SplitN(x.response.Get("Location"), "?", 2)[0] }
	return again.status == earlier.status && again.mediaType == earlier.mediaType && leadsTo(again) == leadsTo(earlier)
}

// The functions below are the values of check.fixShows.

func inTheSameAnswer(earlier, again *exchange, h hit) bool {
	return h.part == finding.Response && answersAlike(earlier, again) && again.isDocument() == earlier.isDocument()
}

// whileThePageExists leaves out a page that has gone, since it may only have moved.
func whileThePageExists(earlier, again *exchange, _ hit) bool {
	moved := []int{http.StatusMovedPermanently, http.StatusPermanentRedirect, http.StatusNotFound, http.StatusGone}
	return again.status == earlier.status || !slices.Contains(moved, again.status)
}

func whereTheCookieIsSet(_, again *exchange, h hit) bool {
	return slices.ContainsFunc(sessionCookiesSet(again), func(c setCookie) bool { return baseCookieName(c.name) == h.name })
}

// inANewJWT asks for a token that the server has just issued. A sound one in a request does not show that others are refused.
func inANewJWT(_, again *exchange, _ hit) bool {
	return slices.ContainsFunc(again.tokens.get(again, findJWTs), func(t foundJWT) bool { return t.part == finding.Response })
}

func inARedirectToHTTPS(earlier, again *exchange, h hit) bool {
	location := again.response.Get("Location")
	_, path, _ := httpmsg.SplitURL(location)
	upgrades := again.status/100 == 3 && strings.HasPrefix(location, "https://") && path == again.request.Path()
	return upgrades && !answersAlike(earlier, again) || inTheSameAnswer(earlier, again, h)
}
