package tui

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"belay/internal/screen"
	"belay/internal/store"
	"belay/tui/view"
)

// A chatList shows the engagement's saved chats.
type chatList struct {
	all, shown     []store.Chat
	listed, loaded bool // it was asked for, and has come
	cursor, top    int
	filter         editor
	title          editor
	target         store.Chat // of the renaming or deletion that is being asked about
}

func chatListKeys() []binding {
	return append([]binding{
		{[]string{"enter"}, "Enter", "switch to the chat", "open", onChat((*model).switchChat)},
		{[]string{"n"}, "n", "start a new chat", "new", (*model).newChat},
		{[]string{"r"}, "r", "rename the chat", "rename", onChat((*model).askTitle)},
		{[]string{"d"}, "d", "delete the chat, after a question", "delete", onChat((*model).askDelete)},
		{[]string{"/"}, "/", "filter by title", "filter", focusOn(onChatFilter)},
		{[]string{"esc", "q", "tab", "f2"}, "Esc", "back to the chat; also q, Tab or F2", "back", focusOn(onComposer)},
	}, motion(func(m *model, n int) { m.chats.move(n) }, func(m *model, toEnd bool) {
		if m.chats.cursor = 0; toEnd {
			m.chats.move(len(m.chats.shown))
		}
	})...)
}

func chatFilterKeys() []binding {
	return []binding{
		{[]string{"enter"}, "Enter", "keep the filter", "keep", focusOn(onChats)},
		{[]string{"esc"}, "Esc", "drop the filter", "drop", act(func(m *model) {
			m.focus = onChats
			m.chats.filter.set("")
			m.chats.sift()
		})},
	}
}

func chatTitleKeys() []binding {
	return []binding{
		{[]string{"enter"}, "Enter", "rename it", "rename", (*model).renameTarget},
		{[]string{"esc"}, "Esc", "leave it as it is", "back", focusOn(onChats)},
	}
}

// The key is a capital, so that no word typed into the list by mistake deletes a chat.
func chatDeleteKeys() []binding {
	return []binding{
		{[]string{"Y"}, "Y", "delete it for good", "delete", (*model).deleteTarget},
		{[]string{"esc", "n", "q"}, "Esc", "keep it; also n or q", "keep", focusOn(onChats)},
	}
}

func onChat(do func(*model, store.Chat) tea.Cmd) func(*model) tea.Cmd {
	return func(m *model) tea.Cmd {
		if len(m.chats.shown) == 0 {
			return nil
		}
		return do(m, m.chats.shown[m.chats.cursor])
	}
}

func (l *chatList) move(n int) { l.cursor = max(0, min(l.cursor+n, len(l.shown)-1)) }

func (l *chatList) sift() {
	words := strings.Fields(strings.ToLower(l.filter.text()))
	l.shown = slices.DeleteFunc(slices.Clone(l.all), func(c store.Chat) bool {
		title := strings.ToLower(titleOf(c))
		return slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(title, word) })
	})
	l.move(0)
}

func titleOf(c store.Chat) string { return cmp.Or(c.Title, "draft: "+store.TitleOf(c.Draft)) }

func (m *model) listChats() tea.Cmd {
	m.focus, m.chats = onChats, chatList{listed: true, filter: newEditor(), title: newEditor()}
	return m.changeChats(func(context.Context) error { return nil })
}

// changeChats makes a change in the background, and reads the list again.
func (m *model) changeChats(change func(context.Context) error) tea.Cmd {
	return m.inOrder(func(ctx context.Context) tea.Msg {
		failure := change(ctx)
		all, err := m.Store.Chats.All(ctx)
		return result(act(func(m *model) {
			if err := cmp.Or(failure, err); err != nil {
				m.flash = err.Error()
			}
			l := &m.chats
			if !l.listed {
				return
			}
			if !l.loaded {
				l.cursor = slices.IndexFunc(all, func(c store.Chat) bool { return c.ID == m.chat.ID() })
			}
			l.all, l.loaded = all, true
			l.sift()
		}))
	})
}

func (m *model) switchChat(c store.Chat) tea.Cmd {
	switch {
	case c.ID == m.chat.ID():
		m.focus = onComposer
	case m.turn != nil:
		m.flash = errRunning.Error()
	case m.settling == 0:
		return m.openChat(c.ID)
	}
	return nil
}

func (m *model) askTitle(c store.Chat) tea.Cmd {
	m.focus, m.chats.target = onChatTitle, c
	m.chats.title.set(c.Title)
	return nil
}

func (m *model) renameTarget() tea.Cmd {
	id, title := m.chats.target.ID, m.chats.title.text()
	if strings.TrimSpace(title) == "" {
		m.flash = "write a title, or Esc keeps the old one"
		return nil
	}
	m.focus = onChats
	return m.changeChats(func(ctx context.Context) error { return m.Store.Chats.Rename(ctx, id, title) })
}

func (m *model) askDelete(c store.Chat) tea.Cmd {
	m.focus, m.chats.target = onChatDelete, c
	return nil
}

func (m *model) deleteTarget() tea.Cmd {
	id := m.chats.target.ID
	if m.focus = onChats; id == m.chat.ID() {
		return m.clear()
	}
	m.recall = recall{} // which may have its messages
	return m.deleteChat(func(ctx context.Context) error { return m.Agent.Chats.Delete(ctx, id) })
}

// deleteChat puts a failure into the transcript, where the next key does not clear it.
func (m *model) deleteChat(remove func(context.Context) error) tea.Cmd {
	var failure error
	listed := m.changeChats(func(ctx context.Context) error {
		failure = remove(ctx)
		return failure
	})
	return tea.Batch(listed, m.inOrder(func(context.Context) tea.Msg {
		if failure == nil {
			return nil
		}
		return failed(fmt.Errorf("deleting the chat: %w", failure))
	}))
}

func (m *model) typeInChatFilter(key tea.KeyMsg) tea.Cmd {
	m.chats.filter.key(key)
	m.chats.sift()
	return nil
}

func (m *model) typeInChatTitle(key tea.KeyMsg) tea.Cmd {
	m.chats.title.key(key)
	return nil
}

func (m *model) drawChats(width, height int) []screen.Text {
	l, below := &m.chats, m.belowChats(width)
	lines := []screen.Text{screen.Join(screen.Fixed("Chats").Styled(screen.Bold), screen.Fixed(" latest first").Styled(screen.Faint))}
	switch {
	case l.loaded && len(l.all) == 0:
		lines = append(lines, screen.Fixed("None yet. Esc goes back; send a message, and its chat is saved here.").Styled(screen.Faint).Wrap(width)...)
	case l.loaded && len(l.shown) == 0:
		lines = append(lines, screen.Fixed("No title matches; / changes the filter.").Styled(screen.Faint).Wrap(width)...)
	}
	rows := max(1, height-1-len(below))
	l.top = max(0, min(l.top, l.cursor, len(l.shown)-rows), l.cursor-rows+1)
	for i := l.top; i < min(len(l.shown), l.top+rows); i++ {
		lines = append(lines, chatRow(l.shown[i], i == l.cursor, l.shown[i].ID == m.chat.ID(), width))
	}
	return append(fill(lines, max(0, height-len(below))), below...)
}

func (m *model) belowChats(width int) []screen.Text {
	switch l := &m.chats; {
	case m.focus == onChatTitle:
		return append([]screen.Text{screen.Fixed("Its title:").Styled(screen.Bold)}, l.title.view(screen.Fixed(">"), width, 1, true)...)
	case m.focus == onChatDelete:
		title := screen.Escape(titleOf(l.target)).Truncate(30)
		return screen.Join(screen.Fixed("Delete “"), title, screen.Fixed("” for good? Capital Y does.")).Styled(screen.Yellow | screen.Bold).Wrap(width)
	case m.focus == onChatFilter || l.filter.text() != "":
		return l.filter.view(screen.Fixed("/"), width, 1, m.focus == onChatFilter)
	}
	return nil
}

// chatRow keeps belay's own words in columns that no title reaches.
func chatRow(c store.Chat, selected, current bool, width int) screen.Text {
	const roomy = 46
	mark, style, when := screen.Spaces(view.Indent), screen.Style(0), c.Updated.Format("Jan _2")
	if selected {
		mark, style = screen.Fixed("> ").Styled(screen.Cyan|screen.Bold), screen.Bold
	}
	if c.Updated.Format(time.DateOnly) == time.Now().Format(time.DateOnly) {
		when = c.Updated.Format("15:04")
	}
	if current {
		when = "open"
	}
	facts := fmt.Sprintf(" %6s", when)
	if width >= roomy {
		facts = fmt.Sprintf(" %9s%s", view.Count(c.Turns, "turn"), facts)
	}
	room := max(1, width-view.Indent-len(facts))
	return screen.Join(mark, screen.Escape(titleOf(c)).Styled(style).Truncate(room).Pad(room), screen.Escape(facts).Styled(screen.Faint)).Truncate(width)
}
