package align

import (
	"bytes"
	"context"
	"slices"

	"belay/burpapi"
	"belay/internal/httpmsg"
	"belay/internal/match"
	"belay/internal/scope"
)

// A browser seldom asks for somePages different pages of one site by itself, and never for manyPages.
const somePages, manyPages = 3, 10

// marksProject reports whether a row is the tester's own traffic, which another project would not have.
func marksProject(row match.Entry) bool { return row.ExchangeID != 0 && !row.Background }

// scopes are Burp's options as they were stored and as Burp has them now. Either may be nil.
type scopes struct{ before, now []byte }

func (s scopes) changed() bool { return s.now != nil && !bytes.Equal(s.before, s.now) }

// parse gives no rules for options that cannot be read; saving them reports that.
func (s scopes) parse() (before, now scope.Scope) {
	before, _ = scope.FromBurp(s.before)
	now, _ = scope.FromBurp(s.now)
	return before, now
}

// replaced reports whether Burp's scope had includes, and now has only others.
func (s scopes) replaced() bool {
	if !s.changed() {
		return false
	}
	before, now := s.parse()
	includes := now.Rules().Include
	kept := slices.ContainsFunc(before.Rules().Include, func(rule scope.Rule) bool { return slices.Contains(includes, rule) })
	return before.HasIncludes() && now.HasIncludes() && !kept
}

// narrow returns those of the two scopes that name a client. A scope that takes in every host does not.
func (s scopes) narrow() []scope.Scope {
	before, now := s.parse()
	anywhere := httpmsg.Target{Host: "unrelated.invalid", Port: 443, TLS: true}
	return slices.DeleteFunc([]scope.Scope{before, now}, func(rules scope.Scope) bool {
		return !rules.HasIncludes() || rules.Check(anywhere, "/") == scope.In
	})
}

// clues are what one row of Burp's says about its project.
type clues struct {
	site    string // empty for a row with no request
	inScope bool
}

func cluesOf(x httpmsg.Exchange, scopes []scope.Scope) clues {
	path := httpmsg.Parse(x.Request).Path()
	inScope := slices.ContainsFunc(scopes, func(rules scope.Scope) bool {
		return rules.Check(x.Target, path) == scope.In || x.Guessed && rules.Check(x.Target.OtherScheme(), path) == scope.In
	})
	return clues{site: httpmsg.Site(x.Target.Host), inScope: inScope}
}

// evidence is what a whole history says about whether it is the project that was pulled before.
// Only answered rows count as survivors, since the same requests fail in every project. A cookie proves nothing:
// a browser's plugin sends the same one in every project.
type evidence struct {
	scopes scopes

	anyKnown  bool // some row is a known one, of whatever kind
	inScope   bool // a survivor is in scope
	mostPages int  // of one site, among the survivors that are not background
	siteGone  bool // a site that the tester visited has no survivor
	newSite   bool // a new row goes to a site that no known row did
	newPage   bool // a new row goes to another page of a known site
}

func (e evidence) sameProject() bool {
	switch {
	case e.inScope || e.mostPages >= manyPages:
		return true
	case !e.anyKnown || e.scopes.replaced():
		return false
	case !e.siteGone:
		return true
	case e.mostPages == 0 || e.newSite || e.scopes.changed():
		return false
	}
	// The survivors may yet be background of a kind that belay does not know.
	return e.newPage || e.mostPages >= somePages
}

func gatherEvidence(ctx context.Context, history burpapi.History, s scopes, a *alignment) (evidence, error) {
	e := evidence{scopes: s}
	pages := map[string]map[int64]bool{} // of each site with a survivor
	var fresh []listedRow
	for _, row := range a.listed {
		e.anyKnown = e.anyKnown || row.match != isNew
		if row.match == isNew && !row.Background && row.clues.site != "" {
			fresh = append(fresh, row)
		}
		if !a.survives(row) {
			continue
		}
		e.inScope = e.inScope || row.clues.inScope
		if site := row.clues.site; !row.Background {
			if pages[site] == nil {
				pages[site] = map[int64]bool{}
			}
			pages[site][pageOf(row)] = true
			e.mostPages = max(e.mostPages, len(pages[site]))
		}
	}
	if e.inScope {
		return e, nil
	}
	gone, err := sitesOfDeleted(ctx, history, a)
	for site := range gone {
		e.siteGone = e.siteGone || pages[site] == nil
	}
	for _, row := range fresh {
		site := row.clues.site
		e.newSite = e.newSite || pages[site] == nil && !gone[site]
		e.newPage = e.newPage || !pages[site][pageOf(row)]
	}
	return e, err
}

func pageOf(row listedRow) int64 { return row.Request & (routeBits | hostBits) }

// sitesOfDeleted returns the sites of the tester's rows that Burp no longer has. Of a forgotten row
// only a hash of the host is left. Unless a survivor shares that hash, the row counts as the site "".
func sitesOfDeleted(ctx context.Context, history burpapi.History, a *alignment) (map[string]bool, error) {
	var deleted []match.Entry
	exchanges, survivingHosts := map[int64]bool{}, map[int64]bool{}
	for i, row := range a.known {
		switch {
		case !marksProject(row):
		case a.taken[i]:
			survivingHosts[row.Request&hostBits] = true
		default:
			deleted = append(deleted, row)
			exchanges[row.ExchangeID] = true
		}
	}
	hosts, err := history.Hosts(ctx, exchanges)
	sites := map[string]bool{}
	for _, row := range deleted {
		if host, stored := hosts[row.ExchangeID]; stored {
			sites[httpmsg.Site(host)] = true
		} else if !survivingHosts[row.Request&hostBits] {
			sites[""] = true
		}
	}
	return sites, err
}
