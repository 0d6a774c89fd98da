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
		label := fmt.Sprintf("the login of #%d", other.Exchange)
		probes = append(probes, Probe{Purpose: Purpose{User: other.Name}, Label: label, As: other.Exchange})
	}
	return probes
}

// planIDs asks for the records next to each numeric id. It skips requests that change state, since those records may be
// someone else's.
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

// baselineServed reports whether the baseline still shows the record that was captured.
func (j *judgement) baselineServed() bool { return !j.stale && j.baseline.served() }

// showsBaselineRecord reports whether a response has the private parts of the baseline.
func (j *judgement) showsBaselineRecord(resp response) bool {
	return resp.served() && j.baselineRecord.isShownIn(recordOf(resp, j.results[0].User)) && resp.resembles(j.baseline)
}

// behindRedirect treats a redirect that still carries the baseline's content as that content. Some servers send a
// visitor to the login, and then write the page all the same.
func (j *judgement) behindRedirect(resp response) response {
	content := resp
	content.status = j.baseline.status
	if resp.status/100 == 3 && content.resembles(j.baseline) {
		return content
	}
	return resp
}

// needsLogin reports whether the anonymous probe was refused the record that the baseline shows.
func (j *judgement) needsLogin() bool {
	i := j.firstResultOf(Anonymous)
	if !j.baselineServed() || i < 0 {
		return false
	}
	resp := j.behindRedirect(j.responses[i])
	return resp.status != 0 && resp.status < 500 && (!resp.served() || !resp.resembles(j.baseline))
}

func judgeAnonymous(j *judgement, i int) {
	resp := j.behindRedirect(j.responses[i])
	switch {
	case !j.baselineServed() || !resp.served():
	case j.results[i].KeepsSecret:
		j.note("#%d was served with no credentials, but its URL, body or Referer holds a secret that may admit it", resp.id)
	case j.showsBaselineRecord(resp):
		j.addFinding(i, j.baselineRecord.private[0].written, finding.Finding{
			Key: j.key("no-login", j.method, j.template), Title: "Private record readable with no login",
			Severity: finding.High, Confidence: j.baselineRecord.confidence(), CWE: 306,
			Observed: fmt.Sprintf("With no credentials, the answer still holds the user's %s.",
				displayName(j.baselineRecord.private[0].path)),
			Steps: []string{fmt.Sprintf("Send it without its cookies and credential headers, as in #%d.", resp.id)},
			Fix:   "Require a login here. " + ownerFix,
		})
	case resp.similarTo(j.baseline):
		j.note("#%d was served with no credentials; nothing marks it as private, so it counts as public", resp.id)
	}
}

func judgeIdentity(j *judgement, i int) {
	resp := j.behindRedirect(j.responses[i])
	switch {
	// A record that names the other user is theirs, or is shared with them.
	case !j.protected || !resp.served() || recordOf(resp, j.results[i].User).namesUser:
	case j.showsBaselineRecord(resp):
		private := j.baselineRecord.private[0]
		j.addIDOR(i, private.written,
			fmt.Sprintf("Another user gets the same record, with its %s. With no login it is refused.", displayName(private.path)),
			fmt.Sprintf("Send it with the credentials of %s, as in #%d.", cmp.Or(j.results[i].User, "another user"), resp.id))
	case resp.text == j.baseline.text:
		j.note("another user gets the same answer in #%d; nothing marks it as private, so see whether it should be shared", resp.id)
	}
}

func judgeIDs(j *judgement, i int) {
	resp := j.behindRedirect(j.responses[i])
	if !j.protected || !resp.served() {
		return
	}
	theirs := recordOf(resp, j.results[0].User)
	owner, foreign := j.baselineRecord.otherOwnerIn(theirs)
	isPrivate := func(v jsonValue) bool {
		return v.value != "" && slices.ContainsFunc(j.baselineRecord.private, func(mine jsonValue) bool { return mine.path == v.path })
	}
	switch {
	case theirs.namesUser && resp.jsonValues != nil || resp.text == j.baseline.text:
	case foreign && resp.sameShape(j.baseline) && slices.ContainsFunc(resp.jsonValues, isPrivate):
		const observed = "A neighbouring id gives a private record with another %s. With no login the request is refused."
		j.addIDOR(i, owner.written, fmt.Sprintf(observed, displayName(owner.path)),
			fmt.Sprintf("Change %s by one, as in #%d.", displayName(j.results[i].Parameter), resp.id))
	default:
		j.note("a neighbouring id was served in #%d; nothing proves it private and someone else's, so read it", resp.id)
	}
}

// addIDOR adds the finding that both the identity check and the ids check can prove.
func (j *judgement) addIDOR(i int, quote, observed, step string) {
	j.addFinding(i, quote, finding.Finding{
		Key: j.key("idor", j.method, j.template), Title: "Another user's record can be read",
		Severity: finding.High, Confidence: j.baselineRecord.confidence(), CWE: 639,
		Observed: observed, Steps: []string{step}, Fix: ownerFix,
	})
}
