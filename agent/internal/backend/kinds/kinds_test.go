package kinds

import (
	"strings"
	"testing"

	"belay/config"
)

func TestAVendorsKeyGoesOnlyToItsOwnAddress(t *testing.T) {
	kind, err := Named("anthropic")
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		settings config.Backend
		want     string
	}{
		"defaults":         {config.Backend{}, "ANTHROPIC_API_KEY"},
		"another address":  {config.Backend{BaseURL: "https://llm.example"}, ""},
		"a key command":    {config.Backend{APIKeyCmd: []string{"pass"}}, ""},
		"another variable": {config.Backend{APIKeyEnv: "WORK_KEY"}, "WORK_KEY"},
	} {
		if got := kind.Complete(c.settings).APIKeyEnv; got != c.want {
			t.Errorf("%s: the key variable is %q, want %q", name, got, c.want)
		}
	}
}

func TestAnUnknownKindGetsTheListOfKinds(t *testing.T) {
	if _, err := Named("olama"); err == nil || !strings.Contains(err.Error(), "one of ollama, ") {
		t.Errorf("the error is %v", err)
	}
}
