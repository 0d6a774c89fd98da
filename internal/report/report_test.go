package report_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	rawHTML "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"

	"belay/config"
	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/report"
	"belay/internal/scope"
	"belay/internal/store"
	"belay/internal/vault"
	"belay/privacy"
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

// gather reports on a finding with an attack in every text, one that is dismissed, and one outside the scope.
func gather(t *testing.T, mode string, all bool) report.Report {
	ctx := t.Context()
	st := must(store.OpenMemory(ctx))
	t.Cleanup(func() { _ = st.Close() })
	shop := httpmsg.Target{Host: "shop.example", Port: 443, TLS: true}
	id := must(st.Exchanges.Add(ctx, httpmsg.Exchange{
		Target: shop, Request: []byte("GET /a|<b>%zz?token=" + secret + " HTTP/1.1\r\nHost: shop.example\r\n\r\n"),
		Response: []byte("HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\nhere " + secret + " " + attack),
	}))
	text := attack + " shop.example " + secret
	if _, _, err := st.Findings.Record(ctx,
		finding.Finding{
			Key: "a", Title: text, Severity: finding.High, CWE: 79, Target: shop, Path: "/a", Source: finding.Model, WrittenIn: "OFF",
			Observed: text, Supposed: text, Steps: []string{text}, Fix: text,
			Evidence: []finding.Evidence{{Exchange: id, Part: finding.Response, Quote: "here " + secret + " </pre>"}},
		},
		finding.Finding{Key: "b", Title: "dismissed", Target: shop, Source: finding.Check, State: finding.Dismissed},
		finding.Finding{Key: "c", Title: "elsewhere", Target: httpmsg.Target{Host: "::1", Port: 81}, Source: finding.Burp},
	); err != nil {
		t.Fatal(err)
	}
	current := func(ctx context.Context) (scope.Scope, error) {
		return st.Scopes.InForce(ctx, []string{"https://shop.example"}, nil)
	}
	return must(report.Gather(ctx, st, vault.New(&privacy.Known{}, st, config.Privacy{Mode: mode}, current),
		report.Options{Engagement: attack, Scope: must(current(ctx)), All: all}))
}

func written(t *testing.T, write func(io.Writer) error) string {
	var out strings.Builder
	if err := write(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestEveryFormatIsRedactedByTheMode(t *testing.T) {
	for mode, hidden := range map[string][2]bool{"strict": {true, true}, "balanced": {true, false}, "off": {}} {
		r := gather(t, mode, false)
		if len(r.Entries) != 1 || r.Dismissed != 1 || r.OutOfScope != 1 {
			t.Fatalf("%+v", r)
		}
		for _, text := range []string{
			written(t, r.HTML), written(t, r.Markdown), string(must(json.Marshal(r.Entries))), string(must(json.Marshal(r.SARIF()))),
		} {
			if got := [2]bool{!strings.Contains(text, secret[:8]), !strings.Contains(text, "shop.example")}; got != hidden {
				t.Errorf("%s hides the secret and the host: %v\n%s", mode, got, text)
			}
		}
	}
}

// elements returns the tags of a page with their addresses, and its text.
func elements(page string) (tags []string, text string) {
	for node := range must(html.Parse(strings.NewReader(page))).Descendants() {
		switch node.Type {
		case html.TextNode:
			text += node.Data
		case html.ElementNode:
			tags = append(tags, node.Data)
		}
	}
	return tags, text
}

func TestEvidenceStaysText(t *testing.T) {
	r := gather(t, "balanced", false)
	var rendered bytes.Buffer
	viewer := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(rawHTML.WithUnsafe()))
	if err := viewer.Convert([]byte(written(t, r.Markdown)), &rendered); err != nil {
		t.Fatal(err)
	}
	for page, links := range map[string]int{written(t, r.HTML): 1, rendered.String(): 0} {
		tags, text := elements(page)
		count := func(tag string) int {
			return len(slices.DeleteFunc(slices.Clone(tags), func(other string) bool { return other != tag }))
		}
		if count("script")+count("img")+count("ul") != 0 || count("a") != links ||
			count("h1") != 1 || count("pre") != 1 || count("ol") != 1 {
			t.Errorf("the elements are %v", tags)
		}
		if strings.ContainsAny(text, "\u202e\x1b") || strings.Count(text, "</pre>") < 7 ||
			!strings.Contains(text, `\u202e\x1b[2J&lt;`) {
			t.Errorf("the text is %s", text)
		}
	}
	marked := r.Entries[0].Evidence[0].Marked
	if !strings.HasPrefix(marked, "here [REDACTED") || !strings.HasSuffix(marked, "</pre>") {
		t.Errorf("%q is marked", marked)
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
	if err := json.Unmarshal(must(json.Marshal(gather(t, "balanced", true).SARIF())), &log); err != nil {
		t.Fatal(err)
	}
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
