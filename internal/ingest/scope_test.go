package ingest_test

import (
	"slices"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"belay/internal/demo/standin"
	"belay/internal/httpmsg"
	"belay/internal/ingest"
	"belay/internal/scope"
)

// inScope checks which of three hosts are in scope, given the includes of the settings.
func (r *fixture) inScope(include []string, want ...string) {
	r.Helper()
	current, err := r.store.Scopes.InForce(r.Context(), include, nil)
	r.must(err)
	got := slices.DeleteFunc([]string{"first", "second", "third"}, func(name string) bool {
		return current.Check(httpmsg.Target{Host: name + ".example", Port: 443, TLS: true}, "/") != scope.In
	})
	if !slices.Equal(got, want) {
		r.Errorf("in scope: %v; want %v", got, want)
	}
}

func TestIncludesTakeTurnsAndExcludesAddUp(t *testing.T) {
	r := newFixture(t, standin.Options{})
	r.inScope(nil)
	r.importing(`{"target":{"scope":{"include":[{"enabled":true,"prefix":"first.example"}],
		"exclude":[{"enabled":true,"prefix":"third.example"}]}}}`, ingest.Imported{Scope: true})
	r.sync(ingest.Pulled{})
	r.inScope(nil, "first") // Burp has no includes yet
	r.options.Scope = []string{"second.example", "third.example"}
	r.restartBurp()
	r.sync(ingest.Pulled{})
	r.inScope(nil, "second")
	r.inScope([]string{"first.example", "third.example"}, "first")
}

func TestASettingsFileImportsAsPeopleSaveIt(t *testing.T) {
	t.Parallel()
	const text = "{\r\n    \"proxy\":{\"note\":\"é\"},\r\n" +
		"    \"target\":{\r\n        \"scope\":{\"include\":[{\"prefix\":\"first.example\"}]}\r\n    }\r\n}\r\n"
	for _, saved := range []encoding.Encoding{
		unicode.UTF8, unicode.UTF8BOM, charmap.Windows1252, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		r := newFixture(t, standin.Options{})
		file, err := saved.NewEncoder().String(text)
		r.must(err)
		r.importing(file, ingest.Imported{Scope: true})
		r.inScope(nil, "first")
	}
}
