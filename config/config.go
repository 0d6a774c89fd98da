// Package config finds and reads belay's settings, and seals the secrets in them.
//
// Start with Locate, which finds the files, and Load, which merges them into Settings. To add a setting, give it a key
// with a comment in the type file and a field of the same name in Settings, write it into testdata/every-key.toml, and run
// the docs task.
package config

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
)

// Settings is the result of the defaults and the settings files.
type Settings struct {
	Backend       string // a key of Backends, "rules", or "" when none was chosen
	Backends      map[string]Backend
	Burp          Burp
	Privacy       Privacy
	Scope         Scope
	Tools         Tools
	Budget        Budget
	Scan          Scan
	Audit         Audit
	MCP           map[string]Server
	Serve         Serve
	Deterministic bool
	Profile       string // the profile of a new chat; "" for belay's default
	Bell          bool
	Warnings      []string // settings that were accepted, but have no effect or are risky

	chosenIn string // the file that set Backend
}

// Backend is one table under [backends].
type Backend struct {
	Kind      string // in lower case
	Model     string
	BaseURL   string
	APIKeyEnv string   // the name of the environment variable that holds the key
	APIKey    string   // sealed, unless the file could not be rewritten
	APIKeyCmd []string // a command that prints the key
	ViaProxy  bool
	Command   []string // replaces the program of a CLI or exec kind
	Args      []string // arguments that follow the program's own
	Start     []string // a command that starts a local server
	Context   int      // in tokens; 0 leaves it to the server and the kind
	MaxTokens int      // the limit for one reply; 0 leaves it to the kind
	ToolCalls string   // "native", "text", or "" to find out
}

// BurpOff takes the place of Burp's URL to switch the connection to Burp off.
const BurpOff = "off"

// Burp says where Burp's extension listens.
type Burp struct {
	URL   string // or "off"
	Proxy string // the address of Burp's proxy listener
	CA    string // a file with the listener's certificate; if empty, the listener is asked
	Cert  string // a file with the certificate of the extension's own TLS
	Send  string // SendByExtension, SendByListener or SendDirectly
	Watch string // a folder whose exports are imported as they appear

	PreferOwn       bool     // no URL was given, so belay looks for its own extension first
	UnverifiedHosts []string // in lower case; SendDirectly does not check their certificates

	bearer secret // read it with Token
}

// Budget counts the tokens of one run. Zero is no limit.
type Budget struct{ Warn, Cap int }

// Scan says how the model scan runs.
type Scan struct {
	Backend string // a key of Backends, or "" for the chat's
}

// Audit says whether and how the audit log is kept.
type Audit struct {
	Enabled bool
	Verbose bool // with bodies, as redacted
	RollKB  int  // the size at which a file is rolled; 0 leaves it to belay
}

// Privacy says what is hidden from models.
type Privacy struct {
	Mode     string // in lower case
	Patterns []string
	Personal string // "hide" or "keep"
}

// KeepsPersonal reports whether personal data may reach a model.
func (p Privacy) KeepsPersonal() bool { return p.Personal == "keep" }

// Scope holds URL prefixes.
type Scope struct {
	Include, Exclude []string
}

// Tools says what tools may do.
type Tools struct {
	Unsafe    bool
	ScopeOnly bool
	Enabled   []string // tools that are off until they are named here, in lower case
	Disabled  []string // tools that never run, in lower case
	Headers   []string // each "Name: value"
	Rate      float64  // the most requests of a batch in one second; 0 leaves it at DefaultRate
}

// Load applies each file that exists to the defaults. A later file wins key by key, except that four lists add up:
// tools.enabled, and the three that a later file must not weaken, privacy.patterns, scope.exclude and tools.disabled.
// The first file is the main one, which all engagements share, so it may not have burp.unverified_hosts.
// Errors never quote a value.
//
// Backend is left as written: pass it to Choose, after Discover has added its backends.
func Load(files ...string) (Settings, error) {
	s := Settings{
		Backends: map[string]Backend{},
		MCP:      map[string]Server{},
		Bell:     true,
		Burp:     Burp{URL: "http://127.0.0.1:9876", PreferOwn: true, Proxy: "http://127.0.0.1:8080", Send: SendByExtension},
		Privacy:  Privacy{Mode: "balanced", Personal: "hide"},
		Tools:    Tools{ScopeOnly: true},
	}
	for i, name := range files {
		f, _, err := readFile(name)
		if err != nil {
			return Settings{}, err
		}
		if i == 0 && len(f.Burp.UnverifiedHosts) > 0 {
			return Settings{}, fmt.Errorf("%s: %w", name, errUnverifiedForAll)
		}
		s.apply(name, f)
		if err := s.checkServers(); err != nil {
			return Settings{}, fmt.Errorf("%s: %w", name, err)
		}
	}
	s.warnAboutServers()
	s.warnAboutServe()
	s.warnAboutSend()
	return s, nil
}

func (s *Settings) warn(format string, args ...any) {
	s.Warnings = append(s.Warnings, fmt.Sprintf(format, args...))
}

// Choose sets Backend. It accepts a name in another letter case, if that matches only one backend.
func (s *Settings) Choose(backend string) error {
	choices := append(slices.Sorted(maps.Keys(s.Backends)), "rules")
	if backend == "" || slices.Contains(choices, backend) {
		s.Backend = backend
		return nil
	}
	alike := slices.DeleteFunc(slices.Clone(choices), func(name string) bool {
		return !strings.EqualFold(name, strings.TrimSpace(backend))
	})
	if len(alike) == 1 {
		s.Backend = alike[0]
		return nil
	}
	err := fmt.Errorf("backend names no table under [backends]; add one, or choose from: %s", keyName(strings.Join(choices, ", ")))
	if backend == s.Backend && s.chosenIn != "" {
		return fmt.Errorf("%s: %w", s.chosenIn, err)
	}
	return err
}

func (b Backend) with(written backendKeys) Backend {
	if written.secretKeys().sourceCount() > 0 {
		b.APIKey, b.APIKeyEnv, b.APIKeyCmd = "", "", nil
	}
	overlay(&b, written)
	return b
}

func (s *Settings) apply(name string, f *file) {
	if f.Backend != nil {
		s.chosenIn = name
	}
	if f.Serve.Cert != nil || f.Serve.Key != nil { // a certificate never pairs with another file's key
		s.Serve.Cert, s.Serve.Key = "", ""
	}
	overlay(s, *f)
	s.Burp.PreferOwn = s.Burp.PreferOwn && f.Burp.URL == nil
	f.Serve.secretKeys().applyTo(&s.Serve.bearer)
	f.Burp.secretKeys().applyTo(&s.Burp.bearer)
	for key, written := range f.Backends {
		s.Backends[key] = s.Backends[key].with(written)
	}
	for key, written := range f.MCP {
		s.MCP[key] = s.MCP[key].with(written)
	}
}

// overlay applies the keys that are written in a file's table to the settings' fields of the same names. A key
// that is a pointer replaces its setting, and a plain list adds to it. Maps and tokens are left to the caller.
func overlay(settings, table any) {
	for key, written := range reflect.ValueOf(table).Fields() {
		setting := reflect.ValueOf(settings).Elem().FieldByName(key.Name)
		switch {
		case written.Kind() == reflect.Pointer && !written.IsNil():
			setting.Set(written.Elem())
		case written.Kind() == reflect.Slice:
			add(setting.Addr().Interface().(*[]string), written.Interface().([]string))
		case written.Kind() == reflect.Struct && !key.Anonymous:
			overlay(setting.Addr().Interface(), written.Interface())
		}
	}
}

// set overwrites a setting if its key is written in the file.
func set[T any](setting, written *T) {
	if written != nil {
		*setting = *written
	}
}

func add(list *[]string, more []string) {
	for _, entry := range more {
		if !slices.Contains(*list, entry) {
			*list = append(*list, entry)
		}
	}
}

// Discover adds each program in the backends folder, beside the main settings file, as a backend of kind exec, unless
// its name is taken. It does not run them.
func (s *Settings) Discover(paths Paths) {
	folder := filepath.Join(filepath.Dir(paths.Settings), "backends")
	entries, err := os.ReadDir(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.warn("%v; make it a folder that you may read", err)
	}
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		name := strings.TrimSuffix(entry.Name(), filepath.Ext(path))
		if _, taken := s.Backends[name]; !taken && name != "rules" && entry.Name()[0] != '.' && isProgram(path) {
			s.Backends[name] = Backend{Kind: "exec", Command: []string{path}}
		}
	}
}

func isProgram(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	if runtime.GOOS == "windows" {
		return slices.Contains([]string{".exe", ".com", ".cmd", ".bat"}, strings.ToLower(filepath.Ext(path)))
	}
	return info.Mode()&0o111 != 0
}
