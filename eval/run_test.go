package eval

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func writeSettings(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "config.toml")
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestARunSavesEachResultAsItComes(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	saved := func() (report Report) {
		content, _ := os.ReadFile(filepath.Join(folder, "results.json"))
		if err := json.Unmarshal(content, &report); err != nil {
			t.Error(err)
		}
		return report
	}
	var meanwhile Report
	player := scripted(t, demoSolutions()["demo/error"], func(*model) string {
		meanwhile = saved()
		return "Answer: /etc/passwd"
	})
	const settings = `backends.mine = { kind = "openai-compatible", model = "script", base_url = %q }`
	run := Run{
		Settings: writeSettings(t, fmt.Sprintf(settings, player.Backend.BaseURL)), Backend: "mine",
		Modes: []string{"balanced", "off"}, Jobs: []string{"demo/error"}, Limit: time.Hour, Folder: folder,
	}
	var rows strings.Builder
	run.Play(t, &rows)

	totals := saved().Totals
	if len(meanwhile.Results) != 1 || len(totals) != 2 || totals[0].Solved != 1 || totals[1].Solved != 0 || totals[1].Rounds != 1 {
		t.Errorf("the first job left %+v, and the totals are %+v", meanwhile, totals)
	}
	table, err := os.ReadFile(filepath.Join(folder, "results.md"))
	must(t, err)
	for _, want := range append(strings.Split(rows.String(), "\n"), "| BALANCED | 1 of 1 solved", "| OFF      | wrong") {
		if !strings.Contains(string(table), want) {
			t.Errorf("%q is not in\n%s", want, table)
		}
	}
}

func TestWrongArgumentsAreRefused(t *testing.T) {
	t.Parallel()
	settings := writeSettings(t, `backends.proxied = { kind = "openai", model = "a", via_proxy = true }`)
	for want, run := range map[string]Run{
		"set SETTINGS": {Settings: settings + ".gone"},
		"set BACKEND":  {Settings: settings},
		"proxied":      {Settings: settings, Backend: "other"},
		"without Burp": {Settings: settings, Backend: "proxied"},
	} {
		if _, err := run.player(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gives %v, want %q", run, err, want)
		}
	}
	_, application := Run{Jobs: []string{"demo", "shop/token"}}.starters()
	_, job := Run{Jobs: []string{"demo/tokens"}}.jobsOf("demo", demoJobs())
	_, mode := Run{Modes: []string{"on"}}.modes()
	if application == nil || job == nil || mode == nil {
		t.Errorf("an unknown application, job and mode give %v, %v and %v", application, job, mode)
	}
}
