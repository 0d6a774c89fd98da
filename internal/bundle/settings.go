package bundle

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"belay/internal/audit"
	"belay/internal/screen"
)

type table = map[string]any

// settings returns the settings as TOML. It names each value that goes in, so that a setting which is added later
// cannot bring a secret along. Keys, commands, patterns, the values of headers and the paths of URLs can all hold
// secrets.
func (b Bundle) settings(records []audit.Record) (string, error) {
	s := b.Settings
	backends := table{}
	for _, r := range records {
		if used, known := s.Backends[r.Backend]; known {
			backends[r.Backend] = table{
				"kind": used.Kind, "model": used.Model, "server": b.Redact(origin(used.BaseURL)), "via_proxy": used.ViaProxy,
			}
		}
	}
	var headers []string
	for _, header := range s.Tools.Headers {
		name, _, _ := strings.Cut(header, ":")
		headers = append(headers, name)
	}
	text, err := toml.Marshal(table{
		"deterministic": s.Deterministic,
		"backends":      backends,
		"audit":         table{"enabled": s.Audit.Enabled, "verbose": s.Audit.Verbose},
		"privacy":       table{"mode": s.Privacy.Mode, "personal": s.Privacy.Personal, "pattern_count": len(s.Privacy.Patterns)},
		"scope":         table{"include": b.redactAll(s.Scope.Include), "exclude": b.redactAll(s.Scope.Exclude)},
		"tools": table{
			"unsafe": s.Tools.Unsafe, "scope_only": s.Tools.ScopeOnly,
			"enabled": b.redactAll(s.Tools.Enabled), "disabled": b.redactAll(s.Tools.Disabled),
			"header_names": b.redactAll(headers), "external_servers": b.redactAll(slices.Sorted(maps.Keys(s.MCP))),
		},
	})
	return "# The settings files when this was packed, without what could hold a secret.\n" +
		"# Each record has the backend and the mode of its own time. Scope from Burp is not listed.\n" + screen.Plain(string(text)), err
}

func origin(address string) string {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return ""
	}
	return u.Scheme + "://" + u.Host
}

func (b Bundle) redactAll(texts []string) []string {
	redacted := make([]string, len(texts))
	for i, text := range texts {
		redacted[i] = b.Redact(text)
	}
	return redacted
}
