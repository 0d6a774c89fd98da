//go:build e2e && unix

package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"belay/internal/lab/gitea"
)

// pictureWidth is the width in columns of most of the manual's pictures.
const pictureWidth = 80

// draws gives the pane a size, waits for some texts, and saves a picture of it. The task "picture" keeps the pictures.
func (p pane) draws(name string, width, height int, texts ...string) {
	p.Helper()
	p.tmux("resize-window", "-x", strconv.Itoa(width), "-y", strconv.Itoa(height))
	time.Sleep(readingTime) // the old frame may hold the same texts
	p.sees(texts...)
	picture := svgOf(p.tmux("capture-pane", "-p", "-e"), width, height)
	if strings.Contains(picture, os.TempDir()+"/") {
		p.Errorf("the picture %s shows a path of this machine:\n%s", name, p.screen())
	}
	folder := cmp.Or(os.Getenv("BELAY_PICTURES"), p.TempDir())
	must(p.T, os.WriteFile(filepath.Join(folder, name+".svg"), []byte(picture), 0o644))
}

// highFindingAt returns the id, such as f7, of the high finding at an address.
func highFindingAt(t *testing.T, home, url string) string {
	records := belay(t, home, "--engagement", "acme", "--burp", "off", "findings", "--json", "--severity", "high")
	for line := range bytes.Lines(records) {
		var found struct {
			ID  int
			URL string
		}
		must(t, json.Unmarshal(line, &found))
		if found.URL == url {
			return fmt.Sprint("f", found.ID)
		}
	}
	t.Fatalf("no high finding is at %s", url)
	return ""
}

// TestATestersDay takes the steps of docs/day.md on the lab's Gitea, and draws the manual's pictures on the way.
func TestATestersDay(t *testing.T) {
	t.Parallel()
	session := gitea.Start(t).Browse()
	folder := t.TempDir()
	must(t, os.WriteFile(filepath.Join(folder, "capture.har"), session.HAR(), 0o600))
	session.Plant()
	// Only the lab's proxy resolves the application's host, so it takes the place of Burp's listener.
	home := writeSettings(t, fmt.Sprintf("[burp]\nproxy = %q\n", session.Proxy()))
	p := startProgram(t, pictureWidth, 25, "sh", "-c", `cd "$0" && exec "$@"`, folder,
		"env", "BELAY_HOME="+home, program(t, "belay"),
		"--engagement", "acme", "--burp", "off", "--send", "proxy", "capture.har")
	p.sees("alice (admin) · bob", "1 medium")
	p.draws("first-screen", pictureWidth, 25, "no scope yet", "/scope add")

	p.follows([][]string{{"F5", "now in scope"}, {"F6", "UNSAFE"}, {"M-2", "[2 History]"}, {"/"}})
	p.sends("issues/1")
	p.draws("history", pictureWidth, 20, "/bob/diary/issues/1", "/alice/payroll/issues/1")

	p.follows([][]string{{"Escape"}, {"Tab", "[1 Chat]"}})
	p.sends("/access")
	p.draws("card", pictureWidth, 16, "╭ Test access", "y approve")
	p.answers("y")
	p.sees("left")
	p.sends("/rate 50")
	p.sees("[4 Grid]")
	p.draws("grid", pictureWidth, 22, "addresses exposed", "/alice/payroll")
	p.presses("f")
	p.draws("finding", pictureWidth, 37, "Another user's record can be read", "CWE-639")

	p.follows([][]string{{"c", "confirmed"}, {"Escape"}, {"M-4", "[4 Grid]"}, {"Tab", "[1 Chat]"}, {"F4"}})
	p.draws("screen", 132, 24, "addresses exposed", "Coverage")
	p.sends("/check ~scope ~u /explore") // TestChecksOnRealApplications takes the minutes for all endpoints
	p.answers("y")
	p.sees("✓ checked")

	payroll := highFindingAt(t, home, session.URL+"/alice/payroll")
	session.WithoutFlaw(func() {
		p.sends("/retest " + payroll)
		p.answers("y")
		p.sees("fixed")
	})
	p.sends("/report")
	p.sees("belay-report.html")
	report, err := os.ReadFile(filepath.Join(folder, "belay-report.html"))
	must(t, err)
	wantInOrder(t, "the report", string(report), "/alice/payroll", "fixed", "curl")
	if bytes.Contains(report, []byte(session.Alice.Password)) {
		t.Error("the report holds alice's password")
	}
}
