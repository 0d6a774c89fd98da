package identity

import (
	"maps"
	"slices"
	"strings"

	"belay/internal/httpmsg"
)

// A grant is the credentials in a response.
type grant struct {
	cookies []httpmsg.JarCookie
	tokens  []Credential
	fresh   bool // one that identifies is new
	foreign bool // one is not of the user who asked
	logsIn  bool // it answers a login that succeeded
	renews  bool // the request asked for new ones
}

func (t *tracker) grantOf(e *event, asker *session) grant {
	g := grant{cookies: e.setCookies(), tokens: e.tokens(), renews: holds(e.action+e.fields["granttype"], "refresh", "renew", "token")}
	all := slices.Clone(g.tokens)
	for _, set := range g.cookies {
		if !set.Deleted {
			all = append(all, Credential{Name: set.Name, Cookie: true, Secret: set.Value})
		}
	}
	for _, c := range all {
		if !c.identifies() && (!opaque(c) || !e.asksToLogIn()) {
			continue
		}
		o := t.owners[c.Secret]
		g.fresh = g.fresh || !slices.ContainsFunc(e.carried, func(old Credential) bool { return old.Secret == c.Secret })
		g.foreign = g.foreign || asker != nil && (asker.contradicts(t.subjectOf(c.Secret)) || o.sure() && !asker.sameUser(o.session))
	}
	asks, named := e.asksToLogIn(), e.fields.user() != ""
	if g.fresh && (asks || named || g.foreign) || asks && named {
		g.logsIn = !e.failed()
		// What reads as another user's failure may have been a success.
		g.foreign = g.foreign || g.fresh && !e.refused() && asker != nil && !asker.guest && (!named || asker.account != accountOf(e))
	}
	return g
}

// opaque reports whether a cookie could be a session's, whatever its name.
func opaque(c Credential) bool {
	return len(c.Secret) >= 16 && !isCSRF(strings.ToLower(c.Name)) && !strings.ContainsAny(c.Secret[:1], "/%")
}

// logIn starts a session. was is the one that the request came from, if any.
func (t *tracker) logIn(e *event, was *session, g grant) *session {
	s := t.start(e)
	s.login, s.account = e.ID, accountOf(e)
	switch handed := t.owners[e.fields.first("code", "ticket")]; {
	case handed.session != nil && s.account.name == "":
		s.account, s.subjects = handed.account, maps.Clone(handed.subjects)
	case was != nil && !was.guest && s.account != was.account && (!e.asksToLogIn() || !g.fresh):
		// An admin may be adding a user, or the server may ignore a second login.
		s.account = account{}
	}
	// The browser's cookies now serve this user, unless the response replaces them.
	kept := slices.DeleteFunc(slices.Clone(e.carried), func(c Credential) bool {
		return g.fresh && !c.Cookie ||
			slices.ContainsFunc(g.cookies, func(set httpmsg.JarCookie) bool { return c.Cookie && set.Name == c.Name && set.Value != c.Secret })
	})
	proofs := slices.DeleteFunc(slices.Clone(kept), func(c Credential) bool { return !c.identifies() && t.owners[c.Secret].session == nil })
	t.adopt(s, e, kept, proofs, g.fresh)
	for _, set := range g.cookies { // some servers give a user the same cookie at each login
		if o := t.owners[set.Value]; o.session != nil && o.session != s {
			t.own(s, set.Value, !s.sameUser(o.session))
		}
	}
	t.follow(s, e, g)
	if s.account.name != "" && e.fields.user() != "" {
		s.named = e.ID
	}
	return s
}

func accountOf(e *event) account {
	if e.fields.user() == "" {
		return account{}
	}
	return account{strings.ToLower(e.fields.user()), strings.ToLower(e.Target.Authority()), e.fields.tenant()}
}
