package retest

import (
	"bytes"
	"context"
	"net/http"
	"slices"

	"belay/internal/httpmsg"
	"belay/internal/users"
)

// A reading is what a replay's answer shows if it is taken at face value.
type reading struct {
	outcome
	refusalIsFix bool // the fault did not depend on a session, so that a refusal needs no proof that one works
}

// addReplay sends an earlier request again as its own user. Read is asked about the answer, and is believed that the fault
// is gone only if nothing else can explain that.
func (b *builder) addReplay(ctx context.Context, earlier httpmsg.Exchange, read func(again httpmsg.Exchange) reading) {
	index := b.addRow(ctx, earlier)
	if index < 0 {
		return
	}
	b.plan.tests = append(b.plan.tests, func(_ context.Context, a *answers) (outcome, error) {
		r := a.rows[index]
		if !r.wasSent() {
			return cannotTell("#%d was not sent again", earlier.ID), nil
		}
		seen := read(r.Baseline.Exchange)
		if seen.verdict == stillThere {
			return seen.outcome, nil
		}
		if doubt, has := doubtOfAnswer(r.Baseline.Exchange); has {
			return doubt, nil
		}
		if doubt, has := a.doubtOfOutage(r); has {
			return doubt, nil
		}
		isRefusal := r.isRefusal() && !seen.refusalIsFix
		if doubt, has := a.doubtOfSession(earlier, r.Baseline, isRefusal); has {
			return doubt, nil
		}
		if doubt, has := a.doubtOfSite(r); has {
			return doubt, nil
		}
		if seen.verdict == fixed && isRefusal && hasOneTimeToken(earlier) {
			return cannotTell("#%d was turned away, perhaps only because its CSRF token is old", r.Baseline.ID), nil
		}
		return seen.outcome, nil
	})
}

// isRefusal reports whether a replay was answered as a dead session might be.
func (r judgedRow) isRefusal() bool {
	was, now := httpmsg.Parse(r.Captured.Response), httpmsg.Parse(r.Baseline.Response)
	asksForPassword := func(m httpmsg.Message) bool { return bytes.Contains(m.Readable(), []byte(`type="password"`)) }
	switch status := now.Status(); status / 100 {
	case 3:
		return now.Get("Location") != was.Get("Location")
	case 2:
		return !r.SamePage || asksForPassword(now) && !asksForPassword(was)
	default:
		return status != was.Status() && status != http.StatusBadRequest
	}
}

// hasOneTimeToken reports whether a request that changes state carries a CSRF token, which may have expired though its
// session has not.
func hasOneTimeToken(x httpmsg.Exchange) bool {
	request := httpmsg.Parse(x.Request)
	isToken := func(p httpmsg.Param) bool { return p.Type != httpmsg.InCookie && users.IsCSRF(p.Name) }
	return changesState(x) && (slices.ContainsFunc(slices.Collect(request.Params()), isToken) ||
		slices.ContainsFunc(request.Headers, func(h httpmsg.Header) bool { return users.IsCSRF(h.Name) }))
}
