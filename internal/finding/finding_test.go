package finding

import (
	"testing"

	"belay/internal/httpmsg"
)

func TestParseSeverityAcceptsTheWordsOfBurpAndModels(t *testing.T) {
	for word, want := range map[string]Severity{
		"info": Info, "Information": Info, "informational": Info, "LOW": Low, "Medium": Medium, "high": High, "Critical": High,
	} {
		if got, err := ParseSeverity(" " + word + "\n"); got != want || err != nil {
			t.Errorf("%q gives %v, %v; want %v", word, got, err, want)
		}
	}
	for _, word := range []string{"", "severe", "3"} {
		if _, err := ParseSeverity(word); err == nil {
			t.Errorf("%q was accepted", word)
		}
	}
}

func TestConfidenceOf(t *testing.T) {
	for word, want := range map[string]int{"Certain": 95, "FIRM": 75, "Tentative": 40, "": 40} {
		if got := ConfidenceOf(word); got != want {
			t.Errorf("%q gives %d, want %d", word, got, want)
		}
	}
}

// Keys are stored, so a change in their form would file every known finding again.
func TestKeysKeepTheirStoredForm(t *testing.T) {
	target := httpmsg.Target{Host: "shop.example", Port: 443, TLS: true}
	if got, want := KeyOf("cors", target, "GET", "/a"), "cors\x00https://shop.example:443\x00GET\x00/a"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestBySeverityStartsWithTheGravest(t *testing.T) {
	if got := BySeverity([]Finding{{Severity: Info}, {Severity: High}, {Severity: Info}}); got != "1 high, 2 info" {
		t.Errorf("got %q", got)
	}
}
