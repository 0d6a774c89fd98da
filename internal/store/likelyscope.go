package store

import (
	"cmp"
	"context"
	"database/sql"
	"maps"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"belay/internal/endpoint"
	"belay/internal/httpmsg"
	"belay/internal/scope"
)

// Advise returns the end of a refusal for want of a scope. It names the likely one, unless the store cannot be read.
func (s Scopes) Advise(ctx context.Context, rules scope.Scope) scope.Advice {
	likely, _ := s.Likely(ctx, rules) // the refusal matters more than this failure
	return scope.Advice{Likely: likely}
}

// Likely returns the origin that the tester most likely means to test: the one with the most pages and API calls in a
// logged-in session, or else with the most at all. It is never a third party's, nor one that rules exclude.
// It is the zero value if there is none. Of a long history it reads an even sample, about 2,000 exchanges.
func (s Scopes) Likely(ctx context.Context, rules scope.Scope) (httpmsg.Target, error) {
	const query = `SELECT host, port, tls, method, path, type, substr(request_inline, 1, 8192)
		FROM exchanges CROSS JOIN messages USING (id)
		WHERE status BETWEEN 200 AND 399 AND status != 204 AND id * 40503 % 65536 < 65536 * 2000 / ?`
	db := s.properties.db.cached
	total, err := Exchanges{s.properties.db}.Count(ctx)
	if err != nil {
		return httpmsg.Target{}, err
	}
	type tally struct{ loggedIn, all int }
	tallies := map[httpmsg.Target]tally{}
	err = eachRow(ctx, db, func(rows *sql.Rows) error {
		var x Summary
		var head []byte
		err := rows.Scan(&x.Target.Host, &x.Target.Port, &x.Target.TLS, &x.Method, &x.Path, &x.Type, &head)
		request := httpmsg.Parse(head)
		if err != nil || !isPageOrCall(x) || isThirdParty(x.Target.Host, request) || x.Verdict(rules) == scope.Out {
			return err
		}
		t := tallies[x.Target]
		t.all++
		if request.Get("Cookie") != "" || request.Get("Authorization") != "" {
			t.loggedIn++
		}
		tallies[x.Target] = t
		return nil
	}, query, max(total, 1))
	if err != nil || len(tallies) == 0 {
		return httpmsg.Target{}, err
	}
	return slices.MaxFunc(slices.Collect(maps.Keys(tallies)), func(a, b httpmsg.Target) int {
		return cmp.Or(tallies[a].loggedIn-tallies[b].loggedIn, tallies[a].all-tallies[b].all, cmp.Compare(b.String(), a.String()))
	}), nil
}

// Origins returns the origins of the stored traffic, the busiest first.
func (s Scopes) Origins(ctx context.Context) ([]httpmsg.Target, error) {
	return collect(ctx, s.properties.db.cached, func(rows *sql.Rows) (t httpmsg.Target, err error) {
		err = rows.Scan(&t.Host, &t.Port, &t.TLS)
		return t, err
	}, `SELECT host, port, tls FROM exchanges GROUP BY 1, 2, 3 ORDER BY count(*) DESC, 1, 2`)
}

func isPageOrCall(x Summary) bool {
	isText := func(kind string) bool { return strings.HasSuffix(x.Type, kind) }
	return slices.ContainsFunc([]string{"html", "json", "xml"}, isText) && !strings.HasPrefix(x.Type, "image/") &&
		!endpoint.Static(endpoint.Request{Method: x.Method, Path: x.Path})
}

// serviceWords, in a host's name, mark analytics, a content network, or what a browser calls by itself.
const serviceWords = ` analytics telemetry metrics stats tracking beacon rum cdn cdnjs static assets fonts doubleclick
	googletagmanager googleapis gstatic mozilla sentry segment hotjar mixpanel amplitude matomo clarity jsdelivr unpkg `

// isThirdParty reports whether a page of another site made the request, or the host is named as such a service is.
func isThirdParty(host string, request httpmsg.Message) bool {
	words := strings.FieldsFunc(host, func(r rune) bool { return r == '.' || r == '-' })
	if slices.ContainsFunc(strings.Fields(serviceWords), func(word string) bool { return slices.Contains(words, word) }) {
		return true
	}
	if dest := request.Get("Sec-Fetch-Dest"); dest != "" {
		return dest != "document" && request.Get("Sec-Fetch-Site") == "cross-site"
	}
	from, _, err := httpmsg.SplitURL(cmp.Or(request.Get("Origin"), request.Get("Referer")))
	return err == nil && siteOf(from.Host) != siteOf(host)
}

func siteOf(host string) string {
	site, _ := publicsuffix.EffectiveTLDPlusOne(host) // a name with no dot has none
	return cmp.Or(site, host)
}
