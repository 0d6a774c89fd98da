package ui

import (
	"slices"
	"strings"
	"unicode/utf8"

	"belay/internal/screen"
)

// Clipped escapes no more of text than can be seen.
func Clipped(text string, width int) screen.Text {
	return screen.Format("%.*s", 2*max(0, width)+1, text).Truncate(width)
}

// widthUpTo returns the width of text, or limit if it is wider.
func widthUpTo(text string, limit int) int {
	return min(limit, screen.Format("%.*s", 2*max(0, limit)+1, text).Width())
}

// WithoutMiddle fits a path by leaving out its middle. The end tells paths apart, so it gets most of the room.
func WithoutMiddle(path string, width int) screen.Text {
	const narrowest = 8 // for two ends to be of use
	if width < narrowest || widthUpTo(path, width+1) <= width {
		return Clipped(path, width)
	}
	room, from := width*7/10, len(path)
	for range room {
		_, size := utf8.DecodeLastRuneInString(path[:from])
		from -= size
	}
	for screen.Escape(path[from:]).Width() > max(0, room) {
		_, size := utf8.DecodeRuneInString(path[from:])
		from += size
	}
	if slash := strings.IndexByte(path[from:], '/'); slash >= 0 && slash < room/3 { // a stump of a segment says nothing
		from += slash
	}
	end := screen.Escape(path[from:])
	return screen.Join(Clipped(path, width-end.Width()), end)
}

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
	wanted := widthUpTo(path, width)
	hostText := WithoutMiddle(host, max(width*2/5, width-wanted-widthUpTo(query, width/4))).Styled(screen.Blue)
	width -= hostText.Width()
	pathText := WithoutMiddle(path, width-widthUpTo(query, len("?x")))
	return screen.Join(hostText, pathText, WithoutMiddle(query, width-pathText.Width()).Styled(screen.Faint))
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
	rows := WithoutMiddle(text, lines*(width-1)+1).Break(width) // a wide character may leave a line's last column empty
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
	return Clipped(strings.Join(strings.Fields(start), " "), width)
}
