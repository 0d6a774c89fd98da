package lab

import (
	"slices"
	"strings"
)

// Accounts says how the users of one application come by their credentials, and give them up.
type Accounts struct {
	LogIn  func(User) *Browser
	LogOut func(*Browser)
	Script func(*Browser) *Browser       // returns the client with which a page's scripts call the application
	Token  func(*Browser, User) *Browser // has a token issued, and returns a client of the API that uses it

	Settings string // a page that every user has
	Greeting string // what that page shows only while they are logged in
}

// Clients are the three ways in which one user reaches a site.
type Clients struct {
	User    User
	Browser *Browser // with cookies
	Script  *Browser // with the same cookies, and the headers that scripts add
	API     *Browser // with a token

	browsed Addresses
}

// Addresses are paths with their queries, by the client that requests them.
type Addresses struct{ Pages, Scripts, API []string }

// A Session is alice and bob at work in an application, as a tester records them for an access test.
type Session struct {
	*Site
	AsAlice, AsBob *Clients
	// Acting holds the start of each address that changes something when it is merely requested, as a link that logs out does.
	Acting []string

	accounts Accounts
	flaw     Flaw
}

// NewSession logs alice and bob in, and has a token issued to each.
func (s *Site) NewSession(accounts Accounts) *Session {
	s.t.Helper()
	session := &Session{Site: s, AsAlice: &Clients{User: s.Alice}, AsBob: &Clients{User: s.Bob}, accounts: accounts}
	for _, c := range session.clients() {
		session.logIn(c)
		c.API = accounts.Token(c.Browser, c.User)
	}
	return session
}

// Browse has each user request their addresses, and alice also those that the flaw is to open.
func (s *Session) Browse(alice, bob Addresses, flaw Flaw) {
	s.t.Helper()
	s.flaw = flaw
	s.AsAlice.browse(Addresses{
		Pages:   slices.Concat(alice.Pages, flaw.ToBob.Pages, flaw.ToAnyone.Pages),
		Scripts: slices.Concat(alice.Scripts, flaw.ToBob.Scripts, flaw.ToAnyone.Scripts),
		API:     slices.Concat(alice.API, flaw.ToBob.API, flaw.ToAnyone.API),
	})
	s.AsBob.browse(bob)

	// Either user has also come by pages on the way, such as those with the forms that they sent.
	// The login page is not among them, since opening it again can replace a session.
	pages := slices.DeleteFunc(s.recorder.pagesShowing(s.accounts.Greeting), s.Acts)
	for _, c := range s.clients() {
		c.browsed.Pages = slices.Concat(c.browsed.Pages, without(pages, c.browsed.all()))
	}
}

// Acts reports whether a request for an address changes something.
func (s *Session) Acts(address string) bool {
	return slices.ContainsFunc(s.Acting, func(start string) bool { return strings.HasPrefix(address, start) })
}

// LogOut has both users log out in their browsers. Their tokens stay valid.
func (s *Session) LogOut() {
	s.t.Helper()
	for _, c := range s.clients() {
		s.accounts.LogOut(c.Browser)
	}
}

// LogInAgain gives both users a new browser, in which they log in and open their settings.
func (s *Session) LogInAgain() {
	s.t.Helper()
	for _, c := range s.clients() {
		s.logIn(c)
		c.Browser.Get(s.accounts.Settings)
	}
}

// CheckLoggedIn fails the test unless both browsers are still logged in. It records nothing.
func (s *Session) CheckLoggedIn() {
	s.t.Helper()
	s.OffRecord(func() {
		for _, c := range s.clients() {
			c.Browser.peek(s.accounts.Settings).Shows(s.accounts.Greeting)
		}
	})
}

func (s *Session) clients() []*Clients { return []*Clients{s.AsAlice, s.AsBob} }

func (s *Session) logIn(c *Clients) {
	s.t.Helper()
	c.Browser = s.accounts.LogIn(c.User)
	c.Script = s.accounts.Script(c.Browser)
}

// browse opens each page as if by a link on the one before it.
func (c *Clients) browse(addresses Addresses) {
	c.Browser.site.t.Helper()
	c.browsed = addresses
	from := c.Browser.site.URL + "/"
	for _, address := range addresses.Pages {
		from = c.Browser.With("Referer", from).Get(address).URL.String()
	}
	c.Script.With("Referer", from).Visit(addresses.Scripts...)
	c.API.Visit(addresses.API...)
}
