package model

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/kinds"
	"belay/agent/internal/backend/supervisor"
	"belay/agent/internal/rules"
	"belay/config"
	"belay/internal/activity"
	"belay/internal/engagement"
	"belay/internal/wait"
)

// Rules is the name and the kind of the built-in backend, which has no model.
const Rules = "rules"

// ErrNoModelName says that a backend's kind needs a model, and its settings name none.
var ErrNoModelName = errors.New("model is not set")

// A Registry holds the backends that the settings define, and the one in use. It is safe for concurrent use.
type Registry struct {
	// Switches tells the built-in rules why a call could not send. Set it before the first call of New.
	Switches func() rules.Switches

	engagement *engagement.Engagement
	log        *activity.Log
	changed    wait.Signal
	current    atomic.Pointer[Model]

	mu      sync.Mutex
	defined map[string]config.Backend
}

// NewRegistry returns a registry with no backend in use yet. It signals changed whenever a backend's state changes.
func NewRegistry(e *engagement.Engagement, log *activity.Log, changed wait.Signal) *Registry {
	r := &Registry{engagement: e, log: log, changed: changed, defined: map[string]config.Backend{}}
	maps.Copy(r.defined, e.Settings.Backends)
	return r
}

// Current returns the model that chats use.
func (r *Registry) Current() *Model { return r.current.Load() }

// SetCurrent switches every chat to m from its next turn on, and closes the model before it.
func (r *Registry) SetCurrent(m *Model) {
	if before := r.current.Swap(m); before != nil {
		before.Close()
	}
}

// Names returns the names of the defined backends, sorted, and then Rules.
func (r *Registry) Names() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return append(slices.Sorted(maps.Keys(r.defined)), Rules)
}

// Find returns a defined backend or the rules, by a name in any letter case.
func (r *Registry) Find(wanted string) (name string, settings config.Backend, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	all := config.Settings{Backends: r.defined}
	if err := all.Choose(wanted); err != nil {
		return "", config.Backend{}, err
	}
	if settings, found := r.defined[all.Backend]; found {
		return all.Backend, settings, nil
	}
	return Rules, config.Backend{Kind: Rules}, nil
}

// Define adds a backend for the rest of this run.
func (r *Registry) Define(name string, settings config.Backend) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.defined[name] = settings
}

// New returns a model that has connected to nothing yet. With ErrNoModelName it returns one too, which can list the choices.
func (r *Registry) New(name string, settings config.Backend) (*Model, error) {
	m := &Model{Name: name, Settings: settings}
	supervision := supervisor.Options{Changed: func(state supervisor.State, problem string) {
		if problem != "" || state == supervisor.Starting {
			r.log.Add("", activity.Backend, "%s is %s %s", name, state, problem)
		}
		r.changed.Send()
	}}
	if settings.Kind == Rules {
		m.native = rules.New(r.engagement, r.Switches)
		m.Supervisor = supervisor.New(supervision)
		return m, nil
	}
	kind, err := kinds.Named(settings.Kind)
	if err != nil {
		return nil, err
	}
	m.Settings = kind.Complete(settings)
	m.key = r.keyOf(m.Settings)
	m.native, err = kind.New(r.optionsFor(m, kind))
	if err != nil {
		return nil, err
	}
	server, isServer := m.native.(backend.Server)
	if !isServer && len(settings.Start) > 0 {
		return nil, errors.New("start is for a model server; for this kind, command names the program")
	}
	// Through Burp, a check every two seconds would flood its history.
	if isServer && (len(settings.Start) > 0 || m.native.Info().Local && !settings.ViaProxy) {
		supervision.Health = server.Health
		supervision.Start = settings.Start
	}
	m.Supervisor = supervisor.New(supervision)
	if kind.NeedsModel && settings.Model == "" {
		return m, ErrNoModelName
	}
	return m, nil
}

func (r *Registry) optionsFor(m *Model, kind kinds.Kind) backend.Options {
	return backend.Options{
		Backend:        m.Settings,
		DefaultAddress: m.Settings.BaseURL == kind.BaseURL,
		Key:            m.key,
		Proxy:          r.engagement.Settings.Burp.Proxy,
		ProxyCA:        r.engagement.Settings.Burp.CA,
		BurpAI:         analyzerOf(r.engagement.BurpAI()),
		SilenceLimit:   maxSilence,
		OnExit:         func(run backend.Run) { m.RecordRun(run) }, // the supervisor is made later
	}
}

// keyOf returns a function that keeps the key once it has it, since a command may ask for a passphrase.
func (r *Registry) keyOf(settings config.Backend) func(context.Context) (string, error) {
	var mu sync.Mutex
	var key string
	return func(ctx context.Context) (_ string, err error) {
		mu.Lock()
		defer mu.Unlock()
		if key == "" {
			key, err = settings.Key(ctx, r.engagement.Paths)
		}
		return key, err
	}
}
