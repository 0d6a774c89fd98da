package retest

import (
	"context"
	"net/http"
	"slices"

	"belay/agent/internal/checks/judge"
	"belay/agent/internal/send"
	"belay/internal/access"
	"belay/internal/httpmsg"
)

// answers holds what came back, as the access judge reads it.
type answers struct {
	source judge.Source
	sent   []int64 // the exchange of each request of the call that was sent as planned
	rows   []judgedRow
	// loggedIn and loggedOut hold the logins that a control has shown to work, or not to. Of the others nothing is known.
	loggedIn, loggedOut map[login]bool
}

// A judgedRow is a row with its answers. It is zero if any of its requests was not sent.
type judgedRow struct {
	judge.Row
	judge.Standing
	role     role
	outcomes []judge.Outcome // of Others
}

func (r judgedRow) wasSent() bool { return r.Baseline.ID != 0 }

// judge returns the outcome of each of a plan's tests, and of what it left out.
func (f Family) judge(ctx context.Context, p *plan, done []send.Sent) ([]outcome, error) {
	source, err := judge.NewSource(ctx, f.Store, f.Users, f.Vault)
	if err != nil {
		return nil, err
	}
	a := &answers{source: source, loggedIn: map[login]bool{}, loggedOut: map[login]bool{}}
	for _, sent := range done {
		if sent.CheckComparable() == nil {
			a.sent = append(a.sent, sent.ID)
		}
	}
	a.rows, err = judgeRows(ctx, source, p.rows, a.sent)
	if err != nil {
		return nil, err
	}
	if err := a.readSessions(ctx, p.rows); err != nil {
		return nil, err
	}
	var outcomes []outcome
	for _, t := range p.tests {
		o, err := t(ctx, a)
		if err != nil {
			return nil, err
		}
		if o.verdict == fixed && slices.ContainsFunc(a.rows, isUnanswered) {
			o = cannotTell("%s, but not all the other requests were answered", o.reason)
		}
		outcomes = append(outcomes, o)
	}
	return append(outcomes, p.leftOut...), nil
}

// readSessions notes which logins work. One control that is served proves its session, and another that is refused has then only
// been closed to that user. The judge would take that refusal for the session's end, so the rows are judged again without it.
func (a *answers) readSessions(ctx context.Context, rows []row) error {
	for _, r := range a.rows {
		if r.role == sessionControl {
			l := loginOf(r.Baseline.As, r.Baseline.Exchange)
			a.loggedIn[l] = a.loggedIn[l] || r.LoggedIn
			a.loggedOut[l] = a.loggedOut[l] || r.LoggedOut
		}
	}
	var telling []row
	var places []int
	for i, r := range a.rows {
		if r.role != sessionControl || !r.LoggedOut || !a.loggedIn[loginOf(r.Baseline.As, r.Baseline.Exchange)] {
			telling, places = append(telling, rows[i]), append(places, i)
		}
	}
	if len(telling) == len(rows) {
		return nil
	}
	judged, err := judgeRows(ctx, a.source, telling, a.sent)
	for i, r := range judged {
		a.rows[places[i]] = r
	}
	return err
}

func isUnanswered(r judgedRow) bool {
	status := httpmsg.Parse(r.Baseline.Response).Status()
	return status == 0 || status == http.StatusTooManyRequests
}

// judgeRows judges the rows together, since each is evidence about the others. An attempt's index is its place in sent.
func judgeRows(ctx context.Context, source judge.Source, rows []row, sent []int64) ([]judgedRow, error) {
	judged := make([]judgedRow, len(rows))
	var cells []access.Cell
	var whole []*judgedRow
	for i, r := range rows {
		if slices.ContainsFunc(r.attempts, func(a attempt) bool { return a.index >= len(sent) }) {
			continue
		}
		var attempts []judge.Attempt
		for _, a := range r.attempts {
			read, err := source.Attempt(ctx, sent[a.index], a.as)
			if err != nil {
				return nil, err
			}
			attempts, cells = append(attempts, read), append(cells, cellOf(r.earlier, r.attempts[0].as, a.as))
		}
		judged[i].Row = judge.Row{Captured: r.earlier, Baseline: attempts[0], Others: attempts[1:]}
		judged[i].role = r.role
		whole = append(whole, &judged[i])
	}
	j, err := source.NewJudge(ctx, cells)
	if err != nil {
		return nil, err
	}
	for _, r := range whole {
		j.Add(r.Row)
	}
	outcomes := j.Outcomes()
	for i, standing := range j.Standings() {
		whole[i].outcomes, whole[i].Standing = outcomes[i], standing
	}
	return judged, nil
}

func cellOf(x httpmsg.Exchange, owner, as string) access.Cell {
	request := httpmsg.Parse(x.Request)
	return access.Cell{Method: request.Method(), Target: x.Target, Path: request.Path(), Owner: owner, As: as}
}

// doubtOfAnswer says why an answer can show no fix, whatever it holds. It reports false if it can.
func doubtOfAnswer(x httpmsg.Exchange) (outcome, bool) {
	response := httpmsg.Parse(x.Response)
	switch status := response.Status(); {
	case status == 0:
		return cannotTell("#%d got no response", x.ID), true
	case status == http.StatusTooManyRequests || response.AsksToSlowDown():
		return cannotTell("#%d got %d, which asks for fewer requests", x.ID, status), true
	case status >= http.StatusInternalServerError:
		return cannotTell("#%d got %d, so the server may only be failing", x.ID, status), true
	case x.Partial.Response:
		return cannotTell("the response of #%d was cut; send through the proxy, or directly", x.ID), true
	}
	return outcome{}, false
}

// doubtOfSession says why the session of an attempt may not have worked. It reports false if it did, or if nothing speaks against
// that and the answer is no refusal.
func (a *answers) doubtOfSession(earlier httpmsg.Exchange, at judge.Attempt, isRefusal bool) (outcome, bool) {
	switch l := loginOf(at.As, at.Exchange); {
	case isRefusal && judge.LacksToken(earlier.Request, at.Request):
		return cannotTell("#%d lacks the request's CSRF token; open the page that gives it as %s", at.ID, at.As), true
	case a.loggedIn[l] || !hasCredentials(at.Exchange):
		return outcome{}, false
	case a.loggedOut[l]:
		return cannotTell("the session of %s no longer works, so #%d proves nothing; log in again", at.As, at.ID), true
	case isRefusal:
		return cannotTell("nothing shows that the session of #%d still works; browse a private page as %s", at.ID, at.As), true
	}
	return outcome{}, false
}
