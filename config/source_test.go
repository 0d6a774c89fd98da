package config

import (
	"strings"
	"testing"
)

func TestBurpTokenIsSealedInPlace(t *testing.T) {
	paths := newHome(t, "[burp]\nToken = 'hush' # mine\n")
	notices := SealKeys(paths, paths.Settings)
	if got := sealedValue.ReplaceAllString(content(t, paths.Settings), "§"); got != "[burp]\nToken = § # mine\n" || len(notices) != 1 {
		t.Errorf("the file became %q, with notices %q", got, notices)
	}
	if token, err := load(t, paths.Settings).Burp.Token(t.Context(), paths); token != "hush" || err != nil {
		t.Errorf("got %q, %v", token, err)
	}
	t.Setenv("BELAY_TEST_TOKEN", "later")
	if token, err := load(t, paths.Settings, write(t, "burp.token_env = 'BELAY_TEST_TOKEN'")).Burp.Token(t.Context(), paths); token != "later" || err != nil {
		t.Errorf("a later file gives %q, %v", token, err)
	}
	if _, err := Load(write(t, "[burp]\ntoken = 'hush'\ntoken_cmd = ['x']")); err == nil || !strings.Contains(err.Error(), "burp.token, token_cmd and token_env exclude") {
		t.Errorf("two sources give %v", err)
	}
}
