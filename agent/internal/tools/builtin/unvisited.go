package builtin

import (
	"context"
	"errors"
	"slices"
	"strings"

	"belay/agent/internal/checks/script"
	"belay/agent/internal/tools"
	"belay/internal/endpoint"
	"belay/internal/httpmsg"
	"belay/internal/store"
	"belay/privacy"
)

// unvisited returns the endpoints that only scripts name, as far as a model may see them.
func (l *lens) unvisited(query store.Query) ([]endpoint.Mentioned, error) {
	mentions, err := l.store.Checks.Mentions(l.ctx)
	if err != nil {
		return nil, err
	}
	mentions = endpoint.Unvisited(mentions, func(yield func(endpoint.Request) bool) {
		for s, failure := range l.store.Exchanges.Summaries(l.ctx, store.Range{}) {
			if err = failure; err != nil || !yield(endpoint.Request{Origin: s.Target.URL(""), Path: s.Path}) {
				return
			}
		}
	})
	scripts := scriptView{store: l.store, r: l.r, hides: query.Hides}
	// The filter comes last, or it could spell out what is withheld.
	mentions = slices.DeleteFunc(mentions, func(m endpoint.Mention) bool {
		shown, failure := scripts.shows(l.ctx, m)
		err = errors.Join(err, failure)
		return !shown
	})
	if err != nil {
		return nil, err
	}
	mentions, err = query.FilterMentions(mentions)
	return endpoint.Gather(mentions), err
}

// A scriptView knows which templates are still there once their script is redacted.
// A path alone would not do: it may be a secret, or part of one, only by what stands around it.
type scriptView struct {
	store     *store.Store
	r         *privacy.Redactor
	hides     func(store.Summary) bool
	templates map[int64]map[string]bool
}

func (v *scriptView) shows(ctx context.Context, m endpoint.Mention) (bool, error) {
	if templates, read := v.templates[m.Script]; read {
		return templates[m.Template], nil
	}
	if v.templates == nil {
		v.templates = map[int64]map[string]bool{}
	}
	v.templates[m.Script] = nil
	x, err := v.store.Exchanges.Get(ctx, m.Script)
	if errors.Is(err, store.ErrNotFound) || err == nil && v.hides != nil && v.hides(store.Summarize(x)) {
		return false, nil
	}
	shown := redact(x, v.r)
	x.Request, x.Response = shown.request.Searchable(), shown.response.Searchable()
	v.templates[m.Script] = script.Templates(x)
	return v.templates[m.Script][m.Template], err
}

func (v *scriptView) render(ctx context.Context, m endpoint.Mentioned) (privacy.Clean, error) {
	template := privacy.Fixed("/[withheld]")
	shown, err := v.shows(ctx, m.Mention)
	if shown {
		template = v.r.Text(m.Template)
	}
	methods := v.r.Text(strings.Join(append(slices.Clip(m.Methods), ""), " "))
	address := privacy.Join(redact(httpmsg.Exchange{Target: m.Target}, v.r).url, template)
	return privacy.Join(methods, tools.Clip(address, maxLine), privacy.Fixed(" not yet visited; in script #"), privacy.Number(m.Script)), err
}
