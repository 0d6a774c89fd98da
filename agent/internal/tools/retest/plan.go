package retest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"belay/agent/internal/checks/judge"
	"belay/agent/internal/checks/local"
	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/agent/internal/tools/phrase"
	"belay/agent/internal/tools/prepare"
	"belay/agent/internal/tools/swap"
	"belay/internal/access"
	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/scope"
	"belay/internal/users"
)

// A plan says how to read the answers to a call's requests.
type plan struct {
	finding int64
	rows    []row
	tests   []test
	trial   *trial    // if set, it takes the place of rows and tests
	dead    []string  // the users whose sessions are known to be dead
	leftOut []outcome // for what shows the finding, and is not sent
}

// A test is one of the ways in which a finding showed.
type test func(context.Context, *answers) (outcome, error)

// A row is an earlier request that is sent again as its user, and perhaps as others.
type row struct {
	earlier  httpmsg.Exchange
	attempts []attempt // the first is by the earlier request's user
	role     role
}

// A role is what a row is sent for.
type role int

const (
	shows          role = iota // it showed the finding
	siteControl                // it only shows whether the site answers as it did
	sessionControl             // it only shows whether its user's session works
)

// An attempt is one request of a row.
type attempt struct {
	as    string
	index int // in the call's requests
}

// A builder puts the requests of a retest on a call.
type builder struct {
	Family
	source  judge.Source
	swapper *swap.Swapper
	rules   scope.Scope
	call    *gate.Call
	plan    *plan
	refusal error // why the first request that is left out cannot be sent
}

func (f Family) prepare(ctx context.Context, args Args, call *gate.Call) error {
	call.UsesSessions = true
	one, err := f.Traffic.Finding(ctx, args.ID)
	if err != nil {
		return err
	}
	b, err := f.newBuilder(ctx, one, call)
	if err != nil {
		return err
	}
	err = b.addTests(ctx, one)
	switch {
	case errors.Is(err, errNeedsTrial):
		err = b.addTrial(ctx, one)
	case err != nil:
		err = fmt.Errorf("f%d: %w", one.ID, err)
	case len(b.plan.tests) == 0:
		err = b.refusal
	default:
		err = b.complete(ctx, one)
	}
	b.warnOfLeftOut()
	call.Plan = b.plan
	return err
}

// complete adds to the tests of a finding those of its parts, and the controls.
func (b *builder) complete(ctx context.Context, one finding.Finding) error {
	b.warnOfLeftOut()
	if one.Path == "" && one.Source == finding.Check { // any page that shows a setting of the whole host can show its fix
		b.plan.leftOut = nil
	}
	b.addIncluded(ctx, one)
	before, logins := len(b.call.Requests), b.loginsReliedOn()
	if err := errors.Join(b.addSiteControls(ctx), b.addSessionControls(ctx, logins)); err != nil {
		return err
	}
	if added := len(b.call.Requests) - before; added > 0 {
		b.call.Remark("ends with " + phrase.Count(added, "request", "requests") + " to see that the site and the sessions still work")
	}
	b.call.SumUp(phrase.Pace(len(b.call.Requests), b.Sender.Rate()))
	return nil
}

func (b *builder) warnOfLeftOut() {
	for _, o := range b.plan.leftOut {
		b.call.Warn(o.reason)
	}
}

// addIncluded adds the findings that the tester reports as parts of one, since it is fixed only if they all are.
func (b *builder) addIncluded(ctx context.Context, whole finding.Finding) {
	for _, id := range whole.Includes {
		before := len(b.plan.tests)
		b.refusal = nil
		part, err := b.Traffic.Finding(ctx, id)
		if err == nil {
			err = b.addTests(ctx, part)
		}
		if err != nil || len(b.plan.tests) == before {
			b.awaitRetestOf(part)
		}
	}
}

// awaitRetestOf rules out "fixed" for a finding, unless a part of it that cannot be sent with it was fixed when it was last
// retested.
func (b *builder) awaitRetestOf(part finding.Finding) {
	if last := len(part.Retests) - 1; part.ID != 0 && (last < 0 || !part.Retests[last].Fixed) {
		b.plan.leftOut = append(b.plan.leftOut, cannotTell("it includes f%d, which needs a retest of its own", part.ID))
	}
}

func (f Family) newBuilder(ctx context.Context, one finding.Finding, call *gate.Call) (b *builder, err error) {
	b = &builder{Family: f, call: call, plan: &plan{finding: one.ID}}
	b.source, err = judge.NewSource(ctx, f.Store, f.Users, f.Vault)
	if err != nil {
		return nil, err
	}
	b.swapper, err = swap.New(ctx, f.Store, f.Vault, b.source.Roster)
	if err != nil {
		return nil, err
	}
	b.rules, err = f.Scope(ctx)
	return b, err
}

// addTests picks the way to retest a finding by what made it. It adds a test or sets b.refusal, unless it fails.
func (b *builder) addTests(ctx context.Context, one finding.Finding) error {
	before := len(b.plan.tests)
	isPlanned := func() bool { return len(b.plan.tests) > before || b.refusal != nil }
	if one.Source == finding.Check {
		shown, err := b.sentByBelay(ctx, one)
		if err != nil {
			return err
		}
		if isOfAccess(one) && len(shown) > 0 {
			err = b.addAccess(ctx, one, shown)
		}
		switch {
		case err != nil || isPlanned():
		case one.Trial.Check != "" && !one.IsLead:
			err = errNeedsTrial
		default:
			err = b.addLocal(ctx, one)
		}
		if err != nil || isPlanned() {
			return err
		}
	}
	return b.addQuotes(ctx, one)
}

// evidence returns the exchanges of some evidence, each once. It passes over those that are forgotten.
func (b *builder) evidence(ctx context.Context, evidence []finding.Evidence) (all []httpmsg.Exchange) {
	for _, e := range evidence {
		x, _, err := b.Traffic.Exchange(ctx, tools.ExchangeID(e.Exchange))
		if err == nil && !slices.ContainsFunc(all, func(seen httpmsg.Exchange) bool { return seen.ID == x.ID }) {
			all = append(all, x)
		}
	}
	return all
}

// addRow puts an earlier request on the card as its own user and as others, and returns the row's index. If any of those
// cannot be sent, it adds none, says why, and returns -1.
func (b *builder) addRow(ctx context.Context, x httpmsg.Exchange, others ...string) int {
	r, err := b.draftRow(ctx, x, others)
	if err != nil {
		if b.refusal == nil {
			b.refusal = err
		}
		reason, _, _ := strings.Cut(err.Error(), "\n")
		b.plan.leftOut = append(b.plan.leftOut, cannotTell("#%d is left out: %s", x.ID, reason))
		return -1
	}
	b.plan.rows = append(b.plan.rows, r)
	return len(b.plan.rows) - 1
}

// draftRow adds all of a row's requests to the call, or none. The owner's change goes last, as it may delete the record.
func (b *builder) draftRow(ctx context.Context, x httpmsg.Exchange, others []string) (row, error) {
	if err := b.checkSendable(x); err != nil {
		return row{}, err
	}
	r := row{earlier: x, attempts: []attempt{{as: b.userOf(x)}}}
	for _, as := range others {
		r.attempts = append(r.attempts, attempt{as: as})
	}
	order := slices.All(r.attempts)
	if changesState(x) {
		order = slices.Backward(r.attempts)
	}
	before := len(b.call.Requests)
	for i, a := range order {
		r.attempts[i].index = len(b.call.Requests)
		if err := b.addRequest(ctx, x, a.as, i == 0); err != nil {
			b.call.Requests = b.call.Requests[:before]
			return row{}, err
		}
	}
	if changesState(x) {
		b.call.Warn(fmt.Sprintf("#%d may change state each time it is sent", x.ID))
	}
	return r, nil
}

func changesState(x httpmsg.Exchange) bool {
	request, response := httpmsg.Parse(x.Request), httpmsg.Parse(x.Response)
	reads := judge.OnlyReads(request) || slices.Contains([]string{"HEAD", "OPTIONS"}, request.Method())
	path := request.Path()
	if local.IsDownload(path, response.MediaType(), len(response.Body)) && !strings.Contains(path, "_method=") {
		path = ""
	}
	return !reads || local.ReadsLikeAction(path, string(request.Head))
}

func (b *builder) checkSendable(x httpmsg.Exchange) error {
	method := httpmsg.Parse(x.Request).Method()
	session, _ := b.source.Roster.SessionOf(x.ID)
	switch err := prepare.CheckReplayable(x); {
	case err != nil:
		return err
	case x.Stripped:
		return fmt.Errorf("#%d cannot show a fix: %s", x.ID, httpmsg.StrippedRemark)
	case b.rules.CheckRequest(x.Target, x.Request) == scope.Out:
		return gate.OutOfScope(fmt.Sprintf("#%d", x.ID))
	case (changesState(x) || session.Logout == x.ID) && !slices.Contains(b.call.AllowedMethods, method):
		reason := fmt.Sprintf("this %.20s may change state; %s /retest f%d %.20[1]s",
			method, b.call.HowToNameMethod(), b.plan.finding)
		return &gate.BlockedError{Policy: "unsafe_blocked", Reason: reason}
	}
	return nil
}

// userOf returns who made an exchange, under a made-up name if that is not known.
func (b *builder) userOf(x httpmsg.Exchange) string {
	if maker, known := b.source.Roster.MakerOf(x.ID); known {
		return maker.User
	}
	return fmt.Sprintf("the user of #%d", x.ID)
}

func (b *builder) addRequest(ctx context.Context, x httpmsg.Exchange, as string, isOwn bool) error {
	wanted, _, err := b.Preparer.FromCaptured(ctx, x, x.Target, b.Sender.Capabilities())
	if err != nil {
		return err
	}
	wanted.Label = fmt.Sprintf("#%d as it was", x.ID)
	if !isOwn || b.hasNewerCredentials(x) {
		swapped, err := b.swapper.As(ctx, x, as, &wanted)
		if err != nil {
			return err
		}
		b.call.Warn(swapped.Warnings...)
	}
	if as == access.Nobody {
		wanted.Label = fmt.Sprintf("#%d with no login", x.ID)
	} else if newest, err := b.source.Roster.Credentials(as, x.Target, x.Request); err == nil && (!isOwn || b.usesSession(x)) {
		wanted.Label = fmt.Sprintf("#%d as %s", x.ID, b.swapper.Shown(as))
		b.noteIfDead(as, newest.Session)
	}
	return b.Preparer.Add(ctx, b.call, wanted)
}

// usesSession reports whether an exchange relied on a session of a known user. A login does not, and neither does a request
// whose credentials the tester made up, which is then the point of it.
func (b *builder) usesSession(x httpmsg.Exchange) bool {
	session, known := b.source.Roster.SessionOf(x.ID)
	isMadeUp := x.Source.IsTest() && int64(session.ID) == x.ID
	return known && session.Login != x.ID && !isMadeUp && hasCredentials(x)
}

func hasCredentials(x httpmsg.Exchange) bool {
	return slices.ContainsFunc(users.Carried(httpmsg.Parse(x.Request)), func(c users.Credential) bool {
		return !users.IsCSRF(c.Name) && !users.IsPerBrowserCookie(c.Name)
	})
}

func (b *builder) hasNewerCredentials(x httpmsg.Exchange) bool {
	newest, lacking := b.source.Roster.Credentials(b.userOf(x), x.Target, x.Request)
	isNew := func(c users.Credential) bool { return !bytes.Contains(x.Request, []byte(c.Secret)) }
	return b.usesSession(x) && lacking == nil && newest.SameKind && slices.ContainsFunc(newest.Credentials, isNew)
}

func (b *builder) noteIfDead(user string, newest users.Session) {
	if newest.State == users.Dead && !slices.Contains(b.plan.dead, user) {
		b.plan.dead = append(b.plan.dead, user)
		b.call.Warn(fmt.Sprintf("%s's session is dead (%s), so a refusal will prove nothing; /login %[1]s logs in again",
			b.swapper.Shown(user), newest.Why))
	}
}

func urlOf(x httpmsg.Exchange) string { return x.Target.URL(httpmsg.Parse(x.Request).Path()) }
