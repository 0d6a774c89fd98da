package builtin

import (
	"context"
	"strings"
	"unicode"

	"belay/internal/httpmsg"
	"belay/internal/store"
	"belay/privacy"
)

// A lens is the store.View of a model, or it could guess a secret letter by letter.
// It can redact a request line apart from its exchange, as the redactor knows every secret in the store.
type lens struct {
	ctx   context.Context
	store *store.Store
	r     *privacy.Redactor

	methods, hosts map[string]string
	origins        map[httpmsg.Target]string
}

// visible selects every exchange that the scope does not hide from tools.
func (e Env) visible(ctx context.Context) (store.Query, error) {
	rules, err := e.Scope(ctx)
	return store.Query{Scope: rules, HideOutOfScope: e.Settings.ScopeOnly}, err
}

// narrow makes a query see what a model may see, newest first.
func (e Env) narrow(ctx context.Context, q store.Query, r *privacy.Redactor) (_ store.Query, l *lens, err error) {
	l = &lens{ctx, e.Store, r, map[string]string{}, map[string]string{}, map[httpmsg.Target]string{}}
	q.View, q.NewestFirst, q.HideOutOfScope = l, true, q.HideOutOfScope || e.Settings.ScopeOnly
	q.Scope, err = e.Scope(ctx)
	if err != nil {
		return q, l, err
	}
	return q, l, q.CheckScope()
}

func cached[K comparable](cache map[K]string, key K, redact func() privacy.Clean) string {
	text, done := cache[key]
	if !done {
		text = string(redact().Searchable())
		cache[key] = text
	}
	return text
}

// standsAlone is false where the request line may be a model's own text, or end in half a secret, or be no text.
func standsAlone(s store.Summary) bool {
	odd := func(r rune) bool { return r < ' ' || r == unicode.ReplacementChar }
	return s.Source != httpmsg.FromBelay && !s.Partial.Request && !strings.ContainsFunc(s.Path, odd)
}

// request redacts an exchange without its response.
func (l *lens) request(id int64) (redacted, error) {
	x, err := l.store.Exchanges.Get(l.ctx, id)
	x.Response = nil
	return redact(x, l.r), err
}

func (l *lens) Host(s store.Summary) (string, error) {
	return cached(l.hosts, s.Target.Host, func() privacy.Clean { return l.r.Host(s.Target.Host) }), nil
}

func (l *lens) Method(s store.Summary) (string, error) {
	if s.Source == httpmsg.FromBelay {
		x, err := l.request(s.ID)
		return string(x.method().Searchable()), err
	}
	return cached(l.methods, s.Method, func() privacy.Clean { return l.r.Text(s.Method) }), nil
}

func (l *lens) URL(s store.Summary) (string, error) {
	if !standsAlone(s) {
		x, err := l.request(s.ID)
		return string(x.url.Searchable()), err
	}
	origin := cached(l.origins, s.Target, func() privacy.Clean { return redact(httpmsg.Exchange{Target: s.Target}, l.r).url })
	return origin + string(l.r.Text(s.Path).Searchable()), nil
}

func (l *lens) Messages(x httpmsg.Exchange) (request, response []byte) {
	shown := redact(x, l.r)
	return shown.request.Searchable(), shown.response.Searchable()
}

// found is one page of a search.
type found struct {
	rows   []store.Summary
	offset int
	more   bool
}

func (e Env) find(ctx context.Context, query store.Query, p page, r *privacy.Redactor) (found, error) {
	query, _, err := e.narrow(ctx, query, r)
	if err != nil {
		return found{}, err
	}
	f := found{offset: p.Offset}
	for summary, err := range e.index.Newest(ctx, query, p.Offset) {
		if err != nil || !f.add(summary, p) {
			return f, err
		}
	}
	return f, nil
}

// add takes one more row, unless the page is full.
func (f *found) add(s store.Summary, p page) bool {
	if f.more = len(f.rows) == min(p.Count, maxRows); !f.more {
		f.rows = append(f.rows, s)
	}
	return !f.more
}
