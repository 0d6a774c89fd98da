package users

import (
	"cmp"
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

// dropUnrelated takes out what a request carries that is not meant for this application as a user's: an OAuth
// client's secret, and the cookies that a browser brings along from an application on another port.
func (t *tracker) dropUnrelated(e *exchange, app *application) {
	f := e.parsedFields
	byClient := f.first("granttype", "clientid") != "" && e.mayChangeState() ||
		f["token"] != "" && strings.Contains(e.route, "token")
	e.carried = slices.DeleteFunc(e.carried, func(c candidate) bool {
		if byClient && c.scheme() == "basic" {
			if t.Owners[c.digest] == (owner{}) && !e.Source.IsTest() {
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

// observeAgain takes in an exchange that has changed. It reports false if the exchanges after it may have been
// misread for want of it, so that all must be read again.
func (t *tracker) observeAgain(x httpmsg.Exchange) bool {
	e, before := t.parse(x), t.maker(x.ID)
	if before != nil && (before.First == e.ID || before.Logout == e.ID) {
		return false
	}
	if !e.Source.IsTest() {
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
