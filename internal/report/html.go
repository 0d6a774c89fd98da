package report

import (
	_ "embed" // for the template
	"html/template"
	"io"

	"belay/internal/screen"
)

//go:embed report.html
var layout string

// HTML writes the report as one page with no script and no outside resource.
func (r Report) HTML(w io.Writer) error {
	// The template escapes markup; "show" spells out what would reorder or hide text.
	functions := template.FuncMap{"show": screen.Plain, "number": func(i int) int { return i + 1 }}
	page, err := template.New("").Funcs(functions).Parse(layout)
	if err != nil {
		return err
	}
	return page.Execute(w, r)
}
