package report

import (
	"io"
	"strings"

	"belay/internal/rawjson"
)

// WriterFor returns the function that writes a report in the named format, and whether there is one.
// It ignores case, and space around the name.
func WriterFor(format string) (write func(Report, io.Writer) error, known bool) {
	switch strings.ToLower(strings.TrimSpace(format)) {
	case "md", "markdown":
		return Report.Markdown, true
	case "html":
		return Report.HTML, true
	case "json":
		return Report.jsonLines, true
	case "sarif":
		return func(r Report, out io.Writer) error { return rawjson.WriteLine(out, r.SARIF()) }, true
	}
	return nil, false
}

// jsonLines writes each entry as one line of JSON.
func (r Report) jsonLines(out io.Writer) error {
	for _, entry := range r.Entries {
		if err := rawjson.WriteLine(out, entry); err != nil {
			return err
		}
	}
	return nil
}
