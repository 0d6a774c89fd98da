package ui

import (
	"slices"
	"strings"

	"belay/internal/screen"
	"belay/tui/view"
)

// Address fits a path with its query, after its host unless that is empty. If one of the neighbours in its list would then
// look the same, it leaves out the start that they share instead.
func Address(host, target string, width int, neighbours ...string) screen.Text {
	drawn := fitAddress(host, target, width)
	kept := strings.Split(strings.TrimPrefix(drawn.Unstyled(), host), "…")
	if len(kept) == 1 {
		return drawn
	}
	shared := len(target)
	for _, other := range neighbours {
		if other != target && hasFragments(other, kept) {
			shared = min(shared, sharedStart(target, other))
		}
	}
	sharedPath, _, _ := strings.Cut(target[:shared], "?")
	from := strings.LastIndexByte(sharedPath, '/')
	if from <= 0 {
		from = strings.LastIndexByte(target[:shared], '&')
	}
	if shared == len(target) || from <= 0 {
		return drawn
	}
	return fitAddress(host, "…"+target[from:], width)
}

// hasFragments reports whether a text starts with the first fragment, ends with the last, and holds the others.
func hasFragments(text string, fragments []string) bool {
	return strings.HasPrefix(text, fragments[0]) && strings.HasSuffix(text, fragments[len(fragments)-1]) &&
		!slices.ContainsFunc(fragments, func(fragment string) bool { return !strings.Contains(text, fragment) })
}

// sharedStart returns how many bytes two texts start with alike.
func sharedStart(a, b string) (n int) {
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

// fitAddress gives the path the room first.
func fitAddress(host, target string, width int) screen.Text {
	path, _, _ := strings.Cut(target, "?")
	query := target[len(path):]
	wanted := view.WidthUpTo(path, width)
	hostText := view.Elided(host, max(width*2/5, width-wanted-view.WidthUpTo(query, width/4))).Styled(screen.Blue)
	width -= hostText.Width()
	pathText := view.Elided(path, width-view.WidthUpTo(query, len("?x")))
	return screen.Join(hostText, pathText, view.Elided(query, width-pathText.Width()).Styled(screen.Faint))
}

// Around returns a text of each row that can be in view together with the selected one, for Address.
func Around[T any](rows []T, selected, height int, text func(T) string) (texts []string) {
	for _, row := range rows[max(0, min(selected, len(rows))-height):min(len(rows), selected+height)] {
		texts = append(texts, text(row))
	}
	return texts
}

// InLines fits a long text, such as a URL, into at most so many lines, without its middle if need be.
func InLines(text string, width, lines int) []screen.Text {
	rows := view.Elided(text, lines*(width-1)+1).Break(width) // a wide character may leave a line's last column empty
	return rows[:min(len(rows), lines)]
}

// Paragraph wraps a text in at most so many lines, and ends it in an ellipsis if it is longer.
func Paragraph(text screen.Text, width, lines int) []screen.Text {
	rows := text.Truncate((lines + 1) * width).Wrap(width)
	if len(rows) <= lines {
		return rows
	}
	rows = rows[:max(0, lines)]
	if last := len(rows) - 1; last >= 0 {
		rows[last] = screen.Join(rows[last], screen.Fixed(" …")).Truncate(width)
	}
	return rows
}

// OneLine returns the start of a text, with a single space for each run of white space.
func OneLine(text string, width int) screen.Text {
	const mostBytesInAColumn = 16
	start := text[:min(len(text), mostBytesInAColumn*max(1, width))]
	return view.Clipped(strings.Join(strings.Fields(start), " "), width)
}
