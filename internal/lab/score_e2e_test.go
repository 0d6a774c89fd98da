//go:build e2e

package lab_test

import (
	"encoding/hex"
	"fmt"
	"html"
	"regexp"
	"strings"
	"testing"

	"belay/internal/lab"
	"belay/privacy"
)

// checkAgainstTruth fails for each value that the redactor leaves though it must go, or hides though it must stay.
func checkAgainstTruth(t *testing.T, traffic []exchange, truth lab.Truth) {
	c := newCorpus(traffic)
	leaks, personal, hosts, lost := tally{fault: "leak"}, tally{fault: "personal"}, tally{fault: "host"}, tally{fault: "lost"}
	for _, secret := range truth.Secrets {
		if c.holds(secret.Value) {
			leaks.add(t, secret.Kind, secret.Value, c.survives(secret.Value, hidingModes()...))
		}
	}
	for _, p := range truth.Personal {
		if c.holds(p.Value) {
			personal.add(t, p.Kind, p.Value, c.survives(p.Value, hidingModes()...))
		}
	}
	for _, host := range truth.Hosts {
		if c.holds(host) {
			hosts.add(t, "host", host, c.survives(host, privacy.Strict))
		}
	}
	for _, text := range truth.Keep {
		if !c.holds(text) {
			t.Errorf("no exchange holds the harmless text %q, so the truth is out of date", text)
			continue
		}
		lost.add(t, "text", text, c.loses(text))
	}
	t.Logf("score: %v, %v, %v, %v", leaks, personal, hosts, lost)
	if leaks.total == 0 || personal.total == 0 || hosts.total == 0 {
		t.Error("the recording lacks secrets, personal values or hosts, so the score says nothing")
	}
}

// A tally counts the values that were checked for one fault, and those that had it.
type tally struct {
	fault         string
	failed, total int
}

// add counts a value. where is the place of its fault, or "" if it has none.
func (c *tally) add(t *testing.T, kind, value, where string) {
	t.Helper()
	c.total++
	if where != "" {
		c.failed++
		t.Errorf("%s: %s: %.60q %s", strings.ToUpper(c.fault), kind, value, where)
	}
}

func (c tally) String() string { return fmt.Sprintf("%s %d/%d", c.fault, c.failed, c.total) }

// A corpus is a recording to search in, where an escape does not hide a value.
type corpus []searchable

type searchable struct {
	name string
	text map[privacy.Mode]string // as shown, and then with each kind of escape undone
}

func newCorpus(traffic []exchange) (c corpus) {
	percentEscape := regexp.MustCompile(`%[0-9A-Fa-f]{2}`)
	for _, x := range traffic {
		texts := map[privacy.Mode]string{}
		for mode, s := range x.shown {
			unquoted := percentEscape.ReplaceAllStringFunc(strings.ReplaceAll(s.text, "+", " "), func(escape string) string {
				decoded, _ := hex.DecodeString(escape[1:]) // the expression matches only hex digits
				return string(decoded)
			})
			forms := []string{s.text, html.UnescapeString(s.text), unquoted, strings.ReplaceAll(s.text, `\/`, "/")}
			texts[mode] = strings.Join(forms, "\x00")
		}
		c = append(c, searchable{name: x.name, text: texts})
	}
	return c
}

func (c corpus) holds(value string) bool { return c.survives(value, privacy.Off) != "" }

// survives returns the first place at which one of the modes shows a value, or "".
func (c corpus) survives(value string, modes ...privacy.Mode) string {
	for _, mode := range modes {
		for _, x := range c {
			if strings.Contains(x.text[mode], value) {
				return fmt.Sprintf("in %v, %s", mode, x.name)
			}
		}
	}
	return ""
}

// loses returns the first place at which a text occurs less often than in OFF, or "".
func (c corpus) loses(text string) string {
	for _, x := range c {
		count := strings.Count(x.text[privacy.Off], text)
		for _, mode := range hidingModes() {
			if count > 0 && strings.Count(x.text[mode], text) < count {
				return fmt.Sprintf("in %v, %s", mode, x.name)
			}
		}
	}
	return ""
}

func TestTheCorpusSeesThroughEscapesAndCountsLosses(t *testing.T) {
	c := newCorpus([]exchange{{name: "#1", shown: map[privacy.Mode]shown{
		privacy.Off:      {text: `a+b%21 c&amp;d e\/f twice twice`},
		privacy.Balanced: {text: `twice twice`},
		privacy.Strict:   {text: `a+b%21 c&amp;d e\/f twice`},
	}}})
	for _, value := range []string{"a b!", "c&d", "e/f"} {
		if c.survives(value, privacy.Balanced) != "" || c.survives(value, hidingModes()...) != "in STRICT, #1" {
			t.Errorf("%q is not found in STRICT alone", value)
		}
	}
	if got := c.loses("twice"); got != "in STRICT, #1" {
		t.Errorf("the loss of one of two occurrences is reported as %q", got)
	}
}
