package builtin

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/internal/httpmsg"
	"belay/internal/store"
	"belay/privacy"
)

type cookieJarArgs struct {
	Domain            string `json:"domain,omitempty"`
	IncludeSubdomains bool   `json:"includeSubdomains,omitempty"`
	ScopeOnly         bool   `json:"scopeOnly,omitempty"`
	IncludeValues     bool   `json:"includeValues,omitempty"`
	page
}

func (e Env) cookieTools() []tools.Tool {
	return []tools.Tool{tools.Define(tools.Definition[cookieJarArgs]{
		Name:        privacy.Fixed("cookie_jar_get"),
		Description: privacy.Fixed("List the newest value of each cookie in the traffic, with its domain, path, expiry and flags."),
		Tier:        gate.Confirm, Source: tools.FromStore,
		Defaults: cookieJarArgs{IncludeSubdomains: true, ScopeOnly: true, page: page{Count: 40}},
		Prepare: func(ctx context.Context, args cookieJarArgs, call *gate.Call) error {
			_, err := e.jarDomain(ctx, args, call.Words.Mode())
			return cmp.Or(err, args.check())
		},
		Run: e.cookieJar,
	})}
}

func (e Env) jarDomain(ctx context.Context, args cookieJarArgs, writtenIn privacy.Mode) (string, error) {
	domain := strings.Trim(strings.ToLower(args.Domain), ". ")
	if target, _, err := httpmsg.SplitURL("https://" + domain[strings.LastIndex("//"+domain, "//"):]); err == nil {
		domain = target.Host
	}
	if domain == "" {
		return "", nil
	}
	return e.Vault.Host(ctx, domain, writtenIn)
}

// A jarEntry is the nth of the cookies that an exchange's response sets or, if none was seen to, that its request carries.
type jarEntry struct {
	httpmsg.JarCookie
	exchange int64
	nth      int
	set      bool
}

func (e Env) cookieJar(ctx context.Context, args cookieJarArgs, run tools.Running) (tools.Output, error) {
	domain, err := e.jarDomain(ctx, args, run.Words.Mode())
	if err != nil {
		return tools.Output{}, err
	}
	query, _, err := e.narrow(ctx, store.Query{HideOutOfScope: args.ScopeOnly}, run.Redactor)
	if err != nil {
		return tools.Output{}, err
	}
	query.NewestFirst = false
	site, jar := httpmsg.Site(domain), cookieJar{}
	// What belay sent was made up, and no browser got the answer.
	for x, err := range e.Store.Exchanges.Each(ctx, query, func(s store.Summary) bool {
		return s.Source != httpmsg.FromBelay && httpmsg.InDomain(s.Target.Host, cmp.Or(site, s.Target.Host))
	}) {
		if err != nil {
			return tools.Output{}, err
		}
		jar.add(x)
	}
	var rows []jarEntry
	for _, entries := range jar {
		rows = append(rows, slices.DeleteFunc(entries, func(c jarEntry) bool { return c.Deleted || !c.isFor(domain, args.IncludeSubdomains, run.Redactor) })...)
	}
	slices.SortFunc(rows, func(a, b jarEntry) int {
		return cmp.Or(cmp.Compare(b.exchange, a.exchange), a.nth-b.nth, cmp.Compare(a.side(), b.side()))
	})
	return pageOf(rows, args.page, func(ctx context.Context, r *privacy.Redactor, c jarEntry) (privacy.Clean, error) {
		x, err := e.redacted(ctx, c.exchange, r)
		return c.render(x, r.Mode() != privacy.Off || args.IncludeValues), err
	}), nil
}

func (c jarEntry) side() string {
	if c.set {
		return "Set-Cookie"
	}
	return "Cookie"
}

// isFor never matches a domain that a custom pattern hides, which would confirm a guess.
func (c jarEntry) isFor(domain string, subdomains bool, r *privacy.Redactor) bool {
	return domain == "" || (r.Mode() == privacy.Strict || r.Host(c.Domain).String() == c.Domain) &&
		(c.GoesTo(domain, c.Path) || subdomains && httpmsg.InDomain(c.Domain, domain))
}

// A cookieJar holds entries by site and name.
type cookieJar map[[2]string][]jarEntry

func (j cookieJar) add(x httpmsg.Exchange) {
	host := strings.ToLower(x.Target.Host)
	site, request := httpmsg.Site(host), httpmsg.Parse(x.Request)
	for nth, s := range cookiesIn(request.Head, "Cookie", x.Partial.Request) {
		name, _, _ := strings.Cut(s.text, "=")
		key := [2]string{site, name}
		if !slices.ContainsFunc(j[key], func(old jarEntry) bool { return old.set && old.GoesTo(host, old.Path) }) {
			j.put(key, jarEntry{httpmsg.JarCookie{Name: name, Domain: host, Path: "/"}, x.ID, nth, false})
		}
	}
	for nth, s := range cookiesIn(httpmsg.Parse(x.Response).Head, "Set-Cookie", x.Partial.Response) {
		if c, ok := httpmsg.ReadSetCookie(s.text, host, request.Path(), x.Time); ok {
			j.put([2]string{site, c.Name}, jarEntry{c, x.ID, nth, true})
		}
	}
}

func (j cookieJar) put(key [2]string, c jarEntry) {
	const most = 200 // of one name; a browser evicts the oldest too
	j[key] = append(slices.DeleteFunc(j[key][max(0, len(j[key])-most):], func(old jarEntry) bool {
		return old.Domain == c.Domain && old.Path == c.Path || !old.set && c.GoesTo(old.Domain, c.Path)
	}), c)
}

type writtenCookie struct {
	text  string
	start int
}

// cookiesIn returns each Set-Cookie value or each pair of the Cookie headers, but none from a line that was cut.
func cookiesIn(head []byte, header string, partial bool) (all []writtenCookie) {
	at := 0
	for line := range strings.Lines(string(head)) {
		start := at + len(header) + 1
		at += len(line)
		name, value, _ := strings.Cut(line, ":")
		if !strings.EqualFold(name, header) || partial && !strings.HasSuffix(line, "\n") {
			continue
		}
		parts := []string{value}
		if header == "Cookie" {
			parts = strings.SplitAfter(value, ";")
		}
		for _, part := range parts {
			if text := strings.Trim(part, "; \t\r\n"); strings.Contains(text, "=") {
				all = append(all, writtenCookie{text, start + strings.Index(part, text)})
			}
			start += len(part)
		}
	}
	return all
}

func (c jarEntry) render(x redacted, withValue bool) privacy.Clean {
	message, verb := x.request, privacy.Fixed(" (never seen set) sent to ")
	if c.set {
		message, verb = x.response, privacy.Fixed(" set by ")
	}
	origin := privacy.Join(verb, x.origin(), privacy.Fixed(" in #"), privacy.Number(c.exchange))
	all := cookiesIn(httpmsg.Parse([]byte(message.String())).Head, c.side(), c.set && x.Partial.Response || !c.set && x.Partial.Request)
	if c.nth >= len(all) {
		return privacy.Join(privacy.Fixed("a hidden cookie"), origin)
	}
	written := all[c.nth]
	pair, attributes, _ := strings.Cut(written.text, ";")
	shown := tools.Clip(message.Slice(written.start, len(pair)), 2*maxLine)
	if !withValue {
		shown = privacy.Join(tools.Clip(message.Slice(written.start, strings.IndexByte(pair, '=')+1), maxLine), privacy.Fixed("(includeValues shows it)"))
	}
	shown = privacy.Join(shown, tools.Clip(message.Slice(written.start+len(pair), len(written.text)-len(pair)), maxLine))
	if c.set && !strings.Contains(strings.ToLower(attributes), "path=") {
		at := pathStart(x.url.String())
		byDefault, _ := httpmsg.ReadSetCookie("n=v", "", string(x.url.Searchable()[at:]), x.Time)
		shown = privacy.Join(shown, privacy.Fixed("; default path "), tools.Clip(x.url.Slice(at, len(byDefault.Path)), maxLine))
	}
	return privacy.Join(shown, privacy.Fixed(";"), origin)
}
