package markdown

import (
	"bytes"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"belay/internal/screen"
)

const (
	codeStyle  = screen.Cyan
	codeIndent = 2
	minWidth   = 8 // markers and margins leave at least this for the text
)

// blockSource is the source of one block: whole lines, with no tab or control.
type blockSource []byte

func render(source blockSource, width int) []screen.Text {
	return source.children(blockParser.Parse(text.NewReader(source)), width)
}

func (b blockSource) children(parent ast.Node, width int) []screen.Text {
	var lines []screen.Text
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		if len(lines) > 0 && b.followsBlank(b.start(node)) {
			lines = append(lines, screen.Text{})
		}
		lines = append(lines, b.block(node, width)...)
	}
	return lines
}

func (b blockSource) block(node ast.Node, width int) []screen.Text {
	switch node := node.(type) {
	case *ast.List:
		return b.children(node, width)
	case *ast.ListItem:
		marker := b.marker(node)
		return b.nested(node, marker, screen.Spaces(marker.Width()), width)
	case *ast.Blockquote:
		bar := screen.Fixed("> ").Styled(screen.Faint)
		return b.nested(node, bar, bar, width)
	case *ast.Heading: // the marks stay: they give the level, also without colour
		return inline(b.lineFrom(b.start(node))).Styled(screen.Bold).Wrap(width)
	case *ast.ThematicBreak:
		dash := screen.Fixed("─")
		return []screen.Text{dash.Repeat(width / dash.Width()).Styled(screen.Faint)}
	case *ast.CodeBlock:
		return code(b.lines(node), codeStyle, width)
	case *ast.FencedCodeBlock:
		var label []screen.Text
		if node.Info != nil {
			label = code([]string{string(node.Info.Segment.Value(b))}, screen.Faint, width)
		}
		return append(label, code(b.lines(node), codeStyle, width)...)
	case *ast.HTMLBlock:
		return b.html(node, width)
	}
	return paragraph(b.lines(node), width)
}

// nested draws the children of node behind first and, on later lines, rest.
func (b blockSource) nested(node ast.Node, first, rest screen.Text, width int) []screen.Text {
	if width-first.Width() < minWidth {
		return append(first.Wrap(width), b.children(node, width)...)
	}
	lines := b.children(node, width-first.Width())
	if len(lines) == 0 {
		return []screen.Text{first}
	}
	for i, line := range lines {
		lines[i] = screen.Join(first, line)
		first = rest
	}
	return lines
}

// marker keeps an item's own number, since the text may refer to it.
func (b blockSource) marker(item *ast.ListItem) screen.Text {
	marker, _, _ := strings.Cut(b.lineFrom(b.start(item)), " ")
	if len(marker) == 1 {
		return screen.Fixed("• ")
	}
	return screen.Escape(marker + " ")
}

func (b blockSource) html(node *ast.HTMLBlock, width int) []screen.Text {
	source := b.lines(node)
	if node.HasClosure() {
		source = append(source, b.lineFrom(node.ClosureLine.Start))
	}
	var lines []screen.Text
	for _, line := range source {
		lines = append(lines, screen.Escape(line).Wrap(width)...)
	}
	return lines
}

func code(source []string, style screen.Style, width int) []screen.Text {
	margin := margin(codeIndent, width)
	var lines []screen.Text
	for _, line := range source {
		for _, row := range screen.Escape(line).Styled(style).Break(width - margin.Width()) {
			lines = append(lines, screen.Join(margin, row))
		}
	}
	return lines
}

// paragraph keeps the line breaks of the source, and finds the tables in it.
func paragraph(source []string, width int) []screen.Text {
	var lines []screen.Text
	for len(source) > 0 {
		if t, used := readTable(source); used > 0 {
			lines = append(lines, t.draw(width)...)
			source = source[used:]
			continue
		}
		lines = append(lines, inline(source[0]).Wrap(width)...)
		source = source[1:]
	}
	return lines
}

// lines returns the source of a leaf block. The parser strips the indentation
// of a paragraph's lines; outside lists and quotes it is put back, for the sake
// of JSON or code that came without a fence.
func (b blockSource) lines(node ast.Node) []string {
	indented := node.Kind() == ast.KindParagraph && node.Parent().Kind() == ast.KindDocument
	lines := make([]string, node.Lines().Len())
	for i := range lines {
		start := node.Lines().At(i).Start
		if indented {
			start = b.lineStart(start)
		}
		lines[i] = b.lineFrom(start)
	}
	return lines
}

func (b blockSource) start(node ast.Node) int { return min(max(node.Pos(), 0), len(b)) }

func (b blockSource) lineStart(at int) int { return bytes.LastIndexByte(b[:at], '\n') + 1 }

func (b blockSource) lineFrom(at int) string {
	line, _, _ := bytes.Cut(b[at:], []byte("\n"))
	return string(line)
}

func (b blockSource) followsBlank(at int) bool {
	start := b.lineStart(at)
	return start > 0 && strings.Trim(b.lineFrom(b.lineStart(start-1)), " >") == ""
}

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
