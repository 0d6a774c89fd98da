package chat

import (
	"slices"

	"belay/internal/screen"
	"belay/tui/view"
)

// The bounds of a run of notices.
const (
	maxNotices   = 500 // that it keeps; an MCP client can cause any number
	shownNotices = 3   // that it shows while folded
	shownNews    = 8   // or, if more, of those since the tester's last command
)

// A noticeRun is belay's own lines that follow one another in a chat. The older ones fold into one line,
// and a line that comes again, or that has the topic of an earlier one, takes its place.
type noticeRun struct {
	notices []notice
	news    int // how many have come since the tester's last command
	drawing
}

type notice struct {
	view.Line
	repeats int
}

func (r *noticeRun) add(line view.Line) {
	r.outdate()
	added := notice{Line: line}
	r.notices = slices.DeleteFunc(r.notices, func(earlier notice) bool {
		if line.Topic != "" {
			return earlier.Topic == line.Topic
		}
		isRepeat := line.Repeats(earlier.Line)
		if isRepeat {
			added.repeats = earlier.repeats + 1
		}
		return isRepeat
	})
	r.notices = append(slices.Delete(r.notices, 0, max(0, len(r.notices)+1-maxNotices)), added)
	r.news++
}

func (r *noticeRun) draw(width int, unfolded bool) (lines []screen.Text) {
	shown, folded := r.notices, len(r.notices)-max(shownNotices, min(r.news, shownNews))
	if folded > 1 && !unfolded {
		text := screen.Format("%d earlier notices · Ctrl+T unfolds", folded).Styled(screen.Faint)
		lines, shown = view.Line{Mark: screen.Fixed("…").Styled(screen.Faint), Text: text}.Wrap(width), shown[folded:]
	}
	for _, n := range shown {
		if n.repeats > 0 {
			n.Text = screen.Join(n.Text, screen.Format(" ×%d", n.repeats+1).Styled(screen.Faint))
		}
		lines = append(lines, n.Wrap(width)...)
	}
	return lines
}
