package findings

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"belay/config"
	"belay/internal/engagement"
	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/store"
	"belay/tui/internal/ui"
	"belay/tui/internal/ui/uitest"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// engagementWith has one exchange, and some findings that a model has made of it.
func engagementWith(t testing.TB, count int) *engagement.Engagement {
	st, err := store.Open(t.Context(), t.TempDir())
	check(t, err)
	t.Cleanup(func() { _ = st.Close() })
	shop := httpmsg.Target{Host: "shop.example", Port: 443, TLS: true}
	id, err := st.Exchanges.Add(t.Context(), httpmsg.Exchange{
		Target: shop, Request: []byte("GET /orders/7 HTTP/1.1\r\n\r\n"),
		Response: []byte("HTTP/1.1 200 OK\r\n\r\n" + `{"owner":"bob"}`),
	})
	check(t, err)
	found := make([]finding.Finding, count)
	for i := range found {
		found[i] = finding.Finding{
			Key: fmt.Sprint(i), Title: "Open order", Severity: finding.High - finding.Severity(i%4), Source: finding.Model,
			Target: shop, Path: fmt.Sprint("/orders/", i), Supposed: strings.Repeat("It may be open. ", 20), Steps: []string{"Ask."},
			Evidence: []finding.Evidence{{Exchange: id, Part: finding.Request}},
		}
	}
	_, _, err = st.Findings.Record(t.Context(), found...)
	check(t, err)
	return engagement.On(st, engagement.Options{Settings: config.Settings{Privacy: config.Privacy{Mode: "balanced"}}})
}

func openOn(t *testing.T, st *store.Store, e Engagement) *uitest.Root {
	f := New(t.Context(), st.Findings, st.Exchanges, e)
	r := uitest.New(t, f.Scenes()...)
	r.State.Height = 40
	r.After = func() ui.Intent { return f.Load(r.State) }
	r.Do(f.Open(r.State))
	return r
}

// editing presses E, checks what the editor gets, and saves that with some replacements.
func editing(t *testing.T, r *uitest.Root, holds string, replacements ...string) {
	t.Helper()
	r.Press("E")
	edit := uitest.Only[ui.EditText](t, r.Intents...)
	uitest.Holds(t, edit.Text, holds)
	r.Do(edit.Done(strings.NewReplacer(replacements...).Replace(edit.Text), nil))
}

func TestABadEditLosesNothingAndCanBeMended(t *testing.T) {
	e := engagementWith(t, 1)
	r := openOn(t, e.Store, e)
	editing(t, r, "# Open order")
	r.Says("f1 is as it was")
	editing(t, r, "## Impact", "## Impact", "## Impact\nAll my work.", "#1 request: ", "#1 Bob's order\n> \"owner\": \"eve\"")
	r.Says("f1 is not saved", "the quote is not in the request or response of #1")

	r = openOn(t, e.Store, e) // as after a restart
	editing(t, r, "NOT SAVED: line 32", `"eve"`, `"bob"`)
	r.Says("f1 is saved")
	r.Press("enter")
	r.Shows("All my work.", "with no login · Bob's order", `{«"owner":"bob"»}`, "supposed by a model")
	r.Press("c")
	r.Shows("It may be open.", "!supposed", "!as the model suggests")
	editing(t, r, "!NOT SAVED")
}

// A fullDisk fails to save.
type fullDisk struct{ *engagement.Engagement }

func (fullDisk) SaveWriteUp(context.Context, int64, string) error { return errors.New("disk full") }

func TestAnEditThatTheStoreFailsToTakeIsKept(t *testing.T) {
	e := engagementWith(t, 1)
	r := openOn(t, e.Store, fullDisk{e})
	editing(t, r, "## Fix", "## Fix", "## Fix\nAll my work.")
	r.Says("disk full")
	editing(t, r, "All my work.")
	r.Says("disk full")
}

func TestConfirmingAWriteUpCanBeUndone(t *testing.T) {
	e := engagementWith(t, 1)
	check(t, e.Store.Findings.SetState(t.Context(), 1, finding.Confirmed))
	check(t, e.Store.Findings.Disown(t.Context(), 1)) // as a model's write-up does
	r := openOn(t, e.Store, e)
	r.Press("enter", "c")
	r.Shows("!supposed")
	r.Press("u")
	r.Shows("confirmed", "supposed by a model")
}

func TestTheReportIsWrittenFromThePane(t *testing.T) {
	e, folder := engagementWith(t, 4), t.TempDir()
	reporter := &Reporter{Sources: e.ReportSources()}
	r := uitest.New(t)
	r.Run(reporter.Command, "edit")
	r.Do(uitest.Only[ui.EditText](t, r.Intents...).Done("# Acme's shop\n\nIt is *not* sound.", nil))
	r.Run(reporter.Command, folder)
	r.Says("wrote 3 findings, redacted as in BALANCED", "3 not yet confirmed", "1 untriaged info lead")
	page, err := os.ReadFile(filepath.Join(folder, "belay-report.html"))
	check(t, err)
	uitest.Holds(t, string(page), "<h1>Acme&#39;s shop</h1>", "<em>not</em>")

	named := filepath.Join(folder, "for acme.MD")
	r.Run(reporter.Command, `all "`+named+`"`)
	r.Says("wrote 4 findings")
	r.Run(reporter.Command, named)
	r.Says("no report was written", "another file name")
	r.Run(reporter.Command, filepath.Join(folder, "report.pdf"))
	r.Says("a browser prints HTML as PDF")
}

// An operation is all that a key causes: the verdict, its write, the reading of the store that follows, and two frames.
func BenchmarkTriageOf35000(b *testing.B) {
	e := engagementWith(b, 35_000)
	f := New(b.Context(), e.Store.Findings, e.Store.Exchanges, e)
	state := ui.State{Focus: listed, SideWidth: 80, Height: 40}
	var do func(ui.Intent)
	do = func(intent ui.Intent) {
		for _, step := range uitest.Steps(intent) {
			switch step := step.(type) {
			case ui.Run:
				do(step())
			case ui.InOrder:
				do(step(b.Context()))
			case ui.Action:
				do(step(state))
			}
		}
	}
	do(f.Load(state))
	f.list.filter.Set("orders !low")
	f.list.refilter(0)
	for b.Loop() {
		was := f.list.selected()
		now := was
		now.Severity = finding.High + finding.Medium - was.Severity // the row moves past a quarter of the list
		do(f.giveVerdict(was, now))
		f.list.draw(state, state.SideWidth, state.Height)
		do(f.Load(state))
		f.list.draw(state, state.SideWidth, state.Height)
	}
	var memory runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.HeapAlloc)/1e6, "MB-held")
	runtime.KeepAlive(f)
}

func TestTheListFollowsTheStoreAndSaysWhatIsIncluded(t *testing.T) {
	e := engagementWith(t, 3)
	r := openOn(t, e.Store, e)
	editing(t, r, "These are alike: f2 f3", "includes: ", "includes: f3", "high", "info", "# Open order", "# Mine")
	r.Shows("─ 3/3", "> info     Mine", "↳")
}
