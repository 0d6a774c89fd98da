// Package chatlist lists the engagement's saved chats, for the tester to switch to, rename or delete.
package chatlist

import (
	"cmp"
	"context"
	"fmt"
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
	listed    ui.SceneID = "chats"
	filtering ui.SceneID = "chats filter"
	renaming  ui.SceneID = "chat title"
	deleting  ui.SceneID = "chat deletion"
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
	filter editor.Editor
	title  editor.Editor
	target store.Chat // the chat that is being renamed or deleted
}

// New returns a list that has loaded nothing yet. openID returns the id of the chat that is open.
func New(chats Chats, openID func() int64) *List { return &List{chats: chats, openID: openID} }

// Scenes returns the list, its filter, and the questions for a title and before a deletion.
func (l *List) Scenes() []ui.Scene {
	keys := []ui.Binding{
		ui.Key("Enter", "switch to the chat", l.shown.OnSelected(l.switchTo)).InFooter("open"),
		ui.Key("n", "start a new chat", ui.Emit(ui.NewChat{})).InFooter("new"),
		ui.Key("r", "rename the chat", l.askAbout(renaming)).InFooter("rename"),
		ui.Key("d", "delete the chat, after a question", l.askAbout(deleting)).InFooter("delete"),
		ui.Key("/", "filter by title", ui.GoTo(filtering)).InFooter("filter"),
		ui.Key("Esc", "back to the chat; also q, Tab or F2", ui.GoTo(ui.Composer)).Also("q", "tab", "f2").InFooter("back"),
	}
	return []ui.Scene{{
		ID: listed, Draw: l.draw, Beside: true,
		KeyGroup: ui.KeyGroup{Title: "The list of chats", Keys: l.shown.Keys(keys...)},
	}, {
		ID: filtering, Draw: l.draw, Beside: true, Type: ui.TypeInto(&l.filter, l.refilter),
		KeyGroup: ui.FilterKeys("Filtering the chats", ui.GoTo(listed), l.dropFilter),
	}, {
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
	*l = List{chats: l.chats, openID: l.openID, opened: true}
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
	words := strings.Fields(strings.ToLower(l.filter.Text()))
	l.shown.Rows = slices.DeleteFunc(slices.Clone(l.all), func(c store.Chat) bool {
		title := strings.ToLower(titleOf(c))
		return slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(title, word) })
	})
	l.shown.Move(0)
}

func (l *List) dropFilter(ui.State) ui.Intent {
	l.filter.Set("")
	l.refilter()
	return ui.Focus(listed)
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
	title := screen.Join(screen.Fixed("Chats").Styled(screen.Bold), screen.Fixed(" latest first").Styled(screen.Faint))
	lines := []screen.Text{title}
	switch {
	case l.loaded && len(l.all) == 0:
		const none = "None yet. Esc goes back; send a message, and its chat is saved here."
		lines = append(lines, screen.Fixed(none).Styled(screen.Faint).Wrap(width)...)
	case l.loaded && len(l.shown.Rows) == 0:
		lines = append(lines, screen.Fixed("No title matches; / changes the filter.").Styled(screen.Faint).Wrap(width)...)
	}
	below := l.belowList(s.Focus, width)
	for c, selected := range l.shown.Visible(height - 1 - len(below)) {
		lines = append(lines, row(c, selected, c.ID == l.openID(), width))
	}
	return append(ui.Fill(lines, max(0, height-len(below))), below...)
}

// belowList returns the question that is being asked, or the filter.
func (l *List) belowList(focus ui.SceneID, width int) []screen.Text {
	switch {
	case focus == renaming:
		return append([]screen.Text{screen.Fixed("Its title:").Styled(screen.Bold)}, l.title.View(screen.Fixed(">"), width, 1, true)...)
	case focus == deleting:
		title := screen.Escape(titleOf(l.target)).Truncate(30)
		question := screen.Join(screen.Fixed("Delete “"), title, screen.Fixed("” for good? Capital Y does."))
		return question.Styled(screen.Yellow | screen.Bold).Wrap(width)
	case focus == filtering || l.filter.Text() != "":
		return l.filter.View(screen.Fixed("/"), width, 1, focus == filtering)
	}
	return nil
}

// row keeps belay's own words in columns that no title reaches.
func row(c store.Chat, selected, open bool, width int) screen.Text {
	const widthForTurns = 46
	when := c.Updated.Format("Jan _2")
	switch {
	case open:
		when = "open"
	case c.Updated.Format(time.DateOnly) == time.Now().Format(time.DateOnly):
		when = c.Updated.Format("15:04")
	}
	facts := fmt.Sprintf(" %6s", when)
	if width >= widthForTurns {
		facts = fmt.Sprintf(" %9s%s", screen.Count(c.Turns, "turn"), facts)
	}
	mark, style := ui.RowMark(selected)
	title := screen.Escape(titleOf(c)).Styled(style).Pad(max(1, width-view.Indent-len(facts)))
	return screen.Join(mark, title, screen.Escape(facts).Styled(screen.Faint)).Truncate(width)
}
