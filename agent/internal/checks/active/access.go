package active

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"belay/agent/internal/request"
	"belay/internal/finding"
)

const (
	maxOthers = 2
	maxIDs    = 3
	ownerFix  = "Check on every request that the record belongs to the caller."
)

func planAnonymous(s Subject) []Probe {
	if !s.LoggedIn {
		return nil
	}
	return []Probe{{Purpose: Purpose{KeepsSecret: s.KeepsSecret}, Label: "no credentials"}}
}

func planIdentity(s Subject) (probes []Probe) {
	if !s.LoggedIn {
		return nil
	}
	for _, other := range s.Others[:min(len(s.Others), maxOthers)] {
		probes = append(probes, Probe{Purpose: Purpose{User: other.Name}, Label: fmt.Sprintf("the login of #%d", other.Exchange), As: other.Exchange})
	}
	return probes
}

// planIDs never aims a change at a record that may be someone else's.
func planIDs(s Subject) (probes []Probe) {
	if !s.LoggedIn || ChangesState(s.Request) {
		return nil
	}
	ids := s.ids()
	for _, p := range ids[:min(len(ids), maxIDs)] {
		id, _ := strconv.ParseInt(p.value, 10, 64) // 18 digits always fit
		for _, neighbour := range []string{fmt.Sprint(id - 1), fmt.Sprint(id + 1)} {
			edits := p.set(neighbour)
			if p.numeric {
				edits = p.with(request.Value(neighbour))
			}
			probes = append(probes, Probe{Purpose: Purpose{Parameter: p.name}, Label: "the id " + neighbour, Edits: edits})
		}
	}
	return probes
}

// live reports whether the baseline shows a record.
func (t *trial) live() bool { return !t.stale && t.baseline.served() }

// showsOwn reports whether an answer has the private parts of the baseline.
func (t *trial) showsOwn(a answer) bool {
	return a.served() && t.own.within(recordOf(a, t.results[0].User)) && (a.sameShape(t.baseline) || a.alike(t.baseline))
}

// behindRedirect reads a redirect that still carries the baseline's content as that content:
// some servers send a visitor to the login, and then write the page all the same.
func (t *trial) behindRedirect(a answer) answer {
	content := a
	content.status = t.baseline.status
	if a.status/100 == 3 && (content.sameShape(t.baseline) || content.alike(t.baseline)) {
		return content
	}
	return a
}

func (t *trial) needsLogin() bool {
	i := t.first(Anonymous)
	if !t.live() || i < 0 {
		return false
	}
	a := t.behindRedirect(t.answers[i])
	return a.status != 0 && a.status < 500 && (!a.served() || !a.alike(t.baseline) && !a.sameShape(t.baseline))
}

func judgeAnonymous(t *trial, i int) {
	a := t.behindRedirect(t.answers[i])
	switch {
	case !t.live() || !a.served():
	case t.results[i].KeepsSecret:
		t.note("#%d was served with no credentials, but its URL, body or Referer holds a secret that may admit it", a.id)
	case t.showsOwn(a):
		t.found(i, t.own.private[0].written, finding.Finding{
			Key: t.key("no-login", t.method, t.template), Title: "Private record readable with no login",
			Severity: finding.High, Confidence: t.own.confidence(), CWE: 306,
			Observed: fmt.Sprintf("With no credentials, the answer still holds the user's %s.", plainly(t.own.private[0].path)),
			Steps:    []string{fmt.Sprintf("Send it without its cookies and credential headers, as in #%d.", a.id)},
			Fix:      "Require a login here. " + ownerFix,
		})
	case a.alike(t.baseline):
		t.note("#%d was served with no credentials; nothing marks it as private, so it counts as public", a.id)
	}
}

func judgeIdentity(t *trial, i int) {
	a := t.behindRedirect(t.answers[i])
	switch {
	case !t.guarded || !a.served() || recordOf(a, t.results[i].User).named: // theirs, or shared with them
	case t.showsOwn(a):
		t.found(i, t.own.private[0].written, finding.Finding{
			Key: t.key("idor", t.method, t.template), Title: "Another user's record can be read",
			Severity: finding.High, Confidence: t.own.confidence(), CWE: 639, Fix: ownerFix,
			Observed: fmt.Sprintf("Another user gets the same record, with its %s. With no login it is refused.", plainly(t.own.private[0].path)),
			Steps:    []string{fmt.Sprintf("Send it with the credentials of %s, as in #%d.", cmp.Or(t.results[i].User, "another user"), a.id)},
		})
	case a.text == t.baseline.text:
		t.note("another user gets the same answer in #%d; nothing marks it as private, so see whether it should be shared", a.id)
	}
}

func judgeIDs(t *trial, i int) {
	a := t.behindRedirect(t.answers[i])
	if !t.guarded || !a.served() {
		return
	}
	theirs := recordOf(a, t.results[0].User)
	owner, foreign := t.own.foreignTo(theirs)
	isPrivate := func(l leaf) bool {
		return l.value != "" && slices.ContainsFunc(t.own.private, func(mine leaf) bool { return mine.path == l.path })
	}
	switch {
	case theirs.named && a.leaves != nil || a.text == t.baseline.text:
	case foreign && a.sameShape(t.baseline) && slices.ContainsFunc(a.leaves, isPrivate):
		t.found(i, owner.written, finding.Finding{
			Key: t.key("idor", t.method, t.template), Title: "Another user's record can be read",
			Severity: finding.High, Confidence: t.own.confidence(), CWE: 639, Fix: ownerFix,
			Observed: fmt.Sprintf("A neighbouring id gives a private record with another %s. With no login the request is refused.", plainly(owner.path)),
			Steps:    []string{fmt.Sprintf("Change %s by one, as in #%d.", plainly(t.results[i].Parameter), a.id)},
		})
	default:
		t.note("a neighbouring id was served in #%d; nothing proves it private and someone else's, so read it", a.id)
	}
}
