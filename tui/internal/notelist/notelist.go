// Package notelist adds and lists the engagement's notes, for the tester to read, edit, delete or adopt. Start with List.
package notelist

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"belay/internal/store"
	"belay/tui/internal/editor"
	"belay/tui/internal/pager"
	"belay/tui/internal/ui"
)

const (
	listed              = ui.Notes
	reading  ui.SceneID = "note"
	editing  ui.SceneID = "note text"
	deleting ui.SceneID = "note deletion"
)

// Notes are the stored notes.
type Notes interface {
	Add(ctx context.Context, text string) (int64, error)
	Edit(ctx context.Context, id int64, text string) error
	Adopt(ctx context.Context, id int64) error
	Delete(ctx context.Context, id int64) error
}

// A List is the component.
type List struct {
	notes Notes
	read  func(context.Context) ([]store.Note, error)

	all     []store.Note
	rows    ui.List[store.Note] // those that the filter lets through
	filter  ui.Filter
	loaded  bool
	failure error // of the last read or change

	revision int64 // of the store, at the last Load
	replying bool  // likewise

	target    store.Note // the one that is being read, edited or deleted
	whole     ui.Sheet
	seenWhole bool // the end of target has been drawn
	text      editor.Editor
}

// New returns a list that has loaded nothing yet. read returns all notes as the tester is to see them.
func New(notes Notes, read func(context.Context) ([]store.Note, error)) *List {
	l := &List{notes: notes, read: read}
	l.filter = ui.NewFilter(listed, "words of a note", l.refilter)
	return l
}

// Scenes returns the list, its filter, one whole note, its editor, and the question before a deletion.
func (l *List) Scenes() []ui.Scene {
	back := ui.Key("Esc", "back to the list; also q", ui.GoTo(listed)).Also("q").InFooter("back")
	return []ui.Scene{{
		ID: listed, Draw: l.drawList, Beside: true,
		KeyGroup: ui.KeyGroup{Title: "Notes", Keys: l.rows.Keys(
			ui.Key("Enter", "read the whole note", l.onSelected(ui.GoTo(reading))).InFooter("open"),
			l.filter.Key("filter by words of the note; !word leaves out"),
			ui.Key("e", "edit your note", l.onSelected(l.edit)).InFooter("edit"),
			ui.Key("d", "delete the note, after a question", l.onSelected(ui.GoTo(deleting))).InFooter("delete"),
			l.filter.Esc(ui.GoTo(ui.Composer)),
			ui.ToChat(),
		)},
	}, l.filter.Scene(l.drawList), {
		ID: reading, Draw: l.drawWhole,
		KeyGroup: ui.KeyGroup{Title: "A note", Keys: l.whole.Keys(
			// The key is a capital, so that no word typed by mistake makes an order.
			ui.Key("A", "adopt a model's note as your own instruction", l.adopt).InFooter("adopt"),
			ui.Key("e", "edit it, which makes it yours", l.edit).InFooter("edit"),
			ui.Key("d", "delete it, after a question", ui.GoTo(deleting)).InFooter("delete"),
			back,
			ui.ToChat(),
		)},
	}, {
		ID: editing, Draw: l.drawEditor, Type: ui.TypeInto(&l.text, nil),
		KeyGroup: ui.KeyGroup{Title: "Editing a note", Keys: []ui.Binding{
			ui.Key("Enter", "save it", l.save).InFooter("save"),
			ui.Key("Esc", "leave it as it was", ui.GoTo(listed)).InFooter("back"),
		}},
	}, {
		ID: deleting, Draw: l.drawList, Beside: true,
		KeyGroup: ui.KeyGroup{Title: "Deleting a note", Keys: []ui.Binding{
			ui.Key("Y", "delete it for good", l.delete).InFooter("delete"),
			ui.Key("Esc", "keep it; also n or q", ui.GoTo(listed)).Also("n", "q").InFooter("keep"),
		}},
	}}
}

// NoteCommand is /note. No message overtakes the note. If it is refused, it goes back into the draft.
func (l *List) NoteCommand(_ ui.State, text string) (ui.Intent, error) {
	if text == "" {
		return nil, errors.New("write the note, as in /note never touch the billing API; /notes lists them")
	}
	return ui.All(ui.HoldMessages{}, ui.InOrder(func(ctx context.Context) ui.Intent {
		id, err := l.notes.Add(ctx, text)
		if err != nil {
			return ui.All(ui.Fail(err), returnToDraft("/note "+text), ui.ReleaseMessages{})
		}
		added := fmt.Sprintf("note %d is saved, and the model gets it in every chat; /notes changes it", id)
		return ui.All(ui.Notice(added), ui.ReleaseMessages{}, l.reload())
	})), nil
}

func returnToDraft(command string) ui.Intent {
	return ui.Then(func(s ui.State) ui.Intent {
		if s.Draft != "" {
			return nil
		}
		return ui.PasteInDraft(command)
	})
}

// Open shows the list afresh.
func (l *List) Open(ui.State) ui.Intent {
	l.all, l.rows, l.loaded, l.failure = nil, ui.List[store.Note]{}, false, nil
	l.filter.Set("")
	return ui.All(ui.Focus(listed), l.reload())
}

// change runs a job, and reads the notes again. If the job fails, the focus stays, so that no edit is lost.
func (l *List) change(job func(context.Context) error, then ui.Intent) ui.Intent {
	return ui.All(ui.HoldMessages{}, ui.InOrder(func(ctx context.Context) ui.Intent {
		refusal := job(ctx)
		all, err := l.read(ctx)
		show := ui.Act(func() { l.show(all, errors.Join(refusal, err)) })
		if refusal != nil {
			return ui.All(show, ui.ReleaseMessages{})
		}
		return ui.All(show, then, ui.ReleaseMessages{})
	}))
}

func (l *List) show(all []store.Note, err error) {
	l.all, l.loaded, l.failure = all, true, err
	l.refilter()
}

// refilter keeps the selection on its note.
func (l *List) refilter() {
	words := l.filter.Words()
	shown := slices.DeleteFunc(slices.Clone(l.all), func(n store.Note) bool { return len(words) > 0 && !words.Match(n.Text) })
	l.rows.Replace(shown, func(a, b store.Note) bool { return a.ID == b.ID })
}

// Load must follow every message. While the list is in view, it reads the notes again if the store has changed,
// as it has when a model adds one.
func (l *List) Load(s ui.State) ui.Intent {
	if !s.Shows(listed) || l.revision == s.Burp.Revision && l.replying == s.Replying {
		return nil
	}
	l.revision, l.replying = s.Burp.Revision, s.Replying
	return l.reload()
}

func (l *List) reload() ui.Intent {
	return ui.InOrder(func(ctx context.Context) ui.Intent {
		all, err := l.read(ctx)
		return ui.Act(func() { l.show(all, cmp.Or(err, l.failure)) })
	})
}

func (l *List) onSelected(do ui.Action) ui.Action {
	return l.rows.OnSelected(func(s ui.State, n store.Note) ui.Intent {
		l.target, l.seenWhole, l.failure = n, false, nil
		l.whole.Pager = pager.Pager{Blocks: blocksOf(n)}
		return do(s)
	})
}

const readFirst = "read a model's note to its end before you make it yours"

func (l *List) edit(ui.State) ui.Intent {
	if l.target.ByModel && !l.seenWhole {
		return ui.All(ui.Focus(reading), ui.Flash(readFirst))
	}
	l.text.Set(l.target.Text)
	return ui.Focus(editing)
}

func (l *List) adopt(ui.State) ui.Intent {
	switch {
	case !l.target.ByModel:
		return ui.Flash("this note is yours already")
	case !l.seenWhole:
		return ui.Flash(readFirst)
	}
	id := l.target.ID
	return l.change(func(ctx context.Context) error { return l.notes.Adopt(ctx, id) }, ui.IfStillIn(reading, ui.Focus(listed)))
}

func (l *List) save(s ui.State) ui.Intent {
	id, text := l.target.ID, l.text.Text()
	if text == l.target.Text { // the stored text may have aliases, and must not count as typed
		if l.target.ByModel {
			return ui.All(ui.Focus(reading), l.adopt(s))
		}
		return ui.Focus(listed)
	}
	return l.change(func(ctx context.Context) error { return l.notes.Edit(ctx, id, text) }, ui.IfStillIn(editing, ui.Focus(listed)))
}

func (l *List) delete(ui.State) ui.Intent {
	id := l.target.ID
	return ui.All(ui.Focus(listed), l.change(func(ctx context.Context) error { return l.notes.Delete(ctx, id) }, nil))
}
