package config

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"belay/internal/docstest"
)

// defaultOf returns the value that Load gives a key that no file has, as TOML. It is "" for an empty value, and for a key
// of a named table.
func defaultOf(defaults Settings, key docstest.Field) string {
	value := reflect.ValueOf(defaults)
	for _, name := range key.GoNames {
		if value.Kind() != reflect.Struct {
			return ""
		}
		value = value.FieldByName(name)
	}
	if !value.IsValid() || value.IsZero() && value.Kind() != reflect.Bool {
		return ""
	}
	return fmt.Sprintf("%#v", value)
}

func TestTableOfKeysIsCurrent(t *testing.T) {
	defaults, err := Load()
	must(t, err)
	table := docstest.Table{{"Key", "Type", "Default", "Meaning"}}
	for _, key := range docstest.Fields(t, reflect.TypeFor[file](), "toml") {
		if strings.Contains(key.Type, "object") {
			continue
		}
		if key.Comment == "" {
			t.Errorf("the field of %s needs a comment, which the manual gives as its meaning", key.Name)
		}
		table.Add(docstest.Code(key.Name), key.Type, docstest.Code(defaultOf(defaults, key)), docstest.Plain(key.Comment))
	}
	docstest.Section(t, "settings.md", "Keys", table.String())
}
