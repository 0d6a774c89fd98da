package config

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func loadBoth(t *testing.T, main, own string) (Settings, error) {
	t.Helper()
	var names []string
	for _, text := range []string{main, own} {
		names = append(names, filepath.Join(t.TempDir(), "config.toml"))
		must(t, os.WriteFile(names[len(names)-1], []byte(text), 0o600))
	}
	return Load(names...)
}

func TestOnlyAnEngagementNamesUnverifiedHosts(t *testing.T) {
	const hosts = "[burp]\n" + `unverified_hosts = [" Git.Example. ", "10.0.0.5", "[::1]", "intranet"]`
	s, err := loadBoth(t, "[burp]\nsend = 'Direct'", hosts)
	want := []string{"git.example", "10.0.0.5", "::1", "intranet"}
	if err != nil || s.Burp.Send != SendDirectly || !slices.Equal(s.Burp.UnverifiedHosts, want) || len(s.Warnings) > 0 {
		t.Errorf("got %+v, %q, %v", s.Burp, s.Warnings, err)
	}
	if s, err := loadBoth(t, "", hosts); err != nil || len(s.Warnings) != 1 || s.Burp.Send != SendByExtension {
		t.Errorf("without send: %q, %q, %v", s.Burp.Send, s.Warnings, err)
	}
	if _, err := loadBoth(t, hosts, ""); !strings.Contains(fmt.Sprint(err), "move it to the engagement's own file") {
		t.Errorf("in the main file: %v", err)
	}
	for _, entry := range []string{"", "*", "*.git.example", ".git.example", "https://git", "git:443", "10.0.0.0/24"} {
		_, err := loadBoth(t, "", fmt.Sprintf("[burp]\nunverified_hosts = [%q]", entry))
		if !strings.Contains(fmt.Sprint(err), "entry 1 is not one host") {
			t.Errorf("%q: %v", entry, err)
		}
	}
}

func TestTheRateIsANumberInRange(t *testing.T) {
	const outside = "0|tools.rate is out of range"
	for written, want := range map[string]string{
		"20": "20|<nil>", "0.5": "0.5|<nil>", `"5"`: "0|make it a number",
		"0": outside, "-1": outside, "101": outside, "nan": outside, "inf": outside,
	} {
		s, err := loadBoth(t, "[tools]\nrate = 2", "[tools]\nrate = "+written)
		rate, words, _ := strings.Cut(want, "|")
		if fmt.Sprint(s.Tools.Rate) != rate || !strings.Contains(fmt.Sprint(err), words) {
			t.Errorf("%s gave %v, %v", written, s.Tools.Rate, err)
		}
	}
}
