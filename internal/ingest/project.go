package ingest

import (
	"bytes"
	"context"
	"slices"

	"belay/internal/httpmsg"
	"belay/internal/scope"
	"belay/internal/store"
)

// So many different pages of one site are more than a browser asks for by itself.
const somePages, manyPages = 3, 10

// marksProject reports whether a row is the tester's own traffic, which another project would not have.
func marksProject(row store.BurpRow) bool { return row.Exchange != 0 && !row.Background }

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

// narrow returns those of the two scopes that name a client, as one that takes in every host does not.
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
	summary := store.Summarize(x)
	return clues{
		site:    httpmsg.Site(x.Target.Host),
		inScope: slices.ContainsFunc(scopes, func(rules scope.Scope) bool { return summary.Verdict(rules) == scope.In }),
	}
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

func (p *pull) gatherEvidence(ctx context.Context, a *alignment) (evidence, error) {
	e := evidence{scopes: p.scopes}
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
	gone, err := p.sitesOfDeleted(ctx, a)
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

// survives reports whether a listed row is a known exchange by more than its request.
func (a *alignment) survives(row listedRow) bool {
	if row.match == isNew {
		return false
	}
	known := a.known[row.match]
	return known.Exchange != 0 && (known.Settled() || row.Settled() && identical(known, row.BurpRow))
}

// sitesOfDeleted returns the sites of the tester's rows that Burp no longer has. Of a forgotten
// one only a hash of the host is left; unless a survivor shares that, it counts as the site "".
func (p *pull) sitesOfDeleted(ctx context.Context, a *alignment) (map[string]bool, error) {
	deleted, survivingHosts := map[int64]store.BurpRow{}, map[int64]bool{}
	for i, row := range a.known {
		switch {
		case !marksProject(row):
		case a.taken[i]:
			survivingHosts[row.Request&hostBits] = true
		default:
			deleted[row.Exchange] = row
		}
	}
	sites := map[string]bool{}
	for summary, err := range p.store.Exchanges.Summaries(ctx, store.Range{}) {
		if err != nil {
			return nil, err
		}
		if _, found := deleted[summary.ID]; found {
			sites[httpmsg.Site(summary.Target.Host)] = true
			delete(deleted, summary.ID)
		}
	}
	for _, row := range deleted {
		if !survivingHosts[row.Request&hostBits] {
			sites[""] = true
		}
	}
	return sites, nil
}
