package backend

import (
	"context"
	"errors"
	"slices"
	"testing"

	"belay/agent"
	"belay/agent/events"
	"belay/internal/activity"
	"belay/tui/internal/ui"
	"belay/tui/internal/ui/uitest"
)

// rulesOnly is the settings of a first run. It can be switched to any backend but "broken".
type rulesOnly struct {
	Backends
	inUse events.Destination
}

func (b *rulesOnly) List(context.Context) ([]agent.Choice, error) {
	return []agent.Choice{{Name: "rules"}}, nil
}

func (b *rulesOnly) Use(_ context.Context, name, model string) error {
	if name == "broken" {
		return errors.New("no such backend")
	}
	b.inUse = events.Destination{Backend: name, Model: model}
	return nil
}

func (b *rulesOnly) Diagnostics() agent.Diagnostics {
	return agent.Diagnostics{Kind: "exec", Programs: []agent.Program{{Exit: 3, Stopped: true, Output: []string{"bad\x1b[2J"}}}}
}

func newSwitch(t *testing.T) (*Switch, *uitest.Root) {
	b := &rulesOnly{}
	status := func(context.Context) (agent.Status, error) { return agent.Status{Destination: b.inUse}, nil }
	discover := func(context.Context) []agent.Choice {
		return []agent.Choice{{Name: "ollama", Models: slices.Repeat([]string{"small\x1b[2J"}, 14)}}
	}
	w := New(t.Context(), b, status, discover)
	return w, uitest.New(t)
}

func TestOnlyTheFirstRunLooksForBackends(t *testing.T) {
	w, r := newSwitch(t)
	r.Do(w.Offer(r.State))
	r.Says(`/backend ollama small\x1b[2J`, "and 2 more models")
	r.Run(w.BackendCommand, "")
	r.Says("/backend rules", "/backend ollama")
	r.State.Status.Chosen = true
	if w.Offer(r.State) != nil {
		t.Error("it looked, though a backend was chosen")
	}
}

func TestMessagesWaitForASwitch(t *testing.T) {
	w, r := newSwitch(t)
	for argument, want := range map[string]string{"work big": "the chat goes on with big (remote)", "broken": "no such backend"} {
		r.Run(w.BackendCommand, argument)
		r.Says(want)
		uitest.Only[ui.HoldMessages](t, r.Intents...)
		uitest.Only[ui.ReleaseMessages](t, r.Intents...)
	}
	r.State.Replying = true
	r.Refuses(w.BackendCommand, "work", "a reply is running")
}

func TestALateListNamesTheBackendThatIsInUseByThen(t *testing.T) {
	w, r := newSwitch(t)
	r.State.Status.Backend = "before"
	listing, err := w.BackendCommand(r.State, "")
	if err != nil {
		t.Fatal(err)
	}
	r.State.Status.Backend = "after"
	r.Do(listing)
	r.Says("In use: after.")
}

type oneTurn struct{}

func (oneTurn) Session() string { return "launch-1" }

func (oneTurn) Entries() []activity.Entry {
	return []activity.Entry{{Trace: "turn-1", Text: "asked"}, {Trace: "turn-1", Text: "answered"}}
}

func TestThePagesShowOutputAsText(t *testing.T) {
	r := uitest.New(t)
	r.Run(DiagnosticsCommand(&rulesOnly{}, oneTurn{}), "")
	r.Says("exec", "launch-1", "exit code 3, stopped by belay", `bad\x1b[2J`, "!address")
	r.Run(LogCommand(oneTurn{}), "")
	r.Says("Activity launch-1\nturn-1\n", "asked\n· ", "answered")
}
