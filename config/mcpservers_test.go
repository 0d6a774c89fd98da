package config

import (
	"maps"
	"reflect"
	"strings"
	"testing"
)

func TestServerSecretsAreSealed(t *testing.T) {
	t.Setenv("BELAY_TEST_PASSED", "passed")
	paths := newHome(t, `[mcp.web]
url = "localhost:1/mcp/?a=b"
token = "hush"
[mcp.notes]
command = ["notes"]
pass_env = ["BELAY_TEST_PASSED", "BELAY_TEST_UNSET"]
env = { key = "hush1", KEY = "hush2", EMPTY = "" }
[mcp.Notes]
command = ["other"]
[mcp.Notes.env]
KEY = "hush3"
`)
	SealKeys(paths, paths.Settings)
	if text := content(t, paths.Settings); strings.Contains(text, "hush") {
		t.Errorf("the file is %s", text)
	}
	s := load(t, paths.Settings)
	variables, err := s.MCP["notes"].Variables(t.Context(), paths)
	want := map[string]string{"key": "hush1", "KEY": "hush2", "EMPTY": "", "BELAY_TEST_PASSED": "passed"}
	if err != nil || !maps.Equal(variables, want) {
		t.Errorf("got %v, %v", variables, err)
	}
	token, err := s.MCP["web"].Token(t.Context(), paths)
	if token != "hush" || err != nil || s.MCP["web"].URL != "http://localhost:1/mcp/?a=b" {
		t.Errorf("%+v gives %q, %v", s.MCP["web"], token, err)
	}
	for _, table := range []string{"mcp.web", "burp", "mcp.notes"} {
		_, err := SaveKey(paths, table, func() (string, error) { return table, nil }, paths.Settings)
		if (err != nil) != (table == "mcp.notes") {
			t.Errorf("%s: %v", table, err)
		}
	}
	s = load(t, paths.Settings)
	web, _ := s.MCP["web"].Token(t.Context(), paths)
	if burp, _ := s.Burp.Token(t.Context(), paths); web != "mcp.web" || burp != "burp" {
		t.Errorf("the tokens are %q and %q", web, burp)
	}
}

func TestLaterFileAmendsOrReplacesAServer(t *testing.T) {
	s := load(t, write(t, "mcp.a = {url = 'localhost:1', token = 'x'}\nmcp.b = {command = ['b'], env = {A = '1'}}"),
		write(t, "mcp.a.url = 'localhost:2'\nmcp.b = {timeout = 5, env = {B = '2'}}"))
	want := map[string]Server{
		"a": {URL: "http://localhost:2"}, "b": {Command: []string{"b"}, Timeout: 5, env: map[string]string{"A": "1", "B": "2"}},
	}
	if !reflect.DeepEqual(s.MCP, want) {
		t.Errorf("got %+v", s.MCP)
	}
}

func TestBadServers(t *testing.T) {
	for text, want := range map[string]string{
		"mcp.a__b.command = ['x']":                          "a name that tools cannot carry",
		"mcp.a_.command = ['x']":                            "a name that tools cannot carry",
		"mcp.'a:b'.command = ['x']":                         "a name that tools cannot carry",
		"[mcp.a]":                                           "needs a command or a url",
		"mcp.a = {command = ['x'], url = 'localhost'}":      "needs a command or a url",
		"mcp.a = {command = ['x'], token = 'hush'}":         "takes no token",
		"mcp.a = {url = 'localhost', env = {A = 'hush'}}":   "takes no env",
		"mcp.a = {command = ['x'], pass_env = ['A=hush']}":  "pass_env holds",
		"mcp.a = {command = ['x'], env = {'A=hush' = ''}}":  "env has a key",
		"mcp.a = {url = 'localhost', transport = 'ws'}":     "transport is not known",
		"mcp.a = {url = 'localhost', timeout = -1}":         "timeout is negative",
		"mcp.a = {url = 'localhost', token_env = 'hush 1'}": "mcp.a.token_env is not the name",
		"mcp.a.url = 'http://me:hush@localhost'":            "mcp.a.url: the URL holds a user",
		"mcp.a.command = 'hush'":                            "wrong type",
		"[mcp.a]\nheaders = 'hush'":                         "token_cmd, timeout",
	} {
		if _, err := Load(write(t, text)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%s gives %v; want %q", text, err, want)
		}
	}
}

func TestWarningsOfAServerElsewhere(t *testing.T) {
	for address, want := range map[string]int{
		"http://127.0.0.2:1": 0, "http://LOCALHOST": 0, "http://[::1]": 0, "http://[::ffff:127.0.0.1]": 0,
		"https://mcp.example": 1, "http://10.0.0.1": 2, "http://0.0.0.0": 2, "http://167772161": 2, "http://0xa.1": 2,
		"http://[::ffff:10.0.0.1]": 2, "http://127.0.0.1.mcp.example": 2, "http://localhost.mcp.example/?hush": 2,
	} {
		warnings := load(t, write(t, "[mcp.a]\ntoken = 'hush'\nurl = '"+address+"'")).Warnings
		if len(warnings) != want || strings.Contains(strings.Join(warnings, ""), "hush") {
			t.Errorf("%s gives %q", address, warnings)
		}
	}
}
