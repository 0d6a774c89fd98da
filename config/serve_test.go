package config

import (
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func TestListenAddressAsPeopleTypeIt(t *testing.T) {
	const beyond = "not a loopback address"
	for typed, want := range map[string][2]string{ // in local and in external mode: the address, or part of the error
		"":                          {"127.0.0.1:9877", "127.0.0.1:9877"},
		"4000":                      {"127.0.0.1:4000", "127.0.0.1:4000"},
		"0":                         {"127.0.0.1:0", "127.0.0.1:0"},
		"LocalHost":                 {"127.0.0.1:9877", "127.0.0.1:9877"},
		"127.0.0.2:04000/":          {"127.0.0.2:4000", "127.0.0.2:4000"},
		"[::1]:4000":                {"[::1]:4000", "[::1]:4000"},
		"[::1]":                     {"[::1]:9877", "[::1]:9877"},
		"::1":                       {"[::1]:9877", "[::1]:9877"},
		"[::ffff:127.0.0.1]:4000":   {"127.0.0.1:4000", "127.0.0.1:4000"},
		"HTTP://localhost:4000/mcp": {"127.0.0.1:4000", "always has TLS"},
		"https://127.0.0.1:4000/":   {"only external mode", "127.0.0.1:4000"},
		":4000":                     {beyond, "0.0.0.0:4000"},
		"*:4000":                    {beyond, "0.0.0.0:4000"},
		"[::]:4000":                 {beyond, "[::]:4000"},
		"192.0.2.1":                 {beyond, "192.0.2.1:9877"},
		"localhost.evil.example:1":  {beyond, "localhost.evil.example:1"},
		"127.1:4000":                {"neither a name", "neither a name"},
		"me:hush@localhost:4000":    {"neither a name", "neither a name"},
		"65536":                     {"0 to 65535", "0 to 65535"},
		"localhost:":                {"0 to 65535", "0 to 65535"},
		"localhost:http":            {"0 to 65535", "0 to 65535"},
		"ws://localhost:4000":       {"the scheme", "the scheme"},
		"localhost:4000/api":        {"has a path", "has a path"},
		"/tmp/belay.sock":           {"has a path", "has a path"},
	} {
		for mode, want := range want {
			got, err := Serve{External: mode == 1}.Address(" " + typed + "\r\n")
			if err == nil && got != want || err != nil && (!strings.Contains(want, " ") || !strings.Contains(err.Error(), want)) {
				t.Errorf("%q, external %v: got %q, %v; want %q", typed, mode == 1, got, err, want)
			}
		}
	}
}

func TestServeSettings(t *testing.T) {
	paths := newHome(t, `[serve]
enabled = true
listen = "localhost:4000"
origins = ["HTTPS://App.Example:443/", "localhost:3000"]
cert = "a.pem"
key = "a.key"
token = "hush"
`)
	SealKeys(paths, paths.Settings)
	s := load(t, paths.Settings)
	token, err := s.Serve.Token(t.Context(), paths)
	if token != "hush" || err != nil || strings.Contains(content(t, paths.Settings), "hush") {
		t.Errorf("got %q, %v from %s", token, err, content(t, paths.Settings))
	}
	if len(s.Warnings) != 1 || !strings.Contains(s.Warnings[0], "without serve.external") {
		t.Errorf("the warnings are %q", s.Warnings)
	}
	s = load(t, paths.Settings, write(t, "serve = {external = true, elicitation = true, token_env = 'MINE'}"))
	folder := filepath.Dir(paths.Settings)
	want := Serve{
		Enabled: true, Listen: "localhost:4000", External: true, Elicitation: true,
		Origins: []string{"https://app.example", "http://localhost:3000"},
		Cert:    filepath.Join(folder, "a.pem"), Key: filepath.Join(folder, "a.key"), bearer: secret{env: "MINE"},
	}
	if !reflect.DeepEqual(s.Serve, want) || len(s.Warnings) > 0 {
		t.Errorf("got %+v and %q", s.Serve, s.Warnings)
	}
	for typed, want := range map[string]string{"": "127.0.0.1:4000", "5000": "127.0.0.1:5000"} {
		if got, err := s.Serve.Address(typed); got != want {
			t.Errorf("%q gives %q, %v", typed, got, err)
		}
	}
}

func TestBadServeSettings(t *testing.T) {
	for text, want := range map[string]string{
		"listen = 'localhost:x'":              "serve.listen: the port",
		"cert = 'a.pem'":                      "belong together",
		"origins = ['*']":                     "entry 1 is not one origin",
		"origins = ['null']":                  "entry 1 is not one origin",
		"origins = ['a.example', '']":         "entry 2 is not one origin",
		"origins = ['https://*.example']":     "entry 1 is not one origin",
		"origins = ['https://app.example/x']": "entry 1 is not one origin",
		"token = ' \t '":                      "serve.token has only spaces",
		"token = ''":                          "is empty",
		"token_env = ''":                      "is empty",
		"[burp]\ntoken = ' '":                 "burp.token has only spaces",
		"[backends.a]\napi_key = ' '":         "backends.a.api_key has only spaces",
		"token = 'a'\ntoken_env = 'B'":        "exclude each other",
	} {
		if _, err := Load(write(t, "[serve]\n"+text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
