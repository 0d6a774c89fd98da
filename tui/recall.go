package tui

import (
	"slices"
	"strings"

	"belay/agent/events"
)

const maxRecalled = 200

// recall holds earlier input, newest first.
type recall struct {
	entries []editor
	visited []editor // the draft, then the entries, as the tester left each
	at      int      // in visited
}

func (r *recall) add(e editor) {
	r.end()
	r.keep(e)
}

// end keeps a draft that was set aside to recall an entry.
func (r *recall) end() {
	if r.at > 0 {
		r.keep(r.visited[0])
	}
	r.visited, r.at = nil, 0
}

// drafts returns what the tester is writing: the draft that was set aside, if any, and the one in view unless it is an entry.
func (r *recall) drafts(inView editor) []editor {
	switch {
	case r.at == 0:
		return []editor{inView}
	case inView.buffer == r.entries[r.at-1].buffer:
		return r.visited[:1]
	}
	return []editor{r.visited[0], inView}
}

// keep never takes /hide, whose value must not show again.
func (r *recall) keep(e editor) {
	if c, _ := commandIn(strings.TrimSpace(e.text())); c.name == "hide" || e.text() == "" {
		return
	}
	older := slices.DeleteFunc(r.entries, func(old editor) bool { return old.text() == e.text() })
	r.entries = slices.Insert(older[:min(len(older), maxRecalled-1)], 0, e)
}

// resume adds the messages of a saved chat, so that recall outlasts a restart.
func (r *recall) resume(past []events.Event) {
	if r.at > 0 {
		return // the entries must not move under the tester
	}
	for _, event := range past {
		if asked, ok := event.(events.Asked); ok {
			r.keep(editorWith(asked.Text))
		}
	}
}

// untouched is true while e is an entry just as it was recalled.
func (r *recall) untouched(e *editor) bool {
	return r.at > 0 && e.at == len(e.buffer) && e.buffer == r.visited[r.at].buffer
}

// step goes back by n entries, or forward if n is negative.
func (r *recall) step(e *editor, n int) {
	if r.at+n < 0 || r.at+n > len(r.entries) {
		return
	}
	if r.at == 0 {
		r.visited = append([]editor{*e}, r.entries...)
	} else if e.text() != "" {
		r.visited[r.at] = *e
	}
	r.at += n
	*e = r.visited[r.at]
	e.at = len(e.buffer)
	e.expand()
}

// up moves within the draft; from its top row it takes back a waiting message, or recalls. With no draft it scrolls a card.
func (m *model) up() {
	switch e := &m.composer; {
	case m.card != nil && e.text() == "":
		m.card.offset--
	case !m.recall.untouched(e) && e.above() != e.at:
		e.at = e.above()
	case len(m.queue) > 0 && !isCommand(e.text()):
		e.prepend(m.queue[len(m.queue)-1])
		m.queue = m.queue[:len(m.queue)-1]
	default:
		m.recall.step(e, 1)
	}
}

func (m *model) down() {
	switch e := &m.composer; {
	case m.card != nil && e.text() == "":
		m.card.offset++
	case e.below() != e.at:
		e.at = e.below()
	default:
		m.recall.step(e, -1)
	}
}
