//go:build e2e

package lab_test

import (
	"strings"
	"testing"

	"golang.org/x/net/html"

	"belay/internal/lab"
	"belay/privacy"
)

// checkLittleIsHidden fails if the redactor hides so much of the scripts or the pages that a model could not work with them.
// What isMeant accepts does not count.
func checkLittleIsHidden(t *testing.T, traffic []exchange, isMeant func(privacy.Hidden) bool) {
	const maxPercent = 0.5
	for _, mode := range hidingModes() {
		measure := func(name string, include func(exchange) bool) (percent float64, byRule map[string]int) {
			byRule, size := hiddenBytes(traffic, include, mode, isMeant)
			hidden := 0
			for _, count := range byRule {
				hidden += count
			}
			if size == 0 {
				t.Fatalf("the traffic has no %s", name)
			}
			percent = 100 * float64(hidden) / float64(size)
			t.Logf("hidden in %s in %v: %.3f%%, %d of %d bytes", name, mode, percent, hidden, size)
			return percent, byRule
		}
		measure("scripts", exchange.isScript)
		measure("pages", exchange.isPage) // their CSRF tokens alone can pass the limit
		percent, byRule := measure("both", func(x exchange) bool { return x.isScript() || x.isPage() })
		if percent >= maxPercent {
			t.Errorf("%v must hide under %v%% of the scripts and pages; bytes by rule: %v", mode, maxPercent, byRule)
		}
	}
}

// listedIn accepts the hosts, and the secrets and personal values of a truth.
func listedIn(truth lab.Truth) func(privacy.Hidden) bool {
	listed := map[string]bool{}
	for _, secret := range truth.Secrets {
		listed[strings.ReplaceAll(secret.Value, "+", " ")] = true
	}
	for _, personal := range truth.Personal {
		listed[personal.Value] = true
	}
	return func(h privacy.Hidden) bool { return h.Kind == privacy.Host || listed[h.Value()] || listed[h.Spelling] }
}

// hiddenBytes returns how much each rule hides in some of the response bodies, and the size of those.
func hiddenBytes(
	traffic []exchange, include func(exchange) bool, mode privacy.Mode, isMeant func(privacy.Hidden) bool,
) (byRule map[string]int, size int) {
	byRule = map[string]int{}
	for _, x := range traffic {
		if !include(x) {
			continue
		}
		size += len(x.shown[privacy.Off].body.String())
		for _, h := range x.shown[mode].body.Hidden() {
			if !isMeant(h) {
				byRule[h.Rule] += len(h.Spelling)
			}
		}
	}
	return byRule, size
}

// checkScriptsStillParse fails for each script that parses before redaction, but not after it.
func checkScriptsStillParse(t *testing.T, traffic []exchange, parser *scriptParser) {
	var total, changed, broken int
	for _, x := range traffic {
		before := x.scripts(privacy.Off)
		for _, mode := range hidingModes() {
			after := x.scripts(mode)
			if len(after) != len(before) {
				t.Errorf("BROKEN: in %v, %s has %d scripts in place of %d", mode, x.name, len(after), len(before))
				continue
			}
			total += len(before)
			for i := range before {
				if after[i] == before[i] {
					continue
				}
				changed++
				if problem := parser.problem(t, after[i]); problem != "" && parser.problem(t, before[i]) == "" {
					broken++
					t.Errorf("BROKEN: script %d in %v, %s: %s", i+1, mode, x.name, problem)
				}
			}
		}
	}
	t.Logf("scripts in both modes: %d, of which %d changed and %d broke", total, changed, broken)
	if total == 0 {
		t.Error("the recording has no scripts")
	}
}

// scripts returns the body of a script, or the text of each script element of a page.
func (x exchange) scripts(mode privacy.Mode) (all []string) {
	body := x.shown[mode].body.String()
	if x.isScript() {
		return []string{body}
	}
	if !x.isPage() {
		return nil
	}
	tokens := html.NewTokenizer(strings.NewReader(body))
	for kind := tokens.Next(); kind != html.ErrorToken; kind = tokens.Next() {
		if kind != html.StartTagToken {
			continue
		}
		if name, _ := tokens.TagName(); string(name) == "script" && tokens.Next() == html.TextToken {
			all = append(all, string(tokens.Raw()))
		}
	}
	return all
}
