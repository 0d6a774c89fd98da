package config

import (
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const everyKey = `backend = "local"
deterministic = true
[backends.local]
kind = "Ollama"
model = "qwen3"
start = ["ollama", "serve"]
context = 8192
max_tokens = 512
tool_calls = "Text"
api_key = "plain"
[backends.cli]
command = ["npx", "a cli"]
args = ["-v"]
api_key_cmd = ["pass", "work"]
tool_calls = "auto"
[backends.work]
kind = "openai-compatible"
base_url = "llm.corp.example/v1/"
api_key_env = "WORK_KEY"
api_key = ""
via_proxy = true
[burp]
url = "OFF"
proxy = "burp.example:1"
send = "mcp"
[privacy]
mode = "Strict"
patterns = ['ACME-\d{8}']
[scope]
include = ["https://shop.example"]
exclude = ["https://shop.example/logout"]
[tools]
unsafe = true
scope_only = false
enabled = []
disabled = [" Repeater_Tab"]
headers = ["X-Bug-Bounty: é"]
[budget]
warn = 10
cap = 20
[audit]
enabled = false
[mcp.notes]
command = ["notes-server", "--stdio"]
`

func write(t *testing.T, text string) string {
	t.Helper()
	name := filepath.Join(t.TempDir(), "config.toml")
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return name
}

func load(t *testing.T, files ...string) Settings {
	t.Helper()
	s, err := Load(files...)
	must(t, err)
	must(t, s.Choose(s.Backend))
	s.chosenIn = ""
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func everySetting() Settings {
	return Settings{
		Bell:    true,
		Backend: "local",
		Backends: map[string]Backend{
			"local": {
				Kind: "ollama", Model: "qwen3", Start: []string{"ollama", "serve"}, Context: 8192,
				MaxTokens: 512, ToolCalls: "text", APIKey: "plain",
			},
			"cli":  {Command: []string{"npx", "a cli"}, Args: []string{"-v"}, APIKeyCmd: []string{"pass", "work"}},
			"work": {Kind: "openai-compatible", BaseURL: "https://llm.corp.example/v1", APIKeyEnv: "WORK_KEY", ViaProxy: true},
		},
		MCP:           map[string]Server{"notes": {Command: []string{"notes-server", "--stdio"}}},
		Burp:          Burp{URL: "off", Proxy: "http://burp.example:1", Send: "mcp"},
		Budget:        Budget{10, 20},
		Deterministic: true,
		Privacy:       Privacy{Mode: "strict", Personal: "hide", Patterns: []string{`ACME-\d{8}`}},
		Scope:         Scope{Include: []string{"https://shop.example"}, Exclude: []string{"https://shop.example/logout"}},
		Tools:         Tools{Unsafe: true, Disabled: []string{"repeater_tab"}, Headers: []string{"X-Bug-Bounty: é"}},
	}
}

func TestDefaults(t *testing.T) {
	s := load(t, filepath.Join(t.TempDir(), "absent.toml"), write(t, ""))
	if s.Burp.URL != "http://127.0.0.1:9876" || s.Burp.Proxy != "http://127.0.0.1:8080" ||
		s.Privacy.Mode != "balanced" || !s.Tools.ScopeOnly || s.Tools.Unsafe || s.Backend != "" {
		t.Errorf("got %+v", s)
	}
}

func TestEveryKeyHoweverSaved(t *testing.T) {
	crlf := strings.ReplaceAll(everyKey, "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{everyKey, crlf, "\ufeff" + everyKey, utf16} {
		s := load(t, write(t, text))
		if !reflect.DeepEqual(s, everySetting()) {
			t.Errorf("got %+v", s)
		}
	}
}

func TestLaterFileWinsButCannotWeaken(t *testing.T) {
	s := load(t, write(t, everyKey), write(t, `backend = "Work"
backends.work = {model = "big", api_key = "other", via_proxy = false}
budget.cap = 0
privacy.patterns = []
scope = {include = ["b.test"], exclude = ["b.test/x", "https://shop.example/logout"]}
tools = {unsafe = false, disabled = ["http1_request"], headers = []}`))
	want := everySetting()
	want.Backend, want.Warnings = "work", s.Warnings
	work := want.Backends["work"]
	work.Model = "big"
	work.APIKey, work.APIKeyEnv = "other", ""
	work.ViaProxy = false
	want.Budget.Cap = 0
	want.Backends["work"] = work
	want.Scope = Scope{Include: []string{"b.test"}, Exclude: []string{"https://shop.example/logout", "b.test/x"}}
	want.Tools = Tools{Disabled: []string{"repeater_tab", "http1_request"}, Headers: []string{}}
	if !reflect.DeepEqual(s, want) {
		t.Errorf("got %+v", s)
	}
}

func TestErrorsNameThePlaceAndQuoteNoValue(t *testing.T) {
	for text, want := range map[string]string{
		"\n[privacy]\nmod = 'hush'": "" +
			"line 3: unknown key privacy.mod; remove it, or use one of: mode, personal, patterns",
		"[backends.a]\nkey = 'hush'":                               "line 2: unknown key backends.a.key",
		"[privacyy]":                                               "line 1: unknown key privacyy",
		"[tools]\nunsafe = 'hush'":                                 "line 2: tools.unsafe has the wrong type; make it true or false",
		"[scope]\ninclude = 'hush'":                                "line 2: scope.include has the wrong type; make it a list",
		"[scope]\nexclude = [1]":                                   "line 2: scope.exclude has the wrong type",
		"\nburp = 'hush'":                                          "line 2: burp has the wrong type; make it a table",
		"\n[backend]":                                              "line 2: backend has the wrong type",
		"\n[[backends]]":                                           "line 2: backends has the wrong type",
		"\nbackend = hush":                                         "line 2, column 11: not valid TOML",
		"backend = 'a'\nbackend = 'hush'":                          "line 2, column 1: a key or table is written twice",
		`privacy.patterns = ["hush\d"]`:                            "single quotes",
		"backend = 'hush'":                                         "backend names no table",
		"privacy.mode = 'hush'":                                    "privacy.mode",
		"privacy.mode = ''":                                        "privacy.mode",
		"privacy.patterns = ['a', 'hush(']":                        "privacy.patterns entry 2",
		"scope.exclude = ['ftp://hush']":                           "scope.exclude entry 1",
		"tools.headers = ['hush']":                                 "tools.headers entry 1",
		`tools.headers = ["A: hush\r\nB: c"]`:                      "tools.headers entry 1",
		"burp.url = 'http://hush:x'":                               "burp.url: ",
		"backends.a.base_url = 'a:hush@a.test'":                    "backends.a.base_url: ",
		"backends.a.api_key_env = 'hush-1'":                        "backends.a.api_key_env",
		"backends.a = {api_key = 'hush', api_key_env = 'A'}":       "backends.a.api_key, api_key_cmd and api_key_env exclude",
		"backends.a = {api_key_cmd = ['hush'], api_key_env = 'A'}": "exclude each other",
		"backends.a.api_key_cmd = []":                              "backends.a.api_key_cmd names no program",
		"backends.a.command = ['', 'hush']":                        "backends.a.command names no program",
		"backends.a.start = [' ']":                                 "backends.a.start names no program",
		"backends.a.context = -1":                                  "backends.a.context is negative",
		"backends.a.context = 'hush'":                              "make it a whole number",
		"backends.a.max_tokens = -1":                               "backends.a.max_tokens is negative",
		"backends.a.tool_calls = 'hush'":                           "backends.a.tool_calls",
		"burp.proxy = 'socks5://hush'":                             "burp.proxy: ",
		`burp.ca = "C:\temp\new"`:                                  "burp.ca: a backslash",
		`backends.a.command = ["D:\bin\tool"]`:                     "backends.a.command: a backslash",
		`backends.a.args = ["--in=C:\temp"]`:                       "backends.a.args: a backslash",
		`privacy.patterns = ["a", "\bhush\b"]`:                     "privacy.patterns entry 2: a backslash",
		"backend = “hush”":                                         "straight quotes",
		"burp.send = 'hush'":                                       "burp.send",
		"budget.warn = -1":                                         "budget.warn is negative",
		"budget.cap = -1":                                          "budget.cap is negative",
		"audit.roll_kb = 0":                                        "audit.roll_kb is out of range",
	} {
		name := write(t, text)
		s, err := Load(name)
		if err == nil {
			err = s.Choose(s.Backend)
		}
		if err == nil {
			t.Errorf("%q was accepted", text)
			continue
		}
		got, named := strings.CutPrefix(err.Error(), name+": ")
		if !named || !strings.Contains(got, want) || !strings.Contains(got, "; ") || strings.Contains(got, "hush") {
			t.Errorf("%q: got %q, want %q", text, err, want)
		}
	}
}

func TestARelativeCAPathStartsAtItsSettingsFile(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	want := filepath.Join(home, "ca.der")
	for _, given := range []string{"~/ca.der", want} {
		if got := load(t, write(t, "burp.ca = '"+given+"'")).Burp.CA; got != want {
			t.Errorf("%s gives %s", given, got)
		}
	}
	name := write(t, "burp.ca = '~ca.der'")
	if got := load(t, name, write(t, "")).Burp.CA; got != filepath.Join(filepath.Dir(name), "~ca.der") {
		t.Errorf("got %s", got)
	}
}

func TestTildeIsHome(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	t.Setenv("BELAY_HOME", "~/é b")
	if got, err := Locate("a"); err != nil || got.Settings != filepath.Join(home, "é b", "config.toml") {
		t.Errorf("got %+v, %v", got, err)
	}
	const words = `["~/run", "~/a b", "~d", "if x:\n\ty"]`
	s := load(t, write(t,
		strings.ReplaceAll("backends.a = {command = @, args = @, start = @, api_key_cmd = @}\nmcp.b.command = @\nburp.token_cmd = @",
			"@", words)))
	a, want := s.Backends["a"], []string{filepath.Join(home, "run"), filepath.Join(home, "a b"), "~d", "if x:\n\ty"}
	for i, got := range [][]string{a.Command, a.Args, a.Start, a.APIKeyCmd, s.MCP["b"].Command, s.Burp.bearer.cmd} {
		if !reflect.DeepEqual(got, want) {
			t.Errorf("list %d is %q", i, got)
		}
	}
}

func TestDiscover(t *testing.T) {
	paths := newHome(t, "backend = 'Mine'\nbackends.taken.kind = 'ollama'")
	folder := filepath.Join(filepath.Dir(paths.Settings), "backends")
	must(t, os.MkdirAll(filepath.Join(folder, "folder"), 0o700))
	for name, mode := range map[string]os.FileMode{
		"mine.cmd": 0o700, "taken.cmd": 0o700, "rules.cmd": 0o700, ".hidden.cmd": 0o700, "notes.txt": 0o600,
	} {
		must(t, os.WriteFile(filepath.Join(folder, name), nil, mode))
	}
	s, err := Load(paths.Settings)
	must(t, err)
	s.Discover(paths)
	must(t, s.Choose(s.Backend))
	want := map[string]Backend{
		"taken": {Kind: "ollama"}, "mine": {Kind: "exec", Command: []string{filepath.Join(folder, "mine.cmd")}},
	}
	if s.Backend != "mine" || !reflect.DeepEqual(s.Backends, want) {
		t.Errorf("got %+v", s)
	}
}

func TestNormalizeURL(t *testing.T) {
	for given, want := range map[string]string{
		" localhost:1/ ": "http://localhost:1", "[::1]:1": "http://[::1]:1", "192.168.1.5:1/v1//": "http://192.168.1.5:1/v1",
		"llm.example/v1": "https://llm.example/v1", "localhost.example": "https://localhost.example", "192.0.2.1": "https://192.0.2.1",
		"HTTP://LLM.example/V1/?api-version=1": "http://llm.example/V1?api-version=1",
		"":                                     "", "ftp://a.test": "", "http://": "",
		"a.test:70000": "", "http:/a.test": "", "a b": "",
	} {
		if got, err := NormalizeURL(given); got != want || (err != nil) != (want == "") {
			t.Errorf("%q gives %q, %v; want %q", given, got, err, want)
		}
	}
}

func TestLocate(t *testing.T) {
	home := filepath.Join(t.TempDir(), "new")
	t.Setenv("BELAY_HOME", home)
	for _, name := range []string{"a", "Müller 2026.q1", "console"} {
		got, err := Locate(name)
		want := Paths{
			Settings: filepath.Join(home, "config.toml"), Engagement: filepath.Join(home, "engagements", name),
			MasterKey: filepath.Join(home, "master.key"), Links: filepath.Join(home, "links"),
		}
		if err != nil || got != want {
			t.Errorf("%q gives %+v, %v", name, got, err)
		}
	}
	if _, err := os.Stat(home); err == nil {
		t.Error("a folder was created")
	}
	for _, name := range []string{
		"", ".", "..", "../a", "a/b", `a\b`, "c:", "a.", "a ", "-a", "a\n", "NUL", "com1.x", strings.Repeat("a", 300),
	} {
		if _, err := Locate(name); err == nil {
			t.Errorf("%q was accepted", name)
		}
	}
}

func TestLocateInUserFolders(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("these are the folders of Linux")
	}
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("BELAY_HOME", "")
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("XDG_DATA_HOME", "relative")
	got, err := Locate("a")
	data := home + "/.local/share/belay"
	want := Paths{
		Settings: home + "/.config/belay/config.toml", Engagement: data + "/engagements/a",
		MasterKey: data + "/master.key", Links: data + "/links",
	}
	if err != nil || got != want {
		t.Errorf("got %+v, %v", got, err)
	}
}
