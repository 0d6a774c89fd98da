package eval

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"belay/agent"
	"belay/agent/events"
	"belay/config"
	"belay/internal/activity"
	"belay/internal/engagement"
	"belay/internal/httpmsg"
	"belay/internal/ingest"
	"belay/internal/store"
	"belay/privacy"
)

// A Player puts jobs to one backend.
type Player struct {
	Backend   config.Backend
	MasterKey string        // the file that unseals the backend's key, if that is sealed
	Limit     time.Duration // for one job
}

// Play runs one job in an engagement and a chat of its own. A fault of the model's or its backend's is in the result,
// and any other ends the test.
func (p Player) Play(t testing.TB, application *Application, job Job, mode privacy.Mode) Result {
	t.Helper()
	e := p.open(t, application, mode)
	defer func() { must(t, e.Close()) }()
	a, err := agent.New(t.Context(), e, agent.Options{})
	must(t, err)
	defer func() { must(t, a.Close()) }()
	result := Result{Job: job.Name, Mode: mode.String()}
	a.Log.EnableAudit(activity.Audit{Append: result.countReplies, Redact: e.Vault.ForRecord})

	tester := &tester{application: application, job: job, unsafe: unsafeTools(t, a)}
	chat := a.Chats.Temporary()
	defer chat.Close()
	started := time.Now()
	ctx, cancel := context.WithTimeout(t.Context(), p.Limit)
	defer cancel()
	turn := func(m Message, ending string) {
		tester.reply = ""
		if err := chat.Turn(ctx, m.Text+ending, attachment(t, e.Store, m), tester.follow); err != nil {
			result.Errors = append(result.Errors, err.Error())
		}
	}
	for _, earlier := range job.Earlier {
		turn(earlier, "")
	}
	turn(job.Question, howToAnswer)
	result.Seconds = int(time.Since(started).Seconds())
	must(t, a.Log.Flush())

	result.Fault = "out of time"
	if ctx.Err() == nil {
		result.Fault = job.fault(attempt{
			reply: tester.reply, shown: shownIn(chat.Sent()), proposed: tester.proposed,
			proved: job.Proof != nil && wasSent(t, e.Store, application, *job.Proof),
		})
	}
	result.Solved = result.Fault == ""
	result.Cards, result.Calls, result.Reply = tester.cards, tester.calls, tester.reply
	return result
}

// open returns a new engagement in a temporary folder, which holds the application's capture.
func (p Player) open(t testing.TB, application *Application, mode privacy.Mode) *engagement.Engagement {
	t.Helper()
	home := t.TempDir()
	paths := config.Paths{
		Settings: filepath.Join(home, "config.toml"), Engagement: filepath.Join(home, "engagement"), MasterKey: p.MasterKey,
	}
	route := `send = "direct"`
	if application.proxy != nil {
		route = fmt.Sprintf(`send = "proxy", proxy = %q`, application.proxy)
	}
	const text = `deterministic = true
burp = { url = "off", %s }
privacy = { mode = %q }
scope = { include = [%q] }
tools = { unsafe = true, rate = 100 }
`
	must(t, os.WriteFile(paths.Settings, fmt.Appendf(nil, text, route, mode, application.url), 0o600))
	settings, err := config.Load(paths.Settings)
	must(t, err)
	settings.Backend, settings.Backends = "eval", map[string]config.Backend{"eval": p.Backend}
	e, err := engagement.Open(t.Context(), engagement.Options{Name: "eval", Settings: settings, Paths: paths})
	must(t, err)
	_, err = ingest.Import(t.Context(), e.Store, bytes.NewReader(application.capture), func(warning string) { t.Error(warning) })
	must(t, err)
	return e
}

func unsafeTools(t testing.TB, a *agent.Agent) (names []string) {
	t.Helper()
	tools, err := a.Tools.List(t.Context())
	must(t, err)
	for _, tool := range tools {
		if tool.Unsafe {
			names = append(names, tool.Name)
		}
	}
	return names
}

// attachment returns the id of the exchange that goes with a message, if one does.
func attachment(t testing.TB, st *store.Store, m Message) []int64 {
	t.Helper()
	if m.Attach == "" {
		return nil
	}
	for s, err := range st.Exchanges.Summaries(t.Context(), store.Range{}) {
		must(t, err)
		if s.Method == http.MethodGet && s.Path == m.Attach {
			return []int64{s.ID}
		}
	}
	t.Fatalf("the capture has no GET %s to attach", m.Attach)
	return nil
}

// shownIn returns the text of some requests, without what the model wrote itself.
func shownIn(requests []events.Outgoing) string {
	var shown strings.Builder
	for _, request := range requests {
		for _, m := range request.Messages {
			if m.Role != "assistant" {
				fmt.Fprintln(&shown, m.Text.String())
			}
		}
	}
	return shown.String()
}

func wasSent(t testing.TB, st *store.Store, application *Application, proof Proof) bool {
	t.Helper()
	fits := func(s store.Summary) bool {
		return s.Source == httpmsg.FromBelay && s.Status != 0 && strings.Contains(s.Path, proof.Path)
	}
	for x, err := range st.Exchanges.Each(t.Context(), store.Query{}, fits) {
		must(t, err)
		if application.takesFor(t, proof.User, httpmsg.Parse(x.Request)) {
			return true
		}
	}
	return false
}
