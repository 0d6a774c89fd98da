package analysis

import (
	"context"
	"errors"
	"slices"
	"strings"

	"belay/agent/internal/tools"
	"belay/agent/internal/tools/show"
	"belay/internal/endpoint"
	"belay/internal/httpmsg"
	"belay/internal/script"
	"belay/internal/store"
	"belay/privacy"
)

// unvisited returns the endpoints that only scripts name, as far as a model may see them.
func (f Family) unvisited(ctx context.Context, query store.Query, r *privacy.Redactor) ([]endpoint.Mentioned, error) {
	mentions, err := f.Store.Checks.Mentions(ctx)
	if err != nil {
		return nil, err
	}
	mentions = endpoint.Unvisited(mentions, func(yield func(endpoint.Request) bool) {
		for s, failure := range f.Store.Exchanges.Summaries(ctx, store.Range{}) {
			err = failure
			if err != nil || !yield(endpoint.Request{Origin: s.Target.URL(""), Path: s.Path}) {
				return
			}
		}
	})
	scripts := redactedScripts{store: f.Store, redactor: r, hides: query.Hides}
	// The model's filter is applied last, or its matches could spell out what is withheld.
	mentions = slices.DeleteFunc(mentions, func(m endpoint.Mention) bool {
		shown, failure := scripts.shows(ctx, m)
		err = errors.Join(err, failure)
		return !shown
	})
	if err != nil {
		return nil, err
	}
	mentions, err = query.FilterMentions(mentions)
	return endpoint.Gather(mentions), err
}

// redactedScripts knows which URL templates are still in a script once the script is redacted. Redacting a template alone
// would not do: what stands around a path in its script may be all that shows it to be a secret, or part of one.
type redactedScripts struct {
	store     *store.Store
	redactor  *privacy.Redactor
	hides     func(store.Summary) bool
	templates map[int64]map[string]bool
}

func (s *redactedScripts) shows(ctx context.Context, m endpoint.Mention) (bool, error) {
	if templates, read := s.templates[m.Script]; read {
		return templates[m.Template], nil
	}
	if s.templates == nil {
		s.templates = map[int64]map[string]bool{}
	}
	s.templates[m.Script] = nil
	x, err := s.store.Exchanges.Get(ctx, m.Script)
	if errors.Is(err, store.ErrNotFound) || err == nil && s.hides != nil && s.hides(store.Summarize(x)) {
		return false, nil
	}
	shown := show.Redact(x, s.redactor)
	x.Request, x.Response = shown.Request.Searchable(), shown.Response.Searchable()
	s.templates[m.Script] = map[string]bool{}
	for _, one := range script.Endpoints(x, func(_, _ string) bool { return true }) {
		s.templates[m.Script][one.Template] = true
	}
	return s.templates[m.Script][m.Template], err
}

func (s *redactedScripts) render(ctx context.Context, m endpoint.Mentioned) (privacy.Clean, error) {
	template := privacy.Fixed("/[withheld]")
	shown, err := s.shows(ctx, m.Mention)
	if shown {
		template = s.redactor.Text(m.Template)
	}
	methods := s.redactor.Text(strings.Join(append(slices.Clip(m.Methods), ""), " "))
	address := privacy.Join(show.Redact(httpmsg.Exchange{Target: m.Target}, s.redactor).URL, template)
	return privacy.Format("%s%s not yet visited; in script #%s",
		methods, tools.Clip(address, show.MaxLine), privacy.Number(m.Script)), err
}
