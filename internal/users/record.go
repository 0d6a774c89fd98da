package users

import "slices"

// recordRequest stores the credentials that a request of s carried, and makes s the owner of the unowned ones.
// Doubted says that those may be the browser's.
func (t *tracker) recordRequest(s *session, e *exchange, carried, unowned []candidate, doubted bool) {
	for _, c := range unowned {
		switch o := t.Owners[c.digest]; {
		case c.In == InQuery || o.Session == s.Number:
		case c.In == InHeader && o.Hold == inherited && !s.sameUser(t.session(o.Session)):
			t.Owners[c.digest] = owner{Hold: shared}
		case doubted || s.Login != e.ID && o != owner{}:
			t.setOwner(s, e, c, inherited)
		default:
			t.setOwner(s, e, c, presented)
		}
	}
	for _, c := range carried {
		if c.telling && c.In != InQuery && t.Owners[c.digest] == (owner{}) { // a new JWT about the same subject
			t.setOwner(s, e, c, presented)
			s.revive()
		}
		if c.In == InQuery && t.holder(c.digest) != s {
			continue
		}
		if from, found := t.Sources[c.digest]; found && (c.In != InCookie || c.telling && !s.wasSet(c)) {
			t.noteUse(tokenUse{Source: from, To: e.origin.String(), Name: c.Name, Prefix: c.Prefix, In: c.In})
		}
		t.storeSent(s, e, c)
	}
	s.Origins = remember(s.Origins, e.origin)
}

func (t *tracker) noteUse(u tokenUse) {
	const most = 1000
	if len(t.Uses) < most && !slices.Contains(t.Uses, u) {
		t.Uses = append(t.Uses, u)
	}
}

// storeSent stores a credential that a request carried, unless it is the current one already.
func (t *tracker) storeSent(s *session, e *exchange, c candidate) {
	if now, found := s.current(c.Credential, e.Target, e.path); !found || now.Digest != c.digest {
		s.store(storedCredential{
			Credential: c.Credential, Digest: c.digest, Domain: domainFor(c.Credential, e.Target), Path: "/", Age: t.ageOf(s, e, c, false),
		})
	}
}

// ageOf returns a number that is higher for newer secrets. It goes by the first sight of a secret, so that a late or
// repeated request does not bring an old one back.
func (t *tracker) ageOf(s *session, e *exchange, c candidate, inResponse bool) int64 {
	key := c.digest + digest(s.Number)
	age, seen := t.Ages[key]
	if seen && !inResponse {
		return age
	}
	age = 2 * e.ID
	if inResponse { // a response is newer than its request
		age++
	}
	t.Ages[key] = age
	if !seen && (c.telling || c.mayBeSessionCookie()) {
		s.Renewed = max(s.Renewed, e.Time.UnixMilli())
	}
	return age
}

func (t *tracker) setOwner(s *session, e *exchange, c candidate, how hold) {
	t.Owners[c.digest] = owner{s.Number, how}
	if how != inherited {
		t.takeClaims(s, e, c.Credential)
	} else if c.In == InHeader {
		s.Beside = remember(s.Beside, c.digest)
	}
}
