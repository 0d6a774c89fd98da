package report

import (
	"bufio"
	"errors"
	"io"
	"strings"

	"belay/internal/rawjson"
)

// A Format is a way to write a report. Its value is the usual extension of such a file.
type Format string

// The formats.
const (
	Markdown Format = "md"
	HTML     Format = "html"
	JSON     Format = "json"
	SARIF    Format = "sarif"
)

// ParseFormat reads the name of a format, or a file's extension without its dot. It ignores case, and space around the name.
func ParseFormat(name string) (format Format, known bool) {
	switch strings.ToLower(strings.TrimSpace(name)) {
	case "md", "markdown":
		return Markdown, true
	case "html", "htm":
		return HTML, true
	case "json", "jsonl":
		return JSON, true
	case "sarif":
		return SARIF, true
	}
	return "", false
}

// IsDocument reports whether the format is for people to read, and so has a Template.
func (f Format) IsDocument() bool { return f == Markdown || f == HTML }

// Write writes the report in the format that it was gathered for. Only a document uses the template.
func (r Report) Write(w io.Writer, layout Template) error {
	if r.format.IsDocument() {
		return layout.write(w, r)
	}
	if r.format == SARIF {
		return rawjson.WriteLine(w, r.sarif())
	}
	out := bufio.NewWriter(w)
	var err error
	for i := 0; i < len(r.Entries) && err == nil; i++ {
		err = rawjson.WriteLine(out, r.Entries[i])
	}
	return errors.Join(err, out.Flush())
}
