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

// file is one settings file. A pointer is nil when its key is not written.
type file struct {
	Backend       *string                `toml:"backend"`
	Backends      map[string]backendKeys `toml:"backends"`
	Deterministic *bool                  `toml:"deterministic"`
	Bell          *bool                  `toml:"bell"`
	Profile       *string                `toml:"profile"`
	Burp          struct {
		URL   *string `toml:"url"`
		Proxy *string `toml:"proxy"`
		CA    *string `toml:"ca"`
		Cert  *string `toml:"cert"`
		Send  *string `toml:"send"`
		Watch *string `toml:"watch"`
		tokenKeys

		UnverifiedHosts []string `toml:"unverified_hosts"`
	} `toml:"burp"`
	Privacy struct {
		Mode     *string  `toml:"mode"`
		Personal *string  `toml:"personal"`
		Patterns []string `toml:"patterns"`
	} `toml:"privacy"`
	Scope struct {
		Include *[]string `toml:"include"`
		Exclude []string  `toml:"exclude"`
	} `toml:"scope"`
	Tools struct {
		Unsafe    *bool     `toml:"unsafe"`
		ScopeOnly *bool     `toml:"scope_only"`
		Enabled   []string  `toml:"enabled"`
		Disabled  []string  `toml:"disabled"`
		Headers   *[]string `toml:"headers"`
		Rate      *float64  `toml:"rate"`
	} `toml:"tools"`
	Budget struct {
		Warn *int `toml:"warn"`
		Cap  *int `toml:"cap"`
	} `toml:"budget"`
	Scan struct {
		Backend *string `toml:"backend"`
	} `toml:"scan"`
	Audit struct {
		Enabled *bool `toml:"enabled"`
		Verbose *bool `toml:"verbose"`
		RollKB  *int  `toml:"roll_kb"`
	} `toml:"audit"`
	MCP   map[string]serverKeys `toml:"mcp"`
	Serve serveKeys             `toml:"serve"`
}

type backendKeys struct {
	Kind      *string   `toml:"kind"`
	Model     *string   `toml:"model"`
	BaseURL   *string   `toml:"base_url"`
	APIKeyEnv *string   `toml:"api_key_env"`
	APIKey    *string   `toml:"api_key"`
	APIKeyCmd *[]string `toml:"api_key_cmd"`
	ViaProxy  *bool     `toml:"via_proxy"`
	Command   *[]string `toml:"command"`
	Args      *[]string `toml:"args"`
	Start     *[]string `toml:"start"`
	Context   *int      `toml:"context"`
	MaxTokens *int      `toml:"max_tokens"`
	ToolCalls *string   `toml:"tool_calls"`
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
