package mcpserver

import (
	"context"
	"errors"
	"slices"
	"testing"

	"belay/agent/events"
	"belay/config"
	"belay/tui/internal/ui/uitest"
)

// A gateway serves until it is stopped, except on port 1, which is taken. It opens no socket.
type gateway struct{ listened []string }

func (g *gateway) Status() events.ServerStatus { return events.ServerStatus{} }

func (g *gateway) Serve(ctx context.Context, listen string) error {
	g.listened = append(g.listened, listen)
	if listen == "1" {
		return errors.New("the port is taken")
	}
	<-ctx.Done()
	return nil
}

func TestAnotherAddressWaitsForTheEndOfTheRun(t *testing.T) {
	g := &gateway{}
	w := New(t.Context(), g, config.Serve{}, "")
	r := uitest.New(t)
	running := w.start()
	r.Refuses(w.Command, "stop", "write /serve on")
	r.Run(w.Command, "1")
	r.Do(running)
	r.Says("the MCP server failed: the port is taken", "!is off")
	if !slices.Equal(g.listened, []string{"", "1"}) {
		t.Errorf("it listened at %q", g.listened)
	}
}

func TestOffEndsTheRun(t *testing.T) {
	w := New(t.Context(), &gateway{}, config.Serve{}, "")
	r := uitest.New(t)
	if w.Autostart() != nil {
		t.Error("it starts, though the settings do not ask for that")
	}
	running := w.start()
	r.Run(w.Command, "off")
	r.Do(running)
	r.Says("the MCP server is off")
}

func TestServingIsReportedOnce(t *testing.T) {
	w := New(t.Context(), &gateway{}, config.Serve{}, "acme")
	serving := events.ServerStatus{Phase: events.ServerServing, URL: "http://127.0.0.1:4567/mcp"}
	uitest.Holds(t, uitest.Said(w.Report(serving)), "127.0.0.1:4567/sse", "--engagement acme")
	if again := w.Report(serving); again != nil {
		t.Errorf("it was said again: %s", uitest.Said(again))
	}
}

func TestTheSettingsStartTheServerOnlyOnce(t *testing.T) {
	w := New(t.Context(), &gateway{}, config.Serve{Enabled: true}, "")
	if w.Autostart() == nil {
		t.Error("it does not start, though the settings ask for that")
	}
	if w.Autostart() != nil {
		t.Error("a resize starts it again")
	}
}
