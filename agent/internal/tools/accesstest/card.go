package accesstest

import (
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"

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
	rate := b.Sender.Rate()
	call.Overview = []string{
		"as " + list(append(b.shown(names), "with no login")),
		fmt.Sprintf("%s, %s", count(len(addresses), "address", "addresses"), count(len(p.steps), "request", "requests")),
		fmt.Sprintf("%g a second, %s; a 429 pauses or stops them", rate, about(float64(len(p.steps))/rate)),
	}
	if p.goesOn {
		call.Overview = append(call.Overview, "goes on with the test that was stopped; /access new starts again")
	}
	if p.waiting > 0 {
		call.Overview = append(call.Overview, fmt.Sprintf("%d more addresses wait for the next card, as one takes %d requests",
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
			what = "a GET that may read like an action"
		}
		call.Warn(fmt.Sprintf("%s may change state (%s), once for each user", count(changing, "address", "addresses"), what))
	}
	if unsendable > 0 {
		call.Remark(count(unsendable, "address", "addresses") + " cannot be sent; the grid says why")
	}
	for _, name := range b.shown(p.dead) {
		call.Warn(fmt.Sprintf("%[1]s's session is dead, so what needs it waits; log in again in the browser, or /login %[1]s", name))
	}
	if userCount == 1 && len(p.dead) == 0 && !p.goesOn {
		call.Warn("there is only one user, so this finds only what needs no login; browse as a second one")
	}
	if p.moreUsers > 0 {
		call.Warn(fmt.Sprintf("%d more users are left out, as a test takes %d; merge some, or pick with ~user", p.moreUsers, maxUsers))
	}
	call.Warn(b.warnings[:min(len(b.warnings), mostWarnings)]...)
	if more := len(b.warnings) - mostWarnings; more > 0 {
		call.Warn(count(more, "more credential or token", "more credentials or tokens") + " could not be swapped")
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
		{l.changing, "that change state"}, {l.acting, "that read like actions"}, {l.cut, "that were cut"},
		{l.alike, fmt.Sprintf("past %d for one endpoint", maxPerEndpoint)},
	} {
		if part.count > 0 {
			parts = append(parts, fmt.Sprint(part.count, " ", part.what))
		}
	}
	return strings.Join(parts, ", ")
}

// list joins words as in "a, b and c".
func list(words []string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " and " + words[len(words)-1]
}

func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprint(n, " ", many)
}

// about says how long a number of seconds is.
func about(seconds float64) string {
	if seconds < 100 {
		return "about " + count(max(1, int(math.Round(seconds))), "second", "seconds")
	}
	return fmt.Sprintf("about %.0f minutes", seconds/60)
}
