package analysis

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/agent/internal/tools/show"
	"belay/internal/httpmsg"
	"belay/internal/store"
	"belay/privacy"
)

type cookieJarArgs struct {
	Domain            string `json:"domain,omitempty"`
	IncludeSubdomains bool   `json:"includeSubdomains,omitempty"`
	ScopeOnly         bool   `json:"scopeOnly,omitempty"`
	IncludeValues     bool   `json:"includeValues,omitempty"`
	show.Page
}

func (f Family) cookieTool() tools.Tool {
	return tools.Define(tools.Definition[cookieJarArgs]{
		Name:        privacy.Fixed("cookie_jar_get"),
		Description: privacy.Fixed("List the newest value of each cookie in the traffic, with its domain, path, expiry and flags."),
		Tier:        gate.Confirm, WorksOn: tools.OnStore, Effect: tools.ReadsTraffic,
		Defaults: cookieJarArgs{IncludeSubdomains: true, ScopeOnly: true, Page: show.Page{Count: 40}},
		Prepare: func(ctx context.Context, args cookieJarArgs, call *gate.Call) error {
			_, err := f.jarDomain(ctx, args, call.ModelText.Mode())
			return cmp.Or(err, args.Check())
		},
		Run: f.cookieJar,
	})
}

func (f Family) jarDomain(ctx context.Context, args cookieJarArgs, writtenIn privacy.Mode) (string, error) {
	domain := strings.Trim(strings.ToLower(args.Domain), ". ")
	if target, _, err := httpmsg.SplitURL("https://" + domain[strings.LastIndex("//"+domain, "//"):]); err == nil {
		domain = target.Host
	}
	if domain == "" {
		return "", nil
	}
	return f.Vault.Host(ctx, domain, writtenIn)
}

// A jarEntry is a cookie, and the exchange to show it from. It is the nth cookie that the exchange's response sets or,
// if no response was seen to set it, the nth that the exchange's request carries.
type jarEntry struct {
	httpmsg.JarCookie
	exchange int64
	nth      int
	set      bool
}

func (f Family) cookieJar(ctx context.Context, args cookieJarArgs, run tools.Invocation) (tools.Output, error) {
	domain, err := f.jarDomain(ctx, args, run.ModelText.Mode())
	if err != nil {
		return tools.Output{}, err
	}
	query, _, err := f.Traffic.Restrict(ctx, store.Query{HideOutOfScope: args.ScopeOnly}, run.Redactor)
	if err != nil {
		return tools.Output{}, err
	}
	query.NewestFirst = false
	site := httpmsg.Site(domain)
	jar := cookieJar{}
	// belay's and Repeater's requests are left out: their cookies may be made up, and no browser got their responses.
	for x, err := range f.Store.Exchanges.Each(ctx, query, func(s store.Summary) bool {
		return !s.Source.IsTest() && httpmsg.InDomain(s.Target.Host, cmp.Or(site, s.Target.Host))
	}) {
		if err != nil {
			return tools.Output{}, err
		}
		jar.add(x)
	}
	var rows []jarEntry
	for _, entries := range jar {
		for _, c := range entries {
			if !c.Deleted && c.isFor(domain, args.IncludeSubdomains, run.Redactor) {
				rows = append(rows, c)
			}
		}
	}
	slices.SortFunc(rows, func(a, b jarEntry) int {
		return cmp.Or(cmp.Compare(b.exchange, a.exchange), a.nth-b.nth, cmp.Compare(a.header(), b.header()))
	})
	return show.PageOf(rows, args.Page, func(ctx context.Context, r *privacy.Redactor, c jarEntry) (privacy.Clean, error) {
		x, err := show.Load(ctx, f.Store, c.exchange, r)
		return c.render(x, r.Mode() != privacy.Off || args.IncludeValues), err
	}), nil
}

func (c jarEntry) header() string {
	if c.set {
		return "Set-Cookie"
	}
	return "Cookie"
}

// isFor reports whether the cookie goes to a domain. It never matches a domain that a custom pattern hides,
// which would confirm a guess.
func (c jarEntry) isFor(domain string, subdomains bool, r *privacy.Redactor) bool {
	return domain == "" || (r.Mode() == privacy.Strict || r.Host(c.Domain).String() == c.Domain) &&
		(c.GoesTo(domain, c.Path) || subdomains && httpmsg.InDomain(c.Domain, domain))
}

// A cookieJar holds entries by site and name.
type cookieJar map[[2]string][]jarEntry

func (j cookieJar) add(x httpmsg.Exchange) {
	host := strings.ToLower(x.Target.Host)
	site := httpmsg.Site(host)
	request := httpmsg.Parse(x.Request)
	for nth, s := range cookiesIn(request.Head, "Cookie", x.Partial.Request) {
		name, _, _ := strings.Cut(s.text, "=")
		key := [2]string{site, name}
		if !slices.ContainsFunc(j[key], func(old jarEntry) bool { return old.set && old.GoesTo(host, old.Path) }) {
			j.put(key, jarEntry{JarCookie: httpmsg.JarCookie{Name: name, Domain: host, Path: "/"}, exchange: x.ID, nth: nth})
		}
	}
	for nth, s := range cookiesIn(httpmsg.Parse(x.Response).Head, "Set-Cookie", x.Partial.Response) {
		if c, ok := httpmsg.ReadSetCookie(s.text, host, request.Path(), x.Time); ok {
			j.put([2]string{site, c.Name}, jarEntry{JarCookie: c, exchange: x.ID, nth: nth, set: true})
		}
	}
}

func (j cookieJar) put(key [2]string, c jarEntry) {
	const most = 200 // cookies of one name; a browser evicts the oldest too
	j[key] = append(slices.DeleteFunc(j[key][max(0, len(j[key])-most):], func(old jarEntry) bool {
		return old.Domain == c.Domain && old.Path == c.Path || !old.set && c.GoesTo(old.Domain, c.Path)
	}), c)
}

// A writtenCookie is the text of a cookie, and its offset in a message.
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

func (c jarEntry) render(x show.Redacted, withValue bool) privacy.Clean {
	message, partial := x.Request, x.Raw.Partial.Request
	verb := privacy.Fixed(" (never seen set) sent to ")
	if c.set {
		message, partial = x.Response, x.Raw.Partial.Response
		verb = privacy.Fixed(" set by ")
	}
	origin := privacy.Format("%s%s in #%s", verb, x.Origin(), privacy.Number(c.exchange))
	all := cookiesIn(httpmsg.Parse([]byte(message.String())).Head, c.header(), partial)
	if c.nth >= len(all) {
		return privacy.Join(privacy.Fixed("a hidden cookie"), origin)
	}
	written := all[c.nth]
	pair, attributes, _ := strings.Cut(written.text, ";")
	shown := tools.Clip(message.Slice(written.start, len(pair)), 2*show.MaxLine)
	if !withValue {
		name := message.Slice(written.start, strings.IndexByte(pair, '=')+1)
		shown = privacy.Join(tools.Clip(name, show.MaxLine), privacy.Fixed("(includeValues shows it)"))
	}
	shown = privacy.Join(shown, tools.Clip(message.Slice(written.start+len(pair), len(written.text)-len(pair)), show.MaxLine))
	if c.set && !strings.Contains(strings.ToLower(attributes), "path=") {
		at := show.PathStart(x.URL.String())
		byDefault, _ := httpmsg.ReadSetCookie("n=v", "", string(x.URL.Searchable()[at:]), x.Raw.Time)
		shown = privacy.Join(shown, privacy.Fixed("; default path "),
			tools.Clip(x.URL.Slice(at, len(byDefault.Path)), show.MaxLine))
	}
	return privacy.Join(shown, privacy.Fixed(";"), origin)
}
