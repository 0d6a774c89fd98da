package chat

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"belay/agent"
	"belay/internal/store"
	"belay/internal/userfile"
	"belay/tui/internal/ui"
)

// Saved holds the agent's chat that is open, and saves what the tester has not sent yet. Its writes are InOrder jobs.
type Saved struct {
	ctx   context.Context
	chats *agent.Chats
	open  *agent.Chat

	draft      draft // as it was last handed to the store
	saving     bool
	saveFailed bool      // and the tester has been told
	warnedAt   time.Time // that quitting would lose something
}

// A draft is what a restart brings back. Its texts are joined only to be saved, since one may be megabytes long.
type draft struct {
	unsent  []string // the messages that wait, and then the composer's text
	profile string
}

// Resume opens the chat that was last in use, or else starts one. The intent tells the tester why it could not be opened.
func Resume(ctx context.Context, chats *agent.Chats) (*Saved, ui.Intent, error) {
	id, err := chats.Last(ctx)
	if err != nil {
		return nil, nil, err
	}
	saved := &Saved{ctx: ctx, chats: chats, open: chats.Start()}
	var problem ui.Intent
	if id != 0 {
		switch last, text, err := chats.Open(ctx, id); {
		case errors.Is(err, store.ErrChatHeld):
			problem = ui.Notice("another belay has the last chat open, so this is a new one; /chats lists the others")
		case err != nil:
			problem = ui.Fail(err)
		default:
			saved.open = last
			if text != "" {
				saved.draft.unsent = []string{text}
			}
		}
	}
	saved.draft.profile = saved.open.Profile()
	return saved, problem, nil
}

// Draft returns what is saved of the open chat's draft.
func (v *Saved) Draft() string { return strings.Join(v.draft.unsent, "\n") }

// Chat returns the chat that is open.
func (v *Saved) Chat() *agent.Chat { return v.open }

// SaveChanges must follow every message. One save at most is under way, so a burst of keys costs few writes and no timer.
func (v *Saved) SaveChanges(unsent []string) ui.Intent {
	if v.saving || !v.changed(unsent) {
		return nil
	}
	return v.save(unsent)
}

func (v *Saved) changed(unsent []string) bool {
	return v.open.Profile() != v.draft.profile || !slices.Equal(unsent, v.draft.unsent)
}

func (v *Saved) save(unsent []string) ui.Intent {
	open := v.open
	v.draft = draft{unsent: unsent, profile: open.Profile()}
	v.saving = true
	return ui.InOrder(func(ctx context.Context) ui.Intent {
		err := open.Keep(ctx, strings.Join(unsent, "\n"))
		return ui.Then(func(ui.State) ui.Intent { return v.afterSave(err) })
	})
}

// afterSave reports only the first of several failures in a row.
func (v *Saved) afterSave(err error) ui.Intent {
	isNews := err != nil && !v.saveFailed
	v.saving = false
	v.saveFailed = err != nil
	if isNews {
		return ui.Fail(fmt.Errorf("the draft is not saved: %w", err))
	}
	return nil
}

// Leave saves the open chat and closes it, so that other belays can have it.
func (v *Saved) Leave(unsent []string) ui.Intent {
	var save ui.Intent
	if v.saveFailed || v.changed(unsent) {
		save = v.save(unsent)
	}
	open := v.open
	return ui.All(save, ui.InOrder(func(context.Context) ui.Intent {
		open.Close()
		return nil
	}))
}

// Enter follows Leave. It saves the next chat at once, which makes that the one to resume.
func (v *Saved) Enter(next *agent.Chat, unsent []string) ui.Intent {
	v.open = next
	return v.save(unsent)
}

// New starts another chat.
func (v *Saved) New() ui.Intent {
	return ui.All(
		ui.Focus(ui.Composer),
		ui.LeaveChat{},
		ui.EnterChat{Chat: v.chats.Start(), IsNew: true},
		ui.Notice("a new chat; F2 or /chats lists the others"),
	)
}

// Clear deletes the open chat, and starts one with the same profile.
func (v *Saved) Clear() ui.Intent {
	old, fresh := v.open, v.chats.Start()
	if old.Profile() != fresh.Profile() {
		_ = fresh.SetProfile(old.Profile()) // if its file is gone, the default will do
	}
	return ui.All(ui.LeaveChat{}, ui.DeleteChat(old.Delete), ui.EnterChat{Chat: fresh, IsNew: true, Cleared: true})
}

// Open switches to a saved chat, and then gives the composer the focus unless the tester has gone elsewhere.
func (v *Saved) Open(s ui.State, id int64) ui.Intent {
	return ui.All(ui.HoldMessages{}, ui.InOrder(func(ctx context.Context) ui.Intent {
		next, text, err := v.chats.Open(ctx, id)
		if err != nil {
			return ui.All(ui.ReleaseMessages{}, ui.Flash(err.Error()))
		}
		focus := ui.IfStillIn(s.Focus, ui.Focus(ui.Composer))
		return ui.All(ui.ReleaseMessages{}, focus, ui.LeaveChat{}, ui.EnterChat{Chat: next, Draft: text})
	}))
}

// Quit ends belay. If that would lose something, as on a full disk, it only warns, unless it has just done so.
func (v *Saved) Quit(ui.State) ui.Intent {
	err := v.open.Unsaved(v.ctx)
	if err == nil || time.Since(v.warnedAt) < time.Minute {
		return ui.Quit{}
	}
	v.warnedAt = time.Now()
	return ui.Fail(fmt.Errorf("%w. If you quit again while that is so, it is lost", err))
}

// RenameCommand is /rename.
func (v *Saved) RenameCommand(_ ui.State, title string) (ui.Intent, error) {
	if title == "" {
		return nil, errors.New("write the title too, as in /rename orders API")
	}
	open := v.open
	return ui.All(
		ui.Flash("renamed; F2 lists the chats"),
		v.save(v.draft.unsent), // a chat that is still empty has no id until it is saved
		ui.RenameChat(func(ctx context.Context) error { return v.chats.Rename(ctx, open.ID(), title) }),
	), nil
}

// ExportCommand is /export.
func (v *Saved) ExportCommand(_ ui.State, argument string) (ui.Intent, error) {
	first, rest, _ := strings.Cut(argument, " ")
	raw := strings.EqualFold(first, "raw")
	state := "redacted"
	if raw {
		argument = strings.TrimSpace(rest)
		state = "NOT redacted"
	}
	open := v.open
	return ui.InOrder(func(ctx context.Context) ui.Intent {
		text, err := open.Export(ctx, raw)
		if err != nil {
			return ui.Fail(err)
		}
		path, err := userfile.WriteNamed(strings.Trim(argument, `"'`), fmt.Sprint("belay-chat-", open.ID()), "md", []byte(text))
		if err != nil {
			return ui.Fail(fmt.Errorf("nothing was exported: %w; give /export another file name", err))
		}
		return ui.Notice("exported, " + state + ", to " + path)
	}), nil
}
