package tools

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// CheckSettings refuses a name that no tool has, since a misspelt one would switch nothing off.
// An external server's tools are not known until it has started.
func (c *Catalogue) CheckSettings() error {
	return cmp.Or(c.checkNames("tools.disabled", c.env.Settings.Disabled), c.checkNames("tools.enabled", c.env.Settings.Enabled))
}

func (c *Catalogue) checkNames(key string, names []string) error {
	for _, name := range names {
		if !IsExternal(name) && !strings.HasPrefix(name, "ext__") && !slices.ContainsFunc(c.built(), func(t tool) bool { return t.Name == name }) {
			return fmt.Errorf("the setting %s has %.40q, which is no tool; take the name from docs/tools.md", key, name)
		}
	}
	return nil
}
