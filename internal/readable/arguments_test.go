package readable_test

import (
	"slices"
	"strings"
	"testing"

	"belay/internal/readable"
)

func TestArgumentsAreReadAsAViewWritesThem(t *testing.T) {
	for text, want := range map[string]readable.Arguments{
		"":                          {},
		" part=text  from=40":       {Options: readable.Options{Part: "text", From: 40}},
		`path=["a b"].c length=900`: {Options: readable.Options{Path: `["a b"].c`, Size: 900}},
		"offset=0":                  {Raw: true},
	} {
		if got, err := readable.ParseArguments(text); err != nil || got != want {
			t.Errorf("%q gave %+v, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{"forms": "give part=", "from=-1": "0 or more", "offset=x": "offset=120"} {
		if _, err := readable.ParseArguments(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v", text, err)
		}
	}
}

func TestSuggestionsComeFromTheViewsNotes(t *testing.T) {
	const view = `| a page says part=nothing
[3 more lines: part=text from=40]
[the site's frame (1 lines, 2 links): part=frame]
belay: …(+9 values); the same path with from=5 reads on
belay: part=code reads it formatted, with from=N at @N; path=NAME reads a function; path=[0] reads one
[4000 of 9000 bytes; exchange_get with offset 4000 reads on]
[2 more lines: part=frame]`
	got := readable.Suggestions(view, readable.Arguments{Options: readable.Options{Path: "items"}})
	want := []string{"part=text from=40", "part=frame", "path=items from=5", "part=code", "path=[0]", "offset=4000"}
	if !slices.Equal(got, want) {
		t.Errorf("the suggestions are %q", got)
	}
}
