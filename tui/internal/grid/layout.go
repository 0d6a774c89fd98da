package grid

import (
	"slices"
	"strings"

	"belay/internal/access"
	"belay/internal/screen"
	"belay/tui/view"
)

const (
	widestName     = 16 // in a column's head
	narrowestName  = 3
	wordWidth      = len("[exposed]")
	letterWidth    = len("[X]")
	roomyAddress   = 30 // verdicts are spelled out only if that leaves the address this much
	crampedAddress = 20 // names are cut, and then columns scroll, to leave it this much
)

// A column is one user's.
type column struct {
	user  string
	head  screen.Text
	width int // with the space before it
}

// A layout shares the width between the address and the users' columns.
type layout struct {
	inWords  bool // verdicts are spelled out, and are not letters
	address  int  // the width of the address
	room     int  // the width for the columns
	columns  []column
	from, to int // the columns in view
}

// layOut returns the most readable layout that fits. wanted is the width that the addresses should have.
func layOut(users []string, wanted, width int) layout {
	width -= view.Indent
	l := layout{inWords: true, columns: columnsOf(users, widestName, wordWidth)}
	if width-widthOf(l.columns) < min(wanted, roomyAddress) {
		l = layout{columns: columnsOf(users, widestName, letterWidth)}
	}
	for limit := widestName - 1; !l.inWords && limit >= narrowestName; limit-- {
		narrower := columnsOf(users, limit, letterWidth)
		if width-widthOf(l.columns) >= min(wanted, max(crampedAddress, width/2)) || !toldApart(narrower) {
			break
		}
		l.columns = narrower
	}
	// The columns stand next to the addresses, and not at the far edge, so that the eye can follow a row.
	l.address = min(wanted+1, max(width-widthOf(l.columns), min(crampedAddress, width/2)))
	for _, c := range l.columns {
		l.address = max(0, min(l.address, width-min(c.width+1, widthOf(l.columns)))) // each column must fit, with an arrow
	}
	l.room = width - l.address
	return l
}

func columnsOf(users []string, nameWidth, cellWidth int) (columns []column) {
	for _, user := range users {
		head := shortName(user, nameWidth)
		if user == access.Nobody && cellWidth == wordWidth {
			head = screen.Escape(view.Requester(user))
		}
		columns = append(columns, column{user: user, head: head, width: max(head.Width()+1, cellWidth)})
	}
	return columns
}

// shortName cuts a name with no ellipsis, for which there is no room; the selected cell's user is named in full.
// A number at its end stays whole, or user-109 would read as user-10.
func shortName(user string, width int) screen.Text {
	stem := strings.TrimRight(user, "0123456789")
	number := screen.Escape(user[len(stem):])
	if user == access.Nobody || number.Width() >= widestName {
		return screen.Escape(user).Truncate(widestName)
	}
	return screen.Join(screen.Escape(stem).Break(max(1, width-number.Width()))[0], number)
}

func widthOf(columns []column) (width int) {
	for _, c := range columns {
		width += c.width
	}
	return width
}

// toldApart reports whether no two columns have the same head.
func toldApart(columns []column) bool {
	for i, c := range columns {
		if slices.ContainsFunc(columns[:i], func(other column) bool { return other.head.Unstyled() == c.head.Unstyled() }) {
			return false
		}
	}
	return true
}

// scrollTo picks the columns in view, and returns the first. It scrolls from left no more than it must to show the selected one.
func (l *layout) scrollTo(selected, left int) int {
	fits := func(from, to int) bool {
		if to < len(l.columns) {
			return widthOf(l.columns[from:to]) < l.room // an arrow follows
		}
		return widthOf(l.columns[from:to]) <= l.room
	}
	l.from, l.to = min(left, selected), selected+1
	for l.from < selected && !fits(l.from, l.to) {
		l.from++
	}
	for l.to < len(l.columns) && fits(l.from, l.to+1) {
		l.to++
	}
	for l.from > 0 && fits(l.from-1, l.to) {
		l.from--
	}
	return l.from
}

// header names the columns in view, with an arrow on each side that has more.
func (l *layout) header() screen.Text {
	var start, end screen.Text
	if l.from > 0 {
		start = screen.Join(screen.Spaces(view.Indent+l.address-1), screen.Fixed("‹").Styled(screen.Cyan))
	}
	if l.to < len(l.columns) {
		end = screen.Fixed("›").Styled(screen.Cyan)
	}
	heads := l.line(start, func(c column) screen.Text { return screen.Join(screen.Spaces(1), c.head.Styled(screen.Bold)) })
	return screen.Join(heads, end)
}

// line returns a line of the grid: its start, which has the margin and the address, and a cell for each column in view.
func (l *layout) line(start screen.Text, cell func(column) screen.Text) screen.Text {
	parts := []screen.Text{start.Pad(view.Indent + l.address)}
	for _, c := range l.columns[l.from:l.to] {
		parts = append(parts, cell(c).Pad(c.width))
	}
	return screen.Join(parts...)
}
