package swap

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"belay/internal/httpmsg"
	"belay/internal/users"
)

// found is a session's token. Its value is empty if the session has none.
type found struct {
	value    string
	exchange int64 // where it was seen
	// wantedPage, if set, is the page that had the captured token. The session has not opened it, and may need to.
	wantedPage int64
}

// A search is one for a session's counterpart of a token. The captured token's own session is part of it, since that is
// where the search starts.
type search struct {
	from, in users.SessionID
	field
}

// echoIn returns the value of the credential that a token repeats.
func (t token) echoIn(credentials []users.Credential) found {
	for _, c := range credentials {
		switch {
		case t.echoes == nil || !placeOf(c).equals(placeOf(*t.echoes)):
		case t.value == t.echoes.Secret && strings.Contains(t.value, "%"):
			return found{value: c.Secret, exchange: c.Exchange}
		default:
			return found{value: httpmsg.Unescape(c.Secret, false), exchange: c.Exchange}
		}
	}
	return found{}
}

// counterpart finds what a session has in the place of a token of x: the credential that the token repeats, or else what
// its pages have where the captured session's had the token, or else what it last sent under the same name.
func (s *Swapper) counterpart(ctx context.Context, x httpmsg.Exchange, t token, theirs users.Access) (found, error) {
	if echoed := t.echoIn(theirs.Credentials); echoed.value != "" {
		return echoed, nil
	}
	for _, c := range theirs.Credentials { // a page may hand out a key too, but the roster knows which is the newest
		if placeOf(c).equals(t.place) && !users.IsCSRF(c.Name) {
			value := c.Prefix + c.Secret
			if c.In == users.InQuery {
				value = httpmsg.Unescape(value, false)
			}
			return found{value: value, exchange: c.Exchange}, nil
		}
	}
	maker, _ := s.roster.MakerOf(x.ID)
	key := search{from: maker.Session, in: theirs.Session.ID, field: t.field}
	if known, done := s.searches[key]; done {
		return known, nil
	}
	origins, err := s.pages.origins(ctx, x.ID, t.value)
	if err != nil {
		return found{}, err
	}
	best, err := s.pages.bestMatch(ctx, theirs.Session.ID, origins)
	if err != nil {
		return found{}, err
	}
	result := best.found()
	switch {
	case key.from == key.in && (!best.samePage || best.page.id <= origins[0].page.id):
		result = found{value: t.value, exchange: x.ID}
	case !best.isSure():
		result, err = s.pages.secondBest(ctx, theirs, t, best, origins)
	}
	if err == nil {
		s.searches[key] = result
	}
	return result, err
}

// A match is a mention that may be the counterpart of another. The zero value is none.
type match struct {
	mention
	samePage bool
	score    int
}

func (m match) found() found {
	if m.page == nil {
		return found{}
	}
	return found{value: m.value, exchange: m.page.id}
}

// isSure reports whether a match needs no second opinion. A meta tag serves all of a page's forms and scripts, but a field may
// be good for its own form alone, and a word such as "nonce" may lead to any token.
func (m match) isSure() bool {
	const muchAlike = 8
	return m.samePage || m.inMetaTag() || m.field == "" && m.score >= muchAlike
}

// bestMatch looks in a session's pages for the mention that is most like one of origins. Among equals it takes the newest.
func (ps *pages) bestMatch(ctx context.Context, session users.SessionID, origins []mention) (best match, err error) {
	if len(origins) == 0 {
		return best, nil
	}
	own, err := ps.of(ctx, session)
	if err != nil {
		return best, err
	}
	if i := slices.IndexFunc(origins, mention.inMetaTag); i >= 0 {
		if newest, err := ps.newestLike(ctx, own, origins[i]); err != nil || newest.page != nil {
			return match{mention: newest}, err
		}
	}
	var samePath []int64
	for _, origin := range origins {
		ids := own.byPath[origin.page.path]
		samePath = append(samePath, ids[max(0, len(ids)-samePathPages):]...)
	}
	for _, id := range searched(own.ids, samePath...) {
		p, err := ps.get(ctx, id)
		if err != nil {
			return best, err
		}
		if m := p.bestMatch(origins); m.score > best.score {
			best = m
		}
	}
	return best, nil
}

// newestLike returns a session's last mention with the same label as another, whatever the page.
func (ps *pages) newestLike(ctx context.Context, own *sessionPages, origin mention) (mention, error) {
	for _, id := range searched(own.ids) {
		p, err := ps.get(ctx, id)
		if err != nil {
			return mention{}, err
		}
		if m := p.bestMatch([]mention{origin}); m.page != nil {
			return m.mention, nil
		}
	}
	return mention{}, nil
}

// bestMatch returns the page's mention that is most like one of origins.
func (p *page) bestMatch(origins []mention) (best match) {
	const forSamePath, forSameAddress = 12, 2
	for _, origin := range origins {
		if !strings.EqualFold(origin.page.host, p.host) {
			continue
		}
		for _, m := range p.mentionsLike(origin.label) {
			candidate := match{mention: m, samePage: p.path == origin.page.path, score: 1 + origin.likeness(m)}
			if candidate.samePage {
				candidate.score += forSamePath
			}
			if p.address == origin.page.address {
				candidate.score += forSameAddress
			}
			if candidate.score > best.score && mayBeToken(m.value) {
				best = candidate
			}
		}
	}
	return best
}

// secondBest chooses between a doubtful match, if there is one, the session's token for all forms, and what the session last
// sent under the token's name.
func (ps *pages) secondBest(ctx context.Context, theirs users.Access, t token, best match, origins []mention) (found, error) {
	own, err := ps.of(ctx, theirs.Session.ID)
	if err != nil {
		return found{}, err
	}
	if len(origins) > 0 && origins[0].field != "" && isGuardField(t.name) {
		for _, tag := range origins[0].page.csrfMetaTags() {
			if newest, err := ps.newestLike(ctx, own, tag); err != nil || newest.page != nil {
				return match{mention: newest}.found(), err
			}
		}
	}
	result := best.found()
	if best.field == "" {
		sent, err := ps.lastSent(ctx, own, theirs.Session.Login, t)
		if err != nil {
			return found{}, err
		}
		result = cmp.Or(sent, result)
	}
	// A token is good for the whole session if it goes in a header, if several pages share it, or if a cookie is its other half.
	general := t.in == inHeader ||
		slices.ContainsFunc(origins, func(m mention) bool { return m.page.path != origins[0].page.path }) ||
		slices.ContainsFunc(theirs.Credentials, func(c users.Credential) bool { return c.In == users.InCookie && users.IsCSRF(c.Name) })
	if len(origins) > 0 && (result.value == "" || !general) {
		result.wantedPage = origins[0].page.id
	}
	return result, nil
}

// isGuardField reports whether a field is a framework's own guard against CSRF, which takes the token of the meta tag too.
func isGuardField(name string) bool {
	name = strings.ToLower(name)
	return users.IsCSRF(name) && !strings.Contains(name, "nonce")
}

// lastSent passes over the session's login, since a login ends the token that it carries.
func (ps *pages) lastSent(ctx context.Context, own *sessionPages, login int64, t token) (found, error) {
	for _, id := range searched(own.ids) {
		p, err := ps.get(ctx, id)
		if err != nil {
			return found{}, err
		}
		if sent := p.sent(t); sent.value != "" && id != login {
			return sent, nil
		}
	}
	return found{}, nil
}
