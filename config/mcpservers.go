package config

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"

	"belay/internal/httpmsg"
	"belay/internal/lazyregexp"
)

// serverName matches a valid name. The name becomes part of the server's tool names, where two underscores mark its end.
var serverName = lazyregexp.New(`^[A-Za-z0-9]+([_-][A-Za-z0-9]+)*$`)

const maxServerName = 24

// Server is one table under [mcp]: an external MCP server. It has a Command or a URL.
type Server struct {
	Command []string
	PassEnv []string          // the names of belay's environment variables that the program inherits
	env     map[string]string // sealed; read them with Variables

	URL       string
	Transport string // "http", "sse", or "" to find out
	bearer    secret // read it with Token

	Timeout int // the limit for one call, in seconds; 0 leaves it to belay
}

type serverKeys struct {
	// A program that speaks MCP on standard input and output.
	Command *[]string `toml:"command"`
	// The names of belay's own environment variables that the program gets, besides the likes of `PATH` and `HOME`.
	PassEnv *[]string `toml:"pass_env"`
	// More variables for the program. Their values are sealed in place.
	Env map[string]string `toml:"env"`
	// A server's address, in place of `command`. No redirect is followed, and no proxy is used.
	URL *string `toml:"url"`
	// `"http"` for Streamable HTTP, `"sse"`, or by default `"auto"`, which tries them in that order.
	Transport *string `toml:"transport"`
	tokenKeys
	// The seconds that one call may take; 120 if not set.
	Timeout *int `toml:"timeout"`
}

// Token returns the server's bearer token, or "" if there is none. No error holds it.
func (s Server) Token(ctx context.Context, paths Paths) (string, error) {
	return s.bearer.read(ctx, paths, "token")
}

// Variables returns the environment variables that the settings give the program. No error holds a value.
func (s Server) Variables(ctx context.Context, paths Paths) (map[string]string, error) {
	variables := map[string]string{}
	for _, name := range s.PassEnv {
		if value, set := os.LookupEnv(name); set {
			variables[name] = value
		}
	}
	for name, stored := range s.env {
		value, err := secret{value: stored}.read(ctx, paths, "env."+name)
		if err != nil {
			return nil, fmt.Errorf("env.%s cannot be unsealed with %s; write its plain value into the settings again",
				name, paths.MasterKey)
		}
		variables[name] = value
	}
	return variables, nil
}

// with applies a file's table to the server. A new command or url starts afresh, so that one server's secrets never go
// to another.
func (s Server) with(written serverKeys) Server {
	if written.Command != nil || written.URL != nil {
		s = Server{}
	}
	overlay(&s, written)
	written.secretKeys().applyTo(&s.bearer)
	if s.env == nil {
		s.env = written.Env
	}
	maps.Copy(s.env, written.Env)
	return s
}

func (f *file) checkServers() error {
	for _, name := range slices.Sorted(maps.Keys(f.MCP)) {
		if len(name) > maxServerName || !serverName().MatchString(name) {
			return fmt.Errorf("[%s] has a name that tools cannot carry; use up to %d letters and digits, "+
				"with single - or _ between them", keyName("mcp", name), maxServerName)
		}
		if err := f.MCP[name].check(); err != nil {
			return fmt.Errorf("mcp.%s.%w", name, err)
		}
	}
	return nil
}

func (k serverKeys) check() error {
	const day = 24 * 60 * 60
	var names []string
	set(&names, k.PassEnv)
	lowerInPlace(k.Transport)
	switch {
	case k.Transport != nil && !slices.Contains([]string{"auto", "http", "sse"}, *k.Transport):
		return errors.New(`transport is not known; use "auto", "http" for Streamable HTTP, or "sse", or leave it out for a command`)
	case k.Timeout != nil && (*k.Timeout < 0 || *k.Timeout > day):
		return errors.New("timeout is negative or over a day; give a number of seconds, or remove it")
	case slices.ContainsFunc(names, notVariable):
		return errors.New("pass_env holds what is not a variable's name; list names such as HTTPS_PROXY, and put values under env")
	case slices.ContainsFunc(slices.Collect(maps.Keys(k.Env)), notVariable):
		return errors.New(`env has a key that is not a variable's name; write it as env = { NAME = "value" }`)
	case k.Transport != nil && *k.Transport == "auto":
		*k.Transport = ""
	}
	return cmp.Or(checkCommand("command", k.Command), k.checkURL())
}

func notVariable(name string) bool { return !variableName().MatchString(name) }

// checkURL keeps a trailing slash: some servers redirect without it, and a redirect is not followed.
func (k serverKeys) checkURL() error {
	if k.URL == nil {
		return nil
	}
	written, _, _ := strings.Cut(strings.TrimSpace(*k.URL), "?")
	if err := normalizeURLInPlace("url", k.URL); err != nil || !strings.HasSuffix(written, "/") {
		return err
	}
	path, _, _ := strings.Cut(*k.URL, "?")
	*k.URL = path + "/" + (*k.URL)[len(path):]
	return nil
}

// checkServers checks the merged tables, because one file may amend a table of another.
func (s *Settings) checkServers() error {
	for _, name := range slices.Sorted(maps.Keys(s.MCP)) {
		switch server := s.MCP[name]; {
		case (server.Command == nil) == (server.URL == ""):
			return fmt.Errorf("[mcp.%s] needs a command or a url; give one of them", name)
		case server.Command != nil && (server.Transport != "" || server.bearer.isSet()):
			return fmt.Errorf("[mcp.%s] has a command, which takes no token or transport; "+
				"remove that, and give the program its secrets under env", name)
		case server.URL != "" && len(server.env)+len(server.PassEnv) > 0:
			return fmt.Errorf("[mcp.%s] has a url, which takes no env or pass_env; remove that, and use token for a bearer token", name)
		}
	}
	return nil
}

func (s *Settings) warnAboutServers() {
	for _, name := range slices.Sorted(maps.Keys(s.MCP)) {
		server := s.MCP[name]
		u, err := url.Parse(server.URL)
		if server.URL == "" || err != nil || httpmsg.IsLoopback(u.Hostname()) {
			continue
		}
		s.warn("[mcp.%s] is at %s, which is not a loopback address: the arguments of calls that you approve may leave this machine",
			name, u.Host)
		if u.Scheme == "http" && server.bearer.isSet() {
			s.warn("[mcp.%s] sends its token over plain HTTP, where others can read it; use https", name)
		}
	}
}
