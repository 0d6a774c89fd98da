// Package mcpserver switches belay's own MCP server on and off from the screen (/serve), and says what it does.
package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"belay/agent/events"
	"belay/config"
	"belay/tui/internal/ui"
	"belay/tui/view"
)

// A Gateway runs the server.
type Gateway interface {
	Serve(ctx context.Context, listen string) error
	Status() events.ServerStatus
}

// A Switch is the component.
type Switch struct {
	ctx        context.Context
	gateway    Gateway
	settings   config.Serve
	engagement string

	listen   string             // as last typed; "" for the address in the settings
	cancel   context.CancelFunc // nil unless a run is under way
	on       bool               // the tester wants it to run
	restart  bool               // it starts again when this run has ended
	reported events.ServerStatus
}

// New returns a switch that is off. engagement is the name that another belay finds this one by, or "" if none can.
func New(ctx context.Context, gateway Gateway, settings config.Serve, engagement string) *Switch {
	return &Switch{ctx: ctx, gateway: gateway, settings: settings, engagement: engagement}
}

// Autostart starts the server if the settings ask for that, but only after the frame that is about to be drawn.
// Only its first call does anything.
func (w *Switch) Autostart() ui.Intent {
	if !w.settings.Enabled {
		return nil
	}
	w.settings.Enabled = false
	return ui.Run(func() ui.Intent { return ui.Then(func(ui.State) ui.Intent { return w.start() }) })
}

// Command is /serve.
func (w *Switch) Command(s ui.State, argument string) (ui.Intent, error) {
	switch word := strings.ToLower(argument); {
	case word == "" || word == "on" && w.on || word == "off" && !w.on:
		return ui.Say(view.Serving(s.Status.Server, w.engagement)), nil
	case word == "off":
		w.on = false
		w.restart = false
		w.cancel()
		return nil, nil
	case word != "on":
		if !strings.ContainsAny(word, "0123456789.:") && word != "localhost" { // "of" or "stop" would pass for a host
			return nil, errors.New("write /serve on, /serve off, or /serve with a port or an address such as 127.0.0.1:9877")
		}
		if _, err := w.settings.Address(argument); err != nil { // a faulty address must not stop the server that runs
			return nil, err
		}
		w.listen = argument
	}
	return w.start(), nil
}

// start starts the server, after the end of any run that still holds the port.
func (w *Switch) start() ui.Intent {
	w.on = true
	if w.cancel != nil {
		w.restart = true
		w.cancel()
		return nil
	}
	ctx, cancel := context.WithCancel(w.ctx)
	w.cancel = cancel
	listen := w.listen
	return ui.Stream(ctx, 0, func(func(ui.Intent)) ui.Intent {
		defer cancel()
		err := w.gateway.Serve(ctx, listen)
		last := w.gateway.Status()
		return ui.Then(func(s ui.State) ui.Intent {
			s.Status.Server = last
			return ui.All(ui.SetStatus(s.Status), w.afterRun(last, err))
		})
	})
}

// afterRun reports the end of a run, which the status alone does not show: there, two failures in a row look like one.
func (w *Switch) afterRun(last events.ServerStatus, err error) ui.Intent {
	restart := w.restart
	w.cancel = nil
	w.on = false
	w.restart = false
	w.reported = events.ServerStatus{}
	switch {
	case restart:
		return w.start()
	case err != nil:
		return ui.Fail(fmt.Errorf("the MCP server failed: %w. /serve on tries again, and /serve PORT another port", err))
	}
	return ui.Say(view.Serving(last, w.engagement))
}

// Report tells the tester, once, that the server is serving or restarting.
func (w *Switch) Report(now events.ServerStatus) ui.Intent {
	isNews := now != w.reported && (now.Phase == events.ServerServing || now.Phase == events.ServerRestarting)
	w.reported = now
	if !isNews {
		return nil
	}
	return ui.Say(view.Serving(now, w.engagement))
}
