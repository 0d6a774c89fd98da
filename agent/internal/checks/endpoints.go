package checks

import (
	"cmp"
	"context"
	"slices"

	"belay/agent/internal/checks/judge"
	"belay/agent/internal/checks/local"
	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/store"
)

// Endpoints names the endpoint of a path as findings do: by the template that the map has learned, and with no secret in it.
type Endpoints struct {
	checker *local.Checker
}

// LoadEndpoints returns the endpoints as the stored traffic shows them now. The result is not for concurrent use.
func LoadEndpoints(context.Context, *store.Store) (Endpoints, error) {
	return Endpoints{checker: local.New()}, nil
}

// Template returns a path's endpoint.
func (e Endpoints) Template(_ httpmsg.Target, path string) string {
	return e.checker.WithoutSecrets(judge.Endpoint(path), path)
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
	if err := cmp.Or(st.Checks.RetireOutdated(ctx), st.Findings.Fold(ctx, e.Template)); err != nil {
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
