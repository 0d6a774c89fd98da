package backend

import (
	"fmt"
	"strings"
	"testing"
)

func TestWithoutKeyHidesAKeyThatWasCut(t *testing.T) {
	key := strings.Repeat("Zq81", 3) + "hhTTmm"
	for text, want := range map[string]string{
		"a " + key + " b " + key: "a [the key] b [the key]",
		key[:14] + "...":         "[the key]...",
		key[:4]:                  key[:4],
	} {
		if got := WithoutKey(text, key); got != want {
			t.Errorf("%q gives %q", text, got)
		}
	}
	if got := WithoutKey("text", ""); got != "text" {
		t.Errorf("with no key, the text becomes %q", got)
	}
}

func TestTheLowerLimitApplies(t *testing.T) {
	for _, c := range []struct{ request, settings, want int }{{0, 0, 0}, {0, 9, 9}, {5, 0, 5}, {5, 9, 5}, {9, 5, 5}} {
		if got := (Request{MaxTokens: c.request}).Limit(c.settings); got != c.want {
			t.Errorf("%+v gives %d", c, got)
		}
	}
}

func TestAWrappedFailureKeepsItsCause(t *testing.T) {
	if CauseOf(fmt.Errorf("asking: %w", &Failure{Cause: Down})) != Down || CauseOf(ErrCut) != Other {
		t.Error("a cause was lost or invented")
	}
}
