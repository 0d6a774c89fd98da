package accesstest

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"belay/agent/internal/tools/phrase"
	"belay/internal/access"
)

// describe sums the plan up for its card.
func (b *builder) describe() {
	p, call := b.plan, b.call
	var names []string
	addresses := map[int64]bool{}
	for _, s := range p.steps {
		addresses[s.exchange] = true
		if s.as != access.Nobody {
			names = appendNew(names, s.as)
		}
	}
	slices.Sort(names)
	call.Overview = []string{
		phrase.Count(len(addresses), "address", "addresses") + ", each as " + phrase.List(append(b.shown(names), "with no login")),
		phrase.Pace(len(p.steps), b.Sender.Rate()),
	}
	if p.goesOn {
		call.Overview = append(call.Overview, "goes on with the test that was stopped; /access new starts again")
	}
	if p.waiting > 0 {
		call.Overview = append(call.Overview, fmt.Sprintf("%d more addresses wait for the next card (at most %d requests each)",
			p.waiting, maxRequests))
	}
	if p.leftOut != (leftOut{}) {
		call.Overview = append(call.Overview, "left out: "+p.leftOut.String())
	}
	b.warn(addresses, len(names))
}

func (b *builder) warn(addresses map[int64]bool, userCount int) {
	const mostWarnings = 4
	p, call := b.plan, b.call
	changing, unsendable := 0, 0
	for _, row := range rowsIn(p.cells) {
		switch c := row[0]; {
		case addresses[c.Exchange] && slices.Contains(call.AllowedMethods, c.Method):
			changing++
		case !p.goesOn && !slices.ContainsFunc(row, func(c access.Cell) bool { return c.Pending }):
			unsendable++
		}
	}
	if changing > 0 {
		what := strings.Join(call.AllowedMethods, " and ")
		if what == http.MethodGet {
			what = "a GET that looks like an action"
		}
		call.Warn(fmt.Sprintf("%s may change state (%s), and will be sent once for each user",
			phrase.Count(changing, "address", "addresses"), what))
	}
	if unsendable > 0 {
		call.Remark(phrase.Count(unsendable, "address", "addresses") + " cannot be sent; the grid says why")
	}
	for _, name := range b.shown(p.dead) {
		call.Warn(fmt.Sprintf("%[1]s's session is dead, so those requests wait; log in again in the browser, or /login %[1]s", name))
	}
	if userCount == 1 && len(p.dead) == 0 && !p.goesOn {
		call.Warn("with only one user, this finds only what is open without a login; browse as a second user")
	}
	if p.moreUsers > 0 {
		call.Warn(fmt.Sprintf("%d more users are left out, as a test takes at most %d; merge some, or pick with ~user",
			p.moreUsers, maxUsers))
	}
	if b.lacking != nil {
		call.Remark(fmt.Sprintf("some requests need a credential (%.100s) that %s never sent, so a refusal of those may prove nothing",
			strings.Join(b.lacked, ", "), strings.Join(b.shown(b.lacking), " or ")))
	}
	call.Warn(b.warnings[:min(len(b.warnings), mostWarnings)]...)
	if more := len(b.warnings) - mostWarnings; more > 0 {
		call.Warn(phrase.Count(more, "more credential or token", "more credentials or tokens") + " could not be swapped")
	}
}

// shown returns users' names for the card. An MCP client may read the card of its call.
func (b *builder) shown(names []string) []string {
	shown := slices.Clone(names)
	for i, name := range names {
		if !b.call.ByTester {
			shown[i] = b.swapper.Shown(name)
		}
	}
	return shown
}

func (l leftOut) String() string {
	var parts []string
	for _, part := range []struct {
		count int
		what  string
	}{
		{l.changing, "that change state"}, {l.acting, "that look like actions"}, {l.cut, "that were captured only in part"},
		{l.alike, fmt.Sprintf("beyond the first %d of their endpoint", maxPerEndpoint)},
	} {
		if part.count > 0 {
			parts = append(parts, fmt.Sprint(part.count, " ", part.what))
		}
	}
	return strings.Join(parts, ", ")
}
