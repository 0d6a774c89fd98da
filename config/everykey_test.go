package config

import (
	"reflect"
	"testing"
)

// Each release's fixture of the settings is made from this file.
func TestTheSampleHasEveryKey(t *testing.T) {
	f, _, err := readFile("testdata/every-key.toml")
	must(t, err)
	written := map[string]bool{}
	noteKeys(reflect.ValueOf(*f), written)
	if len(written) == 0 {
		t.Fatal("no key was found")
	}
	for key, is := range written {
		if !is {
			t.Errorf("testdata/every-key.toml lacks %s", key)
		}
	}
}

// noteKeys records which keys are written. It names a key by its Go type and not by its table, so that keys which
// exclude each other may be in different tables.
func noteKeys(v reflect.Value, written map[string]bool) {
	if v.Kind() == reflect.Map {
		for _, table := range v.Seq2() {
			noteKeys(table, written)
		}
	}
	if v.Kind() != reflect.Struct {
		return
	}
	for field, value := range v.Fields() {
		key := field.Name + " in " + v.Type().String()
		written[key] = written[key] || field.Anonymous || !value.IsZero()
		noteKeys(value, written)
	}
}
