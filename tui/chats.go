package tui

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"belay/agent"
	"belay/agent/events"
	"belay/internal/store"
	"belay/tui/view"
)

// A keeper saves the draft, and opens and closes chats, in the background.
type keeper struct {
	idle   chan struct{} // closed when the last job is done
	kept   kept
	busy   bool // a draft is being saved
	failed bool // and the tester knows that the last one was not

	warned time.Time // that quitting would lose something
}

// kept is what a restart brings back. Its texts are joined only to be saved, since one may be megabytes long.
type kept struct {
	unsent  []string // the messages that wait, and then the draft
	profile string
}

func (k kept) equals(other kept) bool {
	return k.profile == other.profile && slices.Equal(k.unsent, other.unsent)
}

// inOrder runs a job after those before it. It ends even if belay quits meanwhile.
func (m *model) inOrder(job func(context.Context) tea.Msg) tea.Cmd {
	before, done := m.keeper.idle, make(chan struct{})
	m.keeper.idle = done
	var msg tea.Msg
	m.work.Go(func() {
		defer close(done)
		if before != nil {
			<-before
		}
		msg = job(context.WithoutCancel(m.ctx))
	})
	return func() tea.Msg { <-done; return msg }
}

// toKeep leaves out a command, which may hold a value to hide, and an earlier message that was only looked at.
func (m *model) toKeep() kept {
	var unsent []string
	for _, e := range slices.Concat(m.queue, m.recall.drafts(m.composer)) {
		if text := e.text(); text != "" && !isCommand(text) {
			unsent = append(unsent, text)
		}
	}
	if m.returned != "" && isCommand(m.composer.text()) {
		unsent = append(unsent, m.returned)
	}
	return kept{unsent, m.chat.Profile()}
}

// keepDraft has one save under way at most, so a burst of keys costs few writes and no timer.
func (m *model) keepDraft() tea.Cmd {
	if m.keeper.busy || m.toKeep().equals(m.keeper.kept) {
		return nil
	}
	return m.keep()
}

func (m *model) keep() tea.Cmd {
	chat, now := m.chat, m.toKeep()
	m.keeper.kept, m.keeper.busy = now, true
	return m.inOrder(func(ctx context.Context) tea.Msg {
		err := chat.Keep(ctx, strings.Join(now.unsent, "\n"))
		return result(act(func(m *model) {
			if err != nil && !m.keeper.failed {
				m.say(view.Failure(fmt.Errorf("the draft is not saved: %w", err)))
			}
			m.keeper.busy, m.keeper.failed = false, err != nil
		}))
	})
}

// resume takes the chat that was last in use. Its messages come later, from loadPast.
func (m *model) resume() error {
	id, err := m.Store.Chats.Last(m.ctx)
	m.chat = m.Agent.Chats.Start()
	if id != 0 {
		switch chat, draft, err := m.Agent.Chats.Open(m.ctx, id); {
		case errors.Is(err, store.ErrChatHeld):
			m.say(view.Notice("another belay has the last chat open, so this is a new one; /chats lists the others"))
		case err != nil:
			m.say(view.Failure(err))
		default:
			m.chat = chat
			m.composer.set(draft)
		}
	}
	m.keeper.kept = m.toKeep()
	return err
}

func (m *model) loadPast() tea.Cmd {
	chat := m.chat
	return m.inOrder(func(ctx context.Context) tea.Msg {
		past, err := chat.Past(ctx)
		return result(act(func(m *model) {
			switch {
			case m.chat != chat:
			case err != nil:
				m.say(view.Failure(err))
			default:
				m.transcript.replay(past)
				m.recall.resume(past)
			}
		}))
	})
}

// replay puts a chat's past above whatever has happened since it was opened.
func (t *transcript) replay(past []events.Event) {
	live := *t
	t.blocks, t.passages = nil, nil
	t.endReply()
	for _, event := range past {
		t.show(event)
	}
	if live.top.block += len(t.blocks); live.lastReply == nil {
		live.lastReply = t.lastReply
	}
	live.blocks, live.passages = append(t.blocks, live.blocks...), append(t.passages, live.passages...)
	*t = live
}

// leaveChat stops the chat's turn, which denies its card, and lets other belays have it.
func (m *model) leaveChat() tea.Cmd {
	m.stop()
	var saved tea.Cmd
	if m.keeper.failed || !m.toKeep().equals(m.keeper.kept) {
		saved = m.keep()
	}
	chat := m.chat
	return tea.Batch(saved, m.inOrder(func(context.Context) tea.Msg { chat.Close(); return nil }))
}

// quit must be asked for twice if it would lose something, as on a full disk.
func (m *model) quit() tea.Cmd {
	err := m.chat.Unsaved(m.ctx)
	if err == nil || time.Since(m.keeper.warned) < time.Minute {
		return tea.Quit
	}
	m.keeper.warned = time.Now()
	m.say(view.Failure(fmt.Errorf("%w. If you quit again while that is so, it is lost", err)))
	return nil
}

// enterChat follows leaveChat.
func (m *model) enterChat(chat *agent.Chat, draft string) tea.Cmd {
	m.turn, m.chat, m.transcript, m.returned = nil, chat, newTranscript(), ""
	m.recall.end()
	m.composer.set(draft)
	return tea.Batch(m.keep(), m.loadPast())
}

func (m *model) newChat() tea.Cmd {
	m.focus = onComposer
	cmd := tea.Batch(m.leaveChat(), m.enterChat(m.Agent.Chats.Start(), ""))
	m.say(view.Notice("a new chat; F2 or /chats lists the others"))
	return cmd
}

// clear deletes the chat, and starts one with the same profile.
func (m *model) clear() tea.Cmd {
	old, fresh := m.chat, m.Agent.Chats.Start()
	left := m.leaveChat()
	returned := m.returned // a message that failed, or waited, is still wanted
	deleted := m.deleteChat(old.Delete)
	if old.Profile() != fresh.Profile() {
		_ = fresh.SetProfile(old.Profile()) // if its file is gone, the default will do
	}
	entered := m.enterChat(fresh, returned)
	m.returned, m.recall = returned, recall{} // which has the deleted messages
	return tea.Batch(left, deleted, entered)
}

func (m *model) openChat(id int64) tea.Cmd {
	m.settling++
	return m.inOrder(func(ctx context.Context) tea.Msg {
		chat, draft, err := m.Agent.Chats.Open(ctx, id)
		return result(func(m *model) tea.Cmd {
			if m.settling--; err != nil {
				m.flash = err.Error()
				return nil
			}
			if m.focus == onChats {
				m.focus = onComposer
			}
			return tea.Batch(m.leaveChat(), m.enterChat(chat, draft))
		})
	})
}

func (m *model) retry(string) (tea.Cmd, error) {
	if m.busy() {
		return nil, errRunning
	}
	if m.settling > 0 {
		return nil, errors.New("one moment, then press Enter again")
	}
	// That one is sent again. Those that waited behind it are still wanted.
	m.returned = strings.TrimSuffix(strings.TrimPrefix(m.returned+"\n", m.unanswered+"\n"), "\n")
	return m.runTurn("", m.chat.Retry), nil
}

func (m *model) rename(title string) (tea.Cmd, error) {
	if title == "" {
		return nil, errors.New("write the title too, as in /rename orders API")
	}
	chat := m.chat
	m.flash = "renamed; F2 lists the chats"
	// A chat that is still empty has no id until it is kept.
	return tea.Batch(m.keep(), m.changeChats(func(ctx context.Context) error { return m.Store.Chats.Rename(ctx, chat.ID(), title) })), nil
}
