//go:build unix

package main

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"belay/internal/httpmsg"
)

func burpReport(t *testing.T) string {
	issue := func(name, severity string, paths ...string) string {
		text := fmt.Sprintf(`<issue><name>%s</name><host>https://shop.example</host><path>/zebra</path>`+
			`<severity>%s</severity><confidence>Firm</confidence>`+
			`<issueDetail><![CDATA[The <b>q</b> is echoed]]></issueDetail>`, name, severity)
		for _, path := range paths {
			request := base64.StdEncoding.EncodeToString([]byte("GET /" + path + " HTTP/1.1\r\nHost: shop.example\r\n\r\n"))
			text += `<requestresponse><request base64="true">` + request + `</request></requestresponse>`
		}
		return text + "</issue>"
	}
	path := filepath.Join(t.TempDir(), "report.xml")
	report := issue("Scripting", "High", "e1", "e2", "e3", "e4", "e5") + issue("Framing", "Low") +
		issue("Robots", "Information") + issue("Mistaken", "False positive")
	must(t, os.WriteFile(path, []byte("<issues>"+report+"</issues>"), 0o600))
	return path
}

func TestATesterTriagesFindings(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	p := openPane(t, 80, 30, home, "--burp", "off", "--backend", "rules")
	// Each step's keys are followed by what the screen then shows.
	step := func(sees string, keys ...string) {
		t.Helper()
		p.presses(keys...)
		p.sees(sees)
	}
	step("No findings yet", "F3")
	step("not linked to Burp", "R")
	belay(t, home, "import", burpReport(t))
	p.sees("Scripting", "1 dismissed (D)")
	step("Nothing matches", "/", "z", "z")
	step("Scripting", "Escape")
	step("─ 1/3", "/", "zebra", "Enter")
	step("Mistaken", "D")
	step("─ 1/2", "D", "I")
	step("─ 1/3", "I")
	step("✓ confirmed", "c")
	step("f1 is high, open", "o")
	step("> medium Scripting", "-")
	step("> high Scripting", "+")
	step("> low Framing", "d")
	step("> high Scripting", "u")
	step("GET /e1", "e")
	step("─ 1/3", "q")
	step("The q is echoed", "Enter")
	for _, n := range []string{"1", "2", "3", "4", "5"} {
		step("#"+n+" https://shop.example", "Enter")
		step("f1 high · open · found by Burp", "q")
		p.presses("n")
	}
	step("None is attached", "J")
	step("evidence 1", "K")
	step("@f1 @1 @2", "q", "@")
	step("◆ rules", "Enter")
	p.sends("/finding @2 low Mine")
	p.sees("recorded as f")
	step("[2 History]", "Tab")
	step("─ 1/3", "F3")
	step("✓ Mine", "q")
	step("✓ confirmed · found by you", "j")
	step("recorded as f", "Tab")
	p.sends("/findings")
	p.sees("Mine")
	step("recorded as f", "F3")
}

func TestOpeningTheFindingsAsksBurp(t *testing.T) {
	t.Parallel()
	d := startShop(t)
	scanned := func(name string) {
		issue := httpmsg.Issue{Name: name, Severity: "HIGH", Confidence: "CERTAIN", Target: d.Target, Path: "/q"}
		d.Burp.AddIssue(issue, []byte("GET /q HTTP/1.1\r\nHost: a\r\n\r\n"), nil)
	}
	scanned("Before")
	p := openPane(t, 120, 40, t.TempDir(), "--burp", d.Burp.URL(), "--backend", "rules")
	p.sees("Burp ●")
	p.presses("F3")
	p.sees("high Before")
	scanned("After")
	p.presses("R")
	p.sees("high After", "Burp has 1 new issue")
}
