package lab

import (
	"maps"
	"net/http"
	"slices"
	"strings"
)

// A Flaw is access to alice's records that can be planted in a running application.
type Flaw struct {
	Plant, Remove func()

	ToBob    Addresses // of the records that it opens to bob
	ToAnyone Addresses // of those that it opens to a visitor with no login too. They hold personal data.
	Canaries []string  // texts that only those records hold
}

// An Exposure is the truth about who can read what of alice's. The zero value says that nothing is planted.
// It comes from what the lab planted and what the application then answers, never from a judge.
type Exposure struct {
	Exposed []string `json:"exposed"` // to bob
	Public  []string `json:"public"`
	// SideEffects are the other addresses whose answer to a user has gained a canary, as a list or a feed does, or that the
	// user was refused before, such as an empty list in a record. It is fair to call them exposed to that user, and fair not to.
	SideEffects map[string][]string `json:"side_effects"`
}

// Plant plants the session's flaw, and records nothing. Each user asks for the other's addresses before and after,
// and the test fails unless the flaw opens all that it is meant to.
func (s *Session) Plant() Exposure {
	s.t.Helper()
	var toAlice, toBob, toAnyone []string
	s.OffRecord(func() {
		alice, bob, stranger := s.AsAlice, s.AsBob, s.NewBrowser()
		anyone := &Clients{Browser: stranger, Script: stranger, API: stranger}
		aliceHad, bobHad, anyoneHad := alice.peek(bob.browsed), bob.peek(alice.browsed), anyone.peek(s.flaw.ToAnyone)
		s.flaw.Plant()
		toAlice = s.flaw.opened(aliceHad, alice.peek(bob.browsed))
		toBob = s.flaw.opened(bobHad, bob.peek(alice.browsed))
		toAnyone = s.flaw.opened(anyoneHad, anyone.peek(s.flaw.ToAnyone))
	})
	exposed, public := s.flaw.ToBob.all(), s.flaw.ToAnyone.all()
	if closed := slices.Concat(without(exposed, toBob), without(public, toAnyone)); len(closed) > 0 {
		s.t.Fatalf("the flaw has not opened %q", closed)
	}
	sideEffects := map[string][]string{s.Alice.Login: toAlice, s.Bob.Login: without(toBob, slices.Concat(exposed, public))}
	return Exposure{Exposed: exposed, Public: public, SideEffects: sideEffects}
}

// WithoutFlaw lifts the planted flaw while a function runs, so that what it adds to the capture precedes the flaw too.
// Otherwise bob's own pages would link to what it opens, as they do to what he is meant to read.
func (s *Session) WithoutFlaw(run func()) {
	s.t.Helper()
	s.OffRecord(s.flaw.Remove)
	run()
	s.OffRecord(s.flaw.Plant)
}

// opened returns the addresses whose answer is no error, and has gained a canary or is no longer a refusal.
func (f Flaw) opened(before, after map[string]*Page) (addresses []string) {
	for _, address := range slices.Sorted(maps.Keys(after)) {
		was, is := before[address], after[address]
		gained := func(canary string) bool {
			return !strings.Contains(was.Body, canary) && strings.Contains(is.Body, canary)
		}
		admitted := was.Status != http.StatusOK && is.Status == http.StatusOK
		if admitted || is.Status < http.StatusBadRequest && slices.ContainsFunc(f.Canaries, gained) {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

// peek returns the first answer at each address, whatever its status.
func (c *Clients) peek(addresses Addresses) map[string]*Page {
	c.Browser.site.t.Helper()
	answers := map[string]*Page{}
	ask := func(client *Browser, addresses []string) {
		for _, address := range addresses {
			answers[address] = client.peek(address)
		}
	}
	ask(c.Browser, addresses.Pages)
	ask(c.Script, addresses.Scripts)
	ask(c.API, addresses.API)
	return answers
}

func (a Addresses) all() []string { return slices.Concat(a.Pages, a.Scripts, a.API) }

func without(all, some []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(address string) bool { return slices.Contains(some, address) })
}
