package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// secretKeys is what one table of a file says about a secret, as KEY, KEY_env or KEY_cmd.
type secretKeys struct {
	key        string
	value, env *string
	cmd        *[]string

	table   []string
	defines bool // the table has its kind or url too, so it does more than amend an earlier file
}

type tokenKeys struct {
	// The bearer token itself, which `belay secret set` writes. The next start seals a plain one in place.
	Token *string `toml:"token"`
	// The environment variable that holds the bearer token.
	TokenEnv *string `toml:"token_env"`
	// A command whose first line of output is the bearer token.
	TokenCmd *[]string `toml:"token_cmd"`
}

func (t tokenKeys) secretKeys() secretKeys {
	return secretKeys{key: "token", value: t.Token, env: t.TokenEnv, cmd: t.TokenCmd}
}

func (b backendKeys) secretKeys() secretKeys {
	return secretKeys{key: "api_key", value: b.APIKey, env: b.APIKeyEnv, cmd: b.APIKeyCmd}
}

func (s secretKeys) inTable(defines bool, table ...string) secretKeys {
	s.defines = defines
	s.table = table
	return s
}

// secretTables returns every table in the file that can have a key or a token.
func (f *file) secretTables() (all []secretKeys) {
	for _, name := range slices.Sorted(maps.Keys(f.Backends)) {
		all = append(all, f.Backends[name].secretKeys().inTable(f.Backends[name].Kind != nil, "backends", name))
	}
	for _, name := range slices.Sorted(maps.Keys(f.MCP)) {
		if server := f.MCP[name]; server.Command == nil { // a program takes no token
			all = append(all, server.secretKeys().inTable(server.URL != nil, "mcp", name))
		}
	}
	return append(all, f.Burp.secretKeys().inTable(f.Burp.URL != nil, "burp"), f.Serve.secretKeys().inTable(false, "serve"))
}

// variables returns the values that the file gives to programs, which are sealed like keys.
func (f *file) variables() (all []secretKeys) {
	for _, server := range slices.Sorted(maps.Keys(f.MCP)) {
		env := f.MCP[server].Env
		for _, name := range slices.Sorted(maps.Keys(env)) {
			all = append(all, secretKeys{key: name, value: new(env[name]), table: []string{"mcp", server, "env"}})
		}
	}
	return all
}

func (s secretKeys) path(suffix string) []string { return append(slices.Clone(s.table), s.key+suffix) }

// sourceCount returns how many of the three keys are written.
func (s secretKeys) sourceCount() (n int) {
	for _, written := range []bool{filled(s.value), filled(s.env), s.cmd != nil} {
		if written {
			n++
		}
	}
	return n
}

// plain returns the secret if it is written down and not sealed.
func (s secretKeys) plain() string {
	if s.value == nil || isSealed(strings.TrimSpace(*s.value)) {
		return ""
	}
	return strings.TrimSpace(*s.value)
}

func (s secretKeys) applyTo(to *secret) {
	if s.sourceCount() > 0 {
		*to = secret{}
	}
	set(&to.value, s.value)
	set(&to.env, s.env)
	set(&to.cmd, s.cmd)
}

func (f *file) checkSecrets() error {
	for _, s := range f.secretTables() {
		fullName := keyName(s.path("")...)
		switch {
		case filled(s.value) && strings.TrimSpace(*s.value) == "":
			return fmt.Errorf("%s has only spaces; put the secret there, or remove the line", fullName)
		case s.sourceCount() > 1:
			return fmt.Errorf("%s, %s_cmd and %[2]s_env exclude each other; keep one", fullName, s.key)
		case filled(s.env) && !variableName().MatchString(*s.env):
			return fmt.Errorf("%s_env is not the name of an environment variable; give a name such as WORK_KEY, not the key itself",
				fullName)
		}
		if err := checkCommand(fullName+"_cmd", s.cmd); err != nil {
			return err
		}
	}
	return nil
}
