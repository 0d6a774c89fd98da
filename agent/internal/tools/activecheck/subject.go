package activecheck

import (
	"bytes"
	"context"
	"net/http"
	"slices"

	"belay/agent/internal/checks/active"
	"belay/agent/internal/checks/input"
	"belay/agent/internal/gate"
	"belay/agent/internal/request"
	"belay/agent/internal/tools"
	"belay/agent/internal/tools/prepare"
	"belay/agent/internal/tools/show"
	"belay/internal/endpoint"
	"belay/internal/httpmsg"
	"belay/internal/users"
	"belay/privacy"
)

// A subject is an exchange to be checked, with the requests that its probes start from.
type subject struct {
	active.Subject
	x    httpmsg.Exchange
	base prepare.Request // with the captured credentials
	from gate.Captured

	owner    string // who made it; empty if that is not known
	renew    bool   // the owner has newer credentials than x
	byUser   map[string]prepare.Request
	sessions map[string]users.Session // that its probes use, by user
	warnings []string
}

func (b *builder) newSubject(ctx context.Context, x httpmsg.Exchange) (s *subject, err error) {
	if err := prepare.CheckReplayable(x); err != nil {
		return nil, err
	}
	s = &subject{x: x, byUser: map[string]prepare.Request{}, sessions: map[string]users.Session{}}
	s.base, s.from, err = b.Preparer.FromCaptured(ctx, x, x.Target, b.Sender.Capabilities())
	if err != nil {
		return nil, err
	}
	r, err := b.Vault.Redactor(ctx)
	if err != nil {
		return nil, err
	}
	captured := httpmsg.Parse(x.Request)
	s.Subject = active.Subject{
		ID: x.ID, Target: x.Target, Template: endpoint.Template(captured.Path()), Request: s.base.Draft,
		Response: show.Redact(x, r.In(privacy.Balanced)).Response.Searchable(), Provenance: x.Draft.Provenance, Serial: b.serial,
	}
	s.Facts = input.Facts{Template: b.site.Template(x.Target, captured.Path()), PlainCookies: s.plainCookies()}
	s.findOwner(b.roster)
	s.Others = b.othersThan(s)
	s.Login, err = b.loginOf(ctx, s)
	return s, err
}

// plainCookies returns the cookies that are no credentials. Of a request that a model wrote it reads the model's own text,
// since which probes are planned must tell it nothing of a secret that it has put in a cookie.
func (s *subject) plainCookies() map[string]string {
	raw := s.x.Request
	if s.Provenance != "" {
		raw = []byte(s.base.Draft.String())
	}
	plain := map[string]string{}
	for p := range httpmsg.Parse(raw).Params() {
		if p.Type == httpmsg.InCookie && users.IsPlainCookie(p.Name, p.Value) && !tools.HoldsStandIn(p.Value) {
			plain[p.Name] = p.Value
		}
	}
	return plain
}

// findOwner settles whose newest session the probes carry. If that is of another kind, the captured credentials have to do.
func (s *subject) findOwner(roster *users.Roster) {
	maker, known := roster.MakerOf(s.x.ID)
	if !known {
		return
	}
	s.owner = maker.User
	newest, lacking := roster.Credentials(s.owner, s.x.Target, s.x.Request)
	if lacking != nil || !newest.SameKind {
		return
	}
	s.sessions[s.owner] = newest.Session
	s.renew = newest.Session.ID != maker.Session || slices.ContainsFunc(newest.Credentials, func(c users.Credential) bool {
		return !users.IsCSRF(c.Name) && !bytes.Contains(s.x.Request, []byte(c.Secret))
	})
}

// othersThan returns the users whom the identity check can be sent as. Those who must log in again come last.
func (b *builder) othersThan(s *subject) (others []active.User) {
	if s.owner == "" { // anybody else may be the same person
		return nil
	}
	var dead []active.User
	for _, u := range slices.Backward(b.roster.Users()) {
		granted, lacking := b.roster.Credentials(u.Name, s.x.Target, s.x.Request)
		switch other := (active.User{Name: u.Name, Shown: b.swapper.Shown(u.Name)}); {
		case lacking != nil || u.Name == s.owner:
		case granted.Session.State != users.Dead:
			others = append(others, other)
		case u.Named:
			dead = append(dead, other)
		}
		if len(others) == active.MaxOthers {
			break
		}
	}
	return append(others, dead...)
}

// loginOf tells the checks what the redacted request does not show of its credentials. It goes by their shapes alone.
func (b *builder) loginOf(ctx context.Context, s *subject) (login active.Login, err error) {
	login.LoggedIn, _, err = b.swapper.Inspect(ctx, s.x)
	if r, unreadable := request.Read(string(s.x.Request)); unreadable == nil {
		login.JWT = r.HasSignedJWT()
	}
	var cookies []string
	for _, c := range users.Carried(httpmsg.Parse(s.x.Request)) {
		switch _, isPlain := s.PlainCookies[c.Name]; {
		case isPlain || users.IsCSRF(c.Name):
		case c.In != users.InCookie:
			return login, err
		default:
			cookies = append(cookies, c.Name)
		}
	}
	login.ByCookie = cookies != nil
	if session, _ := b.roster.SessionOf(s.x.ID); session.Login != 0 && err == nil {
		var loggedIn httpmsg.Exchange
		loggedIn, err = b.Store.Exchanges.Get(ctx, session.Login)
		login.SameSite = slices.ContainsFunc(httpmsg.Parse(loggedIn.Response).Values("Set-Cookie"), func(line string) bool {
			c, invalid := http.ParseSetCookie(line)
			return invalid == nil && slices.Contains(cookies, c.Name) &&
				(c.SameSite == http.SameSiteLaxMode || c.SameSite == http.SameSiteStrictMode)
		})
	}
	return login, err
}

// as returns the request as another user's, or with no name as its owner's of today.
func (s *subject) as(ctx context.Context, b *builder, name string) (prepare.Request, error) {
	if name == "" && !s.renew {
		return s.base, nil
	}
	if name == "" {
		name = s.owner
	}
	if known, exists := s.byUser[name]; exists {
		return known, nil
	}
	wanted := s.base
	swapped, err := b.swapper.As(ctx, s.x, name, &wanted)
	if err != nil {
		return wanted, err
	}
	s.byUser[name], s.sessions[name] = wanted, swapped.Session
	s.warnings = append(s.warnings, swapped.Warnings...)
	return wanted, nil
}
