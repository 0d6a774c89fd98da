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
			entries := r.entries()
			if r.statusOfVisit(r.entry(http.MethodPost, app.action), session) >= http.StatusBadRequest {
				t.Errorf("the form is refused:\n%s", r.lastExchange().Request)
			}
			const most = 30
			unvisited := slices.DeleteFunc(slices.Clone(entries), func(e sitemap.Entry) bool {
				return e.Method != http.MethodGet || e.Visited() || strings.Contains(e.Template, "logout")
			})
			unvisited = unvisited[:min(len(unvisited), most)]
			served := 0
			for _, e := range unvisited {
				if r.statusOfVisit(e, session) < http.StatusBadRequest {
					served++
				}
			}
			before, after := sitemap.Tally(entries), sitemap.Tally(r.entries())
			if served == 0 || 4*served < 3*len(unvisited) || after.Visited < before.Visited+served {
				t.Errorf("%d of %d were served; before: %s; after: %s", served, len(unvisited), before, after)
			}
		})
	}
}

func (r *rig) statusOfVisit(e sitemap.Entry, session *lab.Session) int {
	rec := r.visit(e, approveCard)
	if rec.err != nil || len(rec.cards) != 1 {
		r.Fatalf("%s %s: %v, %+v", e.Method, e.Template, rec.err, rec.results)
	}
	for _, secret := range session.Truth.Secrets {
		if strings.Contains(rec.cards[0].Requests[0].Masked, secret.Value) {
			r.Errorf("the card for %s shows a secret", e.Template)
		}
	}
	status := httpmsg.Parse(r.lastExchange().Response).Status()
	r.Logf("%d %s %s", status, e.Source, e.Template)
	return status
}
