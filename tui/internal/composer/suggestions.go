package composer

import (
	"slices"

	"belay/internal/screen"
	"belay/tui/internal/ui"
	"belay/tui/view"
)

// mostSuggestions leaves the chat in view above a long list.
const mostSuggestions = 12

// Suggestions lists the completions or, if there are none, how the command in the draft is used.
func (c *Composer) Suggestions(s ui.State, width, height int) (lines []screen.Text) {
	if !c.Offering(s.Focus) {
		lines = slices.DeleteFunc(c.usage(c.Text(), width), func(line screen.Text) bool { return line.Width() <= view.Indent })
		return lines[:max(0, min(len(lines), height))]
	}
	o := &c.offer
	below := c.usage(o.all[o.selected].Text, width)
	if height < mostSuggestions {
		below = nil
	}
	rows := max(0, min(mostSuggestions, height-len(below)))
	first := max(0, o.selected-rows+1)
	shown := o.all[first:min(len(o.all), first+rows)]
	column := 0
	for _, one := range o.all {
		column = max(column, min(width/2, screen.Escape(one.Label).Width()))
	}
	for i, one := range shown {
		mark, style := screen.Spaces(view.Indent), screen.Style(0)
		if first+i == o.selected { // the > of other lists would look like the prompt below
			mark, style = screen.Fixed("▸ ").Styled(screen.Cyan|screen.Bold), screen.Bold
		}
		label := screen.Escape(one.Label).Styled(screen.Cyan | style)
		gap := screen.Spaces(2 + max(0, column-label.Width()))
		lines = append(lines, screen.Join(mark, label, gap, ui.Faint(one.About)).Truncate(width))
	}
	return append(lines, below...)
}

// usage says in full how the command that a text starts with is written, and what it does. It is always as high,
// so that the list above it stays still.
func (c *Composer) usage(text string, width int) []screen.Text {
	command, known := c.commands.In(text)
	if !known {
		return nil
	}
	const helpRows = 2
	written := screen.Escape(command.Usage()).Styled(screen.Bold).Truncate(width - view.Indent)
	help := ui.Paragraph(ui.Faint(command.Help), width-view.Indent, helpRows)
	return ui.Indented(append([]screen.Text{{}, written}, ui.Fill(help, helpRows)...))
}
