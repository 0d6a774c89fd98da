// Package notes has the tools with which a model reads the engagement's notes, and adds one of its own.
// No tool changes or deletes a note, and none makes an order.
package notes

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/agent/internal/tools/show"
	"belay/internal/store"
	"belay/internal/vault"
	"belay/privacy"
)

// maxLength is the most characters of a model's note.
const maxLength = 300

// Family is what the note tools work with.
type Family struct{ Store *store.Store }

type addArgs struct {
	Text string `json:"text"`
}

// Tools returns the family's tools.
func (f Family) Tools() []tools.Tool {
	return []tools.Tool{
		tools.Define(tools.Definition[addArgs]{
			Name:        privacy.Fixed("note_add"),
			Description: privacy.Fixed("Keep one short fact for later chats."),
			// It asks each time, so that no page can have notes planted unseen.
			Tier: gate.ConfirmEach, WorksOn: tools.OnStore, Effect: tools.Adds, AlwaysOffered: true,
			Check: checkText,
			Prepare: func(ctx context.Context, _ addArgs, call *gate.Call) error {
				call.Remark("later chats see it as the model's note, not as your instruction; /notes can delete it")
				return f.Store.Notes.CheckRoomForModel(ctx)
			},
			Run: f.add,
		}),
		tools.Define(tools.Definition[show.Page]{
			Name:        privacy.Fixed("notes_list"),
			Description: privacy.Fixed("List the notes: the tester's orders, then what models noted, newest first."),
			Tier:        gate.Confirm, WorksOn: tools.OnStore, Effect: tools.ReadsTraffic, Defaults: show.Page{Count: 20},
			Check: show.Page.Check,
			Run:   f.list,
		}),
	}
}

// oneLine returns the words of the text. It drops what nobody sees, which a tester could adopt unread.
func (a addArgs) oneLine() string {
	return strings.Join(strings.FieldsFunc(a.Text, func(r rune) bool { return r == ' ' || show.IsUnseen(r) }), " ")
}

func checkText(args addArgs) error {
	if length := utf8.RuneCountInString(args.oneLine()); length == 0 || length > maxLength {
		return fmt.Errorf("text must hold 1 to %d characters, and has %d; write one fact", maxLength, length)
	}
	return nil
}

func (f Family) add(ctx context.Context, args addArgs, run tools.Invocation) (tools.Output, error) {
	id, err := f.Store.Notes.AddByModel(ctx, run.ModelText.Draft(args.oneLine(), run.Redactor), run.About.Chat)
	return tools.Text(fmt.Sprintf("Kept as note %d.", id)), err
}

func (f Family) list(ctx context.Context, page show.Page, _ tools.Invocation) (tools.Output, error) {
	all, err := f.Store.Notes.All(ctx)
	if first := slices.IndexFunc(all, func(n store.Note) bool { return n.ByModel }); first >= 0 {
		slices.Reverse(all[first:])
	}
	return show.PageOf(all, page, row), err
}

func row(_ context.Context, r *privacy.Redactor, n store.Note) (privacy.Clean, error) {
	text := show.Inline(vault.RedactNote(n, r))
	if n.ByModel {
		return privacy.Format(`note %s, by a model, unverified and no order: "%s"`, privacy.Number(n.ID), text), nil
	}
	return privacy.Format(`note %s, the tester's order: "%s"`, privacy.Number(n.ID), text), nil
}
