// Package model asks a model once. Every request to a backend is made here, whether for a chat, a tool or a scan,
// and takes the same steps: redact, fit to the context, check the tripwire and the budget, record, and stream.
//
// Start with Session.Ask. A Model is the backend that answers, the Registry says which one is in use, a History
// is what the model is given, and the Guard is the last check on text for a model or an MCP client.
package model

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"belay/agent/events"
	"belay/agent/internal/backend"
	"belay/agent/internal/backend/fit"
	"belay/agent/internal/backend/supervisor"
	"belay/agent/internal/backend/textcalls"
	"belay/config"
	"belay/privacy"
)

const (
	// maxSilence is long because a large model on a processor can take minutes to read a long prompt.
	maxSilence = 5 * time.Minute
	// describeTimeout is how long a server may take to say something about itself.
	describeTimeout = 3 * time.Second
)

// A Model is one backend in use, with all that belay has learned about it. It is safe for concurrent use.
type Model struct {
	*supervisor.Supervisor
	Name     string
	Settings config.Backend
	Gauge    fit.Gauge // how much fits in its context

	native    backend.Backend
	key       func(context.Context) (string, error) // nil for the rules
	offAgreed atomic.Bool                           // the tester wants OFF for this backend, even if it is not local

	mu        sync.Mutex
	facts     backend.Facts
	described bool // facts need not be asked for again
	demands   backend.Demands
}

// Describe asks the server about its model, until it has been seen to answer.
// Only after that does Destination know whether the server forwards to another machine.
func (m *Model) Describe(ctx context.Context) error {
	server, isServer := m.native.(backend.Server)
	m.mu.Lock()
	done := m.described || !isServer
	m.mu.Unlock()
	if done {
		return nil
	}
	if err := m.Ready(ctx); err != nil {
		return err
	}
	timeout := describeTimeout
	if m.native.Info().Local { // a local server may have to load the model before it can say
		timeout = maxSilence
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	facts := server.Describe(ctx)
	m.learn(func() {
		facts.NoTools = facts.NoTools || m.facts.NoTools
		m.facts = facts
		m.described = facts != backend.Facts{}
	})
	return nil
}

// learn changes what is known of the backend, under its lock.
func (m *Model) learn(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
}

// Reset gives the backend a fresh start: its server if belay runs that, its breaker, and what belay has learned.
func (m *Model) Reset() {
	m.learn(func() {
		m.facts = backend.Facts{}
		m.described = false
	})
	m.Gauge.ClearOverflow()
	m.Restart()
}

// An Access is how a model must be spoken to, by what is known of it now.
type Access struct {
	Backend     backend.Backend
	Info        backend.Info
	Context     int  // in tokens; 0 if unknown
	CallsAsText bool // belay wrapped the backend to take tool calls as text
	demands     backend.Demands
}

// Access returns how the next request would be made.
func (m *Model) Access() Access {
	m.mu.Lock()
	defer m.mu.Unlock()
	a := Access{Backend: m.native, Info: m.native.Info(), Context: m.facts.Context, demands: m.demands}
	a.Info.Local = a.Info.Local && !m.facts.Remote
	if m.Settings.Context > 0 {
		a.Context = m.Settings.Context
	}
	switch _, isServer := m.native.(backend.Server); {
	case !isServer:
	case m.Settings.ToolCalls == "text" || m.Settings.ToolCalls == "" && m.facts.NoTools:
		a.Backend, a.CallsAsText = textcalls.Wrap(m.native), true
	default:
		a.Backend = textcalls.Recover(m.native)
	}
	return a
}

// Destination says who gets a request to this model.
func (m *Model) Destination() events.Destination {
	return Author{Info: m.Access().Info, Backend: m.Name}.destination()
}

// Room returns how many bytes a request may have.
func (m *Model) Room() int { return m.Gauge.Room(m.Access().Context, m.Settings.MaxTokens) }

// FetchKey gets the backend's key, if it has one, and keeps it.
func (m *Model) FetchKey(ctx context.Context) error {
	if m.key == nil {
		return nil
	}
	_, err := m.key(ctx)
	return err
}

// Models returns the models that the backend's server lists, if it is a server.
func (m *Model) Models(ctx context.Context) ([]string, error) {
	server, isServer := m.native.(backend.Server)
	if !isServer {
		return nil, nil
	}
	if err := m.Ready(ctx); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, describeTimeout)
	defer cancel()
	models, err := server.Models(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("%s did not list its models in time; it may be busy, so try again", m.Name)
	}
	return models, err
}

// AskBefore returns the card to put before this model gets text in mode, or nil if there is nothing to ask.
// A request puts the same card, if it has not been answered by then.
func (m *Model) AskBefore(mode privacy.Mode) *events.Card {
	if mode != privacy.Off || m.Destination().Local || m.offAgreed.Load() {
		return nil
	}
	return events.Offer(events.SendAll, func(a events.Answer) { m.offAgreed.Store(a.Decision == events.Approve) })
}

// AgreeToOff lets the model get text in OFF without a card, as when the settings themselves ask for that mode.
func (m *Model) AgreeToOff() { m.offAgreed.Store(true) }
