package chatlist

import (
	"context"
	"maps"
	"slices"
	"testing"

	"belay/internal/store"
	"belay/tui/internal/ui"
	"belay/tui/internal/ui/uitest"
)

// titles holds saved chats by their ids.
type titles map[int64]string

func (all titles) List(context.Context) (chats []store.Chat, err error) {
	for _, id := range slices.Sorted(maps.Keys(all)) {
		chats = append(chats, store.Chat{ID: id, Title: all[id], Draft: "unsent"})
	}
	return chats, nil
}

func (all titles) Rename(_ context.Context, id int64, title string) error {
	all[id] = title
	return nil
}

func (all titles) Delete(_ context.Context, id int64) error {
	delete(all, id)
	return nil
}

func open(t *testing.T) (titles, *uitest.Root) {
	all := titles{1: "Orders API", 2: "Login", 3: ""}
	l := New(all, func() int64 { return 2 })
	r := uitest.New(t, l.Scenes()...)
	r.Do(l.Open(r.State))
	return all, r
}

func TestTheListOpensAtTheOpenChatAndSwitchesWhenIdle(t *testing.T) {
	_, r := open(t)
	r.Shows("> Login", "draft: unsent")
	r.Press("/api ord", "enter", "enter")
	r.Asks(ui.OpenChat(1))
	r.State.Replying = true
	r.Press("enter")
	r.Asks(ui.Flash(ui.ErrReplying.Error()))
}

func TestOnlyACapitalYDeletes(t *testing.T) {
	all, r := open(t)
	r.Press("kdy")
	r.Shows("Delete “Orders API” for good?")
	r.Press("Y")
	r.Asks(ui.ForgetInput{}, ui.ChatsChanged{})
	r.Press("jdY") // the open chat is deleted by whoever holds it
	r.Asks(ui.ClearChat{})
	if !maps.Equal(all, titles{2: "Login", 3: ""}) {
		t.Errorf("the chats are %v", all)
	}
}

func TestATitleCannotBeEmpty(t *testing.T) {
	all, r := open(t)
	r.Press("r", "ctrl+u", "enter")
	r.Says("write a title")
	r.Press("SSO", "enter")
	if all[2] != "SSO" {
		t.Errorf("the title is %q", all[2])
	}
}
