package report

import (
	"fmt"
	"html"
	"html/template"
	"reflect"
	"slices"
	"strings"

	"belay/internal/evidence"
	"belay/internal/prose"
	"belay/internal/screen"
	"belay/internal/writeup"
)

// This file turns each value that a template prints into HTML or Markdown.

// A Passage is a text that is printed as paragraphs, lists and the like.
type Passage struct {
	text  prose.Text
	entry Entry // whose proofs it may name
}

type (
	code      string // is printed as code within a line
	codeBlock string
)

// StepList returns the entry's steps, for a template to print as a numbered list.
func (e Entry) StepList() []Passage {
	steps := make([]Passage, len(e.Steps))
	for i, step := range e.Steps {
		steps[i] = e.Prose(step)
	}
	return steps
}

// markdown links each exchange that the text names to its proof, if links are wanted.
func (p Passage) markdown(linked bool) string {
	return p.text.Markdown(func(id int64) string {
		switch {
		case slices.Contains(p.entry.forgotten, id):
			return "a request that was deleted since"
		case !p.entry.shows(id):
			return ""
		case linked:
			return fmt.Sprintf("[#%d](#f%d-%[1]d)", id, p.entry.ID)
		}
		return fmt.Sprint("#", id)
	})
}

func listOf(items []Passage, linked bool) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = item.markdown(linked)
	}
	return writeup.NumberedList(texts)
}

// forHTML leaves the escaping of plain text to html/template, which knows its context.
func forHTML(value any) any {
	escape := func(text string) string { return html.EscapeString(screen.Plain(text)) }
	switch value := value.(type) {
	case Passage:
		return template.HTML(prose.HTML(value.markdown(true)))
	case []Passage:
		return template.HTML(prose.HTML(listOf(value, true)))
	case code:
		return template.HTML("<code>" + escape(string(value)) + "</code>")
	case codeBlock:
		return template.HTML("<pre>" + escape(string(value)) + "</pre>")
	case evidence.Message:
		var text strings.Builder
		for _, s := range value {
			if s.Marked {
				text.WriteString("<mark>" + escape(s.Text) + "</mark>")
			} else {
				text.WriteString(escape(s.Text))
			}
		}
		return template.HTML("<pre>" + text.String() + "</pre>")
	}
	return screen.Plain(textOf(value))
}

func forMarkdown(value any) string {
	switch value := value.(type) {
	case Passage:
		return value.markdown(false)
	case []Passage:
		return listOf(value, false)
	case code:
		return prose.Code(string(value))
	case codeBlock:
		return screen.MarkdownBlock(string(value))
	case evidence.Message:
		return screen.MarkdownBlock(value.Bracketed("«", "»"))
	}
	return screen.MarkdownProse(textOf(value))
}

// textOf prints what a pointer points at, as templates do.
func textOf(value any) string {
	if v := reflect.Indirect(reflect.ValueOf(value)); v.IsValid() {
		return fmt.Sprint(v.Interface())
	}
	return ""
}
