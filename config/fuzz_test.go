package config

import (
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"
)

// Settings mean the same, or are refused alike, after an editor has added a byte-order mark.
func FuzzDecode(f *testing.F) {
	for _, seed := range []string{
		"backend = \"a\"\n[backends.a]\nkind = \"ollama\"\nmodel = 'b'\n", "[scope]\ninclude = [\"a.example\"]\n[privacy]\nmode = 1",
		"burp = {url = \"off\"}\r\nunknown.key = true",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		want, wantErr := parseFile("config.toml", []byte(text))
		if !utf8.ValidString(text) || strings.HasPrefix(text, "\ufeff") {
			return
		}
		got, err := parseFile("config.toml", []byte("\ufeff"+text))
		if (err == nil) != (wantErr == nil) || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, %v; want %+v, %v", got, err, want, wantErr)
		}
	})
}
