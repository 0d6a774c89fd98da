package active

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"belay/agent/internal/checks/input"
	"belay/internal/access"
	"belay/internal/endpoint"
	"belay/internal/lazyregexp"
)

// MaxOthers is how many other users the identity check tries.
const MaxOthers = 5

const maxIDs = 3

func planAnonymous(b *builder) {
	if b.Subject.LoggedIn {
		b.addAccess("", withoutLogin())
	}
}

func withoutLogin() Probe { return Probe{As: access.Nobody, Label: "no login"} }

func planIdentity(b *builder) {
	s := b.Subject
	if !s.LoggedIn {
		return
	}
	for _, other := range s.Others[:min(len(s.Others), MaxOthers)] {
		b.addAccess("", Probe{As: other.Name, Label: "the login of " + other.Shown})
	}
}

// planIDs asks for the records next to each numeric id. It skips requests that change state, since those records may be
// someone else's.
func planIDs(b *builder) {
	if !b.Subject.LoggedIn || b.changes {
		return
	}
	ids := b.ids()
	if len(ids) > 0 && b.choice.OfMany { // the judge must know whether such records are public
		b.begin("").judge = func(verdict) {}
		b.add(withoutLogin(), nil)
	}
	for _, in := range ids[:min(len(ids), maxIDs)] {
		id, _ := strconv.ParseInt(in.Value, 10, 64) // 18 digits always fit
		for _, neighbour := range []int64{id - 1, id + 1} {
			p := put(in, fmt.Sprint(neighbour))
			p.Label = fmt.Sprint("the id ", neighbour)
			b.addAccess(b.key("idor", b.Subject.Request.Method, b.Subject.Template), p)
		}
	}
}

var (
	number = lazyregexp.New(`^[1-9]\d{0,17}$`)
	// A number that follows one of these segments is not a record's id.
	notARecord = lazyregexp.New(`(?i)^(?:api|v|version|page|p|rest)$`)
	idName     = lazyregexp.New(`(?:^|[_.-])(?i:id)$|[a-z]I[dD]$|^(?i:uid|userid|order|invoice|account)$`)
)

// ids returns the inputs that name a record by number: the last such segment of the path, and then the parameters.
func (b *builder) ids() (all []input.Input) {
	segments, _ := endpoint.Split(pathOf(b.Subject.Request))
	for _, in := range slices.Backward(b.inputs) {
		at, _ := strconv.Atoi(in.Name)
		if in.Kind == input.Segment && number().MatchString(in.Value) && (at == 1 || !notARecord().MatchString(segments[at-2])) {
			all = append(all, in)
			break
		}
	}
	for _, in := range b.inputs {
		if in.Kind == input.Parameter && idName().MatchString(in.Name) && number().MatchString(in.Value) {
			all = append(all, in)
		}
	}
	return all
}

// addAccess adds a trial of one probe, which the access judge decides. A refusal closes the lead with the key.
func (b *builder) addAccess(key string, p Probe) {
	t := b.begin(key)
	probe := b.add(p, nil)
	t.judge = func(v verdict) {
		proof := v.proofs[probe]
		if proof == nil {
			return
		}
		v.report.Verdicts = append(v.report.Verdicts, fmt.Sprintf("#%d is %s: %s", proof.Sent, proof.Verdict, proof.Reason))
		if f, isFault := proof.Finding(); isFault {
			v.record(f)
		}
		switch status := v.responses[probe].status; {
		case proof.Verdict == access.Unsure || proof.Verdict == access.Skipped:
			v.undecided()
		case proof.Verdict == access.Shared || proof.Verdict == access.Public:
		case proof.Verdict != access.Denied, status != http.StatusUnauthorized && status != http.StatusForbidden:
			// Any other refusal may only say that there is no record with that id.
			v.leaveOpen()
		}
	}
}
