//go:build e2e

package agent_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"belay/agent"
	"belay/agent/events"
	"belay/agent/internal/checks"
	"belay/internal/access"
	"belay/internal/finding"
	"belay/internal/ingest"
	"belay/internal/sitemap"
	"belay/internal/store"
)

// The lab's applications are sound, so every check of every endpoint must leave nothing above low.
func TestChecksOnRealApplications(t *testing.T) {
	for name, browse := range labSessions() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			session := browse(t)
			s := scenario{application: name, session: session, proxy: session.Proxy(), har: session.HAR()}
			e := s.newEngagement(t)
			_, err := ingest.Import(t.Context(), e.Store, bytes.NewReader(s.har), func(warning string) { t.Error("import:", warning) })
			must(t, err)
			_, err = checks.Run(t.Context(), e.Store, store.Query{}, func(checks.Progress) {})
			must(t, err)
			a, err := agent.New(t.Context(), e, agent.Options{})
			must(t, err)
			defer func() { must(t, a.Close()) }()

			before := tallyEndpoints(t, e.Store)
			must(t, a.Chats.Temporary().CheckMatching(t.Context(), "~scope", approving(t)))
			s.checkNothingActed(t, e.Store)
			session.CheckLoggedIn()
			after := tallyEndpoints(t, e.Store)
			t.Log(after)
			if after.Tested*2 < after.Visited || after.Endpoints > before.Endpoints {
				t.Errorf("the map went from %v to %v", before, after)
			}

			must(t, a.Chats.Temporary().Access(t.Context(), "", approving(t)))
			cells, err := e.Store.Access.Cells(t.Context())
			must(t, err)
			for _, row := range slices.CompactFunc(cells, func(a, b access.Cell) bool { return a.Exchange == b.Exchange }) {
				must(t, a.Chats.Temporary().Check(t.Context(), row.Exchange, []string{"anonymous", "identity"}, approving(t)))
			}
			must(t, a.Chats.Temporary().CheckMatching(t.Context(), "POST ~m POST", approving(t)))
			wantNothingAboveLow(t, e.Store)
		})
	}
}

func approving(t *testing.T) func(events.Event) {
	return func(event events.Event) {
		switch event := event.(type) {
		case *events.Card:
			event.Decide(events.Approve)
		case events.Result:
			if !strings.HasPrefix(event.Text, "#") || !strings.Contains(event.Text, "nothing proved") {
				t.Log(event.Text)
			}
		}
	}
}

func tallyEndpoints(t *testing.T, st *store.Store) sitemap.Counts {
	site, err := sitemap.Load(t.Context(), st)
	must(t, err)
	return sitemap.Tally(site.Entries)
}

func wantNothingAboveLow(t *testing.T, st *store.Store) {
	found, err := st.Findings.All(t.Context())
	must(t, err)
	for _, f := range found {
		// These are true: the lab has no TLS, and it gives Redmine's public profiles a field with a national id.
		isTrue := f.CWE == 319 || f.CWE == 306 && strings.Contains(f.Observed, "national id")
		if f.Severity > finding.Low && !isTrue {
			t.Errorf("%s: %s at %s. %s", f.Severity, f.Title, f.Path, f.Observed)
		}
	}
}
