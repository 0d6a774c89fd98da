package report_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"belay/config"
	"belay/internal/access"
	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/report"
	"belay/internal/store"
)

var (
	asMarkdown = report.Options{Format: report.Markdown}
	asHTML     = report.Options{Format: report.HTML}
	asJSON     = report.Options{Format: report.JSON}
)

// openOrder stores an order that is served, and a check's finding about it.
func (b bench) openOrder(number int) {
	id := b.capture(fmt.Sprintf("GET /orders/%d HTTP/1.1\r\nHost: shop.example\r\n\r\n", number), "HTTP/1.1 200 OK\r\n\r\nrope")
	b.record(finding.Finding{
		Key: fmt.Sprint(number), Title: "Open order", Severity: finding.High, Target: shop, Path: "/orders/{id}", Source: finding.Check,
		Steps: []string{fmt.Sprintf("Send #%d.", id)}, Fix: "Check the owner.",
		Evidence: []finding.Evidence{{Exchange: id, Part: finding.Response, Quote: "rope"}},
	})
}

func (b bench) edit(id int64, replacements ...string) {
	b.Helper()
	b.check(b.SaveWriteUp(b.Context(), id, strings.NewReplacer(replacements...).Replace(must(b.WriteUp(b.Context(), id)))))
}

func TestOnlyADocumentLeavesOutUntriagedLeads(t *testing.T) {
	b := newBench(t, "balanced")
	for _, title := range []string{"Untriaged", "Judged", "Rewritten"} {
		b.record(finding.Finding{Key: title, Title: title, Target: shop, Source: finding.Check})
	}
	b.check(b.Store.Findings.SetState(t.Context(), 2, finding.Confirmed))
	b.edit(3, "## Fix", "## Fix\nMend it.")
	b.wantIn(b.write(asMarkdown), "!Untriaged", "### f2. Judged", "### f3. Rewritten")
	b.wantIn(b.write(asHTML), "!Untriaged", `id="f2"`)
	for _, o := range []report.Options{{Format: report.HTML, All: true}, asJSON, {Format: report.SARIF}} {
		b.wantIn(b.write(o), "Untriaged")
	}
}

func TestAnExchangeThatATextNamesIsInTheReport(t *testing.T) {
	b := newBench(t, "balanced")
	b.openOrder(7)
	b.capture("GET /control HTTP/1.1\r\n\r\n", "HTTP/1.1 403 Forbidden\r\n\r\n")
	gone := b.capture("GET /gone HTTP/1.1\r\n\r\n", "")
	must(b.Store.Exchanges.Add(t.Context(), httpmsg.Exchange{
		Target: httpmsg.Target{Host: "mail.example", Port: 80}, Request: []byte("GET /private HTTP/1.1\r\n\r\n"),
	}))
	b.edit(1, "Send #1.", "Send #1, #2, #3 and #4.")
	must(b.Store.Forget(t.Context(), []int64{gone}, func(*store.ChatText, store.ForgottenContent) {}))
	page := b.write(asHTML)
	checkInert(t, page)
	b.wantIn(page, `<a href="#f1-2">#2</a>, a request that was deleted since and #4`, "GET /control", "403 Forbidden", "!/private")
}

func TestAModelsTextIsSupposedUntilItIsConfirmed(t *testing.T) {
	b := newBench(t, "balanced")
	b.record(finding.Finding{
		Key: "a", Severity: finding.Low, Target: shop, Source: finding.Model, Supposed: "It is **open**.", Fix: "x",
	})
	b.wantIn(b.write(asHTML), "Supposed by a model", "<strong>open</strong>", "as the model suggests")
	b.check(b.Store.Findings.SetState(t.Context(), 1, finding.Confirmed))
	b.wantIn(b.write(asHTML), "!Supposed", "<strong>open</strong>", "!as the model suggests")
	b.wantIn(b.write(asJSON), `"observed":"It is **open**.","supposed":""`)
}

func TestRepeatsShareASectionAndKeepTheirIDs(t *testing.T) {
	b := newBench(t, "balanced")
	for number := range 3 {
		b.openOrder(number)
	}
	page := b.write(asMarkdown)
	b.wantIn(page, "3 findings: 3 high", "### f1. Open order", "#### f2. The same kind of fault at", "GET /orders/2")
	if strings.Count(page, "Check the owner.") != 1 {
		t.Errorf("the fix is not there once:\n%s", page)
	}
	b.wantIn(must(b.WriteUp(t.Context(), 2)), "These are alike: f1 f3")
	b.edit(2, "# Open order", "# Orders are open", "includes: ", "includes: f1 f3")
	b.wantIn(b.write(asMarkdown), "1 finding: 1 high", "### f2. Orders are open", "#### f1. The same", "#### f3. The same")
	b.edit(3, "# Open order", "# Another matter")
	b.wantIn(b.write(asMarkdown), "2 findings", "### f3. Another matter")
	checkInert(t, b.write(asHTML))
}

func TestARetestAndAScoreAreInEveryFormat(t *testing.T) {
	b := newBench(t, "balanced")
	b.openOrder(7)
	b.edit(1, "cvss: ", "cvss: CVSS:3.1/AV:N/AC:L/PR:L/UI:N/S:U/C:H/I:N/A:N")
	refused := b.capture("GET /orders/7 HTTP/1.1\r\n\r\n", "HTTP/1.1 403 Forbidden\r\n\r\n")
	day := time.Date(2031, 3, 4, 12, 0, 0, 0, time.Local)
	b.check(b.Store.Findings.AddRetest(t.Context(), 1, finding.Retest{Time: day, Exchange: 1}))
	b.check(b.Store.Findings.AddRetest(t.Context(), 1, finding.Retest{Time: day.AddDate(0, 1, 0), Fixed: true, Exchange: refused}))
	for _, o := range []report.Options{asMarkdown, asHTML, {Format: report.SARIF}} {
		b.wantIn(b.write(o), "still there on 4 March 2031", "fixed on 4 April 2031", "403 Forbidden", "6.5")
	}
	b.wantIn(b.write(asJSON), `"fixed":true,"exchange":2`, `"score":6.5,"rating":"medium"`)
}

func TestTheMethodNamesOnlyWhatWasRun(t *testing.T) {
	b := newBench(t, "balanced")
	b.openOrder(7)
	b.wantIn(b.write(asMarkdown), "recorded 1 request", "!Passive", "!An access test", "!Active check", "!language model", "!Burp",
		"!Who can reach what")
	b.check(b.Store.Tested.Note(t.Context(), 1, "quote"))
	cell := access.Cell{Exchange: 1, Sent: 1, Owner: "alice", As: "bob", Verdict: access.Exposed, Finding: 1}
	b.check(b.Store.Access.Begin(t.Context(), "", []access.Cell{cell}))
	o := report.Options{Format: report.Markdown, CheckPurposes: map[string]string{"quote": "SQL injection"}}
	b.wantIn(b.write(o), "access test repeated 1", "SQL injection", "stopped before its end", "reached 1 endpoint",
		"| ` GET /orders/{id} ` |  | access, quote | f1 |",
		"| ` GET /orders/7 ` | alice | owner | exposed (f1) |")
	b.retest(1, true, 1)
	b.wantIn(b.write(o), "| exposed (f1), since fixed |")
	b.check(b.Store.Findings.SetState(t.Context(), 1, finding.Dismissed))
	b.wantIn(b.write(o), "| owner | dismissed |")
}

func TestATestersTemplateEscapesWhatItPrints(t *testing.T) {
	b := attacked(t, "balanced", finding.Model)
	folder := t.TempDir()
	b.Paths = config.Paths{Settings: filepath.Join(folder, "config.toml"), Engagement: t.TempDir()}
	b.check(os.Mkdir(filepath.Join(folder, "templates"), 0o700))
	const source = "\ufeff{{define `one`}}{{.Title}} CWE {{.CWE}}{{.CVSS}}{{end}}" +
		"ACME\r\n{{range .Entries}}{{$e := .}}{{template `one` $e}}{{end}}"
	for _, o := range []report.Options{asMarkdown, asHTML} {
		b.check(os.WriteFile(filepath.Join(folder, "templates", "report."+string(o.Format)), []byte(source), 0o600))
		page := b.write(o)
		b.wantIn(page, "ACME\nshop.example", "CWE 79", "!<script>", "!\u202e", "!\ufeff", "!nil")
	}
}

func TestAFaultyTemplateWritesNothing(t *testing.T) {
	b := newBench(t, "balanced")
	path := filepath.Join(t.TempDir(), "mine.md")
	for source, want := range map[string]string{"a\n{{if}}": ":2:", "a{{.Nope}}": "Nope", "": "is empty"} {
		b.check(os.WriteFile(path, []byte(source), 0o600))
		var out strings.Builder
		layout, err := report.FindTemplate(report.Markdown, path, b.Paths)
		if err == nil {
			err = b.gather(asMarkdown).Write(&out, layout)
		}
		b.wantIn(fmt.Sprint(err, " wrote: ", out.Len()), want, "mine.md", "--print-template", "wrote: 0")
	}
}

func (b bench) retest(id int64, fixed bool, exchange int64) {
	b.check(b.Store.Findings.AddRetest(b.Context(), id, finding.Retest{Time: time.Now(), Fixed: fixed, Exchange: exchange}))
}

func TestAWholeIsAsGraveAndAsOpenAsItsParts(t *testing.T) {
	b := newBench(t, "balanced")
	b.openOrder(1)
	b.openOrder(2)
	asSARIF := report.Options{Format: report.SARIF}
	b.retest(1, true, 1)
	b.edit(1, "severity: high", "severity: low", "includes: ", "includes: f2")
	b.wantIn(b.write(report.Options{Format: report.Markdown, Least: finding.High}),
		"1 finding: 1 high", "| high | 1 | 0 | 0 |", "| partly fixed, open in f2 |", "rated as the gravest of its parts")
	b.wantIn(b.write(asSARIF), `!"pass"`, `!"note"`)
	b.retest(1, true, 1) // this one covers the part
	b.wantIn(b.write(asMarkdown), "| high | 1 | 0 | 1 |", "!partly")
	b.wantIn(b.write(asSARIF), `"pass"`, `!"error"`)
	b.retest(2, false, 2)
	b.wantIn(b.write(asHTML), "partly fixed, open in f2")
	b.check(b.Store.Findings.SetState(t.Context(), 2, finding.Dismissed))
	b.wantIn(b.write(asMarkdown), "| low | 1 | 0 | 1 |")
}

func TestARetestShowsWhatTheFindingPointedAt(t *testing.T) {
	b := newBench(t, "balanced")
	const request = "GET / HTTP/1.1\r\n\r\n"
	b.openOrder(1)
	b.retest(1, false, b.capture(request, "HTTP/1.1 200 OK\r\n\r\n"+strings.Repeat("far\n", 500)+"more rope"))
	b.wantIn(b.write(asMarkdown), "more «rope»")
	id := b.capture(request, "HTTP/1.1 200 OK\r\nX-Frame-Options: ALLOWALL\r\n\r\n")
	b.record(finding.Finding{
		Key: "frames", Severity: finding.Low, Target: shop, Source: finding.Check,
		Evidence: []finding.Evidence{{Exchange: id, Part: finding.Response, Quote: "ALLOWALL"}},
	})
	b.retest(2, true, b.capture(request, "HTTP/1.1 200 OK\r\nX-Frame-Options: DENY\r\n\r\n"))
	b.wantIn(b.write(asMarkdown), "X-Frame-Options: DENY")
}

func TestAProvedFindingSaysSoAtItsEndpoint(t *testing.T) {
	b := newBench(t, "balanced")
	captured := b.capture("GET /items/7?sort=name&next=%2Fa HTTP/1.1\r\n\r\n", "")
	probe := b.capture("GET /items/7%27?sort=name&next=%2Fa HTTP/1.1\r\n\r\n", "")
	b.record(finding.Finding{
		Key: "a", Severity: finding.High, Confidence: 95, Target: shop, Path: "/items/7", Source: finding.Check,
		Trial:    finding.Trial{Check: "quote", Exchange: captured},
		Evidence: []finding.Evidence{{Exchange: probe, Part: finding.Request}},
	}, finding.Finding{Key: "b", Title: "Unsure", Severity: finding.Low, Confidence: 40, Target: shop, Source: finding.Check})
	b.wantIn(b.write(asMarkdown), "/items/7?sort=name&next=… ` | proved by a check |", "| high | 1 | 1 |", "| not confirmed |")
}
