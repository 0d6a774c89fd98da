package checks

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"sync"

	"belay/agent/internal/checks/judge"
	"belay/agent/internal/checks/local"
	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/sitemap"
	"belay/internal/store"
)

// Endpoints names the endpoint of a path as findings do: by the template that the map has learned, and with no secret in it.
type Endpoints struct {
	siteMap *sitemap.Map
	checker *local.Checker
}

// LoadEndpoints returns the endpoints as the stored traffic shows them now. The result is not for concurrent use.
func LoadEndpoints(ctx context.Context, st *store.Store) (Endpoints, error) {
	siteMap, err := sitemap.Load(ctx, st)
	return Endpoints{siteMap: siteMap, checker: local.New()}, err
}

// Template returns a path's endpoint.
func (e Endpoints) Template(target httpmsg.Target, path string) string {
	return e.checker.WithoutSecrets(judge.Endpoint(e.siteMap.Template(target, path)), path)
}

// posts returns a function that gives a captured POST to an endpoint, or 0.
func (e Endpoints) posts() func(httpmsg.Target, string) int64 {
	byURL := sync.OnceValue(func() map[string]int64 {
		byURL := map[string]int64{}
		for _, entry := range slices.Backward(e.siteMap.Entries) {
			if entry.Method == http.MethodPost && len(entry.Exchanges) > 0 {
				byURL[entry.Target.URL(judge.Endpoint(entry.Template))] = entry.Exchanges[0]
			}
		}
		return byURL
	})
	return func(target httpmsg.Target, template string) int64 { return byURL()[target.URL(template)] }
}

// place moves the findings of one exchange to their endpoints.
func (e Endpoints) place(found []finding.Finding, x httpmsg.Exchange) []finding.Finding {
	var own string
	for i, f := range found {
		switch {
		case f.Path == "":
		case f.Trial.Check != "" && f.Trial.Exchange == 0: // it is about where a form goes
			found[i].Path = e.Template(f.Target, f.Path)
		case own == "":
			own = e.Template(x.Target, httpmsg.Parse(x.Request).Path())
			fallthrough
		default:
			found[i].Path = own
		}
	}
	return found
}

// tidy brings the stored findings in line with the checks and the endpoints of today. Of the fresh ones, it returns those that
// have not turned out to be known.
func (e Endpoints) tidy(ctx context.Context, st *store.Store, fresh []finding.Finding) ([]finding.Finding, error) {
	err := cmp.Or(st.Checks.RetireOutdated(ctx), st.Findings.Fold(ctx, e.Template), st.Findings.FindSubmissions(ctx, e.posts()))
	if err != nil {
		return fresh, err
	}
	var failure error
	fresh = slices.DeleteFunc(fresh, func(f finding.Finding) bool {
		id, err := st.Findings.IDOf(ctx, f.Key)
		failure = cmp.Or(failure, err)
		return id != f.ID
	})
	return fresh, failure
}

// Record stores the findings of an active check or an access test, and returns their ids. Each is keyed by the one path that was
// tested, and is folded with the findings of the same fault at the endpoint's other paths.
func Record(ctx context.Context, st *store.Store, found ...finding.Finding) (ids []int64, err error) {
	if len(found) == 0 {
		return nil, nil
	}
	endpoints, err := LoadEndpoints(ctx, st)
	if err != nil {
		return nil, err
	}
	placed := slices.Clone(found)
	for i, f := range found {
		x, err := st.Exchanges.Get(ctx, store.SampleOf(f))
		if err == nil { // otherwise it has no path, or was just forgotten
			placed[i].Path = endpoints.Template(f.Target, httpmsg.Parse(x.Request).Path())
		}
	}
	ids, _, err = st.Findings.Record(ctx, placed...)
	if err == nil {
		err = st.Findings.Fold(ctx, endpoints.Template)
	}
	for i := 0; i < len(ids) && err == nil; i++ {
		ids[i], err = st.Findings.IDOf(ctx, found[i].Key)
	}
	return ids, err
}
