package analysis

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"belay/agent/internal/tools"
	"belay/agent/internal/tools/show"
	"belay/internal/httpmsg"
	"belay/internal/sitemap"
	"belay/internal/sitemap/mention"
	"belay/internal/store"
	"belay/privacy"
)

// redactedSources knows which endpoints a response still names once it is redacted. Redacting a template alone would not do:
// what stands around a path in its script or its page may be all that shows it to be a secret, or part of one.
type redactedSources struct {
	store    *store.Store
	redactor *privacy.Redactor
	hides    func(store.Summary) bool
	mentions map[int64][]mention.Mention
}

func (s *redactedSources) find(ctx context.Context, m sitemap.Mention) (found mention.Mention, shown bool, err error) {
	if s.mentions == nil {
		s.mentions = map[int64][]mention.Mention{}
	}
	among, read := s.mentions[m.Exchange]
	if !read {
		among, err = s.read(ctx, m.Exchange)
		s.mentions[m.Exchange] = among
	}
	found, shown = m.Find(among)
	return found, shown, err
}

func (s *redactedSources) read(ctx context.Context, id int64) ([]mention.Mention, error) {
	x, err := s.store.Exchanges.Get(ctx, id)
	// The tester has imported a definition for this engagement, whichever server it names.
	isHidden := err == nil && s.hides != nil && x.Source != httpmsg.FromDefinition && s.hides(store.Summarize(x))
	if isHidden || errors.Is(err, store.ErrNotFound) {
		return nil, nil
	}
	shown := show.Redact(x, s.redactor)
	x.Request, x.Response = shown.Request.Searchable(), shown.Response.Searchable()
	return mention.In(x, func(_, _ string) bool { return true }), err // the hosts may be aliases
}

func (s *redactedSources) render(ctx context.Context, e sitemap.Entry) (privacy.Clean, error) {
	r := s.redactor
	address := privacy.Fixed("/[withheld]")
	found, shown, err := s.find(ctx, e.Mention)
	if shown {
		address = r.Text(oneLine(e.Template + " " + e.Operation))
	}
	if e.Target.Host != "" {
		address = privacy.Join(show.Redact(httpmsg.Exchange{Target: e.Target}, r).URL, address)
	}
	var names []string
	for _, in := range found.Inputs {
		if in.In != "path" && len(names) <= maxListed && !slices.Contains(names, in.Name) {
			names = append(names, in.Name)
		}
	}
	var fields privacy.Clean
	if names != nil {
		fields = privacy.Format("; fields:%s", listOf(names, func(name string) privacy.Clean {
			return tools.Clip(r.Text(oneLine(name)), longestName)
		}))
	}
	return privacy.Format("%s %s not yet visited; in %s #%s%s", r.Text(cmp.Or(e.Method, "?")), tools.Clip(address, show.MaxLine),
		r.Text(string(e.Source)), privacy.Number(e.Mention.Exchange), fields), err
}
