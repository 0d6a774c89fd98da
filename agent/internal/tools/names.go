package tools

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"belay/config"
	"belay/privacy"
)

// CheckSettings refuses a name that no tool has, since a misspelt one would switch nothing off.
// An external server's tools are not known until it has started.
func (c *Catalogue) CheckSettings(settings config.Tools) error {
	return cmp.Or(c.checkNames("tools.disabled", settings.Disabled), c.checkNames("tools.enabled", settings.Enabled))
}

func (c *Catalogue) checkNames(key string, names []string) error {
	for _, name := range names {
		if IsExternal(name) || strings.HasPrefix(name, "ext__") {
			continue
		}
		if !slices.ContainsFunc(c.built(), func(t Tool) bool { return t.Name == name }) {
			return fmt.Errorf("the setting %s has %.40q, which is no tool; take the name from docs/tools.md", key, name)
		}
	}
	return nil
}

// IsExternal says whether a tool, by the name that the tester sees, is an external server's.
func IsExternal(name string) bool { return strings.HasPrefix(name, "ext:") }

// Replayable respells an external tool's name in an earlier call, as providers refuse a chat that has an illegal one.
func Replayable(name privacy.Clean) privacy.Clean {
	if !IsExternal(name.String()) {
		return name
	}
	return Replace(name, IllegalInName, privacy.Fixed("__")).Slice(0, MaxSpelling)
}

// MaxSpelling is the longest name of a tool that every provider takes.
const MaxSpelling = 64

// IllegalInName matches what some provider refuses in a tool's name.
var IllegalInName = regexp.MustCompile(`[^\w-]+`)
