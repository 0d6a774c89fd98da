package retest

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"belay/agent/internal/checks/judge"
	"belay/agent/internal/tools"
	"belay/internal/access"
	"belay/internal/endpoint"
	"belay/internal/httpmsg"
	"belay/internal/lazyregexp"
	"belay/internal/store"
)

// Of a user's newest exchanges, the few that are likeliest to need a login serve as controls.
const (
	controlsEach   = 2
	mostCandidates = 60
	mostLookedAt   = 2000
	largestControl = 1 << 20
)

// A login is one kind of a user's credentials on one host. A cookie that works says nothing about a token.
type login struct {
	user, kind string
	target     httpmsg.Target
}

func loginOf(user string, x httpmsg.Exchange) login {
	return login{user: user, kind: judge.KindOf(x), target: x.Target}
}

func (b *builder) loginsReliedOn() (needed []login) {
	for _, r := range b.plan.rows {
		for i, a := range r.attempts {
			sent := b.call.Requests[a.index]
			l := loginOf(a.as, httpmsg.Exchange{Target: sent.Target, Request: []byte(sent.Bytes)})
			isNeeded := i > 0 && a.as != access.Nobody || i == 0 && b.usesSession(r.earlier)
			if isNeeded && !slices.Contains(needed, l) {
				needed = append(needed, l)
			}
		}
	}
	return needed
}

// addSessionControls adds, for each login, reads of that user's own, both with it and with no login.
// They go last, so that a session which they show to work has worked all along.
func (b *builder) addSessionControls(ctx context.Context, needed []login) error {
	for _, l := range needed {
		controls, err := b.controlsFor(ctx, l)
		if err != nil {
			return err
		}
		for _, x := range controls {
			if r, err := b.draftRow(ctx, x, []string{access.Nobody}); err == nil { // the retest can do without
				r.role = sessionControl
				b.plan.rows = append(b.plan.rows, r)
			}
		}
	}
	return nil
}

var accountPath = lazyregexp.New(`(?i)/(?:me|user|account|profile|settings|dashboard|notifications|my)\b`)

func (b *builder) controlsFor(ctx context.Context, l login) ([]httpmsg.Exchange, error) {
	var candidates []httpmsg.Exchange
	promise := map[int64]int{}
	seen, lookedAt := map[string]bool{}, 0
	for id := range b.source.Roster.NewestOf(l.user) {
		lookedAt++
		if lookedAt > mostLookedAt || len(candidates) == mostCandidates {
			break
		}
		s, err := b.Traffic.Summary(ctx, tools.ExchangeID(id))
		if err != nil || s.Target != l.target || !isPlainRead(s) || seen[endpoint.Template(s.Path)] {
			continue
		}
		x, err := b.Store.Exchanges.Get(ctx, id)
		if err != nil {
			return nil, err
		}
		if loginOf(l.user, x) != l || !b.canBeControl(x) {
			continue
		}
		seen[endpoint.Template(s.Path)] = true
		candidates = append(candidates, x)
		if accountPath().MatchString(s.Path) {
			promise[id]++
		}
		if bytes.Contains(httpmsg.Parse(x.Response).Readable(), []byte(l.user)) {
			promise[id] += 2
		}
	}
	slices.SortStableFunc(candidates, func(a, b httpmsg.Exchange) int { return cmp.Compare(promise[b.ID], promise[a.ID]) })
	return candidates[:min(len(candidates), controlsEach)], ctx.Err()
}

func (b *builder) canBeControl(x httpmsg.Exchange) bool {
	isRetested := slices.ContainsFunc(b.plan.rows, func(r row) bool { return r.role == shows && urlOf(r.earlier) == urlOf(x) })
	return !isRetested && !changesState(x) && b.checkSendable(x) == nil
}

// isPlainRead reports whether the user's own browser or program read a page or a record.
func isPlainRead(s store.Summary) bool {
	return s.Method == http.MethodGet && s.Status == http.StatusOK && !s.Source.IsTest() && s.Size <= largestControl &&
		!judge.IsStatic(s) && (s.Type == "text/html" || strings.Contains(s.Type, "json"))
}
