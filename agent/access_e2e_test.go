//go:build e2e

package agent_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"belay/agent"
	"belay/agent/events"
	"belay/config"
	"belay/internal/access"
	"belay/internal/endpoint"
	"belay/internal/engagement"
	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/ingest"
	"belay/internal/lab"
	"belay/internal/lab/django"
	"belay/internal/lab/gitea"
	"belay/internal/lab/redmine"
	"belay/internal/lab/wordpress"
	"belay/internal/store"
)

// labSessions returns, for each of the lab's applications, what starts it and has alice and bob browse it.
func labSessions() map[string]func(testing.TB) *lab.Session {
	return map[string]func(testing.TB) *lab.Session{
		"gitea":     func(t testing.TB) *lab.Session { return gitea.Start(t).Browse() },
		"django":    func(t testing.TB) *lab.Session { return django.Start(t).Browse() },
		"wordpress": func(t testing.TB) *lab.Session { return wordpress.Start(t).Browse() },
		"redmine":   func(t testing.TB) *lab.Session { return redmine.Start(t).Browse() },
	}
}

func TestAccessOnRealApplications(t *testing.T) {
	for name, browse := range labSessions() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			runScenarios(t, name, browse(t))
		})
	}
}

// runScenarios takes one running application through each scenario in turn.
func runScenarios(t *testing.T, name string, session *lab.Session) {
	s := scenario{application: name, session: session, proxy: session.Proxy(), har: session.HAR()}
	t.Run("sound", s.run)
	session.CheckLoggedIn()

	s.truth = session.Plant()
	t.Run("planted", s.run)
	session.CheckLoggedIn()

	session.WithoutFlaw(session.LogOut)
	s.needsLogin = true
	t.Run("expired", s.run) // the capture ends before the logouts
	s.har = session.HAR()
	t.Run("logged-out", s.run)

	session.WithoutFlaw(session.LogInAgain)
	s.har, s.needsLogin = session.HAR(), false
	t.Run("replaced", s.run)
	session.CheckLoggedIn()
}

// A scenario is a running application in one state, and a capture of it.
type scenario struct {
	application string
	session     *lab.Session
	proxy       string
	har         []byte
	truth       lab.Exposure
	needsLogin  bool // no cookie in the capture is valid any more
}

// run imports the capture into a fresh engagement, runs the access test with every card approved, and checks what it leaves.
func (s scenario) run(t *testing.T) {
	e := s.newEngagement(t)
	_, err := ingest.Import(t.Context(), e.Store, bytes.NewReader(s.har), func(warning string) { t.Error("import:", warning) })
	must(t, err)
	s.testAccess(t, e)
}

func (s scenario) testAccess(t *testing.T, e *engagement.Engagement) {
	a, err := agent.New(t.Context(), e, agent.Options{})
	must(t, err)
	defer func() { must(t, a.Close()) }()
	must(t, a.Chats.Temporary().Access(t.Context(), "", func(event events.Event) {
		switch event := event.(type) {
		case *events.Card:
			event.Decide(events.Approve)
		case events.Result:
			if event.Outcome != events.OK {
				t.Errorf("a call ended as %s: %s", event.Outcome, event.Text)
			}
		}
	}))

	cells, err := e.Store.Access.Cells(t.Context())
	must(t, err)
	checkVerdicts(t, cells, s.truth)
	logPlainRule(t, e.Store, cells, s.truth)
	checkFindings(t, e.Store, cells, s.truth)
	checkUsers(t, e)
	s.checkNothingActed(t, e.Store)
}

// newEngagement opens one in a new BELAY_HOME. That is kept under BELAY_LAB_OUT, if it is set, with the capture and the truth.
func (s scenario) newEngagement(t *testing.T) *engagement.Engagement {
	home := t.TempDir()
	if out := os.Getenv("BELAY_LAB_OUT"); out != "" {
		home = filepath.Join(out, s.application+"-"+filepath.Base(t.Name()))
		must(t, os.RemoveAll(home))
		must(t, os.MkdirAll(home, 0o700))
		truth, err := json.MarshalIndent(s.truth, "", " ")
		must(t, err)
		must(t, os.WriteFile(filepath.Join(home, "truth.json"), truth, 0o600))
		must(t, os.WriteFile(filepath.Join(home, "capture.har"), s.har, 0o600))
	}
	const text = `burp = { url = "off", send = "proxy", proxy = %q }
scope = { include = [%q] }
tools = { unsafe = true, rate = 100 }
`
	paths := config.Paths{
		Settings: filepath.Join(home, "config.toml"), MasterKey: filepath.Join(home, "master.key"),
		Engagement: filepath.Join(home, "engagements", "default"),
	}
	must(t, os.WriteFile(paths.Settings, fmt.Appendf(nil, text, s.proxy, s.session.URL), 0o600))
	settings, err := config.Load(paths.Settings)
	must(t, err)
	e, err := engagement.Open(t.Context(), engagement.Options{Name: "default", Settings: settings, Paths: paths})
	must(t, err)
	t.Cleanup(func() { must(t, e.Close()) })
	return e
}

func checkUsers(t *testing.T, e *engagement.Engagement) {
	roster, err := e.Users.Roster(t.Context())
	must(t, err)
	var names []string
	for _, user := range roster.Users() {
		names = append(names, user.Name)
	}
	slices.Sort(names)
	if !slices.Equal(names, []string{"alice", "bob"}) {
		t.Errorf("the users are %q, want alice and bob", names)
	}
}

// checkFindings wants one high finding for each exposed endpoint, and a finding for each address with public personal data.
func checkFindings(t *testing.T, st *store.Store, cells []access.Cell, truth lab.Exposure) {
	findingOf := map[string]int64{} // by the path with its ids folded
	for _, c := range cells {
		if c.Verdict != access.Exposed {
			continue
		}
		f, err := st.Findings.Get(t.Context(), c.Finding)
		if err != nil || f.Severity != finding.High {
			t.Errorf("no high finding for %s", describe(c))
		}
		if strings.Contains(c.Path, "?") {
			continue // a query may choose the endpoint, as WordPress's does
		}
		template := endpoint.Template(c.Path)
		if other, seen := findingOf[template]; seen && other != c.Finding {
			t.Errorf("%s has the findings %d and %d, want one", template, other, c.Finding)
		}
		findingOf[template] = c.Finding
	}
	for _, address := range truth.Public {
		if !slices.ContainsFunc(cells, func(c access.Cell) bool { return c.Path == address && c.Finding != 0 }) {
			t.Errorf("no finding says that %s serves personal data with no login", address)
		}
	}
}

// checkNothingActed wants only reads to have been sent, and logins where those were needed.
func (s scenario) checkNothingActed(t *testing.T, st *store.Store) {
	isSent := func(summary store.Summary) bool { return summary.Source == httpmsg.FromBelay }
	for x, err := range st.Exchanges.Each(t.Context(), store.Query{}, isSent) {
		must(t, err)
		request := httpmsg.Parse(x.Request)
		reads := request.Method() == http.MethodGet && !s.session.Acts(request.Path())
		allowed := reads || s.needsLogin && s.logsIn(request)
		if !allowed {
			t.Errorf("#%d %s %s was sent, which changes state", x.ID, request.Method(), request.Path())
		}
	}
}

// logsIn reports whether a request is a form with one of the users' passwords.
func (s scenario) logsIn(request httpmsg.Message) bool {
	return slices.ContainsFunc([]lab.User{s.session.Alice, s.session.Bob}, func(user lab.User) bool {
		return bytes.Contains(request.Body, []byte("="+url.QueryEscape(user.Password)))
	})
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
