package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"belay/config/internal/seal"
)

// A source is what one table writes about a secret, as KEY, KEY_env or KEY_cmd.
type source struct {
	key        string
	value, env *string
	cmd        *[]string

	table   []string
	defines bool // the table also says what it is for, so it does not only amend an earlier file
}

type tokenKeys struct {
	Token    *string   `toml:"token"`
	TokenEnv *string   `toml:"token_env"`
	TokenCmd *[]string `toml:"token_cmd"`
}

func (t tokenKeys) source() source {
	return source{key: "token", value: t.Token, env: t.TokenEnv, cmd: t.TokenCmd}
}

func (b backendKeys) source() source {
	return source{key: "api_key", value: b.APIKey, env: b.APIKeyEnv, cmd: b.APIKeyCmd}
}

func (s source) in(defines bool, table ...string) source {
	s.defines, s.table = defines, table
	return s
}

// sources returns every table in the file that can have a key or a token.
func (f *file) sources() (all []source) {
	for _, name := range slices.Sorted(maps.Keys(f.Backends)) {
		all = append(all, f.Backends[name].source().in(f.Backends[name].Kind != nil, "backends", name))
	}
	for _, name := range slices.Sorted(maps.Keys(f.MCP)) {
		if server := f.MCP[name]; server.Command == nil { // a program takes no token
			all = append(all, server.source().in(server.URL != nil, "mcp", name))
		}
	}
	return append(all, f.Burp.source().in(f.Burp.URL != nil, "burp"), f.Serve.source().in(false, "serve"))
}

// variables returns the values that the file gives to programs, which are sealed like keys.
func (f *file) variables() (all []source) {
	for _, server := range slices.Sorted(maps.Keys(f.MCP)) {
		env := f.MCP[server].Env
		for _, name := range slices.Sorted(maps.Keys(env)) {
			all = append(all, source{key: name, value: new(env[name]), table: []string{"mcp", server, "env"}})
		}
	}
	return all
}

func (s source) path(suffix string) []string { return append(slices.Clone(s.table), s.key+suffix) }

// given counts the ways to the secret that the table gives.
func (s source) given() (n int) {
	for _, given := range []bool{filled(s.value), filled(s.env), s.cmd != nil} {
		if given {
			n++
		}
	}
	return n
}

// plain returns the secret if it is written down and not sealed.
func (s source) plain() string {
	if s.value == nil || seal.IsSealed(strings.TrimSpace(*s.value)) {
		return ""
	}
	return strings.TrimSpace(*s.value)
}

func (s source) applyTo(to *secret) {
	if s.given() > 0 {
		*to = secret{}
	}
	set(&to.value, s.value)
	set(&to.env, s.env)
	set(&to.cmd, s.cmd)
}

func (f *file) checkSources() error {
	for _, s := range f.sources() {
		whole := keyName(s.path("")...)
		switch {
		case filled(s.value) && strings.TrimSpace(*s.value) == "":
			return fmt.Errorf("%s has only spaces; put the secret there, or remove the line", whole)
		case s.given() > 1:
			return fmt.Errorf("%s, %s_cmd and %[2]s_env exclude each other; keep one", whole, s.key)
		case filled(s.env) && !variableName.MatchString(*s.env):
			return fmt.Errorf("%s_env is not the name of an environment variable; give a name such as WORK_KEY, not the key itself", whole)
		}
		if err := checkCommand(whole+"_cmd", s.cmd); err != nil {
			return err
		}
	}
	return nil
}
