package burptools_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"belay/agent/events"
	"belay/agent/internal/tools/tooltest"
	"belay/config"
	"belay/internal/demo/standin"
)

func TestRepeaterTab(t *testing.T) {
	t.Parallel()
	b := tooltest.Shop(t)
	for _, c := range []struct {
		tool      string
		arguments any
		want      string
	}{
		{"repeater_tab", b.Get("/"), `^Repeater tab created$`},
	} {
		if result := b.Run(c.tool, c.arguments); result.Outcome != events.OK || !regexp.MustCompile(c.want).MatchString(result.Text) {
			t.Errorf("%s %v: %+v", c.tool, c.arguments, result)
		}
	}
}

func TestStaging(t *testing.T) {
	t.Parallel()
	tooltest.BothExtensions(t, func(t *testing.T, b *tooltest.Bench) {
		stored, _ := b.Store.Exchanges.Count(t.Context())
		b.Sends("repeater_tab", tooltest.With(b.Get("/"), object{"tabName": "one"}))
		b.WantIn(b.LastBurpCall(), "repeater_tab", "tabName:one")
		card, _ := b.Sends("repeater_tab_with_payload",
			tooltest.With(b.Raw("POST / HTTP/1.1\n\nA AB"), object{"replacements": object{"A": "AB", "AB": "long"}}))
		b.WantIn(card.Requests[0].Bytes, "Content-Length: 7\r\n\r\nAB long")
		b.RefusedUnasked("repeater_tab_with_payload",
			tooltest.With(b.Get("/"), object{"replacements": object{"absent": "x"}}), "not in content")

		b.Ends(events.OK, "intruder", b.Get("/?q=§ç§"))
		b.WantIn(b.LastSent().Line, "/?q=\xa7ç\xa7 ")
		b.Ends(events.OK, "intruder_prepare",
			tooltest.With(b.Raw("POST / HTTP/1.1\n\nq=abc"), object{"insertionPoints": []object{{"start": 19, "end": 22}}}))
		sent := b.LastSent()
		b.WantIn(string(sent.Body)+b.LastBurpCall(),
			b.Named("q=\xa7abc\xa7", fmt.Sprintf("end:%d start:%d", len(sent.Head)+5, len(sent.Head)+2)))
		b.RefusedUnasked("intruder_prepare",
			tooltest.With(b.Get("/"), object{"insertionPoints": []object{{"start": 5, "end": 500}}}), "within content")

		b.Demo.Burp.Focus("old")
		b.Ends(events.OK, "editor_set", object{"text": "new"})
		b.Ends(events.OK, "editor_get", object{}, "new")
		b.RefusedUnasked("editor_set", object{"text": "[STRIPPED:aaaaaaaaaa]"}, "repeater_tab")

		tab := b.ToSite(object{"pseudoHeaders": object{"method": "GET", "path": "/"}})
		b.Ends(events.Outcome(b.Named("ok", "error")), "create_repeater_tab_http2", tab)
		if now, _ := b.Store.Exchanges.Count(t.Context()); now != stored {
			t.Error("a request that was only staged is in the history")
		}
	})
}

func TestScansStartOnlyInScope(t *testing.T) {
	t.Parallel()
	b := tooltest.ShopOnAgent(t, standin.Agent{})
	requests := func(more object) object {
		return b.ToSite(tooltest.With(object{"requests": []string{"GET /a HTTP/1.1", "GET /b HTTP/1.1"}}, more))
	}
	card, result := b.Sends("scan_audit_start_requests", requests(object{"builtInConfiguration": "legacy_passive_audit_checks"}))
	b.WantIn(result+card.Warnings[0], "Started audit with requests", "get no card")
	b.Ends(events.OK, "scan_audit_start_mode", requests(object{"mode": "Active"}), "with requests")
	b.Ends(events.OK, "scan_audit_start_mode", object{"mode": "passive"}, "Started audit")
	b.Ends(events.OK, "scan_crawl_start", object{"seedUrls": []string{b.Demo.Target.URL("/a?b")}}, "Started crawl")
	b.WantIn(b.LastBurpCall(), b.Demo.Target.URL("/a?b"))
	b.RefusedUnasked("scan_crawl_start",
		object{"seedUrls": []string{b.Demo.Target.URL("/"), "https://other.example/"}}, "out_of_scope")
	b.RefusedUnasked("scan_audit_start_mode", requests(object{"mode": "active", "targetHostname": "other.example"}), "out_of_scope")
	tooltest.Shop(t).RefusedUnasked("scan_crawl_start", object{"seedUrls": []string{"https://a.example/"}}, "burp-ai-agent")
}

func TestPayloadMarksDoNotHideAnExcludedPath(t *testing.T) {
	t.Parallel()
	b := tooltest.Shop(t, func(s *config.Settings) { s.Scope.Exclude = []string{"127.0.0.1/admin"} })
	b.Ends(events.Blocked, "intruder", b.Get("/ad§min§"), "out_of_scope")
	b.Ends(events.OK, "intruder", b.Get("/ad§vice§"))
}

func TestTheCardAndTheResultSayThatIntruderMayIgnoreMarks(t *testing.T) {
	t.Parallel()
	tooltest.BothExtensions(t, func(t *testing.T, b *tooltest.Bench) {
		for _, c := range []struct {
			tool, path string
			warns      bool
		}{
			{"intruder", "/?q=§a§", true}, {"intruder", "/?q=a", false},
			{"intruder_prepare", "/?q=§a§", b.Named("marks", "offsets") == "marks"},
		} {
			got := b.Run(c.tool, b.Get(c.path))
			for _, told := range []string{strings.Join(got.Cards[0].Remarks, "\n"), got.Text} {
				if strings.Contains(told, "may ignore the § marks") != c.warns {
					t.Errorf("%s of %s told %q", c.tool, c.path, told)
				}
			}
		}
	})
}
