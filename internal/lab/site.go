// Package lab runs real web applications on loopback for the end-to-end tests, and records what two users do in them.
//
// Each application has a package below this one. Its Start runs the programs in a [Folder] and returns a [Site], and its
// Drive takes alice and bob through a session, each with a [Browser]. The site records every exchange, and keeps the
// [Truth] about them. Its Browse takes them through another, the [Session] for an access test, in which a [Flaw] can be
// planted. Whatever goes wrong ends the test that started the application.
//
// The applications are Gitea, Django, WordPress and Redmine. Each runs in a temporary folder under a made-up host in .test,
// which only the lab's browsers resolve, and reaches no other host. Other clients connect to the site's Address, or use its
// Proxy. alice is an administrator, and all passwords and personal data are made up anew for each run.
//
// # Scoring the redactor
//
// TestRedactionOfRealApplications reads every exchange of a recording as a model would get it. It fails if a secret or a
// personal value survives, plain or escaped (LEAK, PERSONAL), if a host survives in STRICT (HOST), if a harmless text is
// hidden (LOST), if a script no longer parses (BROKEN), or if 0.5% of the other bytes of scripts and pages are hidden.
//
// BenchmarkBesidePresidio gives the same texts to Microsoft's Presidio. An occurrence is missed if no hidden span touches it,
// and a false hit is a distinct text that is hidden but overlaps no personal value. The comparison favours belay: its rules
// were fitted to these applications, it uses the whole engagement, the data is invented, and Presidio is made for prose.
//
// # Scoring the access test
//
// TestAccessOnRealApplications, in package agent, plants the flaw after the capture, where no recording sees it. In Gitea and
// Redmine bob gets a right to one of alice's private projects, in WordPress to others' posts, and in Django several views
// lose their guards. Two cases are no flaw: what alice shares, and what she may read as an administrator. The scenarios are
// sound, planted, and planted with sessions that have expired, logged out or been replaced. One fails if a planted address is
// not exposed, if any other but a side effect is, if 5% of the cells are unsure, or if belay sends anything that changes
// state other than a login.
//
// # Adding an application
//
// Install it in the e2e part of .ci/install, with no service, and give it a package. Its Start turns off update checks, mail
// and whatever else reaches out. Its Drive takes people, passwords and keys from the site, and adds to the truth each secret
// that the application issues and the texts that a tester must still see. Its Browse goes where people would, whatever the
// judge makes of it. List it in applications_e2e_test.go and in agent/access_e2e_test.go.
package lab

import (
	"context"
	"fmt"
	"maps"
	"net"
	"net/http"
	"testing"

	"belay/internal/lab/madeup"
	"belay/internal/porttest"
)

// A Site is one application, as its users reach it. It is for one goroutine.
type Site struct {
	URL     string // with a made-up host name, which only the site's browsers can resolve
	Host    string // the host name in URL
	Domain  string // of the company that runs the site
	Address string // where the application listens, on loopback

	Alice User // an administrator
	Bob   User // an ordinary user
	Truth Truth

	t        testing.TB
	recorder *recorder
	fetched  map[string]bool // the URLs of the scripts and style sheets that have been recorded
}

// A User is an account, and the person behind it.
type User struct {
	madeup.Person
	Login    string `json:"username"`
	Password string `json:"password"` // the one that is valid now
}

// NewSite makes up a site at a subdomain of a new company, with its users, and reserves its port. The patterns say where
// the application puts the secrets that it issues.
func NewSite(t testing.TB, subdomain string, issued []Pattern) *Site {
	t.Helper()
	s := &Site{Domain: madeup.Domain(), Address: porttest.Free(t), t: t, fetched: map[string]bool{}}
	s.Host = subdomain + "." + s.Domain
	_, port, err := net.SplitHostPort(s.Address)
	must(t, err)
	authority := net.JoinHostPort(s.Host, port)
	s.URL = "http://" + authority
	s.Truth.AddHosts(s.Host, s.Domain)
	s.Alice, s.Bob = s.newUser("alice", s.Domain), s.newUser("bob", "postbox.example")

	transport := &http.Transport{
		DisableCompression: true,
		DisableKeepAlives:  true,
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			if address != authority {
				return nil, fmt.Errorf("%s is outside the lab", address)
			}
			return new(net.Dialer).DialContext(ctx, network, s.Address)
		},
	}
	s.recorder = &recorder{next: transport, issued: issued, truth: &s.Truth}
	return s
}

// NewPerson makes up someone with a mailbox at a domain, and adds their data to the truth.
func (s *Site) NewPerson(domain string) madeup.Person {
	p := madeup.NewPerson(domain)
	s.Truth.AddPersonal("name", p.FullName(), p.Given, p.Family)
	s.Truth.AddPersonal("email", p.Email)
	s.Truth.AddPersonal("phone", p.Phone)
	s.Truth.AddPersonal("address", p.Address)
	s.Truth.AddPersonal("card", p.Card)
	s.Truth.AddPersonal("iban", p.IBAN)
	s.Truth.AddPersonal("national_id", p.NationalID)
	s.Truth.AddPersonal("birth", p.Birth)
	return p
}

// NewPassword makes up a password, and adds it to the truth.
func (s *Site) NewPassword() string { return s.Truth.AddCredential("password", madeup.Password()) }

// NewKey makes up a random secret, and adds it to the truth.
func (s *Site) NewKey(kind string) string { return s.Truth.AddCredential(kind, madeup.Key()) }

// HAR returns every exchange of the site's browsers so far.
func (s *Site) HAR() []byte {
	s.t.Helper()
	har, err := marshalHAR(s.recorder.entries)
	must(s.t, err)
	return har
}

// OffRecord runs a function, and leaves what the site's browsers do meanwhile out of the recording.
func (s *Site) OffRecord(run func()) {
	recorded, fetched := len(s.recorder.entries), maps.Clone(s.fetched)
	run()
	s.recorder.entries, s.fetched = s.recorder.entries[:recorded], fetched
}

func (s *Site) newUser(login, domain string) User {
	return User{Person: s.NewPerson(domain), Login: login, Password: s.NewPassword()}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
