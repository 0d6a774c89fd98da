package tui

import (
	"context"
	"fmt"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"belay/internal/httpmsg"
	"belay/internal/screen"
	"belay/internal/store"
	"belay/tui/internal/document"
	"belay/tui/view"
)

// detail shows one exchange. It starts raw: this is the tester's own screen.
type detail struct {
	id       int64
	from     focus // where Esc goes
	redacted bool
	form     document.Form

	reading    context.CancelFunc // set while the exchange is being read
	target     string
	doc        document.Document
	top        document.Place
	atResponse bool // so the next that is read opens there too
	toEnd      bool // the tester asked for the end while it was being read

	seek seek
}

func (m *model) openExchange(id int64) tea.Cmd {
	if id == 0 {
		return nil
	}
	from := m.focus
	if from == onDetail {
		from = m.detail.from
	}
	m.detail.abandon()
	m.detail, m.focus = detail{id: id, from: from, seek: seek{input: newEditor()}}, onDetail
	if from == onHistory { // a hit opens at what was searched for
		m.detail.seek.input.set(m.history.clue())
	}
	return m.loadDetail()
}

// abandon drops the work in the background, whose outcome is no longer wanted.
func (d *detail) abandon() {
	if d.reading != nil {
		d.reading()
	}
	d.reading = nil
	d.seek.forget()
}

// loadDetail reads the exchange anew, and repeats any search in it.
func (m *model) loadDetail() tea.Cmd {
	d := &m.detail
	if d.reading == nil {
		d.atResponse, d.toEnd = d.doc.InResponse(d.top), false
	}
	d.abandon()
	id, form, read := d.id, d.form, m.Store.Exchanges.Get
	if d.redacted {
		read = m.Vault.Redacted
	}
	ctx, cancel := context.WithCancel(m.ctx)
	d.reading, d.doc, d.top = cancel, document.Document{}, document.Place{}
	return func() tea.Msg {
		x, err := read(ctx, id)
		doc, target := document.Document{}, ""
		if err != nil {
			doc.Note(err.Error(), screen.Red)
		} else if ctx.Err() == nil {
			doc, target = documentOf(x, form), x.Target.String()
		}
		return result(func(m *model) tea.Cmd {
			if ctx.Err() != nil {
				return nil
			}
			d.abandon()
			if d.doc, d.target, d.top = doc, target, (document.Place{}); d.atResponse {
				d.top = doc.Response()
			}
			if d.toEnd {
				d.top = doc.End()
			}
			return m.find(d.top, 0)
		})
	}
}

func documentOf(x httpmsg.Exchange, form document.Form) document.Document {
	var doc document.Document
	doc.Note(fmt.Sprintf("%s · %s · %s", x.Time.Format(time.DateTime), x.Source, view.BodySize(store.Summarize(x))), screen.Faint)
	for _, remark := range view.Remarks(x) {
		doc.Note(remark, screen.Yellow)
	}
	doc.Message("request", x.Request, form)
	doc.Message("response", x.Response, form)
	return doc
}

// stepExchange opens the exchange below (1) or above (-1) in the list, in the same form and with
// the same search. One that was not opened from the list has its neighbours by id.
func (m *model) stepExchange(step int) tea.Cmd {
	h, was := &m.history, m.detail.id
	show := func(m *model, id int64) tea.Cmd {
		if id == was {
			m.flash = "there is no more that way"
			return nil
		}
		m.detail.id = id
		return m.loadDetail()
	}
	if m.detail.from == onHistory && len(h.list.Lines) > 0 {
		left := h.at()
		h.move(step)
		line := h.list.Lines[h.at()]
		if line.Unvisited() && h.at() != left { // one script can stand for many lines
			was = 0
			m.detail.seek.input.set(h.clue())
		}
		return show(m, line.Row.ID())
	}
	return func() tea.Msg {
		next, err := m.neighbour(was, step > 0)
		return result(func(m *model) tea.Cmd {
			if err != nil {
				m.flash = err.Error()
			} else if m.detail.id == was {
				return show(m, next)
			}
			return nil
		})
	}
}

// neighbour returns id itself if it has none on that side.
func (m *model) neighbour(id int64, older bool) (int64, error) {
	for s, err := range m.Store.Exchanges.Summaries(m.ctx, store.Range{NewestFirst: older, From: id}) {
		if s.ID != id {
			return s.ID, err
		}
	}
	return id, nil
}
