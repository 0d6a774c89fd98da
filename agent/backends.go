package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"belay/agent/internal/backend/kinds"
	"belay/config"
	"belay/internal/store"
)

// Choice is a backend that the tester could use.
type Choice struct {
	Name   string
	About  string // its kind and model, or what was found
	Models []string
}

// defined returns a backend of the settings, by its name in any letter case.
func (a *Agent) defined(name string) (string, config.Backend, error) {
	a.choosing.Lock()
	defer a.choosing.Unlock()
	settings := config.Settings{Backends: a.backends}
	if err := settings.Choose(name); err != nil {
		return "", config.Backend{}, err
	}
	if b, found := a.backends[settings.Backend]; found {
		return settings.Backend, b, nil
	}
	return rulesKind, config.Backend{Kind: rulesKind}, nil
}

// firstLink never picks a model unasked, even if the settings define only one.
// A choice kept with the engagement counts while the settings still have it.
func (a *Agent) firstLink(ctx context.Context, pinned bool) (*link, error) {
	kept, err := a.store.Properties.Get(ctx, store.Backend)
	if err != nil {
		return nil, err
	}
	wanted, model, _ := strings.Cut(string(kept), "\n")
	if _, _, err := a.defined(wanted); pinned || wanted == "" || err != nil {
		wanted, model = a.settings.Backend, ""
	}
	a.chosen.Store(wanted != "")
	name, settings, err := a.defined(wanted)
	if err != nil {
		return nil, err
	}
	settings.Model = cmp.Or(model, settings.Model)
	l, err := a.newLink(name, settings)
	if errors.Is(err, errNoModel) {
		err = fmt.Errorf(`%w; add model = "…" to its table`, err)
	}
	if err != nil {
		return nil, fmt.Errorf("backend %s: %w", name, err)
	}
	return l, nil
}

// BackendNames returns the names that Use takes with no change to the settings. It asks no server.
func (a *Agent) BackendNames() []string {
	a.choosing.Lock()
	defer a.choosing.Unlock()
	return append(slices.Sorted(maps.Keys(a.backends)), rulesKind)
}

// Backends returns those of the settings. The one in use has its server's models, if it lists any.
func (a *Agent) Backends(ctx context.Context) ([]Choice, error) {
	current := a.link.Load()
	models, err := current.models(ctx)
	a.choosing.Lock()
	defer a.choosing.Unlock()
	var choices []Choice
	for _, name := range slices.Sorted(maps.Keys(a.backends)) {
		choice := Choice{Name: name, About: strings.TrimSpace(a.backends[name].Kind + " " + a.backends[name].Model)}
		if name == current.name {
			choice.Models = models
		}
		choices = append(choices, choice)
	}
	return append(choices, Choice{Name: rulesKind, About: "no model"}), err
}

// Use switches every chat to a backend from its next request on, and keeps the
// choice with the engagement. The name of a kind is added to the settings file.
// An empty model is the backend's own.
func (a *Agent) Use(ctx context.Context, wanted, model string) error {
	name, settings, err := a.defined(wanted)
	kind, unknownKind := kinds.Named(strings.ToLower(wanted))
	isNew := err != nil && unknownKind == nil
	if isNew {
		name, settings = kind.Name, config.Backend{Kind: kind.Name}
	} else if err != nil {
		return errors.New("there is no such backend; /backend lists them")
	}
	settings.Model = cmp.Or(model, settings.Model)
	l, err := a.newLink(name, settings)
	if errors.Is(err, errNoModel) {
		defer l.Close()
		return whichModel(ctx, l)
	}
	if err == nil && isNew {
		err = a.define(name, settings)
	}
	// A first choice is now the settings' own, and must not outlast an edit of them.
	if err == nil && (!isNew || a.chosen.Load()) {
		err = a.store.Properties.Set(ctx, store.Backend, []byte(name+"\n"+model))
	}
	if err != nil {
		return err
	}
	// An agreement to OFF was for the backend before.
	a.offAgreed.Store(false)
	a.link.Swap(l).Close()
	a.chosen.Store(true)
	if a.watching.Load() {
		l.Watch()
	}
	return nil
}

func whichModel(ctx context.Context, l *link) error {
	const most = 30
	ask := fmt.Errorf("add the model's name, as in /backend %s MODEL", l.name)
	models, err := l.models(ctx)
	if len(models) == 0 {
		return errors.Join(ask, err)
	}
	return fmt.Errorf("%w; it has %s", ask, strings.Join(models[:min(len(models), most)], ", "))
}

func (a *Agent) define(name string, settings config.Backend) error {
	if !a.ephemeral {
		if err := config.SaveBackend(a.paths, name, settings); err != nil {
			return err
		}
	}
	a.choosing.Lock()
	defer a.choosing.Unlock()
	a.backends[name] = settings
	return nil
}
