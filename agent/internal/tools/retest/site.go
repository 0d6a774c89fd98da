package retest

import (
	"bytes"
	"context"
	"slices"

	"belay/agent/internal/tools"
	"belay/internal/endpoint"
	"belay/internal/httpmsg"
	"belay/internal/store"
	"belay/internal/users"
)

// addSiteControls adds, for each host of the retest, other pages that were captured there. A maintenance page or a block page
// has none of a site's faults, and only such a control tells it from a fix.
func (b *builder) addSiteControls(ctx context.Context) error {
	done := map[httpmsg.Target]bool{}
	for _, retested := range slices.Clone(b.plan.rows) {
		if done[retested.earlier.Target] {
			continue
		}
		done[retested.earlier.Target] = true
		pages, err := b.pagesAround(ctx, retested.earlier)
		if err != nil {
			return err
		}
		for _, x := range controlsAmong(pages) {
			if r, err := b.draftRow(ctx, x, nil); err == nil { // the judging says so if it lacks one
				r.role = siteControl
				b.plan.rows = append(b.plan.rows, r)
			}
		}
	}
	return nil
}

// pagesAround returns pages of an exchange's host that were captured about when it was. The newest pages would not do, since
// they may be of the very outage that is to be noticed.
func (b *builder) pagesAround(ctx context.Context, shown httpmsg.Exchange) (pages []httpmsg.Exchange, err error) {
	seen := map[string]bool{}
	for _, direction := range []store.Range{{From: shown.ID, NewestFirst: true}, {From: shown.ID}} {
		lookedAt := 0
		for s, err := range b.Store.Exchanges.Summaries(ctx, direction) {
			if err != nil {
				return nil, err
			}
			lookedAt++
			if lookedAt > mostLookedAt || len(pages) == mostCandidates {
				break
			}
			if s.Target != shown.Target || !isPlainRead(s) || s.Size == 0 || seen[endpoint.Template(s.Path)] {
				continue
			}
			x, _, hidden := b.Traffic.Exchange(ctx, tools.ExchangeID(s.ID))
			if hidden == nil && b.canBeControl(x) && !b.needsDeadSession(x) {
				seen[endpoint.Template(s.Path)] = true
				pages = append(pages, x)
			}
		}
	}
	return pages, ctx.Err()
}

func (b *builder) needsDeadSession(x httpmsg.Exchange) bool {
	newest, err := b.source.Roster.Credentials(b.userOf(x), x.Target, x.Request)
	return b.usesSession(x) && err == nil && newest.Session.State == users.Dead
}

// controlsAmong picks the first few pages, with one that needed no login if there is one, as it outlives every session.
func controlsAmong(pages []httpmsg.Exchange) []httpmsg.Exchange {
	if public := slices.IndexFunc(pages, func(x httpmsg.Exchange) bool { return !hasCredentials(x) }); public > 0 {
		pages[0], pages[public] = pages[public], pages[0]
	}
	return pages[:min(len(pages), controlsEach)]
}

// doubtOfSite says why the host of a row may not be answering as it did. It reports false if a page shows that it is.
func (a *answers) doubtOfSite(retested judgedRow) (outcome, bool) {
	again := retested.Baseline.Exchange
	var works bool
	var changed *judgedRow
	for i, r := range a.rows {
		switch {
		case !r.wasSent() || r.Captured.Target != again.Target:
		case r.role != shows && !retested.isServedAsCaptured() && r.hasTurnedInto(again):
			return cannotTell("#%d and #%d ask for different pages and get the same, which may be a maintenance or block page",
				again.ID, r.Baseline.ID), true
		case r.isServedAsCaptured():
			works = works || r.role != sessionControl || r.LoggedIn // a session's control may be of the outage itself
		case r.role == siteControl:
			changed = &a.rows[i]
		}
	}
	switch {
	case works:
		return outcome{}, false
	case changed != nil:
		return cannotTell("another page, #%d, is not what it was in #%d either; the site may be down or blocking you",
			changed.Baseline.ID, changed.Captured.ID), true
	}
	return cannotTell("nothing shows that the site of #%d still works; browse another of its pages", again.ID), true
}

// doubtOfOutage is doubtOfSite where a page that needs no login was among the controls, so that no dead session is to blame.
func (a *answers) doubtOfOutage(retested judgedRow) (outcome, bool) {
	hasFailedInPublic := func(r judgedRow) bool {
		return r.role == siteControl && r.Captured.Target == retested.Captured.Target && !hasCredentials(r.Captured) &&
			!r.isServedAsCaptured()
	}
	doubt, has := a.doubtOfSite(retested)
	return doubt, has && slices.ContainsFunc(a.rows, hasFailedInPublic)
}

// isServedAsCaptured reports whether a row's own user still gets the page that was captured.
func (r judgedRow) isServedAsCaptured() bool {
	return httpmsg.Parse(r.Baseline.Response).Status()/100 == 2 && r.isSameKind()
}

// isSameKind reports whether a row's own user gets the kind of answer that was captured. An error must also have the same
// words, since a block page may have any status.
func (r judgedRow) isSameKind() bool {
	was, now := httpmsg.Parse(r.Captured.Response), httpmsg.Parse(r.Baseline.Response)
	if now.Status() != was.Status() || now.MediaType() != was.MediaType() || r.isRefusal() {
		return false
	}
	steady := func(m httpmsg.Message) []byte { return changeable().ReplaceAll(m.Readable(), nil) }
	return now.Status() < 400 || bytes.Equal(steady(now), steady(was))
}

// hasTurnedInto reports whether a row is served something new, which is what another address was served too.
func (r judgedRow) hasTurnedInto(other httpmsg.Exchange) bool {
	return isServedAsBefore(r.Baseline.Exchange, other) && !isServedAsBefore(r.Baseline.Exchange, r.Captured)
}
