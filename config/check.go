package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"belay/internal/scope"
	"belay/privacy"
)

var variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// check refuses what is wrong in the file, and puts the rest in its usual spelling.
func (f *file) check() error {
	for _, tools := range [][]string{f.Tools.Enabled, f.Tools.Disabled} {
		for i := range tools {
			lower(&tools[i])
		}
	}
	for _, name := range slices.Sorted(maps.Keys(f.Backends)) {
		if err := f.Backends[name].check(); err != nil {
			return fmt.Errorf("%s.%w", keyName("backends", name), err)
		}
	}
	return cmp.Or(f.checkServers(), f.checkSources(), f.checkAudit(), f.checkBurp(), f.checkSend(), f.checkProxy(), f.checkPrivacy(), f.checkScope(), f.checkHeaders(),
		f.Serve.check(), checkCount("budget.warn", f.Budget.Warn), checkCount("budget.cap", f.Budget.Cap))
}

func (b backendKeys) check() error {
	lower(b.Kind)
	return cmp.Or(b.checkToolCalls(), b.checkBaseURL(),
		checkCommand("command", b.Command), checkArguments("args", b.Args), checkCommand("start", b.Start),
		checkCount("context", b.Context), checkCount("max_tokens", b.MaxTokens))
}

func (b backendKeys) checkToolCalls() error {
	switch lower(b.ToolCalls); {
	case b.ToolCalls == nil:
	case *b.ToolCalls == "auto":
		*b.ToolCalls = ""
	case *b.ToolCalls != "native" && *b.ToolCalls != "text":
		return errors.New(`tool_calls is not known; use "auto", "native" or "text"`)
	}
	return nil
}

func (b backendKeys) checkBaseURL() error {
	if !filled(b.BaseURL) {
		return nil
	}
	return normalize("base_url", b.BaseURL)
}

func checkCount(key string, tokens *int) error {
	if tokens != nil && *tokens < 0 {
		return fmt.Errorf("%s is negative; give a number of tokens, or remove it", key)
	}
	return nil
}

func (f *file) checkAudit() error {
	const most = 256 << 10 // a file is read whole
	if size := f.Audit.RollKB; size != nil && (*size < 1 || *size > most) {
		return fmt.Errorf("audit.roll_kb is out of range; give 1 to %d, or remove it", most)
	}
	return nil
}

func (f *file) checkSend() error {
	if lower(f.Burp.Send); f.Burp.Send != nil && *f.Burp.Send != "mcp" && *f.Burp.Send != "proxy" {
		return errors.New(`burp.send is not known; use "mcp" or "proxy"`)
	}
	return nil
}

func (f *file) checkBurp() error {
	switch {
	case f.Burp.URL == nil:
		return nil
	case strings.EqualFold(strings.TrimSpace(*f.Burp.URL), BurpOff):
		*f.Burp.URL = BurpOff
		return nil
	}
	return normalize("burp.url", f.Burp.URL)
}

func (f *file) checkProxy() error {
	if f.Burp.Proxy == nil {
		return nil
	}
	if !strings.Contains(*f.Burp.Proxy, "://") { // a listener speaks plain HTTP wherever it is
		*f.Burp.Proxy = "http://" + strings.TrimSpace(*f.Burp.Proxy)
	}
	return normalize("burp.proxy", f.Burp.Proxy)
}

func (f *file) checkPrivacy() error {
	if lower(f.Privacy.Mode); f.Privacy.Mode != nil {
		if _, err := privacy.ParseMode(*f.Privacy.Mode); err != nil {
			return fmt.Errorf("privacy.mode: %w", err)
		}
	}
	// "\bACME\b" is valid TOML and a valid pattern, but looks for backspaces.
	if i := slices.IndexFunc(f.Privacy.Patterns, func(pattern string) bool { return strings.Contains(pattern, "\b") }); i >= 0 {
		return fmt.Errorf("privacy.patterns entry %d: %s", i+1, useSingleQuotes)
	}
	_, err := privacy.New(privacy.Options{Patterns: f.Privacy.Patterns})
	return err
}

func (f *file) checkScope() error {
	var include []string
	set(&include, f.Scope.Include)
	if _, err := scope.FromPrefixes(include, f.Scope.Exclude); err != nil {
		return fmt.Errorf("scope.%w", err)
	}
	return nil
}

func (f *file) checkHeaders() error {
	if f.Tools.Headers == nil {
		return nil
	}
	for i, header := range *f.Tools.Headers {
		name, value, found := strings.Cut(header, ":")
		if !found || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return fmt.Errorf(`tools.headers entry %d is not a header; write it as "Name: value", on one line`, i+1)
		}
	}
	return nil
}

func normalize(key string, address *string) error {
	normal, err := NormalizeURL(*address)
	if err != nil {
		return fmt.Errorf("%s: %w", key, err)
	}
	*address = normal
	return nil
}

func lower(s *string) {
	if s != nil {
		*s = strings.ToLower(strings.TrimSpace(*s))
	}
}
