package retest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"

	"belay/agent/internal/checks/judge"
	"belay/agent/internal/checks/local"
	"belay/agent/internal/tools"
	"belay/internal/access"
	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/store"
	"belay/internal/users"
)

// mostAddresses keeps the card of a finding that shows at many addresses within bounds.
const mostAddresses = 50

// isOfAccess reports whether a check's finding has one of the CWEs that package judge gives.
func isOfAccess(one finding.Finding) bool { return slices.Contains([]int{639, 306, 359}, one.CWE) }

// sentByBelay returns the requests of belay's own that show a finding, the oldest first. There are none for a local check's.
func (b *builder) sentByBelay(ctx context.Context, one finding.Finding) (sent []httpmsg.Exchange, err error) {
	ids, err := b.Store.Findings.Exchanges(ctx, one.ID)
	for _, id := range ids {
		if s, hidden := b.Traffic.Summary(ctx, tools.ExchangeID(id)); hidden != nil || s.Source != httpmsg.FromBelay {
			continue
		}
		x, err := b.Store.Exchanges.Get(ctx, id)
		if err != nil {
			return nil, err
		}
		sent = append(sent, x)
	}
	return sent, errors.Join(err, ctx.Err())
}

// An exposure is one address at which a test of access found a fault.
type exposure struct {
	url   string
	users []string                    // who it was sent as, in the order of the first time; not access.Nobody
	sent  map[string]httpmsg.Exchange // the newest request as each user, and as access.Nobody
}

// exposuresIn sorts the requests of tests of access by their address.
func (b *builder) exposuresIn(sent []httpmsg.Exchange) (all []*exposure) {
	byAddress := map[string]*exposure{}
	for _, x := range sent {
		address := addressOf(x)
		if byAddress[address] == nil {
			byAddress[address] = &exposure{url: urlOf(x), sent: map[string]httpmsg.Exchange{}}
			all = append(all, byAddress[address])
		}
		e, as := byAddress[address], access.Nobody
		if _, known := b.source.Roster.MakerOf(x.ID); known || hasCredentials(x) {
			as = b.userOf(x)
		}
		if as != access.Nobody && !slices.Contains(e.users, as) {
			e.users = append(e.users, as)
		}
		e.sent[as] = x
	}
	return all
}

// addressOf returns what the copies of one request have in common, whoever they were sent as.
func addressOf(x httpmsg.Exchange) string {
	request := httpmsg.Parse(x.Request)
	bare, _, _ := strings.Cut(request.Path(), "?")
	parts := []string{request.Method(), x.Target.URL(bare)}
	carried := users.Carried(request)
	for p := range request.Params() {
		isCredential := slices.ContainsFunc(carried, func(c users.Credential) bool { return c.Name == p.Name })
		if p.Type != httpmsg.InCookie && !isCredential && !users.IsCSRF(p.Name) {
			parts = append(parts, p.Name, p.Value)
		}
	}
	return fmt.Sprintf("%q", parts)
}

// addAccess sends the request at each address of a finding as its owner, as those who got it, and with no login.
func (b *builder) addAccess(ctx context.Context, one finding.Finding, sent []httpmsg.Exchange) error {
	exposures := b.exposuresIn(sent)
	browsed, err := b.browsed(ctx, exposures)
	if err != nil {
		return err
	}
	for _, e := range exposures {
		if len(e.users) == 0 {
			continue
		}
		// The owner is the one who browsed there. If several did, it is the one whose request was sent first.
		owner := e.users[max(0, slices.IndexFunc(e.users, func(user string) bool { return browsed[[2]string{user, e.url}] }))]
		suspects, err := b.suspects(ctx, one, e, owner)
		switch {
		case err != nil:
			return err
		case len(suspects) == 0:
		case len(b.plan.rows) == mostAddresses:
			b.plan.leftOut = append(b.plan.leftOut, cannotTell("only %d of its addresses are sent; /access tests them all", mostAddresses))
			return nil
		default:
			b.addExposure(ctx, e, owner, suspects)
		}
	}
	return nil
}

// browsed returns each user and URL of an exposure that the user's own browser was served.
func (b *builder) browsed(ctx context.Context, exposures []*exposure) (map[[2]string]bool, error) {
	wanted, served := map[string]bool{}, map[[2]string]bool{}
	for _, e := range exposures {
		wanted[e.url] = true
	}
	for x, err := range b.Store.Exchanges.Summaries(ctx, store.Range{}) {
		if err != nil {
			return nil, err
		}
		if !x.Source.IsTest() && x.Status != 0 && x.Status < 400 && wanted[x.URL()] {
			served[[2]string{b.source.Roster.NameOfMaker(x.ID), x.URL()}] = true
		}
	}
	return served, nil
}

// suspects returns who got an address and should not have. It leaves out access that the tester has since marked as expected.
func (b *builder) suspects(ctx context.Context, one finding.Finding, e *exposure, owner string) (suspects []string, err error) {
	candidates := e.users
	if one.CWE != 639 {
		candidates = []string{access.Nobody}
	}
	for _, as := range candidates {
		expected, err := b.Store.Access.IsExpected(ctx, cellOf(e.sent[owner], owner, as))
		if err != nil {
			return nil, err
		}
		if _, known := b.source.Roster.User(as); (known || as == access.Nobody) && as != owner && !expected {
			suspects = append(suspects, as)
		}
	}
	return suspects, nil
}

func (b *builder) addExposure(ctx context.Context, e *exposure, owner string, suspects []string) {
	others := slices.Clone(suspects)
	if !slices.Contains(others, access.Nobody) {
		others = append(others, access.Nobody)
	}
	index := b.addRow(ctx, e.sent[owner], others...)
	for i := 0; i < len(suspects) && index >= 0; i++ {
		b.plan.tests = append(b.plan.tests, func(ctx context.Context, a *answers) (outcome, error) {
			r := a.rows[index]
			if !r.wasSent() {
				return cannotTell("#%d was not sent again as everyone", e.sent[owner].ID), nil
			}
			o := a.readAccess(r, i, e.sent[suspects[i]])
			if doubt, has := a.doubtOfOutage(r); has && o.verdict == undecided {
				return doubt, nil
			}
			if o.verdict == stillThere && !r.isServedAsCaptured() { // everybody gets a maintenance page, too
				if doubt, has := a.doubtOfSite(r); has && isServedAsBefore(r.Others[i].Exchange, r.Baseline.Exchange) {
					return doubt, nil
				}
			}
			if o.verdict != fixed || httpmsg.Parse(r.Others[i].Response).Status()/100 != 2 {
				return o, nil
			}
			return a.confirmByEarlierAnswers(ctx, e, owner, suspects[i], o)
		})
	}
}

// readAccess returns what the verdict on one of a row's other users means for the finding.
func (a *answers) readAccess(r judgedRow, i int, earlier httpmsg.Exchange) outcome {
	at, judged := r.Others[i], r.outcomes[i]
	// An answer that was served before and has merely lost its personal data is no longer a fault, though it is public.
	isCleaned := at.As == access.Nobody && judged.Leak == nil && httpmsg.Parse(earlier.Response).Status()/100 == 2
	switch {
	case at.As == access.Nobody && isFile(earlier) && isGone(at.Exchange) && isGone(r.Baseline.Exchange):
		if doubt, has := a.doubtOfSite(r); has {
			return doubt
		}
		return decided(fixed, at.ID, "#%d no longer gets the file that #%d got with no login", at.ID, earlier.ID)
	case judged.Verdict == access.Exposed, judged.Verdict == access.Public && !isCleaned:
		return decided(stillThere, at.ID, "#%d: %s", at.ID, judged.Reason)
	case judged.Verdict == access.Unsure && r.SamePage && isServedAsBefore(at.Exchange, earlier):
		return decided(stillThere, at.ID, "#%d: %s gets exactly what #%d got", at.ID, at.As, earlier.ID)
	case judged.Verdict == access.Shared:
		return cannotTell("#%d is served, and now seems meant: %s", at.ID, judged.Reason)
	case judged.Verdict == access.Unsure || judged.Verdict == access.Skipped:
		return cannotTell("#%d: %s", at.ID, judged.Reason)
	}
	for _, x := range []httpmsg.Exchange{r.Baseline.Exchange, at.Exchange} {
		if doubt, has := doubtOfAnswer(x); has {
			return doubt
		}
	}
	status := httpmsg.Parse(r.Baseline.Response).Status()
	if status >= 400 || r.isRefusal() && status/100 == 3 && changesState(r.Captured) {
		return cannotTell("the owner's own request #%d got %d, so the refusal proves nothing", r.Baseline.ID, status)
	}
	if doubt, has := a.doubtOfSession(r.Captured, at, true); has {
		return doubt
	}
	if doubt, has := a.doubtOfSite(r); has {
		return doubt
	}
	return decided(fixed, at.ID, "#%d: %s, while %s is still served (#%d)", at.ID, judged.Reason, r.Baseline.As, r.Baseline.ID)
}

// isFile reports whether an exchange was served a file that stands alone. A record, even as a file, may be gone while its
// siblings are as open as it was.
func isFile(x httpmsg.Exchange) bool {
	address, response := httpmsg.Parse(x.Request).Path(), httpmsg.Parse(x.Response)
	isRecord := strings.ContainsAny(judge.Endpoint(address), "{0123456789") || strings.Contains(address, "?") ||
		response.MediaType() == "text/html" || strings.Contains(response.MediaType(), "json")
	return response.Status()/100 == 2 && (path.Ext(address) != "" && !isRecord || len(local.New().ExposedFiles(x)) > 0)
}

func isGone(x httpmsg.Exchange) bool {
	return slices.Contains([]int{http.StatusForbidden, http.StatusNotFound, http.StatusGone}, httpmsg.Parse(x.Response).Status())
}

func isServedAsBefore(again, earlier httpmsg.Exchange) bool {
	now, was := httpmsg.Parse(again.Response), httpmsg.Parse(earlier.Response)
	return now.Status()/100 == 2 && now.Status() == was.Status() && bytes.Equal(now.Readable(), was.Readable())
}

// confirmByEarlierAnswers believes that a served answer is harmless only if the same judge finds the fault in the earlier one.
// The whole access test had more evidence than a retest has.
func (a *answers) confirmByEarlierAnswers(ctx context.Context, e *exposure, owner, suspect string, o outcome) (outcome, error) {
	earlier := row{earlier: e.sent[owner], attempts: []attempt{{as: owner}}}
	ids := []int64{e.sent[owner].ID}
	for _, as := range slices.Sorted(maps.Keys(e.sent)) {
		if as == suspect || as == access.Nobody {
			earlier.attempts, ids = append(earlier.attempts, attempt{as: as, index: len(ids)}), append(ids, e.sent[as].ID)
		}
	}
	judged, err := judgeRows(ctx, a.source, []row{earlier}, ids)
	if err != nil {
		return outcome{}, err
	}
	if slices.ContainsFunc(judged[0].outcomes, func(o judge.Outcome) bool { return o.Verdict == access.Exposed || o.Leak != nil }) {
		return o, nil
	}
	return cannotTell("#%d is served, and only a whole access test can judge it; run /access", o.exchange), nil
}
