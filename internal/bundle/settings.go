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

// settings names each value that goes in, so that no setting added later can bring
// a secret along. Keys, commands, patterns, headers' values and URLs' paths can hold one.
func (b Bundle) settings(records []audit.Record) (string, error) {
	s, backends := b.Settings, table{}
	for _, r := range records {
		if used, known := s.Backends[r.Backend]; known {
			backends[r.Backend] = table{"kind": used.Kind, "model": used.Model, "server": b.Redact(origin(used.BaseURL)), "via_proxy": used.ViaProxy}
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
		"privacy":       table{"mode": s.Privacy.Mode, "pattern_count": len(s.Privacy.Patterns)},
		"scope":         table{"include": b.each(s.Scope.Include), "exclude": b.each(s.Scope.Exclude)},
		"tools": table{
			"unsafe": s.Tools.Unsafe, "scope_only": s.Tools.ScopeOnly, "enabled": b.each(s.Tools.Enabled), "disabled": b.each(s.Tools.Disabled),
			"header_names": b.each(headers), "external_servers": b.each(slices.Sorted(maps.Keys(s.MCP))),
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

func (b Bundle) each(texts []string) []string {
	redacted := make([]string, len(texts))
	for i, text := range texts {
		redacted[i] = b.Redact(text)
	}
	return redacted
}
