package view

import (
	"strings"
	"unicode/utf8"

	"belay/internal/screen"
)

// Clipped escapes no more of text than can be seen.
func Clipped(text string, width int) screen.Text {
	return screen.Format("%.*s", 2*max(0, width)+1, text).Truncate(width)
}

// WidthUpTo returns the width of text, or limit if it is wider.
func WidthUpTo(text string, limit int) int {
	return min(limit, screen.Format("%.*s", 2*max(0, limit)+1, text).Width())
}

// Elided fits a path or an address by leaving out its middle. The end tells them apart, so it gets most of the room.
func Elided(path string, width int) screen.Text {
	const narrowest = 8 // for two ends to be of use
	if width < narrowest || WidthUpTo(path, width+1) <= width {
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
