//go:build unix

package main

import (
	"fmt"
	"html"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/cellbuf"
)

func TestAPictureKeepsColoursAndPlacesAndEscapesText(t *testing.T) {
	t.Parallel()
	wantInOrder(t, "the picture", svgOf("\x1b[7;32m OFF \x1b[0m\n  \x1b[1m<b>\x1b[0m", 10, 2),
		`<rect x="9" y="9" width="45" height="18" fill="var(--2)"/>`, `fill:var(--b)">OFF</text>`,
		`<text x="27" y="40" textLength="27" style="font-weight:bold;fill:var(--f)">&lt;b&gt;</text>`)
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
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d">%s`,
		(width+2)*cellWidth, (height+1)*cellHeight, pictureStyle)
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
