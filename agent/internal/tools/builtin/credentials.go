package builtin

import (
	"slices"
	"strings"

	"belay/agent/internal/identity"
	"belay/agent/internal/request"
	"belay/internal/httpmsg"
	"belay/privacy"
)

// credentials are the names of the headers and cookies in a request that may say who is asking.
type credentials struct{ headers, cookies []string }

// credentialsOf asks the redactor, so that a request with no credentials holds nothing that it would hide as one.
func credentialsOf(captured string, r *privacy.Redactor) (c credentials) {
	for _, h := range httpmsg.Parse([]byte(captured)).Headers {
		switch {
		case strings.EqualFold(h.Name, "Cookie"):
			for _, pair := range httpmsg.CookiePairs(h.Value) {
				name, _, _ := strings.Cut(pair, "=")
				if name != "" && !identity.IsNeutralCookie(name) {
					c.cookies = append(c.cookies, name)
				}
			}
		case r.IsCredential(h):
			c.headers = append(c.headers, strings.ToLower(h.Name))
		}
	}
	return c
}

func (c credentials) any() bool { return len(c.headers)+len(c.cookies) > 0 }

// removeFrom takes the credentials out of a request, whether it has their values or stand-ins.
func (c credentials) removeFrom(r *request.Request) {
	for _, name := range c.headers {
		r.Remove(name)
	}
	// A cookie with no name has another spelling once it is redacted, so the rest is named instead.
	kept := slices.DeleteFunc(r.Cookies(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return !identity.IsNeutralCookie(name)
	})
	if len(kept) == 0 {
		r.Remove("Cookie")
	} else {
		r.Set("Cookie", strings.Join(kept, "; "))
	}
}

// leaveSecret reports whether a secret stays in the captured request once they are gone, as in its URL or body.
func (c credentials) leaveSecret(captured string, r *privacy.Redactor) bool {
	rest, err := request.Read(captured)
	c.removeFrom(&rest)
	for _, name := range []string{"Cookie", "Host", "Origin"} { // the tester may have hidden the host's name
		rest.Remove(name)
	}
	_, refererPath, _ := httpmsg.SplitURL(rest.Get("Referer"))
	rest.Set("Referer", refererPath)
	rest.Unpack()
	return err != nil || r.HoldsSecret(rest.String())
}
