// Package prose makes untrusted text fit for a report. A Text becomes Markdown that has only paragraphs, headings, lists, quotes,
// tables, code and emphasis: no viewer makes raw HTML, a link or an image of it.
//
// Write-ups quote payloads, so only unmistakable formatting is formatted. Tags, entities, underscores and most backslashes
// show as they are written.
package prose

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"belay/internal/lazyregexp"
	"belay/internal/screen"
)

// citation matches the id of an exchange, such as #12, with the character before it.
var citation = lazyregexp.New(`(^|[^\w&/\\#=])#(\d{1,18})\b`)

var escapedNumber = lazyregexp.New(`\\(#\d)`)

// A Text is something that a tester, a model or a check wrote.
type Text struct {
	Source     string
	IsMarkdown bool // otherwise each line is a paragraph, and nothing in it is markup
}

// A Citer returns the Markdown that stands for the id of an exchange, or "" if the id is to stay text.
type Citer func(id int64) string

// Markdown returns the text as safe Markdown. Its headings are of the fourth level or below.
func (t Text) Markdown(cite Citer) string {
	if t.IsMarkdown {
		source := []byte(strings.ReplaceAll(t.Source, "\r\n", "\n"))
		return writer{source: source, cite: cite}.blocks(newParser().Parse(text.NewReader(source)), "\n\n")
	}
	var paragraphs []string
	for line := range strings.Lines(t.Source) {
		if strings.TrimSpace(line) != "" {
			paragraphs = append(paragraphs, withCitations(strings.TrimSpace(line), cite, escape))
		}
	}
	return strings.Join(paragraphs, "\n\n")
}

// Cited returns the ids that the text names outside code, each once.
func (t Text) Cited() (ids []int64) {
	if !strings.Contains(t.Source, "#") {
		return nil
	}
	t.Markdown(func(id int64) string {
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
		return ""
	})
	return ids
}

// WithPlainNumbers returns Markdown with #7 for each \#7 outside code, for a viewer that neither cites nor knows escapes.
func WithPlainNumbers(markdown string) string {
	var out strings.Builder
	done := 0
	visit := func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		part, isText := node.(*ast.Text)
		if isText && entering && node.Parent().Kind() != ast.KindCodeSpan && part.Segment.Start >= done {
			from, to := part.Segment.Start, part.Segment.Stop
			out.WriteString(markdown[done:from] + escapedNumber().ReplaceAllString(markdown[from:to], "$1"))
			done = to
		}
		return ast.WalkContinue, nil
	}
	_ = ast.Walk(newParser().Parse(text.NewReader([]byte(markdown))), visit) // visit returns no error
	return out.String() + markdown[done:]
}

// HTML renders Markdown that a Text has returned.
func HTML(markdown string) string {
	var out strings.Builder
	// The renderer leaves out raw HTML unless it is told otherwise, and a Builder cannot fail.
	_ = goldmark.New(goldmark.WithExtensions(extension.Table)).Convert([]byte(markdown), &out)
	return out.String()
}

// Code returns untrusted text as code within a line of Markdown, or as prose if a table could take a part of it for its own.
func Code(code string) string {
	if code == "" || strings.Contains(code, "|") {
		return screen.MarkdownProse(code)
	}
	return screen.MarkdownSpan(code)
}

func newParser() parser.Parser {
	return parser.NewParser(
		parser.WithBlockParsers(
			util.Prioritized(parser.NewListParser(), 1), util.Prioritized(parser.NewListItemParser(), 2),
			util.Prioritized(parser.NewCodeBlockParser(), 3), util.Prioritized(parser.NewATXHeadingParser(), 4),
			util.Prioritized(parser.NewFencedCodeBlockParser(), 5), util.Prioritized(parser.NewBlockquoteParser(), 6),
			util.Prioritized(parser.NewParagraphParser(), 7),
		),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 1), util.Prioritized(parser.NewLinkParser(), 2),
			util.Prioritized(asterisksOnly{parser.NewEmphasisParser()}, 3),
		),
		parser.WithParagraphTransformers(util.Prioritized(extension.NewTableParagraphTransformer(), 1)),
		parser.WithASTTransformers(util.Prioritized(extension.NewTableASTTransformer(), 1)),
	)
}

// asterisksOnly leaves underscores alone, as in __proto__.
type asterisksOnly struct{ parser.InlineParser }

func (asterisksOnly) Trigger() []byte { return []byte{'*'} }

// withCitations returns text as Markdown, given the function that does so for the stretches between its citations.
func withCitations(text string, cite Citer, stretch func(string) string) string {
	var out strings.Builder
	done := 0
	for _, match := range citation().FindAllStringSubmatchIndex(text, -1) {
		id, _ := strconv.ParseInt(text[match[4]:match[5]], 10, 64) // 18 digits always fit
		if cited := cite(id); cited != "" {
			// An exclamation mark would make an image of a link.
			before, exclaims := strings.CutSuffix(stretch(text[done:match[3]]), "!")
			if exclaims {
				before += `\!`
			}
			out.WriteString(before + cited)
			done = match[1]
		}
	}
	return out.String() + stretch(text[done:])
}

// escape is screen.MarkdownProse for a part of a line: a space of any kind at either end stays.
func escape(text string) string {
	escaped := screen.MarkdownProse(text)
	if strings.TrimLeftFunc(text, unicode.IsSpace) != text {
		escaped = " " + escaped
	}
	if strings.TrimRightFunc(text, unicode.IsSpace) != text && escaped != " " {
		escaped += " "
	}
	return escaped
}
