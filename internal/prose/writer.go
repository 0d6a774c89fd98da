package prose

import (
	"fmt"
	"strings"

	"github.com/yuin/goldmark/ast"
	table "github.com/yuin/goldmark/extension/ast"

	"belay/internal/lazyregexp"
	"belay/internal/screen"
)

var (
	// escapedMark matches the escapes that are undone. Others stay, as in ..\..\win.ini.
	escapedMark = lazyregexp.New("\\\\([*#`\\[\\]|_])")
	wordStart   = lazyregexp.New(`^[\pL\pN"'(]`)
	webAddress  = lazyregexp.New(`(?i)^https?://`)
)

// A writer writes the tree of a source as Markdown again, and escapes all of its text.
type writer struct {
	source []byte
	cite   Citer
}

func (w writer) blocks(parent ast.Node, between string) string {
	var all []string
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		all = append(all, w.block(node))
	}
	return strings.Join(all, between)
}

func (w writer) block(node ast.Node) string {
	switch node := node.(type) {
	case *ast.Heading:
		return strings.Repeat("#", min(6, max(4, node.Level+1))) + " " + w.line(node)
	case *ast.FencedCodeBlock, *ast.CodeBlock:
		return screen.MarkdownBlock(string(node.Lines().Value(w.source)))
	case *ast.Blockquote:
		return hanging("> ", "> ", w.blocks(node, "\n\n"))
	case *ast.List:
		return w.list(node)
	case *table.Table:
		return w.blocks(node, "\n")
	case *table.TableHeader:
		return "| " + w.blocks(node, " | ") + " |\n|" + strings.Repeat("---|", node.ChildCount())
	case *table.TableRow:
		return "| " + w.blocks(node, " | ") + " |"
	}
	return w.line(node)
}

func (w writer) list(list *ast.List) string {
	between := "\n\n"
	if list.IsTight {
		between = "\n"
	}
	var items []string
	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		marker := "- "
		if list.IsOrdered() {
			marker = fmt.Sprint(list.Start+len(items), ". ")
		}
		items = append(items, hanging(marker, strings.Repeat(" ", len(marker)), w.blocks(item, "\n\n")))
	}
	return strings.Join(items, between)
}

// hanging puts one prefix before the first line of a text, and another before the rest.
func hanging(first, rest, text string) string {
	return first + strings.ReplaceAll(text, "\n", "\n"+rest)
}

// line returns the content of a paragraph, a heading or a cell.
func (w writer) line(parent ast.Node) string {
	l := lineWriter{writer: w, inCell: parent.Kind() == table.KindTableCell}
	l.children(parent)
	l.markup("")
	return strings.TrimSpace(l.done.String())
}

// A lineWriter collects text until markup follows, since what must be escaped can span nodes.
type lineWriter struct {
	writer
	inCell     bool
	done, text strings.Builder
}

func (l *lineWriter) markup(markup string) {
	unescape := func(text string) string { return escape(escapedMark().ReplaceAllString(text, "$1")) }
	l.done.WriteString(withCitations(l.text.String(), l.cite, unescape) + markup)
	l.text.Reset()
}

func (l *lineWriter) children(parent ast.Node) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch node := node.(type) {
		case *ast.Text:
			l.text.Write(node.Value(l.source))
			if node.SoftLineBreak() || node.HardLineBreak() {
				l.text.WriteByte(' ')
			}
		case *ast.CodeSpan:
			l.code(l.textOf(node))
		case *ast.Emphasis:
			l.emphasis(node)
		case *ast.Link:
			l.link(node, "[", string(node.Destination))
		case *ast.Image:
			l.link(node, "![", string(node.Destination))
		}
	}
}

func (l *lineWriter) code(code string) {
	l.markup("")
	if strings.HasSuffix(l.done.String(), "`") { // the backticks would join, and what follows could leave its code
		l.done.WriteByte(' ')
	}
	if l.inCell {
		l.markup(Code(code))
	} else {
		l.markup(screen.MarkdownSpan(code))
	}
}

// textOf returns the text that stands directly in a node.
func (l *lineWriter) textOf(parent ast.Node) string {
	var text strings.Builder
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		if part, isText := node.(*ast.Text); isText {
			text.Write(part.Value(l.source))
		}
	}
	return strings.ReplaceAll(text.String(), "\n", " ")
}

// emphasis keeps the asterisks around what is no word, as in */*.
func (l *lineWriter) emphasis(node *ast.Emphasis) {
	write := l.markup
	if first := node.FirstChild(); first != nil && first.Kind() == ast.KindText && !wordStart().MatchString(l.textOf(node)) {
		write = func(marks string) { l.text.WriteString(marks) }
	}
	write(strings.Repeat("*", node.Level))
	l.children(node)
	write(strings.Repeat("*", node.Level))
}

// link spells out the address, which then shows in print too. What has no web address is likely code, as in list[0](x).
func (l *lineWriter) link(node ast.Node, opening, address string) {
	if webAddress().MatchString(address) {
		l.children(node)
		l.text.WriteString(" (")
		l.code(address)
	} else {
		l.text.WriteString(opening)
		l.children(node)
		l.text.WriteString("](" + address)
	}
	l.text.WriteString(")")
}
