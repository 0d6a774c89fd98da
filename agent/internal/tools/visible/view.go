package visible

import (
	"cmp"
	"context"

	"belay/agent/internal/tools/show"
	"belay/internal/httpmsg"
	"belay/internal/store"
	"belay/privacy"
)

// A View is the store.View that gives a search redacted text. It serves one search, and is not safe for concurrent use.
// It can redact a request line apart from its exchange, because the redactor knows every secret in the store.
type View struct {
	messages

	methods, hosts, users map[string]string
	origins               map[httpmsg.Target]string
}

// NewView returns a view that reads the store under ctx.
func NewView(ctx context.Context, st *store.Store, r *privacy.Redactor) *View {
	return &View{
		messages: messages{ctx: ctx, store: st, redactor: r, sieve: r.NewSieve(), searches: map[searchKey]search{}},
		methods:  map[string]string{}, hosts: map[string]string{}, users: map[string]string{},
		origins: map[httpmsg.Target]string{},
	}
}

func cached[K comparable](cache map[K]string, key K, redact func() privacy.Clean) string {
	text, done := cache[key]
	if !done {
		text = string(redact().Searchable())
		cache[key] = text
	}
	return text
}

// Request reads an exchange and redacts it without its response.
func (v *View) Request(id int64) (show.Redacted, error) {
	x, err := v.store.Exchanges.Get(v.ctx, id)
	x.Response = nil
	return show.Redact(x, v.redactor), err
}

// Host returns an exchange's redacted host.
func (v *View) Host(s store.Summary) (string, error) {
	return cached(v.hosts, s.Target.Host, func() privacy.Clean { return v.redactor.Host(s.Target.Host) }), nil
}

// User returns a user's redacted name.
func (v *View) User(name string) string {
	return cached(v.users, name, func() privacy.Clean { return v.redactor.Text(name) })
}

// Method returns an exchange's redacted method.
func (v *View) Method(s store.Summary) (string, error) {
	if s.Source == httpmsg.FromBelay {
		x, err := v.Request(s.ID)
		return string(x.Method().Searchable()), err
	}
	return cached(v.methods, s.Method, func() privacy.Clean { return v.redactor.Text(s.Method) }), nil
}

// URL returns an exchange's redacted URL.
func (v *View) URL(s store.Summary) (string, error) {
	if !show.RequestLineSuffices(s) {
		x, err := v.Request(s.ID)
		return string(x.URL.Searchable()), err
	}
	origin := cached(v.origins, s.Target, func() privacy.Clean {
		return show.Redact(httpmsg.Exchange{Target: s.Target}, v.redactor).URL
	})
	return origin + string(v.redactor.Text(s.Path).Searchable()), nil
}

// MethodAndURL returns the results of Method and URL.
func (v *View) MethodAndURL(s store.Summary) (method, url string, err error) {
	method, methodErr := v.Method(s)
	url, err = v.URL(s)
	return method, url, cmp.Or(methodErr, err)
}
