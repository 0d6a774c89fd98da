// Package chatlist lists the engagement's saved chats, for the tester to switch to, rename or delete.
package chatlist

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"belay/internal/screen"
	"belay/internal/store"
	"belay/tui/internal/editor"
	"belay/tui/internal/ui"
	"belay/tui/view"
)

const (
	listed   ui.SceneID = "chats"
	renaming ui.SceneID = "chat title"
	deleting ui.SceneID = "chat deletion"
)

// Chats are the saved chats.
type Chats interface {
	List(context.Context) ([]store.Chat, error)
	Rename(ctx context.Context, id int64, title string) error
	Delete(ctx context.Context, id int64) error
}

// A List is the component.
type List struct {
	chats  Chats
	openID func() int64

	all    []store.Chat
	shown  ui.List[store.Chat] // those that the filter lets through
	opened bool                // the tester has asked for the list
	loaded bool
	filter ui.Filter
	title  editor.Editor
	target store.Chat // the chat that is being renamed or deleted
}

// New returns a list that has loaded nothing yet. openID returns the id of the chat that is open.
func New(chats Chats, openID func() int64) *List {
	l := &List{chats: chats, openID: openID}
	l.filter = ui.NewFilter(listed, "words of a title", l.refilter)
	return l
}

// Scenes returns the list, its filter, and the questions for a title and before a deletion.
func (l *List) Scenes() []ui.Scene {
	keys := []ui.Binding{
		ui.Key("Enter", "switch to the chat", l.shown.OnSelected(l.switchTo)).InFooter("open"),
		l.filter.Key("filter by words of the title; !word leaves out"),
		ui.Key("n", "start a new chat", ui.Emit(ui.NewChat{})).InFooter("new"),
		ui.Key("r", "rename the chat", l.askAbout(renaming)).InFooter("rename"),
		ui.Key("d", "delete the chat, after a question", l.askAbout(deleting)).InFooter("delete"),
		l.filter.Esc(ui.GoTo(ui.Composer)),
		ui.ToChat().Also("f2"),
	}
	return []ui.Scene{{
		ID: listed, Draw: l.draw, Beside: true,
		KeyGroup: ui.KeyGroup{Title: "Saved chats", Keys: l.shown.Keys(keys...)},
	}, l.filter.Scene(l.draw), {
		ID: renaming, Draw: l.draw, Beside: true, Type: ui.TypeInto(&l.title, nil),
		KeyGroup: ui.KeyGroup{Title: "Renaming a chat", Keys: []ui.Binding{
			ui.Key("Enter", "rename it", l.rename).InFooter("rename"),
			ui.Key("Esc", "leave it as it is", ui.GoTo(listed)).InFooter("back"),
		}},
	}, {
		ID: deleting, Draw: l.draw, Beside: true,
		KeyGroup: ui.KeyGroup{Title: "Deleting a chat", Keys: []ui.Binding{
			// The key is a capital, so that no word typed into the list by mistake deletes a chat.
			ui.Key("Y", "delete it for good", l.delete).InFooter("delete"),
			ui.Key("Esc", "keep it; also n or q", ui.GoTo(listed)).Also("n", "q").InFooter("keep"),
		}},
	}}
}

// Open shows the list afresh.
func (l *List) Open(ui.State) ui.Intent {
	*l = List{chats: l.chats, openID: l.openID, filter: l.filter, opened: true}
	l.filter.Set("")
	return ui.All(ui.Focus(listed), l.Reload())
}

// Reload reads the list once the writes that are under way have ended.
func (l *List) Reload() ui.Intent {
	if !l.opened {
		return nil
	}
	chats := l.chats
	return ui.InOrder(func(ctx context.Context) ui.Intent {
		all, err := chats.List(ctx)
		return ui.Then(func(ui.State) ui.Intent { return l.show(all, err) })
	})
}

// show takes the list. The first time, it selects the chat that is open.
func (l *List) show(all []store.Chat, err error) ui.Intent {
	if !l.loaded {
		l.shown.At = slices.IndexFunc(all, func(c store.Chat) bool { return c.ID == l.openID() })
	}
	l.all = all
	l.loaded = true
	l.refilter()
	if err != nil {
		return ui.Flash(err.Error())
	}
	return nil
}

func (l *List) refilter() {
	words := l.filter.Words()
	l.shown.Rows = slices.DeleteFunc(slices.Clone(l.all), func(c store.Chat) bool { return !words.Match(titleOf(c)) })
	l.shown.Move(0)
}

func titleOf(c store.Chat) string { return cmp.Or(c.Title, "draft: "+store.TitleOf(c.Draft)) }

func (l *List) switchTo(s ui.State, c store.Chat) ui.Intent {
	switch {
	case c.ID == l.openID():
		return ui.Focus(ui.Composer)
	case s.Replying:
		return ui.Flash(ui.ErrReplying.Error())
	case s.Changing:
		return nil
	}
	return ui.OpenChat(c.ID)
}

// askAbout returns the action that puts a question about the selected chat.
func (l *List) askAbout(question ui.SceneID) ui.Action {
	return l.shown.OnSelected(func(_ ui.State, c store.Chat) ui.Intent {
		l.target = c
		l.title.Set(c.Title)
		return ui.Focus(question)
	})
}

func (l *List) rename(ui.State) ui.Intent {
	chats, id, title := l.chats, l.target.ID, l.title.Text()
	if strings.TrimSpace(title) == "" {
		return ui.Flash("write a title, or Esc keeps the old one")
	}
	return ui.All(ui.Focus(listed), ui.RenameChat(func(ctx context.Context) error { return chats.Rename(ctx, id, title) }))
}

func (l *List) delete(ui.State) ui.Intent {
	chats, id := l.chats, l.target.ID
	if id == l.openID() {
		return ui.All(ui.Focus(listed), ui.ClearChat{})
	}
	remove := func(ctx context.Context) error { return chats.Delete(ctx, id) }
	return ui.All(ui.Focus(listed), ui.ForgetInput{}, ui.DeleteChat(remove))
}

func (l *List) draw(s ui.State, width, height int) []screen.Text {
	const stripHeight = 3
	p := l.shown.Pane(s, []ui.Column{{Main: true}, {Right: true, From: 46}, {Right: true}}, l.rowOf)
	p.Summary = []screen.Text{screen.Escape(screen.Count(len(l.all), "saved chat")).Styled(screen.Bold), ui.Faint("latest first")}
	p.Above, p.Question, p.StripHeight = l.filter.Lines(s, width), l.question(s.Focus, width), stripHeight
	p.Strip = func(width int) []screen.Text {
		c := l.shown.Rows[l.shown.At]
		facts := ui.Facts(width, ui.Faint(screen.Count(c.Turns, "turn")), ui.Faint(c.Updated.Format("last used Jan 2 15:04")))
		return append(ui.Paragraph(view.Clipped(titleOf(c), stripHeight*width), width, stripHeight-1), facts)
	}
	switch {
	case len(l.all) > 0:
		p.Empty = ui.NoMatch
	case l.loaded:
		p.Summary, p.Empty = nil, "No saved chats yet.\nSend a message, and its chat is saved here."
	default:
		p.Summary = nil
	}
	return p.Draw(width, height)
}

func (l *List) question(focus ui.SceneID, width int) []screen.Text {
	switch focus {
	case renaming:
		label := screen.Fixed("  Its new title:").Styled(screen.Bold)
		return append([]screen.Text{label}, l.title.View(screen.Fixed(">"), width, 1, true)...)
	case deleting:
		title := screen.Escape(titleOf(l.target)).Truncate(30)
		question := screen.Join(screen.Fixed("Delete “"), title, screen.Fixed("” for good? Press capital Y to delete it."))
		return ui.Warning(question, width)
	}
	return nil
}

// rowOf keeps belay's own words in columns that no title reaches.
func (l *List) rowOf(c store.Chat) ui.Row {
	when := ui.Faint(c.Updated.Format("Jan _2"))
	switch {
	case c.ID == l.openID():
		when = screen.Fixed("open").Styled(screen.Cyan)
	case c.Updated.Format(time.DateOnly) == time.Now().Format(time.DateOnly):
		when = ui.Faint(c.Updated.Format("15:04"))
	}
	return ui.Row{
		Main:  func(width int) screen.Text { return view.Clipped(titleOf(c), width) },
		Cells: []screen.Text{ui.Faint(screen.Count(c.Turns, "turn")), when},
	}
}
