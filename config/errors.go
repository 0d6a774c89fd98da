package config

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// syntaxError rewords an error in the TOML syntax so that it does not quote the file.
func syntaxError(err error) error {
	var where string
	if at, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := at.Position()
		where = fmt.Sprintf("line %d, column %d: ", line, column)
	}
	switch text := err.Error(); {
	case strings.Contains(text, "already"):
		return errors.New(where + "a key or table is written twice; keep one")
	case strings.Contains(text, "UTF-8"):
		return errors.New(where + "the text is not UTF-8; save it as UTF-8")
	case strings.Contains(text, "escape"):
		return errors.New(where + useSingleQuotes)
	}
	return errors.New(where +
		`not valid TOML; write key = "text" with straight quotes and plain spaces, and close each quote and bracket`)
}

// schemaError rewords an error about an unknown key or a wrong type so that it does not quote the value.
func schemaError(err error) error {
	at, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return errors.New("a value has the wrong type; compare the file with docs/settings.md")
	}
	line, _ := at.Position()
	known, t := longestKnownPrefix(at.Key())
	if _, unknown := errors.AsType[*toml.StrictMissingError](err); unknown {
		return fmt.Errorf("line %d: unknown key %s; remove it, or use one of: %s", line, keyName(at.Key()...), keysOf(t))
	}
	return fmt.Errorf("line %d: %s has the wrong type; make it %s", line, keyName(known...), describeType(t))
}

// longestKnownPrefix returns the longest start of key that the schema has, and the type of that start.
func longestKnownPrefix(key []string) ([]string, reflect.Type) {
	t := reflect.TypeFor[file]()
	for i, part := range key {
		next := typeOfKey(t, part)
		if next == nil {
			return key[:i], t
		}
		t = next
	}
	return key, t
}

func typeOfKey(t reflect.Type, name string) reflect.Type {
	if t.Kind() == reflect.Map {
		return t.Elem()
	}
	if t.Kind() == reflect.Struct {
		for _, field := range fieldsOf(t) {
			if strings.EqualFold(field.Tag.Get("toml"), name) {
				return field.Type
			}
		}
	}
	return nil
}

// fieldsOf returns a struct's fields, with those of an embedded struct in its place.
func fieldsOf(t reflect.Type) []reflect.StructField {
	return slices.DeleteFunc(reflect.VisibleFields(t), func(field reflect.StructField) bool { return field.Anonymous })
}

func keysOf(t reflect.Type) string {
	if t.Kind() != reflect.Struct {
		return "the keys in docs/settings.md"
	}
	var keys []string
	for _, field := range fieldsOf(t) {
		keys = append(keys, field.Tag.Get("toml"))
	}
	return strings.Join(keys, ", ")
}

func describeType(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Pointer:
		return describeType(t.Elem())
	case reflect.String:
		return "text in quotes"
	case reflect.Bool:
		return "true or false, without quotes"
	case reflect.Int:
		return "a whole number"
	case reflect.Float64:
		return "a number, such as 2 or 0.5, without quotes"
	case reflect.Slice:
		return `a list of texts, such as ["a", "b"]`
	case reflect.Struct:
		return "a table with keys from: " + keysOf(t)
	default:
		return "a table, as in docs/settings.md"
	}
}
