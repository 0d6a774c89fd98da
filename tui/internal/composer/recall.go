package composer

import (
	"slices"
	"strings"

	"belay/tui/internal/editor"
	"belay/tui/internal/ui"
)

const maxRecalled = 200

// recall holds earlier input, for ↑ and ↓ to go through.
type recall struct {
	commands ui.Commands
	entries  []editor.Editor // newest first
	visited  []editor.Editor // the draft and then the entries, as the tester left each
	at       int             // the index in visited that the composer shows
}

func (r *recall) add(e editor.Editor) {
	r.end()
	r.keep(e)
}

// end stops going through the entries, and keeps the draft that was set aside for that as one of them.
func (r *recall) end() {
	if r.at > 0 {
		r.keep(r.visited[0])
	}
	r.visited = nil
	r.at = 0
}

func (r *recall) forget() { *r = recall{commands: r.commands} }

func (r *recall) keep(e editor.Editor) {
	if command, _ := r.commands.In(strings.TrimSpace(e.Text())); command.Secret || e.Text() == "" {
		return
	}
	older := slices.DeleteFunc(r.entries, func(old editor.Editor) bool { return old.Text() == e.Text() })
	r.entries = slices.Insert(older[:min(len(older), maxRecalled-1)], 0, e)
}

// remember adds the messages of a saved chat, so that recall outlasts a restart.
func (r *recall) remember(messages []string) {
	if r.at > 0 {
		return // the entries must not move while the tester goes through them
	}
	for _, message := range messages {
		r.keep(editor.With(message))
	}
}

// drafts returns what the tester is writing: the draft that was set aside, if any, and the text in view unless that is an entry.
func (r *recall) drafts(inView editor.Editor) []editor.Editor {
	switch {
	case r.at == 0:
		return []editor.Editor{inView}
	case inView.Cursor().Buffer == r.entries[r.at-1].Cursor().Buffer:
		return r.visited[:1]
	}
	return []editor.Editor{r.visited[0], inView}
}

// untouched is true while e is an entry just as it was recalled.
func (r *recall) untouched(e editor.Editor) bool {
	cursor := e.Cursor()
	return r.at > 0 && cursor.At == len(cursor.Buffer) && cursor.Buffer == r.visited[r.at].Cursor().Buffer
}

// step goes back by n entries, or forward if n is negative.
func (r *recall) step(e *editor.Editor, n int) {
	if r.at+n < 0 || r.at+n > len(r.entries) {
		return
	}
	if r.at == 0 {
		r.visited = append([]editor.Editor{*e}, r.entries...)
	} else if e.Text() != "" {
		r.visited[r.at] = *e
	}
	r.at += n
	*e = r.visited[r.at]
	e.End()
	e.Refresh()
}
