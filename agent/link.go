package agent

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/fit"
	"belay/agent/internal/backend/kinds"
	"belay/agent/internal/backend/rules"
	"belay/agent/internal/backend/supervisor"
	"belay/agent/internal/backend/textcalls"
	"belay/config"
	"belay/internal/activity"
)

const (
	rulesKind = "rules"
	// A large model on a processor can take minutes to read a long prompt.
	maxSilence = 5 * time.Minute
	// askPatience is how long a server may take to say something about itself.
	askPatience = 3 * time.Second
)

var errNoModel = errors.New("model is not set")

// A link is one backend in use, with all that belay has learned about it.
type link struct {
	*supervisor.Supervisor
	name     string
	settings config.Backend
	native   backend.Backend
	key      func(context.Context) (string, error) // nil for the rules
	gauge    fit.Gauge
	// offAgreed is set for a backend beside the chat's, which needs an agreement of its own.
	offAgreed *atomic.Bool

	mu        sync.Mutex
	facts     backend.Facts
	described bool
	demands   backend.Demands
}

// newLink connects to nothing yet.
func (a *Agent) newLink(name string, settings config.Backend) (*link, error) {
	l := &link{name: name, settings: settings}
	watched := supervisor.Options{Changed: func(state supervisor.State, problem string) {
		if problem != "" || state == supervisor.Starting {
			a.log.Add("", activity.Backend, "%s is %s %s", name, state, problem)
		}
		a.notify()
	}}
	if settings.Kind == rulesKind {
		l.native, l.Supervisor = rules.New(a.store, a.scope, a.vault), supervisor.New(watched)
		return l, nil
	}
	kind, err := kinds.Named(settings.Kind)
	if err != nil {
		return nil, err
	}
	l.settings = kind.Complete(settings)
	options := a.optionsFor(l)
	options.UsualAddress = l.settings.BaseURL == kind.BaseURL
	l.key = options.Key
	if l.native, err = kind.New(options); err != nil {
		return nil, err
	}
	server, isServer := l.native.(backend.Server)
	if !isServer && len(settings.Start) > 0 {
		return nil, errors.New("start is for a model server; for this kind, command names the program")
	}
	// Through Burp, a check every two seconds would flood its history.
	if isServer && (len(settings.Start) > 0 || l.native.Info().Local && !settings.ViaProxy) {
		watched.Health, watched.Start = server.Health, settings.Start
	}
	l.Supervisor = supervisor.New(watched)
	if kind.NeedsModel && settings.Model == "" {
		err = errNoModel // the link can still list them
	}
	return l, err
}

func (a *Agent) optionsFor(l *link) backend.Options {
	var mu sync.Mutex
	var key string
	return backend.Options{
		Backend: l.settings, Proxy: a.settings.Burp.Proxy, ProxyCA: a.settings.Burp.CA, Burp: a.burp, Silence: maxSilence,
		Ran: func(run backend.Run) { l.Ran(run) },
		// A command may ask for a passphrase, so its answer is kept.
		Key: func(ctx context.Context) (_ string, err error) {
			mu.Lock()
			defer mu.Unlock()
			if key == "" {
				key, err = l.settings.Key(ctx, a.paths)
			}
			return key, err
		},
	}
}

// describe asks the server about its model, until it has been seen to answer.
func (l *link) describe(ctx context.Context) error {
	server, isServer := l.native.(backend.Server)
	l.mu.Lock()
	done := l.described || !isServer
	l.mu.Unlock()
	if done {
		return nil
	}
	if err := l.Ready(ctx); err != nil {
		return err
	}
	patience := askPatience
	if l.native.Info().Local { // one may have to load the model before it can say
		patience = maxSilence
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	facts := server.Describe(ctx)
	l.mu.Lock()
	defer l.mu.Unlock()
	facts.NoTools = facts.NoTools || l.facts.NoTools
	l.facts, l.described = facts, facts != backend.Facts{}
	return nil
}

func (l *link) update(change func(*link)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change(l)
}

// A route is how a link is to be used now.
type route struct {
	backend.Backend
	info    backend.Info
	context int  // in tokens; 0 if unknown
	asText  bool // belay wrapped it to take calls as text
	demands backend.Demands
}

func (l *link) route() route {
	l.mu.Lock()
	defer l.mu.Unlock()
	r := route{Backend: l.native, info: l.native.Info(), context: l.facts.Context, demands: l.demands}
	r.info.Local = r.info.Local && !l.facts.Remote
	if l.settings.Context > 0 {
		r.context = l.settings.Context
	}
	switch _, isServer := l.native.(backend.Server); {
	case !isServer:
	case l.settings.ToolCalls == "text" || l.settings.ToolCalls == "" && l.facts.NoTools:
		r.Backend, r.asText = textcalls.Wrap(l.native), true
	default:
		r.Backend = textcalls.Recover(l.native)
	}
	return r
}

func (l *link) models(ctx context.Context) ([]string, error) {
	server, isServer := l.native.(backend.Server)
	if !isServer {
		return nil, nil
	}
	if err := l.Ready(ctx); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, askPatience)
	defer cancel()
	models, err := server.Models(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("%s did not list its models in time; it may be busy, so try again", l.name)
	}
	return models, err
}
