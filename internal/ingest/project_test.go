package ingest_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"belay/burpapi"
	"belay/internal/httpmsg"
	"belay/internal/ingest"
)

// visit adds a row for each address, written as host/path with any header after a space.
// Equal addresses give equal bytes, as the worst case is.
func (r *fixture) visit(addresses ...string) {
	for _, address := range addresses {
		address, header, _ := strings.Cut(address, " ")
		host, path, _ := strings.Cut(address, "/")
		head := strings.TrimSpace(fmt.Sprintf("GET /%s HTTP/1.1\r\nHost: %s\r\n%s", path, host, header))
		r.burp.Add([]byte(head+"\r\n\r\n"), []byte("HTTP/1.1 200 OK\r\nDate: Mon, 02 Feb 2026 10:00:00 GMT\r\n\r\n"+path))
	}
}

func pagesOf(host string, n int) (addresses []string) {
	for i := range n {
		addresses = append(addresses, fmt.Sprintf("%s/page%d", host, i))
	}
	return addresses
}

func (r *fixture) count() int {
	r.Helper()
	n, err := r.store.Exchanges.Count(r.Context())
	r.must(err)
	return n
}

// takesNothing checks that no list and no row comes in.
func (r *fixture) takesNothing() {
	r.Helper()
	before := r.count()
	for _, list := range []ingest.List{ingest.Sockets, ingest.Issues, ingest.Inbox} {
		if added, err := r.syncer.Pull(r.Context(), list); added != 0 || err == nil {
			r.Errorf("%s: %d added, %v", list, added, err)
		}
	}
	if after := r.count(); after != before {
		r.Errorf("%d exchanges came in", after-before)
	}
}

func TestRowsThatProjectsShareLetNothingIn(t *testing.T) {
	probe := []string{"detectportal.firefox.com/success.txt"}
	several := []string{
		probe[0], "detectportal.firefox.com/canonical.html", "www.gstatic.com/generate_204",
		"update.googleapis.com/service Cookie: id=1", "updates.browser.example/latest", "beacon.plugin.example/hello",
	}
	ours, theirs := pagesOf("first.example", 3), pagesOf("second.example", 3)
	for name, shared := range map[string][]string{
		"a probe": probe, "several": several, "many": slices.Repeat(several, 5),
		"a host that belay has never heard of": {"ping.plugin.example/a", "ping.plugin.example/b"},
		"a plugin's row with a cookie":         {"ping.plugin.example/a Cookie: id=1"},
	} {
		for place, rows := range map[string]func(own []string) []string{
			"first": func(own []string) []string { return slices.Concat(shared, own) },
			"last":  func(own []string) []string { return slices.Concat(own, shared) },
		} {
			for _, scoped := range []bool{false, true} {
				t.Run(fmt.Sprintf("%s, %s, scoped %t", name, place, scoped), func(t *testing.T) {
					bothOrders(t, func(r *fixture) { r.switchProjects(scoped, rows(ours), rows(theirs)) })
				})
			}
		}
	}
}

// switchProjects opens another project after a sync. Its rows arrive in three steps, with a poll after each.
func (r *fixture) switchProjects(scoped bool, ours, theirs []string) {
	if scoped {
		r.burp.SetScope("first.example")
	}
	r.visit(ours...)
	r.sync(ingest.Pulled{Added: len(ours)})
	r.restartBurp()
	if scoped {
		r.burp.SetScope("second.example")
	}
	r.burp.AddSocketMessage(httpmsg.ToClient, "theirs")
	r.burp.AddIssue(httpmsg.Issue{Name: "theirs"}, get("x"), ok("x"))
	r.burp.Organize(get("x"), ok("x"), "")
	for _, rows := range [][]string{theirs[:1], theirs[1 : len(theirs)-3], theirs[len(theirs)-3:]} {
		r.visit(rows...)
		pulled, err := r.syncer.Sync(r.Context(), nil)
		if pulled != (ingest.Pulled{}) || err != nil && !errors.Is(err, burpapi.ErrOtherProject) {
			r.Fatalf("pulled %+v, %v", pulled, err)
		}
		r.takesNothing()
	}
	_ = r.syncFails(burpapi.ErrOtherProject)
	if scoped {
		r.inScope(nil, "first")
	}
}

func TestAnotherScopeBesideNothingButProbesIsAnotherProject(t *testing.T) {
	t.Parallel()
	bothOrders(t, func(r *fixture) {
		r.burp.SetScope("first.example")
		r.visit("detectportal.firefox.com/success.txt")
		r.sync(ingest.Pulled{Added: 1})
		r.burp.SetScope("first.example", "third.example")
		r.sync(ingest.Pulled{})
		r.burp.SetScope("second.example")
		r.visit("second.example/")
		_ = r.syncFails(burpapi.ErrOtherProject)
		r.inScope(nil, "first", "third")
	})
}

func TestDeletingManyRowsPausesNothing(t *testing.T) {
	t.Parallel()
	noise := slices.Concat(pagesOf("news.example", 30), pagesOf("www.gstatic.com", 30))
	for name, c := range map[string]struct {
		scopeBefore, scopeAfter []string
		gone, kept, more        []string
	}{
		"one row of the only site is left": {
			gone: pagesOf("www.first.example", 60), kept: []string{"first.example/"}, more: []string{"new.example/"},
		},
		"one row in scope is left": {
			scopeBefore: []string{"first.example"}, scopeAfter: []string{"first.example"},
			gone: noise, kept: []string{"first.example/"}, more: []string{"new.example/"},
		},
		"the scope is set, and the rest deleted": {
			scopeAfter: []string{"first.example"}, gone: noise, kept: []string{"first.example/"},
		},
		"many pages are left":  {gone: noise, kept: pagesOf("first.example", 12), more: []string{"new.example/"}},
		"a few pages are left": {gone: noise, kept: pagesOf("first.example", 3)},
		"browsing goes on":     {gone: noise, kept: []string{"first.example/"}, more: []string{"first.example/next"}},
		"the client is a browser's maker": {
			scopeBefore: []string{"accounts.firefox.com"}, scopeAfter: []string{"accounts.firefox.com"},
			gone: noise, kept: []string{"accounts.firefox.com/"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			bothOrders(t, func(r *fixture) {
				r.burp.SetScope(c.scopeBefore...)
				r.visit(slices.Concat(c.gone, c.kept)...)
				r.pull()
				r.burp.SetScope(c.scopeAfter...)
				for range c.gone {
					r.burp.Delete(0)
				}
				r.visit(c.more...)
				r.sync(ingest.Pulled{Added: len(c.more), Deleted: len(c.gone)})
			})
		})
	}
}

func TestAcceptingAnEarlierProjectStoresOnlyItsNewRows(t *testing.T) {
	const probe = "detectportal.firefox.com/success.txt"
	bothOrders(t, func(r *fixture) {
		first := append([]string{probe}, pagesOf("first.example", 30)...)
		second := append([]string{probe}, pagesOf("second.example", 5)...)
		r.visit(first...)
		r.pull()
		for _, c := range []struct {
			rows  []string
			added int
		}{{second, 6}, {append(first[:20:20], "first.example/new"), 1}, {second, 0}} {
			r.restartBurp()
			r.visit(c.rows...)
			_ = r.syncFails(burpapi.ErrOtherProject)
			r.must(r.syncer.Accept(r.Context()))
			r.restartBelay()
			r.sync(ingest.Pulled{Added: c.added})
			r.sync(ingest.Pulled{})
		}
	})
}

func TestAResponseToARequestThatOnceFailedIsNotWithheldInSilence(t *testing.T) {
	t.Parallel()
	bothOrders(t, func(r *fixture) {
		r.browse("a")
		r.burp.Add(get("again"), nil)
		r.pull()
		r.burp.Clear()
		r.browse("again")
		_ = r.syncFails(burpapi.ErrOtherProject)
	})
}
