package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/pelletier/go-toml/v2"
	"github.com/spf13/pflag"

	"belay/config"
	"belay/internal/rawjson"
)

const (
	clientNames = "claude-code, claude-desktop, codex, gemini or generic"
	// clientCallTimeout is how long a client should wait for a call, since a person may have to answer it.
	clientCallTimeout = time.Hour
)

// A clientEntry is belay's entry in the settings of an MCP client: how that client starts belay.
type clientEntry struct {
	Type       string            `json:"type,omitempty"    toml:"-"`
	Command    string            `json:"command"           toml:"command"`
	Args       []string          `json:"args"              toml:"args"`
	Timeout    int64             `json:"timeout,omitempty" toml:"-"`
	TimeoutSec int64             `json:"-"                 toml:"tool_timeout_sec"`
	Env        map[string]string `json:"env,omitempty"     toml:"env,omitempty"`
}

// printClientConfig prints what is to be pasted into a client on standard output, and advice on standard error.
func printClientConfig(f *globalFlags, given *pflag.FlagSet, client, listen string) error {
	settings, paths, err := f.loadSettings()
	if err != nil {
		return err
	}
	warnEach(settings.Warnings)
	address, err := settings.Serve.Address(listen)
	if err != nil {
		return usageError{err}
	}
	entry, err := newClientEntry(f, paths, given)
	if err != nil {
		return err
	}
	text, advice, err := entry.formatFor(client, runtime.GOOS)
	if err != nil {
		return err
	}
	if _, err := fmt.Print(text); err != nil {
		return err
	}
	warn(advice)
	if settings.Serve.External {
		warn("or, while belay serves: https://" + address + "/mcp (or /sse), with the bearer token from belay serve --print-token")
	} else {
		warn("or, while belay serves: http://" + address + "/mcp (or /sse)")
	}
	if strings.Contains(entry.Command, "go-build") {
		warn("this belay is a temporary build; run go install ./cmd/belay, and print the set-up with that one")
	}
	if strings.Contains(text, "$") {
		warn("a path here has a $, which Claude Code and Gemini can take for a variable; use one without")
	}
	return nil
}

// newClientEntry returns an entry that relies on no PATH, working folder or variable, since a client starts belay with its
// own.
func newClientEntry(f *globalFlags, paths config.Paths, given *pflag.FlagSet) (entry clientEntry, err error) {
	entry.Command, err = os.Executable()
	if err != nil {
		return entry, fmt.Errorf("cannot find belay's own path: %w", err)
	}
	entry.Args = []string{"serve", "--stdio", "--engagement", f.engagement}
	entry.Env = map[string]string{}
	if f.config != "" {
		path, err := filepath.Abs(paths.Settings)
		if err != nil {
			return entry, err
		}
		entry.Args = append(entry.Args, "--config", path)
	}
	for _, name := range givenFlags(given, "mode", "burp", "send", "backend", "unsafe", "ephemeral", "demo") {
		entry.Args = append(entry.Args, "--"+name)
		if value := given.Lookup(name).Value; value.Type() != "bool" {
			entry.Args = append(entry.Args, value.String())
		}
	}
	if os.Getenv("BELAY_HOME") != "" {
		entry.Env["BELAY_HOME"] = filepath.Dir(paths.MasterKey)
		return entry, nil
	}
	for _, name := range []string{"XDG_CONFIG_HOME", "XDG_DATA_HOME"} {
		if dir := os.Getenv(name); dir != "" {
			entry.Env[name] = dir
		}
	}
	return entry, nil
}

// givenFlags returns those of the named flags whose value is not the default.
func givenFlags(set *pflag.FlagSet, names ...string) []string {
	return slices.DeleteFunc(names, func(name string) bool {
		flag := set.Lookup(name)
		return flag.Value.String() == flag.DefValue
	})
}

// formatFor returns the entry in a client's format, and what the tester should do with it.
func (entry clientEntry) formatFor(client, system string) (text, advice string, err error) {
	words := strings.FieldsFunc(client, func(r rune) bool { return !unicode.IsLetter(r) })
	switch strings.ToLower(strings.Join(words, "")) {
	case "claudecode":
		entry.Type = "stdio"
		entry.Timeout = clientCallTimeout.Milliseconds()
		if system == "windows" { // its shells do not agree on how to quote
			text, err = entry.asJSON()
			return text, "add this to .mcp.json in your project", err
		}
		var line strings.Builder
		err = rawjson.WriteLine(&line, entry)
		quoted := strings.ReplaceAll(strings.TrimSpace(line.String()), "'", `'\''`)
		return "claude mcp add-json belay '" + quoted + "'\n", "run this in the folder where you use Claude Code", err
	case "claudedesktop":
		text, err = entry.asJSON()
		return text, "add this to claude_desktop_config.json (Settings, Developer, Edit Config), and restart Claude Desktop", err
	case "codex", "codexcli":
		entry.TimeoutSec = int64(clientCallTimeout.Seconds())
		tables, err := toml.Marshal(map[string]map[string]clientEntry{"mcp_servers": {"belay": entry}})
		// The tester's file may have the parent table already, and TOML allows it only once.
		return strings.TrimPrefix(string(tables), "[mcp_servers]\n"), "add this to ~/.codex/config.toml", err
	case "gemini", "geminicli":
		entry.Timeout = clientCallTimeout.Milliseconds()
		text, err = entry.asJSON()
		return text, "add this to ~/.gemini/settings.json", err
	case "generic":
		text, err = entry.asJSON()
		return text, "add this to your client's MCP servers, and raise its tool timeout so that you have time for a card", err
	}
	return "", "", usageError{errors.New("--print-config takes " + clientNames)}
}

func (entry clientEntry) asJSON() (string, error) {
	var line, indented bytes.Buffer
	if err := rawjson.WriteLine(&line, map[string]map[string]clientEntry{"mcpServers": {"belay": entry}}); err != nil {
		return "", err
	}
	err := json.Indent(&indented, line.Bytes(), "", "  ")
	return indented.String(), err
}
