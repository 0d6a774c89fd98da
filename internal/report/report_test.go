package report_test

import (
	"bytes"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	rawHTML "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"

	"belay/config"
	"belay/internal/access"
	"belay/internal/engagement"
	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/report"
	"belay/internal/store"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

const attack = "</pre><script>alert(1)</script><img src=//evil.example> " +
	"![x](http://evil.example/x) www.evil.example a@evil.example {0}\n" +
	"```\n# forged\n- | x |\n1. \u202e\x1b[2J&lt;"

var secret = strings.Repeat("k7Qz", 6)

var shop = httpmsg.Target{Host: "shop.example", Port: 443, TLS: true}

// A bench is an engagement whose scope is the shop.
type bench struct {
	*testing.T
	*engagement.Engagement
}

func newBench(t *testing.T, mode string) bench {
	var settings config.Settings
	settings.Privacy.Mode, settings.Scope.Include = mode, []string{"https://shop.example"}
	e := must(engagement.OpenOffline(t.Context(), engagement.Options{Name: attack, Settings: settings, Ephemeral: true}))
	t.Cleanup(func() { _ = e.Close() })
	return bench{t, e}
}

func (b bench) check(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b bench) capture(request, response string) int64 {
	x := httpmsg.Exchange{Target: shop, Request: []byte(request), Response: []byte(response)}
	return must(b.Store.Exchanges.Add(b.Context(), x))
}

func (b bench) record(found ...finding.Finding) {
	_, _, err := b.Store.Findings.Record(b.Context(), found...)
	b.check(err)
}

func (b bench) gather(o report.Options) report.Report {
	return must(report.Gather(b.Context(), b.ReportSources(), o))
}

func (b bench) write(o report.Options) string {
	var out strings.Builder
	b.check(b.gather(o).Write(&out, must(report.FindTemplate(o.Format, "", b.Paths))))
	return out.String()
}

// wantIn checks that a text has each of some others, and none of those that start with an exclamation mark.
func (b bench) wantIn(text string, wants ...string) {
	b.Helper()
	for _, want := range wants {
		if sought, unwanted := strings.CutPrefix(want, "!"); strings.Contains(text, sought) == unwanted {
			b.Errorf("want %q in:\n%s", want, text)
		}
	}
}

// attacked has a finding with an attack in every text, one that is dismissed, and one outside the scope.
func attacked(t *testing.T, mode string, source finding.Source) bench {
	b := newBench(t, mode)
	id := b.capture("GET /a|<b>%zz?token="+secret+" HTTP/1.1\r\nHost: shop.example\r\n\r\n",
		"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\nhere "+secret+" "+attack)
	text := "shop.example " + secret + " " + attack
	b.record(
		finding.Finding{
			Key: "a", Title: text, Severity: finding.High, CWE: 79, Target: shop, Path: "/a", Source: source, WrittenIn: "OFF",
			Observed: text, Supposed: text, Impact: text, Steps: []string{text}, Fix: text,
			Evidence: []finding.Evidence{{Exchange: id, Part: finding.Response, Quote: "here " + secret + " </pre>", Caption: text}},
		},
		finding.Finding{Key: "b", Title: "dismissed", Target: shop, Source: finding.Check, State: finding.Dismissed},
		finding.Finding{Key: "c", Title: "elsewhere", Target: httpmsg.Target{Host: "::1", Port: 81}, Source: finding.Burp},
	)
	b.check(b.Store.Findings.SetCover(t.Context(), store.Cover{Title: text, Summary: text}))
	b.check(b.Store.Access.Begin(t.Context(), "", []access.Cell{{Exchange: id, Owner: text, As: "bob", Verdict: access.Denied}}))
	return b
}

func TestEveryFormatIsRedactedByTheMode(t *testing.T) {
	for mode, hidden := range map[string][2]bool{"strict": {true, true}, "balanced": {true, false}, "off": {}} {
		b := attacked(t, mode, finding.Model)
		if r := b.gather(report.Options{}); len(r.Entries) != 1 || r.LeftOut != (report.LeftOut{Dismissed: 1, OutOfScope: 1}) {
			t.Fatalf("%+v", r)
		}
		for _, format := range []report.Format{report.HTML, report.Markdown, report.JSON, report.SARIF} {
			text := b.write(report.Options{Format: format})
			if got := [2]bool{!strings.Contains(text, secret[:8]), !strings.Contains(text, "shop.example")}; got != hidden {
				t.Errorf("%s hides the secret and the host: %v\n%s", mode, got, text)
			}
		}
	}
}

// checkInert fails if a page has anything that runs, loads or leads out of it, or a link that leads nowhere. It returns its text.
func checkInert(t *testing.T, page string) (text string) {
	t.Helper()
	var links, ids []string
	titles := 0
	for node := range must(html.Parse(strings.NewReader(page))).Descendants() {
		switch {
		case node.Type == html.TextNode:
			text += node.Data
		case slices.Contains([]string{"script", "img", "link", "iframe"}, node.Data):
			t.Errorf("the page has a %s:\n%s", node.Data, page)
		case node.Data == "h1":
			titles++
		}
		for _, a := range node.Attr {
			switch a.Key {
			case "href":
				links = append(links, a.Val)
			case "id":
				ids = append(ids, "#"+a.Val)
			}
		}
	}
	links = slices.DeleteFunc(links, func(link string) bool { return slices.Contains(ids, link) })
	if len(links) > 0 || titles != 1 {
		t.Errorf("the page has %d titles, and links to %q", titles, links)
	}
	return text
}

func TestEvidenceStaysText(t *testing.T) {
	for _, source := range []finding.Source{finding.Model, finding.Check} { // one writes Markdown, and the other does not
		b := attacked(t, "balanced", source)
		var rendered bytes.Buffer
		viewer := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(rawHTML.WithUnsafe()))
		b.check(viewer.Convert([]byte(b.write(report.Options{Format: report.Markdown})), &rendered))
		for _, page := range []string{b.write(report.Options{Format: report.HTML}), rendered.String()} {
			text := checkInert(t, page)
			if strings.ContainsAny(text, "\u202e\x1b") || strings.Count(text, "</pre>") < 10 ||
				!strings.Contains(text, `\u202e\x1b[2J&lt;`) {
				t.Errorf("the text is %s", text)
			}
		}
		marked := b.gather(report.Options{}).Entries[0].Evidence[0].Marked
		if !strings.HasPrefix(marked, "here [REDACTED") || !strings.HasSuffix(marked, "</pre>") {
			t.Errorf("%q is marked", marked)
		}
	}
}

func TestSARIFHasValidAddressesAndNoLinks(t *testing.T) {
	var log struct {
		Runs []struct {
			Results []struct {
				Level, RuleID string
				Message       struct{ Text string }
				Suppressions  []any
				Locations     []struct {
					PhysicalLocation struct{ ArtifactLocation struct{ URI string } }
				}
			}
		}
	}
	b := attacked(t, "balanced", finding.Model)
	b.check(json.Unmarshal([]byte(b.write(report.Options{Format: report.SARIF, All: true})), &log))
	results := log.Runs[0].Results
	if len(results) != 3 || results[0].Level != "error" || len(results[1].Suppressions) != 1 ||
		results[2].RuleID != "burp/elsewhere" {
		t.Fatalf("%+v", results)
	}
	for _, result := range results {
		address := result.Locations[0].PhysicalLocation.ArtifactLocation.URI
		if parsed, err := url.Parse(address); err != nil || strings.ContainsAny(parsed.RequestURI(), "[]<>| ") {
			t.Errorf("%s: %v", address, err)
		}
	}
	if text := results[0].Message.Text; strings.Contains(text, "](") || !strings.Contains(text, "{{0}}") {
		t.Errorf("the message is %q", text)
	}
}
