package store

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"belay/internal/httpmsg"
)

func byModel(text string) httpmsg.Draft { return httpmsg.Draft{Text: text, Provenance: "BALANCED"} }

func TestOrdersAreRefusedPastTheirLimitHoweverTheyCome(t *testing.T) {
	notes, ctx := open(t, t.TempDir()).Notes, t.Context()
	first := must(notes.Add(ctx, strings.Repeat("é", MaxOrders/2-2)))
	theirs := must(notes.AddByModel(ctx, byModel("five!"), 0))
	_, added := notes.Add(ctx, "five!")
	ways := map[string]error{"add": added, "adopt": notes.Adopt(ctx, theirs), "edit": notes.Edit(ctx, theirs, "other")}
	for way, err := range ways {
		if err == nil || !strings.Contains(err.Error(), "1 too many; shorten it") {
			t.Errorf("%s: %v", way, err)
		}
	}
	if _, err := notes.Add(ctx, " \n"); err == nil {
		t.Error("an empty note is stored")
	}
	check(t, notes.Edit(ctx, first, strings.Repeat("x", MaxOrders-5)))
	check(t, notes.Adopt(ctx, theirs))
	if orders := must(notes.Orders(ctx)); len(orders) != 2 || orders[1].IsTyped() || orders[1].Draft != byModel("five!") {
		t.Errorf("an adopted note must keep its provenance: %+v", orders)
	}
}

func TestModelsCannotFillTheEngagementWithNotes(t *testing.T) {
	notes, ctx := open(t, t.TempDir()).Notes, t.Context()
	for range maxModelNotes {
		must(notes.AddByModel(ctx, byModel("again"), 0))
	}
	if _, err := notes.AddByModel(ctx, byModel("again"), 0); err == nil || notes.CheckRoomForModel(ctx) == nil {
		t.Error("one more is stored")
	}
	must(notes.Add(ctx, "the tester still has room"))
}

func TestADeletedOrEditedNoteLeavesNothingInTheFiles(t *testing.T) {
	dir := t.TempDir()
	notes, ctx := open(t, dir).Notes, t.Context()
	edited, deleted := must(notes.Add(ctx, "first quokka")), must(notes.Add(ctx, "second quokka"))
	check(t, notes.Edit(ctx, edited, "a wombat"))
	check(t, notes.Delete(ctx, deleted))
	for _, name := range must(filepath.Glob(filepath.Join(dir, fileName+"*"))) {
		if bytes.Contains(must(os.ReadFile(name)), []byte("quokka")) {
			t.Errorf("%s holds an old text", name)
		}
	}
	if err := notes.Delete(ctx, deleted); !errors.Is(err, ErrNoNote) {
		t.Errorf("a second deletion: %v", err)
	}
	if id := must(notes.Add(ctx, "third")); id <= deleted {
		t.Errorf("the id %d is given out again", id)
	}
}
