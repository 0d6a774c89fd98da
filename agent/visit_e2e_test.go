//go:build e2e

package agent

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"belay/internal/httpmsg"
	"belay/internal/lab"
	"belay/internal/lab/django"
	"belay/internal/lab/gitea"
	"belay/internal/lab/redmine"
	"belay/internal/lab/wordpress"
	"belay/internal/sitemap"
)

// Each application must accept the request that belay proposes for a form, with its token, and most of those for its links.
func TestVisitsOnRealApplications(t *testing.T) {
	for name, app := range map[string]struct {
		browse func(*testing.T) *lab.Session
		page   string // that alice opens, and whose form goes to action
		action string
	}{
		"gitea": {func(t *testing.T) *lab.Session { return gitea.Start(t).Browse() },
			"/user/settings/appearance", "/user/settings/appearance/language"},
		"django": {func(t *testing.T) *lab.Session { return django.Start(t).Browse() },
			"/admin/auth/group/add/", "/admin/auth/group/add/"},
		"wordpress": {func(t *testing.T) *lab.Session { return wordpress.Start(t).Browse() },
			"/wp-admin/options-media.php", "/wp-admin/options.php"},
		"redmine": {func(t *testing.T) *lab.Session { return redmine.Start(t).Browse() }, "/groups/new", "/groups"},
	} {
		t.Run(name, func(t *testing.T) {
			session := app.browse(t)
			session.AsAlice.Browser.Get(app.page)
			r := rigAtLab(t, session.Site)
			r.importLab(session.Site)
			answer := func(e sitemap.Entry) int {
				rec := r.visit(e, approveCard)
				if rec.err != nil || len(rec.cards) != 1 {
					t.Fatalf("%s %s: %v, %+v", e.Method, e.Template, rec.err, rec.results)
				}
				wantNotIn(t, rec.cards[0].Requests[0].Masked, session.Alice.Password, session.Bob.Password)
				x := r.lastExchange()
				status := httpmsg.Parse(x.Response).Status()
				t.Logf("%d %s %s: %s", status, e.Source, e.Template, httpmsg.Parse(x.Request).Line)
				return status
			}
			entries := r.entries()
			form := slices.IndexFunc(entries, func(e sitemap.Entry) bool { return e.Method == http.MethodPost && e.Template == app.action })
			if status := answer(entries[form]); status >= http.StatusBadRequest {
				t.Errorf("the form is refused:\n%s", r.lastExchange().Request)
			}
			tried, served := map[sitemap.Source]int{}, 0
			for _, e := range entries {
				if e.Method == http.MethodGet && !e.Visited() && tried[e.Source] < 30 && !strings.Contains(e.Template, "logout") {
					tried[e.Source]++
					if answer(e) < http.StatusBadRequest {
						served++
					}
				}
			}
			if all := tried["link"] + tried["form"] + tried["openapi"] + tried["script"]; all == 0 || 2*served < all {
				t.Errorf("%d of %v were served", served, tried)
			}
			if after := r.entries(); len(after) < len(entries) || sitemap.Tally(after).Visited <= sitemap.Tally(entries).Visited+served/2 {
				t.Errorf("before: %s; after: %s", sitemap.Tally(entries), sitemap.Tally(after))
			}
		})
	}
}
