package prompts

import (
	"strings"
	"testing"
)

// A prompt reads the same with the line ends of any system.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{"---\ntags: a\n---\n# Title\n\nDo it.\n", "One line", "# Only a title\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ReplaceAll(text, "\r", "")
		want, wantErr := parse(text)
		for _, end := range []string{"\n", "\r\n", "\r"} {
			got, err := parse(strings.ReplaceAll(text, "\n", end))
			if got != want || (err == nil) != (wantErr == nil) || err == nil && got.Text == "" || strings.Contains(got.Summary, "\n") {
				t.Errorf("with %q it gives %+v, %v; want %+v, %v", end, got, err, want, wantErr)
			}
		}
	})
}
