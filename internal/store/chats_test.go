package store

import (
	"errors"
	"testing"
)

func TestAChatIsStoredWithItsFirstWriteAndTitledByItsFirstMessage(t *testing.T) {
	s, ctx := openMemory(t), t.Context()
	chat := s.Chats.New()
	if chat.ID() != 0 || must(s.Chats.Last(ctx)) != 0 || must(chat.Title(ctx)) != "" {
		t.Fatal("a chat with nothing in it is stored")
	}
	check(t, chat.Append(ctx, []ChatEntry{{Data: []byte("1"), Message: " what\nis  this "}, {Data: []byte("2"), Message: "and"}}))
	check(t, chat.Keep(ctx, "a draft", "pentester"))
	all := must(s.Chats.All(ctx))
	if len(all) != 1 || all[0].Title != "what is this" || all[0].Turns != 2 || all[0].Draft != "a draft" {
		t.Errorf("the chats are %+v", all)
	}
	check(t, s.Chats.Rename(ctx, chat.ID(), "login"))
	if title, last := must(chat.Title(ctx)), must(s.Chats.Last(ctx)); title != "login" || last != chat.ID() {
		t.Errorf("the title is %q, and the last chat is %d", title, last)
	}
	if err := s.Chats.Rename(ctx, 99, "none"); !errors.Is(err, errNoChat) {
		t.Errorf("renaming a missing chat gives %v", err)
	}
}

func TestAHeldChatCanOnlyBeReadByOthers(t *testing.T) {
	dir, ctx := t.TempDir(), t.Context()
	chat, other := open(t, dir).Chats.New(), open(t, dir).Chats
	check(t, chat.Append(ctx, []ChatEntry{{Data: []byte("1")}}))
	_, _, holding := other.Hold(ctx, chat.ID())
	deleting := other.Delete(ctx, chat.ID())
	if !errors.Is(holding, ErrChatHeld) || !errors.Is(deleting, ErrChatHeld) {
		t.Errorf("holding gives %v, and deleting %v", holding, deleting)
	}
	peeked := other.Peek(chat.ID())
	if len(must(peeked.Entries(ctx))) != 1 || peeked.Keep(ctx, "mine", "") == nil {
		t.Error("a peek cannot read the chat, or can write to it")
	}
	chat.Release()
	if chat.Keep(ctx, "late", "") == nil {
		t.Error("a released chat was written to")
	}
	taken, _, err := other.Hold(ctx, chat.ID())
	check(t, err)
	taken.Release()
}
