package docstest

import (
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"
)

func TestOnlyTheNamedSectionIsReplaced(t *testing.T) {
	const page = "# Page\n\n## One\n\nold\n\n### Below\n\n## Two\n\nkept\n"
	for heading, want := range map[string]string{
		"One": "# Page\n\n## One\n\nnew\n\n## Two\n\nkept\n",
		"Two": "# Page\n\n## One\n\nold\n\n### Below\n\n## Two\n\nnew\n",
	} {
		if got, found := withSection(page, heading, "new\n"); !found || got != want {
			t.Errorf("%s gave %q", heading, got)
		}
	}
	if _, found := withSection(page, "Below", "new\n"); found {
		t.Error("a third-level heading was taken for a section")
	}
}

func TestABarStaysInItsCell(t *testing.T) {
	if got := (Table{{"A", "B"}, {"x|y", ""}}).String(); got != "| A | B |\n|---|---|\n| x\\|y |  |\n" {
		t.Errorf("the table is %q", got)
	}
}

type samplePart struct {
	Size *int `json:"size,omitempty"` // in bytes
}

type sample struct {
	samplePart
	// When it
	// happened
	Time   time.Time             `json:"time"`
	Parts  []samplePart          `json:"parts"`
	ByName map[string]samplePart `json:"by_name"`
	Inline struct {
		On bool `json:"on"` // a switch
	} `json:"inline"`
	Hidden string `json:"-"`
}

func TestFieldsHaveTheirNamesTypesAndComments(t *testing.T) {
	var got []string
	for _, field := range Fields(t, reflect.TypeFor[sample](), "json") {
		got = append(got, fmt.Sprint(field))
	}
	want := []string{
		"{size [Size] number in bytes}", "{time [Time] text When it happened}",
		"{parts [Parts] list of objects }", "{parts[].size [Parts Size] number in bytes}",
		"{by_name [ByName] table of objects }", "{by_name.NAME.size [ByName Size] number in bytes}",
		"{inline [Inline] object }", "{inline.on [Inline On] true or false a switch}",
	}
	if !slices.Equal(got, want) {
		t.Errorf("the fields are %q", got)
	}
}
