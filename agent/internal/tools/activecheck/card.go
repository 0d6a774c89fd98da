package activecheck

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"belay/agent/internal/checks/active"
	"belay/agent/internal/tools/phrase"
	"belay/internal/access"
	"belay/internal/screen"
	"belay/internal/users"
)

// A reason says why endpoints are left out, in words that follow their number.
type reason string

const (
	changesState  reason = "that may change state (name the method to include them)"
	checkedBefore reason = "checked before (add the word \"again\" to repeat them)"
	outsideScope  reason = "outside the scope"
	markedDone    reason = "marked done"
	background    reason = "for static files or heartbeats"
	neverEnds     reason = "that stream without end"
	logsInOrOut   reason = "that log in or out (check them by id)"
	sessionDead   reason = "whose user must log in again"
	noCheckFits   reason = "that no check fits"
	tooLarge      reason = "too large for a card"
	cannotBeSent  reason = "that cannot be sent again"
)

// leftOut is all that a plan does not try.
type leftOut struct {
	endpoints           map[reason]int
	secrets             []string // the IDs of inputs
	tooMany             int      // inputs
	outside, unsendable int      // probes
	otherInputs         int      // exchanges with parameters that their endpoint's best one lacks
	unread              int      // endpoints with more exchanges than mostRead
}

func (l *leftOut) addEndpoint(why reason) {
	if l.endpoints == nil {
		l.endpoints = map[reason]int{}
	}
	l.endpoints[why]++
}

func (l *leftOut) addInputs(more active.LeftOut) {
	for _, id := range more.Secrets {
		l.secrets = appendNew(l.secrets, id)
	}
	l.tooMany += more.TooMany
}

func (l *leftOut) remarks() (all []string) {
	var endpoints []string
	for _, why := range slices.Sorted(maps.Keys(l.endpoints)) {
		endpoints = append(endpoints, fmt.Sprint(l.endpoints[why], " ", why))
	}
	if endpoints != nil {
		all = append(all, "endpoints left out: "+strings.Join(endpoints, ", "))
	}
	if l.secrets != nil {
		const mostNamed = 8
		var named []string
		for _, id := range l.secrets[:min(len(l.secrets), mostNamed)] {
			named = append(named, strings.Trim(fmt.Sprintf("%.40q", id), `"`))
		}
		if more := len(l.secrets) - mostNamed; more > 0 {
			named = append(named, fmt.Sprint(more, " more"))
		}
		all = append(all, "not probed, as they hold secrets: "+phrase.List(named)+" (/check ID in:NAME probes one)")
	}
	if l.tooMany > 0 {
		all = append(all, fmt.Sprintf("left out: %s past the first %d of a request (in:NAME picks one)",
			phrase.Count(l.tooMany, "input", "inputs"), active.MostInputs))
	}
	if l.otherInputs > 0 {
		all = append(all, "left out: "+phrase.Count(l.otherInputs, "exchange", "exchanges")+
			" with further parameters (check them by id)")
	}
	if l.unread > 0 {
		all = append(all, fmt.Sprintf("for %s, only %d exchanges were searched for further parameters",
			phrase.Count(l.unread, "endpoint", "endpoints"), mostRead))
	}
	if l.outside > 0 {
		all = append(all, "left out: "+phrase.Count(l.outside, "probe", "probes")+" that would leave the scope")
	}
	if l.unsendable > 0 {
		all = append(all, "left out: "+phrase.Count(l.unsendable, "probe", "probes")+" that belay cannot make or send")
	}
	return all
}

// tellCard puts on the card what the tester must know of a subject's sessions and its capture.
func (s *subject) tellCard(b *builder) {
	const mostWarnings = 6
	if s.renew {
		b.call.Remark("uses " + b.swapper.Shown(s.owner) + "'s newest session")
	}
	for _, name := range slices.Sorted(maps.Keys(s.sessions)) {
		if session := s.sessions[name]; session.State == users.Dead && name != access.Nobody {
			b.plan.dead = appendNew(b.plan.dead, name)
			b.call.Warn(fmt.Sprintf("the newest session of %s is dead (%s); /login %[1]s logs in again",
				b.swapper.Shown(name), session.Why))
		}
	}
	for _, warning := range s.warnings {
		if len(b.call.Warnings) >= mostWarnings {
			warning = "more credentials or tokens could not be swapped"
		}
		b.call.Warn(warning)
	}
	if s.x.Guessed {
		b.call.Remark("the scheme and port are a guess, as Burp's history has neither")
	}
	if s.x.Stripped {
		b.call.Warn("it is sent with no login, as Chrome's export left out any cookies and Authorization")
	}
}

// describe sums the plan up for its card.
func (b *builder) describe() {
	p, call := b.plan, b.call
	inputs, changing := 0, 0
	checks := map[string]bool{}
	for _, one := range p.exchanges {
		inputs += one.Inputs
		for _, name := range one.Checks() {
			checks[name] = true
		}
		if active.ChangesState(one.Subject.Request) {
			changing++
		}
	}
	what := "checks " + phrase.List(slices.DeleteFunc(active.Names(), func(name string) bool { return !checks[name] }))
	var where []string
	if inputs > 0 {
		where = append(where, phrase.Count(inputs, "input", "inputs"))
	}
	if p.byFilter {
		where = append(where, phrase.Count(p.endpoints, "endpoint", "endpoints"))
	}
	if where != nil {
		what += " on " + strings.Join(where, " of ")
	}
	sure := call.SureRequests()
	summary := []string{what, phrase.Pace(sure, b.Sender.Rate())}
	if more := len(p.steps) - sure; more > 0 {
		summary[1] = strings.Replace(summary[1], "about", "at least", 1)
		summary = append(summary, "up to "+screen.Number(more)+" more, each only if an answer calls for it")
	}
	if checks[active.Callback] {
		summary = append(summary, "some ask the target to call "+b.choice.Collaborator)
	}
	if p.byFilter && len(b.choice.Checks) == 0 && len(b.roster.Users()) > 0 {
		summary = append(summary, "access control is not tested here; /access does that")
	}
	if p.waiting > 0 {
		summary = append(summary, phrase.Count(p.waiting, "more endpoint waits", "more endpoints wait")+" for the next card")
	}
	p.remarks = b.leftOut.remarks()
	if p.byFilter {
		call.Overview = summary
	} else {
		call.SumUp(summary...)
	}
	call.Remark(p.remarks...)
	if p.byFilter && changing > 0 {
		call.Warn(fmt.Sprintf("%s may change state (%s) with every request that is sent",
			phrase.Count(changing, "endpoint", "endpoints"), strings.Join(call.AllowedMethods, " and ")))
	}
}
