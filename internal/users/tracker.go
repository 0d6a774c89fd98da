package users

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"belay/internal/httpmsg"
)

// A tracker sorts exchanges into sessions, oldest first. It leaves out an exchange whose session is uncertain.
// Its exported fields are all that it has learned, and are stored as a checkpoint.
type tracker struct {
	Sessions []*session
	Makers   []sessionNumber // by exchange id

	Owners   map[digest]owner         // by secret
	Ages     map[digest]int64         // by session and secret; see ageOf
	Subjects map[digest]sessionNumber // the last session of each JWT's subject
	Sources  map[digest]tokenSource   // by secret
	Uses     []tokenUse
	Served   map[digest]bool // see servedKeys
	Apps     map[origin]*application
	Leads    leads

	headers headerJudge
	pages   pageReader
}

// An application is what the tracker has learned about one origin.
type application struct {
	SetsSessions bool
	AlwaysLogout bool              // it offers a way to log out even to a visitor with no cookie
	SendsOn      bool              // it has answered a login with a redirect
	LoginPage    string            // the path to which such a login was posted, if that serves nothing else
	Forms        map[string]string // the user field of each login form, by its password field
}

// An owner is the last session to have had a secret, and how it came by it. The zero value means an unknown secret.
type owner struct {
	Session sessionNumber
	Hold    hold
}

type hold int8

const (
	presented hold = iota + 1 // it was first seen in a request
	issued                    // a response gave it to the session
	inherited                 // the client had it before the session began, so it may be the browser's and not the user's
	toGuest                   // a response gave it to a visitor, who gets a session only on coming back with it
	shared                    // it is a client's or a gateway's, and says nothing of the user
)

func newTracker() *tracker {
	return &tracker{
		Owners: map[digest]owner{}, Ages: map[digest]int64{}, Subjects: map[digest]sessionNumber{}, Served: map[digest]bool{},
		Sources: map[digest]tokenSource{}, Apps: map[origin]*application{}, headers: headerJudge{}, pages: newPageReader(),
	}
}

func (t *tracker) session(number sessionNumber) *session {
	if number == 0 {
		return nil
	}
	return t.Sessions[number-1]
}

func (t *tracker) maker(id int64) *session {
	if id >= int64(len(t.Makers)) {
		return nil
	}
	return t.session(t.Makers[id])
}

func (t *tracker) setMaker(id int64, s *session) {
	if missing := int(id) + 1 - len(t.Makers); missing > 0 {
		t.Makers = append(t.Makers, make([]sessionNumber, missing)...)
	}
	t.Makers[id] = 0
	if s != nil {
		t.Makers[id] = s.Number
	}
}

// holder returns the session that a secret identifies, whatever its state.
func (t *tracker) holder(secret digest) *session {
	if o := t.Owners[secret]; o.Hold == presented || o.Hold == issued {
		return t.session(o.Session)
	}
	return nil
}

func (s *session) isLoggedIn() bool { return s != nil && !s.Guest && s.Logout == 0 }

func (t *tracker) application(at origin) *application {
	if t.Apps[at] == nil {
		t.Apps[at] = &application{}
	}
	return t.Apps[at]
}

func (t *tracker) startSession(e *exchange) *session {
	s := &session{Number: sessionNumber(len(t.Sessions) + 1), First: e.ID, Origins: []origin{e.origin}}
	t.Sessions = append(t.Sessions, s)
	return s
}

// observe takes in an exchange. It keeps none of its bytes.
func (t *tracker) observe(x httpmsg.Exchange) {
	e := t.parse(x)
	s := t.attribute(e)
	t.setMaker(e.ID, s)
	t.Leads.note(e, s)
}

// parse reads an exchange in the light of what is known about its application.
func (t *tracker) parse(x httpmsg.Exchange) *exchange {
	e := parseExchange(x, t.headers)
	app := t.application(e.origin)
	if e.mayChangeState() {
		for password, user := range app.Forms {
			if f := e.fields(); f[password] != "" && f[user] != "" && (!e.managesAccount() || namesLogin(e.action)) {
				e.user, e.fillsLoginForm = f[user], true
			}
		}
	}
	if !e.fillsLoginForm && e.mayChangeState() && t.behavesLikeLogin(e) {
		e.user = cmp.Or(e.user, e.fields().onlyOther())
		e.fillsLoginForm = e.user != ""
	}
	e.user = strings.TrimSpace(e.user)
	t.dropUnrelated(e, app)
	e.redeemed = t.redeemedIn(e)
	e.sentToLogin = e.status/100 == 3 && app.LoginPage != "" && app.LoginPage == e.redirectPath()
	if e.mediaType == "text/html" || e.mediaType == "" && len(e.response.Body) > 0 {
		body, plain := httpmsg.PlainBody(x.Response)
		if !plain {
			body = e.response.Readable()
		}
		known := slices.ContainsFunc(e.carried, func(c candidate) bool {
			s := t.holder(c.digest)
			return s.isLoggedIn() && (s.Proven || s.Login != 0)
		})
		e.page = t.pages.read(body, !known || e.logsOut())
		app.learnFrom(e)
	}
	return e
}

func (app *application) learnFrom(e *exchange) {
	const mostForms = 16
	app.AlwaysLogout = app.AlwaysLogout || e.page.offersLogout && len(e.carried) == 0 && !e.mayChangeState() &&
		!e.Stripped && !e.Partial.Request && !e.sentByBelay() && e.request.Get("Cookie") == ""
	if form := e.page.form; form.user != "" && form.password != "" && len(app.Forms) < mostForms {
		if app.Forms == nil {
			app.Forms = map[string]string{}
		}
		app.Forms[form.password] = form.user
	}
}

// learnLogin takes in a login that has succeeded.
func (app *application) learnLogin(e *exchange) {
	if e.status/100 != 3 {
		return
	}
	app.SendsOn = true
	own, _, _ := strings.Cut(e.path, "?")
	_, last := splitLast(own)
	if e.fillsLoginForm && last != "" && !strings.Contains(last, ".") && e.operation == "" && !strings.HasPrefix(e.redirectPath(), own) {
		app.LoginPage = strings.Clone(own)
	}
}

// dropUnrelated takes out what a request carries that is not meant for this application as a user's: an OAuth
// client's secret, and the cookies that a browser brings along from an application on another port.
func (t *tracker) dropUnrelated(e *exchange, app *application) {
	f := e.parsedFields
	byClient := f.first("granttype", "clientid") != "" && e.mayChangeState() ||
		f["token"] != "" && strings.Contains(e.route, "token")
	e.carried = slices.DeleteFunc(e.carried, func(c candidate) bool {
		if byClient && c.scheme() == "basic" {
			if t.Owners[c.digest] == (owner{}) && !e.sentByBelay() {
				t.Owners[c.digest] = owner{Hold: shared}
			}
			return true
		}
		s := t.holder(c.digest)
		if c.In != InCookie || s == nil || s.Origins[0].Host != e.origin.Host || s.Origins[0] == e.origin {
			return false
		}
		setsItsOwn := func(set httpmsg.JarCookie) bool {
			other := cookieCandidate(set, e)
			return other.telling || other.mayBeSessionCookie()
		}
		return app.SetsSessions || e.asksToLogIn() ||
			!slices.Contains(s.Origins, e.origin) && (e.demandsLogin() || slices.ContainsFunc(e.setCookies(), setsItsOwn))
	})
}

// attribute returns the session that made an exchange, or nil if that is uncertain.
func (t *tracker) attribute(e *exchange) *session {
	m := t.match(e)
	if e.status == 0 { // it is observed again when its response comes
		return m.session
	}
	given := t.issuanceOf(e, m)
	switch {
	case e.sentByBelay() && (!given.logsIn || e.user == "" || !e.asksToLogIn() && m.session.isLoggedIn() || m.mixed):
		return t.attributeSent(e, m, given)
	case given.logsIn:
		return t.logIn(e, m.session, given)
	case m.mixed || given.foreign:
		return nil
	}
	s := m.session
	if s == nil {
		s = t.sessionFor(e, m, given)
	}
	if s == nil {
		s = t.confirmInherited(e, m)
	}
	if s == nil {
		t.giveToGuest(e, given)
		return nil
	}
	if e.status != http.StatusUnauthorized && (e.status != http.StatusForbidden || s.First == e.ID) {
		t.recordRequest(s, e, e.carried, m.unowned, s.First != e.ID)
	}
	if e.page.offersLogout && !t.application(e.origin).AlwaysLogout {
		if s.Guest { // the login was of a kind that belay does not know
			s = t.takeOver(e)
		}
		s.Proven, s.Doubtful = true, false
	}
	s = t.conclude(s, e, m, given)
	if s.First == e.ID && s.Account.Name == "" {
		t.Leads.seek(s, e)
	}
	return s
}

// attributeSent is attribute for a request of belay's own, other than a login. belay mixes and alters credentials on
// purpose, so such a request starts no session and adds nothing to one. But the server may rotate or end one in answer.
func (t *tracker) attributeSent(e *exchange, m match, given issuance) *session {
	s := m.session
	altered := func(c candidate) bool { return t.Owners[c.digest] == owner{} && c.In != InQuery }
	if s == nil || slices.ContainsFunc(m.unowned, altered) {
		return nil
	}
	if s.Logout != 0 || given.logsIn || given.foreign {
		return s
	}
	if e.demandsLogin() || s.Guest {
		given = issuance{}
	}
	return t.conclude(s, e, m, given)
}

// conclude takes in the response to a session's request, and returns the session.
func (t *tracker) conclude(s *session, e *exchange, m match, given issuance) *session {
	if e.asksWhoAmI() && !m.several {
		s = t.takeAnswer(s, e)
	}
	if !m.several || e.served() {
		t.noteOutcome(s, e)
	}
	t.applyResponse(s, e, given)
	return s
}

// sessionFor starts a session for a request that belongs to none, if its credentials or its response call for one.
func (t *tracker) sessionFor(e *exchange, m match, given issuance) *session {
	var fresh, guests []candidate
	for _, c := range m.unowned {
		switch o := t.Owners[c.digest]; {
		case o.Hold == toGuest || o.Session != 0 && t.session(o.Session).Guest:
			guests = append(guests, c)
		case c.In == InQuery && (!e.served() || e.isOneOffLink()):
		case o == owner{}, o.Hold == inherited && c.Prefix != "" && e.served():
			fresh = append(fresh, c)
		}
	}
	isToken := func(c candidate) bool { return c.In != InCookie || e.subjectOf(c.Secret).claims != "" }
	switch {
	case e.status == http.StatusUnauthorized:
		return nil
	case slices.ContainsFunc(fresh, isToken) || len(fresh) > 0 && len(guests) == 0:
		s := t.startSession(e)
		s.Doubtful = !slices.ContainsFunc(fresh, func(c candidate) bool {
			return c.In == InCookie && c.telling || c.In == InHeader && t.headers.isTelling(c.Name)
		})
		for _, c := range fresh {
			t.setOwner(s, e, c, presented)
		}
		return s
	case len(guests) > 0:
		if s := t.holder(guests[0].digest); s != nil {
			return s
		}
		s := t.startSession(e)
		s.Guest = true
		for _, c := range guests {
			t.setOwner(s, e, c, issued)
		}
		return s
	case len(m.unowned) == 0 && slices.ContainsFunc(given.all, func(c candidate) bool { return e.subjectOf(c.Secret).claims != "" }):
		return t.startSession(e)
	}
	return nil
}

// confirmInherited returns the session whose doubtful cookies alone have got a page of someone who is logged in.
// From then on they count as that session's own.
func (t *tracker) confirmInherited(e *exchange, m match) (s *session) {
	if !e.page.offersLogout || t.application(e.origin).AlwaysLogout {
		return nil
	}
	for _, c := range m.unowned {
		o := t.Owners[c.digest]
		if o.Hold != inherited || c.In != InCookie || !t.session(o.Session).isLoggedIn() || s != nil && s.Number != o.Session {
			return nil
		}
		s = t.session(o.Session)
	}
	for _, c := range m.unowned {
		t.setOwner(s, e, c, presented)
	}
	return s
}

// takeOver starts a session with the credentials that a request carried, which were another session's until now.
func (t *tracker) takeOver(e *exchange) *session {
	s := t.startSession(e)
	for _, c := range e.carried {
		if t.holder(c.digest) != nil {
			t.Owners[c.digest] = owner{s.Number, t.Owners[c.digest].Hold}
		}
		t.storeSent(s, e, c)
	}
	return s
}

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

// observeAgain takes in an exchange that has changed. It reports false if the exchanges after it may have been
// misread for want of it, so that all must be read again.
func (t *tracker) observeAgain(x httpmsg.Exchange) bool {
	e, before := t.parse(x), t.maker(x.ID)
	if before != nil && (before.First == e.ID || before.Logout == e.ID) {
		return false
	}
	if !e.sentByBelay() {
		m := t.match(e)
		given := t.issuanceOf(e, m)
		seenSince := func(c candidate) bool { return t.Owners[c.digest].Session != 0 && t.holder(c.digest) != before }
		if m.session != before || given.logsIn || e.logsOut() || slices.ContainsFunc(given.all, seenSince) {
			return false
		}
	}
	t.observe(x)
	return true
}
