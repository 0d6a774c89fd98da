package history

import (
	"context"
	"fmt"

	tea "github.com/charmbracelet/bubbletea"

	"belay/internal/httpmsg"
	"belay/internal/screen"
	"belay/internal/store"
	"belay/tui/internal/document"
	"belay/tui/internal/editor"
	"belay/tui/internal/ui"
	"belay/tui/view"
)

const (
	reading   ui.SceneID = "exchange"
	searching ui.SceneID = "exchange search"
)

// A Redactor returns the bytes of an exchange as a model may get them.
type Redactor interface {
	Redacted(ctx context.Context, id int64) (httpmsg.Exchange, error)
}

// A Detail shows one exchange. It starts unredacted, since this is the tester's own screen.
type Detail struct {
	ctx       context.Context
	exchanges store.Exchanges
	redactor  Redactor
	viewer    Viewer
	list      *List // has the marks, and the neighbours of an exchange that was opened from it

	openExchange
}

// openExchange is all that a Detail forgets when it closes.
type openExchange struct {
	id       int64
	from     ui.SceneID // where Esc goes
	redacted bool
	form     document.Form
	view     modelView

	cancelLoad context.CancelFunc // set while the exchange is being read
	atResponse bool               // it will open at the response
	toEnd      bool               // the tester asked for the end while it was being read

	target string
	doc    document.Document
	top    document.Place
	search search
}

// NewDetail returns a Detail with nothing open.
func NewDetail(ctx context.Context, exchanges store.Exchanges, redactor Redactor, viewer Viewer, list *List) *Detail {
	return &Detail{ctx: ctx, exchanges: exchanges, redactor: redactor, viewer: viewer, list: list}
}

// Scenes returns the open exchange, its search, and the line that asks for a part of its view.
func (d *Detail) Scenes() []ui.Scene {
	keys := []ui.Binding{
		ui.Key("Esc", "drop the search, or go back; also q", d.backOut).Also("q").InFooter("back"),
		ui.Key("/", "search as you type, for plain text in any letter case", d.startSearch).InFooter("search"),
		ui.Key("x", "switch between the readable form, the exact bytes and hex", func(ui.State) ui.Intent {
			d.form, d.view = d.form.Next(), modelView{}
			return d.load()
		}).InFooter("bytes"),
		ui.Key("r", "switch between raw and redacted", func(ui.State) ui.Intent {
			d.redacted, d.view = !d.redacted, modelView{}
			return d.load()
		}).InFooter("redact"),
		ui.Key("v", "switch to the view that a model reads, and back", d.toggleView).InFooter("model's view"),
		ui.Key("V", "ask for a part of that view, or for more of it", d.askForPart),
		ui.Key("n", "the next match", d.stepMatch(1)),
		ui.Key("N", "the match before", d.stepMatch(-1)),
		ui.Key("J", "the exchange below in the list; also →", d.step(1)).Also("right").InFooter("next"),
		ui.Key("K", "the exchange above; also ←", d.step(-1)).Also("left"),
		ui.Key("o", "jump to the response, and back to the request", ui.Act(d.otherMessage)),
		ui.Key("m", "mark or unmark the exchange", ui.Act(func() { d.list.marks.toggle(d.id) })),
		ui.Key("Tab", "go to the chat", func(ui.State) ui.Intent {
			d.Close()
			return ui.Focus(ui.Composer)
		}).InFooter("chat"),
	}
	chosen := func() []int64 {
		if !d.list.marks[d.id] { // a key always acts on what is in view
			return []int64{d.id}
		}
		return d.list.marks.orElse(d.id)
	}
	return []ui.Scene{{
		ID: reading, Draw: d.draw, Beside: true,
		KeyGroup: ui.KeyGroup{Title: "An exchange", Keys: append(keys, ui.Motion(d.scroll, d.jump)...)},
		Shared:   d.list.marks.keys(func() int64 { return d.id }, chosen),
	}, {
		ID: searching, Draw: d.draw, Beside: true, Type: d.typeInSearch,
		KeyGroup: ui.KeyGroup{Title: "Searching an exchange", Keys: []ui.Binding{
			ui.Key("Enter", "keep the search; n and N then go through its matches", ui.GoTo(reading)).Also("down").InFooter("keep"),
			ui.Key("Esc", "drop the search", d.dropSearch).InFooter("drop"),
		}},
	}, d.partScene()}
}

// Open shows an exchange, and takes the focus. Esc gives that back to the scene that has it now.
func (d *Detail) Open(s ui.State, x ui.OpenExchange) ui.Intent {
	from := s.Focus
	if from == reading {
		from = d.from
	}
	d.Close()
	d.openExchange = openExchange{id: x.ID, from: from, search: search{input: editor.With(x.Search)}}
	load := d.load()
	d.atResponse = x.AtResponse
	return ui.All(ui.Focus(reading), load)
}

// Close lets go of the document, which can be huge.
func (d *Detail) Close() {
	d.cancelWork()
	d.openExchange = openExchange{}
}

// FromList reports whether the tester is in an exchange that was opened from the history's list.
func (d *Detail) FromList(focus ui.SceneID) bool {
	return (focus == reading || focus == searching || focus == askingForPart) && d.from == d.list.scene()
}

func (d *Detail) backOut(s ui.State) ui.Intent {
	if d.search.typed && d.search.input.Text() != "" {
		return d.dropSearch(s)
	}
	from := d.from
	d.Close()
	return ui.Focus(from)
}

// load reads the exchange again. The new document opens in the same message as the old one, and any search is repeated in it.
func (d *Detail) load() ui.Intent {
	if d.cancelLoad == nil {
		d.atResponse = d.doc.InResponse(d.top)
		d.toEnd = false
	}
	d.cancelWork()
	id, form, read := d.id, d.form, d.exchanges.Get
	if d.redacted {
		read = d.redactor.Redacted
	}
	ctx, cancel := context.WithCancel(d.ctx)
	d.cancelLoad = cancel
	d.doc = document.Document{}
	d.top = document.Place{}
	if d.view.shown {
		return d.loadView(ctx)
	}
	return ui.Run(func() ui.Intent {
		var doc document.Document
		var target string
		if x, err := read(ctx, id); err != nil {
			doc.Note(err.Error(), screen.Red)
		} else if ctx.Err() == nil {
			doc = document.Of(x, form)
			target = x.Target.String()
		}
		return ui.IfWanted(ctx, func(ui.State) ui.Intent {
			d.show(doc, target)
			return d.find(d.top, 0)
		})
	})
}

// step returns the action that opens the exchange below (1) or above (-1), in the same form and with the same search.
func (d *Detail) step(by int) ui.Action {
	return func(ui.State) ui.Intent {
		l := d.list
		if d.from != l.scene() || len(l.loaded.Lines) == 0 {
			return d.findNeighbour(by > 0)
		}
		before := l.at()
		l.move(by)
		line := l.loaded.Lines[l.at()]
		// One response can stand for many lines, each an endpoint that it names. Such a line has a search of its own.
		if line.Unvisited() && l.at() != before {
			d.id = line.ID()
			d.search.input.Set(l.searchText())
			return d.load()
		}
		return d.goTo(line.ID())
	}
}

// findNeighbour looks for the next exchange by id, since there is no list to step through.
func (d *Detail) findNeighbour(older bool) ui.Intent {
	id := d.id
	return ui.Run(func() ui.Intent {
		neighbour := id
		for s, err := range d.exchanges.Summaries(d.ctx, store.Range{NewestFirst: older, From: id}) {
			if err != nil {
				return ui.Flash(err.Error())
			}
			if s.ID != id {
				neighbour = s.ID
				break
			}
		}
		return ui.Then(func(ui.State) ui.Intent {
			if d.id != id { // another exchange is open by now
				return nil
			}
			return d.goTo(neighbour)
		})
	})
}

func (d *Detail) goTo(id int64) ui.Intent {
	if id == d.id {
		return ui.NoFurther
	}
	d.id = id
	return d.load()
}

func (d *Detail) startSearch(s ui.State) ui.Intent {
	d.search.clear()
	d.search.began = d.visibleTop(s)
	d.search.typed = true
	return ui.Focus(searching)
}

func (d *Detail) dropSearch(ui.State) ui.Intent {
	d.search.clear()
	return ui.Focus(reading)
}

func (d *Detail) typeInSearch(_ ui.State, key tea.KeyMsg) ui.Intent {
	before := d.search.input.Text()
	d.search.input.Key(key)
	if d.search.input.Text() == before {
		return nil
	}
	return d.find(d.search.began, 0)
}

// stepMatch returns the action that goes to the next match (1) or to the one before (-1).
func (d *Detail) stepMatch(by int) ui.Action {
	return func(ui.State) ui.Intent {
		switch s := &d.search; {
		case s.input.Text() == "":
			return ui.Flash("/ starts a search")
		case s.cancel != nil: // keys that outrun the search add up
			return d.find(s.from, s.skip+by)
		}
		return d.find(d.search.found.Start(), by)
	}
}

// find looks for the match that lies skip matches on from the first one after a place.
func (d *Detail) find(from document.Place, skip int) ui.Intent {
	s, doc, text := &d.search, d.doc, d.search.input.Text()
	if text == "" || d.cancelLoad != nil {
		s.forgetMatch()
		return nil
	}
	s.stop()
	ctx, cancel := context.WithCancel(d.ctx)
	s.cancel = cancel
	s.from, s.skip = from, skip
	return ui.Run(func() ui.Intent {
		found := doc.Find(ctx, text, from, skip)
		return ui.IfWanted(ctx, func(s ui.State) ui.Intent {
			d.reveal(s, found)
			return nil
		})
	})
}

func (d *Detail) draw(s ui.State, width, _ int) []screen.Text {
	textWidth, height := d.textArea(s)
	top := d.visibleTop(s)
	page := d.doc.Page(top, textWidth, height, d.search.found)
	lines := []screen.Text{d.title(width, top, page.Next)}
	switch {
	case s.Focus == askingForPart:
		lines = append(lines, d.view.line(width))
	case d.lineShown(s):
		lines = append(lines, d.search.line(width, s.Focus == searching))
	}
	for i, row := range page.Rows {
		margin, _ := ui.RowMark(i == page.Match)
		lines = append(lines, screen.Join(margin, row))
	}
	return lines
}

// title says what is shown, in which form, and how far down. In a narrow pane the target is cut first.
func (d *Detail) title(width int, top, next document.Place) screen.Text {
	id := screen.Format("#%d ", d.id).Styled(screen.Bold)
	if d.list.marks[d.id] {
		id = screen.Join(screen.Fixed("*").Styled(screen.Cyan|screen.Bold), id)
	}
	var user, form, position screen.Text
	if name := d.list.makers.NameOfMaker(d.id); name != "" {
		user = view.Clipped("by "+name, width/3)
	}
	privacy := ui.Faint("raw")
	switch {
	case d.view.shown:
		privacy = screen.Fixed("the model's view").Styled(screen.Green)
	case d.redacted:
		privacy = screen.Fixed("redacted").Styled(screen.Green)
	}
	if d.form != document.Pretty && !d.view.shown {
		form = screen.Escape(d.form.String())
	}
	switch {
	case d.cancelLoad != nil:
		position = ui.Faint("reading…")
	case top != document.Place{} || next != d.doc.End():
		position = ui.Faint(fmt.Sprint(d.doc.Percent(next), "%"))
	}
	room := width - view.Indent - id.Width() - position.Width() - 1
	state := ui.Facts(room, privacy, form, user, d.list.marks.count())
	target := view.Clipped(d.target, room-state.Width()-ui.Faint(" · ").Width()).Styled(screen.Bold)
	return ui.Heading(screen.Join(id, ui.Facts(room, target, state)), position, width)
}
