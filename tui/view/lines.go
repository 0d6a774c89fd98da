// Package view draws what the TUI and the plain commands both show: the pill,
// cards, and the lines that a turn leaves in a chat. Start with Line and CardContent.
package view

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"belay/agent/events"
	"belay/internal/screen"
)

// maxRunes bounds untrusted text that is only summed up, before it is escaped.
const maxRunes = 600

// A Line is something that belay itself says in a chat. Its mark stands in the first column,
// which no model's or target's text can reach.
type Line struct {
	Mark, Text screen.Text
	Below      []screen.Text // further lines, such as settings to copy
	Topic      string        // if set, the line outdates the earlier ones on that topic
	oneRow     bool          // cut rather than wrapped
}

// Wrap returns the line with its text indented.
func (l Line) Wrap(width int) []screen.Text {
	width -= Indent
	if l.oneRow {
		l.Text = l.Text.Truncate(width)
	}
	lines := l.Text.Wrap(width)
	for _, line := range l.Below {
		lines = append(lines, line.Wrap(width)...)
	}
	return Hang(l.Mark, lines)
}

// Repeats reports whether the line has the very words of an earlier one.
func (l Line) Repeats(earlier Line) bool {
	same := func(a, b screen.Text) bool { return a.Unstyled() == b.Unstyled() }
	return same(l.Text, earlier.Text) && slices.EqualFunc(l.Below, earlier.Below, same)
}

func marked(mark, text screen.Text) Line { return Line{Mark: mark, Text: text} }

// Indent is the width of the margin that marks stand in.
const Indent = 2

// Hang indents lines and puts mark before the first.
func Hang(mark screen.Text, lines []screen.Text) []screen.Text {
	hung := make([]screen.Text, len(lines))
	for i, line := range lines {
		hung[i] = screen.Join(mark.Pad(Indent), line)
		mark = screen.Text{}
	}
	return hung
}

func shortened(s string) screen.Text {
	short := fmt.Sprintf("%.*s", maxRunes, s)
	if len(short) < len(s) {
		short += "…"
	}
	return screen.Escape(short)
}

// Attached returns the line for an attachment.
func Attached(a events.Attached) Line {
	status := strconv.Itoa(a.Status)
	if a.Status == 0 {
		status = "no response"
	}
	text := fmt.Sprintf("#%d %s %.120s · %s · %s", a.ID, a.Method, pathOf(a.URL), status, Size(a.Size))
	if a.Secrets > 0 {
		text += " · " + screen.Count(a.Secrets, "secret") + " hidden"
	}
	return marked(screen.Fixed("+").Styled(screen.Cyan), shortened(text).Styled(screen.Faint))
}

func pathOf(url string) string {
	_, rest, _ := strings.Cut(url, "://")
	return rest[strings.IndexByte(rest+"/", '/'):]
}

// Decision returns the line that a card leaves behind, if it has no ToolCall in the chat to mark.
func Decision(d events.Decided) Line {
	line := marked(screen.Fixed("·").Styled(screen.Faint), screen.Escape("you "+d.String()).Styled(screen.Faint))
	if d.Note != "" {
		line.Below = []screen.Text{screen.Escape("note: " + d.Note).Styled(screen.Faint)}
	}
	return line
}

// Summary says that the chat has been summed up, and with unfolded shows the summary.
func Summary(s events.Summarised, unfolded bool) Line {
	line := Notice("the model goes on from its summary and your messages · Ctrl+T shows it")
	if unfolded {
		line = Notice("the model goes on from your messages and this summary:")
		for _, text := range screen.Lines(strings.TrimSpace(s.Text)) {
			line.Below = append(line.Below, text.Styled(screen.Faint))
		}
	}
	return line
}

// Notice returns the line for something that the tester should know.
func Notice(text string) Line {
	return marked(screen.Fixed("•").Styled(screen.Blue), screen.Escape(text))
}

// Failure returns the line for an error.
func Failure(err error) Line {
	text := screen.Escape(strings.ReplaceAll(err.Error(), "\n", "; "))
	return marked(screen.Fixed("!").Styled(screen.Red|screen.Bold), text)
}

// Status returns a status code, or dashes for no response.
func Status(code int) string {
	if code == 0 {
		return "---"
	}
	return strconv.Itoa(code)
}

// Size returns a number of bytes in a few characters.
func Size(n int) string {
	switch {
	case n < 1000:
		return fmt.Sprintf("%d B", n)
	case n < 999_950:
		return fmt.Sprintf("%.1f kB", float64(n)/1e3)
	}
	return fmt.Sprintf("%.1f MB", float64(n)/1e6)
}
