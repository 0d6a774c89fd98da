package composer

import (
	"context"
	"iter"
	"reflect"
	"slices"
	"strings"
	"testing"

	"belay/internal/ingest"
	"belay/internal/store"
	"belay/tui/internal/editor"
	"belay/tui/internal/ui"
	"belay/tui/internal/ui/uitest"
)

// orders is a store with one exchange, which every search finds.
type orders struct{}

func (orders) Summaries(context.Context, store.Range) iter.Seq2[store.Summary, error] {
	return func(yield func(store.Summary, error) bool) {
		yield(store.Summary{ID: 7, Method: "GET", Path: "/orders"}, nil)
	}
}

func (o orders) Find(ctx context.Context, q store.Query) iter.Seq2[store.Summary, error] {
	return o.Summaries(ctx, q.Range)
}

type writer struct {
	*uitest.Root
	c *Composer
	t *testing.T
}

func newWriter(t *testing.T) writer {
	c := New(t.Context(), Sources{
		Exchanges: orders{},
		Pin: func(_ context.Context, draft string, _ func(string)) (string, error) {
			return strings.ReplaceAll(draft, "@last", "@7"), nil
		},
		StorePaste: func(context.Context, string) (ingest.Pasted, error) {
			return ingest.Pasted{Exchanges: []store.Summary{{ID: 8, Method: "GET", Path: "/a"}, {ID: 9}}}, nil
		},
	}, ui.Commands{
		{Name: "mode", Argument: "strict|off"},
		{Name: "hide", Argument: "VALUE", Secret: true},
		{Name: "use", Argument: "NAME", Complete: func() []ui.Completion { return []ui.Completion{{Text: "local"}} }},
	}, "")
	return writer{Root: uitest.New(t, c.Scenes(ui.KeyGroup{})...), c: c, t: t}
}

func (w writer) draftIs(want string) {
	w.t.Helper()
	if got := w.c.Text(); got != want {
		w.t.Fatalf("the draft is %q, want %q", got, want)
	}
}

func TestTabCompletesOrLeaves(t *testing.T) {
	for typed, want := range map[string]string{
		"/MO": "/mode ", "/mode s": "/mode strict ", "/use l": "/use local ", "see @ord": "see @7 ", "@l": "@last ",
	} {
		w := newWriter(t)
		w.Press(typed, "tab")
		w.draftIs(want)
	}
	w := newWriter(t)
	w.Press("/hide @ord", "tab")
	w.draftIs("/hide @ord")
	if w.State.Focus != ui.History {
		t.Errorf("with nothing to complete, Tab went to %q", w.State.Focus)
	}
}

func TestWhatEnterDoes(t *testing.T) {
	for _, c := range []struct {
		draft string
		state ui.State
		want  ui.Intent
	}{
		{draft: "hello", want: ui.Send{Message: editor.With("hello"), FromDraft: true}},
		{draft: " #12 ", want: ui.OpenExchange{ID: 12}},
		{draft: "/mode off", state: ui.State{OwnCardShown: true}, want: ui.RunCommand("/mode off")},
		{draft: " \n"},
		{draft: "hello", state: ui.State{OwnCardShown: true}, want: ui.Flash("a card waits: Tab goes to it, Esc stops")},
		{draft: "hello", state: ui.State{Changing: true}, want: ui.Flash("one moment, then press Enter again")},
	} {
		if got := New(t.Context(), Sources{}, nil, c.draft).Submit(c.state); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%q: got %#v, want %#v", c.draft, got, c.want)
		}
	}
}

func TestASecretCommandIsNeitherRecalledNorSaved(t *testing.T) {
	w := newWriter(t)
	w.c.CommandRan("/mode off")
	w.Press("/hide swordfish")
	if unsent := w.c.Unsent([]editor.Editor{editor.With("waiting")}); !slices.Equal(unsent, []string{"waiting"}) {
		t.Errorf("a restart would bring back %q", unsent)
	}
	w.c.CommandRan(w.c.Text())
	w.Press("up", "up")
	w.draftIs("/mode off")
}

func TestAReturnedMessageMakesWayForACommand(t *testing.T) {
	w := newWriter(t)
	w.c.Apply(w.State, ui.ReturnMessage{Message: editor.With("failed")})
	w.Press("/mode off")
	w.draftIs("/mode off")
	if unsent := w.c.Unsent(nil); !slices.Equal(unsent, []string{"failed"}) {
		t.Errorf("a restart would bring back %q", unsent)
	}
	w.c.CommandRan(w.c.Text())
	w.draftIs("failed")
}

func TestEnterWaitsUntilAPastedRequestIsStored(t *testing.T) {
	w := newWriter(t)
	stored := w.c.Paste(w.State, "GET /a HTTP/1.1\r\nHost: shop.example\r\n\r\n")
	if early := w.c.Submit(w.State); early != nil {
		t.Fatalf("Enter gave %#v", early)
	}
	w.Do(stored)
	w.Asks(ui.TrafficChanged{}, ui.Flash(""), ui.Submit{})
	w.draftIs(" @8 @9 ")
	uitest.Holds(t, uitest.Text(w.c.View(w.State, 60, 3)), "[@8 GET /a and 1 more]")
}

func TestThePreviewGetsADraftWithIDs(t *testing.T) {
	w := newWriter(t)
	w.Press("see @last ", "ctrl+p")
	w.draftIs("see @7 ")
	uitest.Only[ui.OpenPreview](t, w.Intents...)
}

func TestArrowsGoToACardOrAWaitingMessage(t *testing.T) {
	w := newWriter(t)
	w.State.Waiting = 1
	w.Press("up")
	w.Asks(ui.TakeBack{})
	w.State.CardShown = true
	w.Press("up", "down")
	w.Asks(ui.ScrollCard(-1), ui.ScrollCard(1))
}
