package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"belay/internal/userfile"

	"golang.org/x/net/http/httpguts"

	"belay/internal/lazyregexp"
	"belay/internal/scope"
	"belay/privacy"
)

var variableName = lazyregexp.New(`^[A-Za-z_]\w*$`)

// check returns the first error in the file, and normalises the spelling of its values in place.
func (f *file) check() error {
	for _, tools := range [][]string{f.Tools.Enabled, f.Tools.Disabled} {
		for i := range tools {
			lowerInPlace(&tools[i])
		}
	}
	for _, name := range slices.Sorted(maps.Keys(f.Backends)) {
		if err := f.Backends[name].check(); err != nil {
			return fmt.Errorf("%s.%w", keyName("backends", name), err)
		}
	}
	return cmp.Or(
		f.checkServers(), f.checkSecrets(), f.checkAudit(), f.checkBurp(), f.checkSend(), f.checkProxy(),
		f.checkPrivacy(), f.checkScope(), f.checkHeaders(), f.checkRate(), f.Serve.check(),
		checkCount("budget.warn", f.Budget.Warn), checkCount("budget.cap", f.Budget.Cap),
	)
}

func (b backendKeys) check() error {
	lowerInPlace(b.Kind)
	return cmp.Or(b.checkToolCalls(), b.checkBaseURL(),
		checkCommand("command", b.Command), checkArguments("args", b.Args), checkCommand("start", b.Start),
		checkCount("context", b.Context), checkCount("max_tokens", b.MaxTokens))
}

func (b backendKeys) checkToolCalls() error {
	lowerInPlace(b.ToolCalls)
	switch {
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
	return normalizeURLInPlace("base_url", b.BaseURL)
}

func checkCount(key string, tokens *int) error {
	if tokens != nil && *tokens < 0 {
		return fmt.Errorf("%s is negative; give a number of tokens, or remove it", key)
	}
	return nil
}

func (f *file) checkAudit() error {
	const maxRollKB = 256 << 10 // an audit file is read into memory whole
	if size := f.Audit.RollKB; size != nil && (*size < 1 || *size > maxRollKB) {
		return fmt.Errorf("audit.roll_kb is out of range; give 1 to %d, or remove it", maxRollKB)
	}
	return nil
}

func (f *file) checkBurp() (err error) {
	if f.Burp.URL == nil {
		return nil
	}
	*f.Burp.URL, err = NormalizeBurpURL(*f.Burp.URL)
	if err != nil {
		return fmt.Errorf("burp.url: %w", err)
	}
	return nil
}

func (f *file) checkProxy() error {
	if f.Burp.Proxy == nil {
		return nil
	}
	if !strings.Contains(*f.Burp.Proxy, "://") { // a proxy listener speaks plain HTTP, even on a remote host
		*f.Burp.Proxy = "http://" + strings.TrimSpace(*f.Burp.Proxy)
	}
	return normalizeURLInPlace("burp.proxy", f.Burp.Proxy)
}

func (f *file) checkPrivacy() error {
	lowerInPlace(f.Privacy.Mode)
	if f.Privacy.Mode != nil {
		if _, err := privacy.ParseMode(*f.Privacy.Mode); err != nil {
			return fmt.Errorf("privacy.mode: %w", err)
		}
	}
	lowerInPlace(f.Privacy.Personal)
	if personal := f.Privacy.Personal; personal != nil && *personal != "hide" && *personal != "keep" {
		return errors.New(`privacy.personal: unknown value; use "hide" or "keep"`)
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

func normalizeURLInPlace(key string, address *string) error {
	normal, err := NormalizeURL(*address)
	if err != nil {
		return fmt.Errorf("%s: %w", key, err)
	}
	*address = normal
	return nil
}

func lowerInPlace(s *string) {
	if s != nil {
		*s = strings.ToLower(strings.TrimSpace(*s))
	}
}

const useSingleQuotes = "a backslash in double quotes starts an escape; put the text in 'single quotes'"

// escapedDrive matches what TOML makes of "C:\tools" or "C:\new": it reads the backslash as an escape, and reports no error.
var escapedDrive = lazyregexp.New(`(^|=)[A-Za-z]:\p{Cc}`)

// resolvePaths makes each path absolute, taking a relative one from the settings file's folder.
func (f *file) resolvePaths(folder string) error {
	return cmp.Or(
		resolvePath("burp.ca", f.Burp.CA, folder),
		resolvePath("burp.cert", f.Burp.Cert, folder),
		resolvePath("burp.watch", f.Burp.Watch, folder),
		resolvePath("serve.cert", f.Serve.Cert, folder),
		resolvePath("serve.key", f.Serve.Key, folder),
	)
}

func resolvePath(key string, written *string, folder string) error {
	if !filled(written) {
		return nil
	}
	if strings.ContainsFunc(*written, unicode.IsControl) {
		return fmt.Errorf("%s: %s", key, useSingleQuotes)
	}
	path, err := userfile.Expand(*written)
	if err != nil {
		return fmt.Errorf("%s: %w", key, err)
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(folder, path)
	}
	*written, err = filepath.Abs(path)
	return err
}

func checkCommand(key string, command *[]string) error {
	switch {
	case command == nil:
	case len(*command) == 0 || strings.TrimSpace((*command)[0]) == "":
		return fmt.Errorf(`%s names no program; write it as ["program", "argument"], or remove it`, key)
	case strings.ContainsFunc((*command)[0], unicode.IsControl):
		return fmt.Errorf("%s: %s", key, useSingleQuotes)
	}
	return checkArguments(key, command)
}

// checkArguments refuses a path that TOML has mangled, and expands ~ because no shell will.
func checkArguments(key string, written *[]string) (err error) {
	var words []string
	set(&words, written)
	for i, word := range words {
		if escapedDrive().MatchString(word) {
			return fmt.Errorf("%s: %s", key, useSingleQuotes)
		}
		words[i], err = userfile.Expand(word)
		if err != nil {
			return fmt.Errorf("%s: %w", key, err)
		}
	}
	return nil
}
