package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"belay/internal/userfile"
)

// file is one settings file. A pointer is nil when its key is not written. The comment of each key, here and in the types
// below it, is its meaning in docs/settings.md.
type file struct {
	// What answers the chat: a table under `[backends]`, a program in the folder `backends`, or `"rules"`, which is the default.
	Backend  *string                `toml:"backend"`
	Backends map[string]backendKeys `toml:"backends"`
	// Use temperature 0 where that is allowed, a stable order, and no clock in prompts.
	Deterministic *bool `toml:"deterministic"`
	// Ring the terminal's bell when a card starts to wait, and when a turn ends that has kept you waiting for 10 s.
	Bell *bool `toml:"bell"`
	// The profile of a chat that has not chosen one; `"pentester"` if not set.
	Profile *string `toml:"profile"`
	Burp    struct {
		// An MCP extension, `"belay://127.0.0.1:PORT"` for one Burp with belay's extension, or `"off"`.
		// If it is not set, belay looks for its own extension first.
		URL *string `toml:"url"`
		// Burp's proxy listener, for `via_proxy` and `send = "proxy"`.
		Proxy *string `toml:"proxy"`
		// A file with Burp's CA certificate, relative to the settings file. If it is not set, belay asks the listener.
		CA *string `toml:"ca"`
		// The only certificate to accept from an MCP extension that uses TLS, as a PEM or DER file.
		Cert *string `toml:"cert"`
		// How requests leave: `"mcp"` through whichever extension is attached, `"proxy"` through the listener, or `"direct"`.
		Send *string `toml:"send"`
		// A folder whose exports are imported as they appear, relative to the settings file. It feeds one engagement.
		Watch *string `toml:"watch"`
		tokenKeys

		// Exact hosts whose certificates `send = "direct"` does not check. Only an engagement's file may have this key.
		UnverifiedHosts []string `toml:"unverified_hosts"`
	} `toml:"burp"`
	Privacy struct {
		// `"strict"`, `"balanced"` or `"off"`.
		Mode *string `toml:"mode"`
		// `"keep"` lets models, reports and exports have personal data.
		Personal *string `toml:"personal"`
		// Go regular expressions whose matches are hidden in every mode. Single quotes keep their backslashes.
		Patterns []string `toml:"patterns"`
	} `toml:"privacy"`
	Scope struct {
		// The prefixes that are in scope. They take the place of Burp's includes.
		Include *[]string `toml:"include"`
		// The prefixes that are out of scope, besides Burp's excludes.
		Exclude []string `toml:"exclude"`
	} `toml:"scope"`
	Tools struct {
		// Whether tools that send traffic may run at all. Each call still needs your approval.
		Unsafe *bool `toml:"unsafe"`
		// With a scope set, hide all other traffic from tools.
		ScopeOnly *bool `toml:"scope_only"`
		// Tools that are off until they are named here: those for Burp's settings, and `scan_report`.
		Enabled []string `toml:"enabled"`
		// Tools that never run. `"ext:NAME:*"` keeps a whole external server from starting.
		Disabled []string `toml:"disabled"`
		// Lines such as `"X-Bug-Bounty: me"`, which are added to each request that belay sends.
		Headers *[]string `toml:"headers"`
		// The most requests of a batch in one second, from 0.01 to 100; 5 if not set. `/rate` overrides it.
		Rate *float64 `toml:"rate"`
	} `toml:"tools"`
	Budget struct {
		// The tokens of one run after which belay shows a notice; 0 is no limit.
		Warn *int `toml:"warn"`
		// The tokens of one run after which each message asks first and the model scan pauses; 0 is no limit.
		Cap *int `toml:"cap"`
	} `toml:"budget"`
	Scan struct {
		// The backend of the model scan; the chat's if not set.
		Backend *string `toml:"backend"`
	} `toml:"scan"`
	Audit struct {
		// Keep the audit log.
		Enabled *bool `toml:"enabled"`
		// Put prompts, replies, arguments and results in it too, redacted at least as in `BALANCED`.
		Verbose *bool `toml:"verbose"`
		// The size in KiB at which its file is rolled; 8192 if not set.
		RollKB *int `toml:"roll_kb"`
	} `toml:"audit"`
	MCP   map[string]serverKeys `toml:"mcp"`
	Serve serveKeys             `toml:"serve"`
}

type backendKeys struct {
	// One of the kinds of backend, or `"rules"`.
	Kind *string `toml:"kind"`
	// The model, by the server's name for it.
	Model *string `toml:"model"`
	// Where the server listens, if not at its kind's usual address. The usual key variable is then not read.
	BaseURL *string `toml:"base_url"`
	// The environment variable that holds the API key.
	APIKeyEnv *string `toml:"api_key_env"`
	// The API key itself. The next start seals it in place.
	APIKey *string `toml:"api_key"`
	// A command whose first line of output is the API key.
	APIKeyCmd *[]string `toml:"api_key_cmd"`
	// Send the model's traffic through `burp.proxy`. Burp then shows it, key included, but it never comes back as history.
	ViaProxy *bool `toml:"via_proxy"`
	// The program of a CLI or `exec` kind, as `["program", "argument"]`. No command runs in a shell.
	Command *[]string `toml:"command"`
	// More arguments for that program.
	Args *[]string `toml:"args"`
	// A command such as `["ollama", "serve"]`, with which belay starts a local server and restarts it after a crash.
	Start *[]string `toml:"start"`
	// The model's context in tokens. If it is not set, the server is asked, and Ollama loads up to 16,384.
	Context *int `toml:"context"`
	// The most tokens of one reply. If it is not set, the kind decides.
	MaxTokens *int `toml:"max_tokens"`
	// How the model calls tools: `"native"`, `"text"`, or by default `"auto"`, which finds out.
	ToolCalls *string `toml:"tool_calls"`
}

func filled(s *string) bool { return s != nil && *s != "" }

// readFile returns a settings file, checked, and its bytes. A file that does not exist counts as empty.
func readFile(name string) (*file, []byte, error) {
	data, err := readIfExists(name)
	if err != nil {
		return nil, nil, err
	}
	f, err := parseFile(name, data)
	return f, data, err
}

// readIfExists returns no data for a file that does not exist.
func readIfExists(name string) ([]byte, error) {
	data, err := os.ReadFile(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w; check that it is a file that you may read", err)
	}
	return data, nil
}

func parseFile(name string, data []byte) (*file, error) {
	f, err := decode(data)
	if err == nil {
		err = cmp.Or(f.check(), f.resolvePaths(filepath.Dir(name)))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return f, nil
}

// decode writes its own error messages, because those of the TOML library quote the file.
func decode(data []byte) (*file, error) {
	data, err := io.ReadAll(userfile.Decode(bytes.NewReader(data)))
	if err != nil {
		return nil, errors.New("the text cannot be decoded; save it as UTF-8")
	}
	// Without a schema, only the syntax can be at fault.
	if err := toml.Unmarshal(data, new(map[string]any)); err != nil {
		return nil, syntaxError(err)
	}
	var f file
	if err := toml.NewDecoder(bytes.NewReader(data)).DisallowUnknownFields().Decode(&f); err != nil {
		return nil, schemaError(err)
	}
	return &f, nil
}

// keyName joins the parts of a key, with anything unprintable escaped.
func keyName(parts ...string) string {
	quoted := strconv.Quote(strings.Join(parts, "."))
	return quoted[1 : len(quoted)-1]
}
