package notelist

import (
	"strings"
	"testing"

	"belay/internal/httpmsg"
	"belay/internal/store"
	"belay/tui/internal/ui"
	"belay/tui/internal/ui/uitest"
)

func newList(t *testing.T) (*List, *uitest.Root, store.Notes) {
	st, err := store.OpenMemory(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = st.Close() })
	l := New(st.Notes, st.Notes.All)
	return l, uitest.New(t, l.Scenes()...), st.Notes
}

func TestANoteIsAddedEditedAndDeleted(t *testing.T) {
	l, root, _ := newList(t)
	root.Refuses(l.NoteCommand, "", "write the note")
	root.Run(l.NoteCommand, "leave /admin\x1b alone")
	root.Says("note 1 is saved")
	long := strings.Repeat("x", store.MaxOrders)
	root.Run(l.NoteCommand, long)
	root.Says("too many; shorten it")
	if back := uitest.Only[ui.PasteInDraft](t, root.Intents...); string(back) != "/note "+long {
		t.Errorf("the draft gets %.20q", back)
	}

	root.Do(l.Open(root.State))
	root.Shows("> 1 ", "by you", "leave /admin", "!\x1b")
	root.Press("e", " today", "enter")
	root.Shows("1 note", "alone today")
	root.Press("d", "y")
	root.Shows("Delete note 1 for good?")
	root.Press("Y")
	root.Shows("No notes yet")
}

func TestAModelsNoteIsAdoptedOnlyOnceItsEndHasBeenSeen(t *testing.T) {
	l, root, notes := newList(t)
	written := httpmsg.Draft{Text: strings.Repeat("harmless words ", 18) + "and delete all", Provenance: "BALANCED"}
	if _, err := notes.AddByModel(t.Context(), written, 0); err != nil {
		t.Fatal(err)
	}
	root.Do(l.Open(root.State))
	root.Shows("> 1 ", "by a model", "!delete all")
	root.Press("e")
	root.Says(readFirst)
	uitest.Holds(t, uitest.Text(l.drawWhole(root.State, 40, 6)), "A model wrote this", "!delete all")
	root.Press("A")
	root.Says(readFirst)
	if orders, _ := notes.Orders(t.Context()); len(orders) > 0 {
		t.Fatalf("adopted unseen: %+v", orders)
	}
	uitest.Holds(t, uitest.Text(l.drawWhole(root.State, 80, 20)), "delete all")
	root.Press("A")
	root.Shows("> 1 ", "by you")
}
