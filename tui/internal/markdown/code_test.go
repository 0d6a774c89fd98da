package markdown

import (
	"slices"
	"testing"
)

func TestCodeIsAsWritten(t *testing.T) {
	source := "a `b`\n```http\nGET /\r\n\tx\r\n```\n1. ~~~\n   &lt;\n    ```\n   ~~~\n```\n```\n````\nopen"
	if got, want := Code(source), []string{"GET /\r\n\tx", "&lt;\n ```", "open"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCodeIndentedWithTabs(t *testing.T) {
	if got, want := Code("- run\n\t```\n\tif x {\n\t\ty\n\t```\nafter"), []string{"if x {\n\ty"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
