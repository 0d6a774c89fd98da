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

	"belay/config"

	"github.com/pelletier/go-toml/v2"
	"github.com/spf13/pflag"
)

const (
	clientNames = "claude-code, claude-desktop, codex, gemini or generic"
	// cardPatience is how long a client should wait for a call, since a person may have to answer it.
	cardPatience = time.Hour
)

// A launch is how a client starts belay.
type launch struct {
	Type       string            `json:"type,omitempty"    toml:"-"`
	Command    string            `json:"command"           toml:"command"`
	Args       []string          `json:"args"              toml:"args"`
	Timeout    int64             `json:"timeout,omitempty" toml:"-"`
	TimeoutSec int64             `json:"-"                 toml:"tool_timeout_sec"`
	Env        map[string]string `json:"env,omitempty"     toml:"env,omitempty"`
}

// printClientConfig puts only what is to be pasted on stdout.
func printClientConfig(f *flags, given *pflag.FlagSet, client, listen string) error {
	settings, paths, err := f.settings()
	if err != nil {
		return err
	}
	for _, warning := range settings.Warnings {
		warn(warning)
	}
	address, err := settings.Serve.Address(listen)
	if err != nil {
		return usageError{err}
	}
	l, err := newLaunch(f, paths, given)
	if err != nil {
		return err
	}
	text, advice, err := l.setUp(client, runtime.GOOS)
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
	if strings.Contains(l.Command, "go-build") {
		warn("this belay is a temporary build; run go install ./cmd/belay, and print the set-up with that one")
	}
	if strings.Contains(text, "$") {
		warn("a path here has a $, which Claude Code and Gemini can take for a variable; use one without")
	}
	return nil
}

// newLaunch relies on no PATH, working folder or variable, since clients start belay with their own.
func newLaunch(f *flags, paths config.Paths, given *pflag.FlagSet) (l launch, err error) {
	if l.Command, err = os.Executable(); err != nil {
		return l, fmt.Errorf("cannot find belay's own path: %w", err)
	}
	l.Args, l.Env = []string{"serve", "--stdio", "--engagement", f.engagement}, map[string]string{}
	if f.config != "" {
		path, err := filepath.Abs(paths.Settings)
		if err != nil {
			return l, err
		}
		l.Args = append(l.Args, "--config", path)
	}
	for _, name := range givenFlags(given, "mode", "burp", "backend", "unsafe", "ephemeral", "demo") {
		l.Args = append(l.Args, "--"+name)
		if value := given.Lookup(name).Value; value.Type() != "bool" {
			l.Args = append(l.Args, value.String())
		}
	}
	if os.Getenv("BELAY_HOME") != "" {
		l.Env["BELAY_HOME"] = filepath.Dir(paths.MasterKey)
		return l, nil
	}
	for _, name := range []string{"XDG_CONFIG_HOME", "XDG_DATA_HOME"} {
		if dir := os.Getenv(name); dir != "" {
			l.Env[name] = dir
		}
	}
	return l, nil
}

func givenFlags(set *pflag.FlagSet, names ...string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return set.Lookup(name).Value.String() == set.Lookup(name).DefValue })
}

// setUp returns a client's set-up, and what to do with it.
func (l launch) setUp(client, system string) (text, advice string, err error) {
	switch strings.ToLower(strings.Join(strings.FieldsFunc(client, func(r rune) bool { return !unicode.IsLetter(r) }), "")) {
	case "claudecode":
		l.Type, l.Timeout = "stdio", cardPatience.Milliseconds()
		if system == "windows" { // whose shells do not agree on how to quote
			text, err = l.asJSON()
			return text, "add this to .mcp.json in your project", err
		}
		var line strings.Builder
		err = printJSON(&line, l)
		quoted := strings.ReplaceAll(strings.TrimSpace(line.String()), "'", `'\''`)
		return "claude mcp add-json belay '" + quoted + "'\n", "run this in the folder where you use Claude Code", err
	case "claudedesktop":
		text, err = l.asJSON()
		return text, "add this to claude_desktop_config.json (Settings, Developer, Edit Config), and restart Claude Desktop", err
	case "codex", "codexcli":
		l.TimeoutSec = int64(cardPatience.Seconds())
		tables, err := toml.Marshal(map[string]map[string]launch{"mcp_servers": {"belay": l}})
		// The tester's file may have the parent table already, and TOML allows it only once.
		return strings.TrimPrefix(string(tables), "[mcp_servers]\n"), "add this to ~/.codex/config.toml", err
	case "gemini", "geminicli":
		l.Timeout = cardPatience.Milliseconds()
		text, err = l.asJSON()
		return text, "add this to ~/.gemini/settings.json", err
	case "generic":
		text, err = l.asJSON()
		return text, "add this to your client's MCP servers, and raise its tool timeout so that you have time for a card", err
	}
	return "", "", usageError{errors.New("--print-config takes " + clientNames)}
}

func (l launch) asJSON() (string, error) {
	var line, indented bytes.Buffer
	if err := printJSON(&line, map[string]map[string]launch{"mcpServers": {"belay": l}}); err != nil {
		return "", err
	}
	err := json.Indent(&indented, line.Bytes(), "", "  ")
	return indented.String(), err
}
