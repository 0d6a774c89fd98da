//go:build unix

package main

import (
	"cmp"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/cellbuf"
)

// TestPicture draws the README's picture from the real program. "task picture" keeps it.
func TestPicture(t *testing.T) {
	t.Parallel()
	const width, height = 124, 30
	p := openPane(t, width, height, t.TempDir(), "--demo")
	p.sends("what is #14?")
	p.answers("y")
	p.sees("╭ Send 1 request")
	p.sees("Type a letter, then Enter", "F1 help")
	picture := svgOf(p.tmux("capture-pane", "-p", "-e"), width, height)
	if !strings.Contains(picture, ">BALANCED<") || !strings.Contains(picture, "Send 1 request") {
		t.Fatalf("the picture lacks the pill or the card:\n%s", picture)
	}
	must(t, os.WriteFile(cmp.Or(os.Getenv("BELAY_PICTURE"), filepath.Join(t.TempDir(), "screen.svg")), []byte(picture), 0o644))
}

// The picture follows the reader's theme, as the program follows the terminal's.
const pictureStyle = `<style>
svg{--b:#fff;--f:#222;--1:#c22;--2:#182;--3:#960;--4:#25c;--5:#92a;--6:#078}
@media (prefers-color-scheme:dark){svg{--b:#15171c;--f:#ddd;--1:#f66;--2:#6c6;--3:#eb4;--4:#69f;--5:#d8e;--6:#5cd}}
text{font:15px "DejaVu Sans Mono",Menlo,Consolas,monospace;white-space:pre}
</style><rect width="100%" height="100%" rx="6" fill="var(--b)"/>
`

const cellWidth, cellHeight = 9, 18

func svgOf(screen string, width, height int) string {
	cells := cellbuf.NewBuffer(width, height)
	cellbuf.SetContent(cells, screen)
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d">%s`, (width+2)*cellWidth,
		(height+1)*cellHeight, pictureStyle)
	for y := range height {
		for x := 0; x < width; {
			from, style, text := x, cells.Cell(x, y).Style, ""
			for ; x < width && cells.Cell(x, y).Style.Equal(&style); x++ {
				text += cells.Cell(x, y).String()
			}
			svg.WriteString(svgRun(text, style, from, x, y))
		}
	}
	return svg.String() + "</svg>\n"
}

// svgRun draws the cells of one row from one column up to another.
func svgRun(text string, style cellbuf.Style, from, to, row int) (svg string) {
	colour, y := "f", row*cellHeight+cellHeight/2
	if basic, ok := style.Fg.(ansi.BasicColor); ok {
		colour = fmt.Sprint(int(basic))
	}
	if style.Attrs&cellbuf.ReverseAttr != 0 {
		svg = fmt.Sprintf(`<rect x="%d" y="%d" width="%d" height="%d" fill="var(--%s)"/>`, (from+1)*cellWidth, y,
			(to-from)*cellWidth, cellHeight, colour)
		colour = "b"
	}
	from += len(text) - len(strings.TrimLeft(text, " "))
	text = strings.TrimSpace(text)
	if text == "" {
		return svg
	}
	look := ""
	for _, attribute := range []struct {
		mask cellbuf.AttrMask
		css  string
	}{{cellbuf.BoldAttr, "font-weight:bold;"}, {cellbuf.FaintAttr, "opacity:.6;"}, {cellbuf.ItalicAttr, "font-style:italic;"}} {
		if style.Attrs&attribute.mask != 0 {
			look += attribute.css
		}
	}
	return svg + fmt.Sprintf(`<text x="%d" y="%d" textLength="%d" style="%sfill:var(--%s)">%s</text>`+"\n",
		(from+1)*cellWidth, y+cellHeight*3/4, ansi.StringWidth(text)*cellWidth, look, colour, html.EscapeString(text))
}
