package markdown

import (
	"bytes"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// blockParser finds blocks only. It leaves out underlined headings, which would
// eat the "--" of an SQL comment, link definitions, which would vanish, and the
// inline rules, which take the marks out of payloads.
var blockParser = parser.NewParser(parser.WithBlockParsers(
	util.Prioritized(parser.NewThematicBreakParser(), 1),
	util.Prioritized(parser.NewListParser(), 2),
	util.Prioritized(parser.NewListItemParser(), 3),
	util.Prioritized(parser.NewCodeBlockParser(), 4),
	util.Prioritized(parser.NewATXHeadingParser(), 5),
	util.Prioritized(parser.NewFencedCodeBlockParser(), 6),
	util.Prioritized(spacedQuote{parser.NewBlockquoteParser()}, 7),
	util.Prioritized(parser.NewHTMLBlockParser(), 8),
	util.Prioritized(parser.NewParagraphParser(), 9),
))

// spacedQuote wants a space after the marks, since `><img src=x>` is a payload.
type spacedQuote struct{ parser.BlockParser }

func (q spacedQuote) Open(parent ast.Node, r text.Reader, pc parser.Context) (ast.Node, parser.State) {
	if !startsQuote(r) {
		return nil, parser.NoChildren
	}
	return q.BlockParser.Open(parent, r, pc)
}

func (q spacedQuote) Continue(node ast.Node, r text.Reader, pc parser.Context) parser.State {
	if !startsQuote(r) {
		return parser.Close
	}
	return q.BlockParser.Continue(node, r, pc)
}

func startsQuote(r text.Reader) bool {
	line, _ := r.PeekLine()
	rest := bytes.TrimLeft(bytes.TrimLeft(line, " "), ">")
	return len(rest) == 0 || rest[0] == ' ' || rest[0] == '\n'
}
