package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"belay/agent/events"
	"belay/agent/internal/backend"
	"belay/agent/internal/backend/cli"
	"belay/agent/internal/backend/kinds"
	"belay/agent/internal/model"
	"belay/config"
	"belay/internal/engagement"
	"belay/internal/store"
	"belay/privacy"
)

// Backends lets the tester choose the backend, and look into it.
type Backends struct {
	engagement *engagement.Engagement
	models     *model.Registry
	chosen     atomic.Bool // somebody has named a backend
	watching   atomic.Bool // each backend in use gets health checks
}

// Choice is a backend that the tester could use.
type Choice struct {
	Name   string
	About  string // its kind and model, or what was found
	Models []string
}

// chooseFirst sets the backend that belay starts with. It never picks a model unasked, even if the settings define only one.
// A choice that is kept with the engagement counts while the settings still have it.
func (b *Backends) chooseFirst(ctx context.Context, pinned bool) error {
	kept, err := b.engagement.Store.Properties.Get(ctx, store.Backend)
	if err != nil {
		return err
	}
	wanted, modelName, _ := strings.Cut(string(kept), "\n")
	if _, _, err := b.models.Find(wanted); pinned || wanted == "" || err != nil {
		wanted, modelName = b.engagement.Settings.Backend, ""
	}
	b.chosen.Store(wanted != "")
	name, settings, err := b.models.Find(wanted)
	if err != nil {
		return err
	}
	settings.Model = cmp.Or(modelName, settings.Model)
	first, err := b.newAtStartup(name, settings)
	if errors.Is(err, model.ErrNoModelName) {
		err = fmt.Errorf(`%w; add model = "…" to its table`, err)
	}
	if err != nil {
		return fmt.Errorf("backend %s: %w", name, err)
	}
	b.models.SetCurrent(first)
	return nil
}

// forScans returns the backend that the settings give the model scan, or nil if they give it none.
func (b *Backends) forScans() (*model.Model, error) {
	wanted := b.engagement.Settings.Scan.Backend
	if wanted == "" {
		return nil, nil
	}
	name, settings, err := b.models.Find(wanted)
	if err != nil {
		return nil, fmt.Errorf("scan.%w", err)
	}
	own, err := b.newAtStartup(name, settings)
	if err != nil {
		return nil, fmt.Errorf("scan.backend %s: %w", name, err)
	}
	return own, nil
}

// newAtStartup makes a backend that belay starts with. OFF in the settings stands for the tester's agreement
// only for such a backend, and not for one that /backend chooses later.
func (b *Backends) newAtStartup(name string, settings config.Backend) (*model.Model, error) {
	m, err := b.models.New(name, settings)
	if err == nil && asksForOff(b.engagement.Settings) {
		m.AgreeToOff()
	}
	return m, err
}

func (b *Backends) watch() {
	b.watching.Store(true)
	b.models.Current().Watch()
}

// Names returns the names that Use accepts with no change to the settings. It asks no server.
func (b *Backends) Names() []string { return b.models.Names() }

// List returns the backends of the settings. The one in use has its server's models, if that lists any.
func (b *Backends) List(ctx context.Context) ([]Choice, error) {
	current := b.models.Current()
	models, err := current.Models(ctx)
	var choices []Choice
	for _, name := range b.models.Names() {
		_, settings, _ := b.models.Find(name)
		choice := Choice{Name: name, About: strings.TrimSpace(settings.Kind + " " + settings.Model)}
		if name == model.Rules {
			choice.About = "no model"
		}
		if name == current.Name {
			choice.Models = models
		}
		choices = append(choices, choice)
	}
	return choices, err
}

// Use switches every chat to a backend from its next request on, and keeps the choice with
// the engagement. The name of a kind is added to the settings file. An empty modelName is the backend's own.
func (b *Backends) Use(ctx context.Context, wanted, modelName string) error {
	name, settings, err := b.models.Find(wanted)
	isNew := err != nil
	if isNew {
		kind, err := kinds.Named(strings.ToLower(wanted))
		if err != nil {
			return errors.New("there is no such backend; /backend lists them")
		}
		name, settings = kind.Name, config.Backend{Kind: kind.Name}
	}
	settings.Model = cmp.Or(modelName, settings.Model)
	next, err := b.models.New(name, settings)
	if errors.Is(err, model.ErrNoModelName) {
		defer next.Close()
		return askForModelName(ctx, next)
	}
	if err == nil && isNew {
		err = b.define(name, settings)
	}
	// A first choice is now the settings' own, and must not outlast an edit of them.
	if err == nil && (!isNew || b.chosen.Load()) {
		err = b.engagement.Store.Properties.Set(ctx, store.Backend, []byte(name+"\n"+modelName))
	}
	if err != nil {
		return err
	}
	b.models.SetCurrent(next)
	b.chosen.Store(true)
	if b.watching.Load() {
		next.Watch()
	}
	return nil
}

func askForModelName(ctx context.Context, m *model.Model) error {
	const most = 30
	ask := fmt.Errorf("add the model's name, as in /backend %s MODEL", m.Name)
	models, err := m.Models(ctx)
	if len(models) == 0 {
		return errors.Join(ask, err)
	}
	return fmt.Errorf("%w; it has %s", ask, strings.Join(models[:min(len(models), most)], ", "))
}

func (b *Backends) define(name string, settings config.Backend) error {
	if !b.engagement.Ephemeral {
		if err := config.SaveBackend(b.engagement.Paths, name, settings); err != nil {
			return err
		}
	}
	b.models.Define(name, settings)
	return nil
}

// Discover returns the kinds that would work on this machine as it is: a server
// at its usual address, an installed CLI, a key in its usual variable. It sends
// nothing off the machine.
func (b *Backends) Discover(ctx context.Context) []Choice { return b.discover(ctx, kinds.All()) }

func (b *Backends) discover(ctx context.Context, all []kinds.Kind) []Choice {
	found := make([]Choice, len(all))
	var looking sync.WaitGroup
	for i, kind := range all {
		looking.Go(func() { found[i] = b.lookFor(ctx, kind) })
	}
	looking.Wait()
	return slices.DeleteFunc(found, func(c Choice) bool { return c.Name == "" })
}

func (b *Backends) lookFor(ctx context.Context, kind kinds.Kind) Choice {
	switch {
	case kind.KeyEnv != "" && os.Getenv(kind.KeyEnv) != "":
		return Choice{Name: kind.Name, About: "remote; " + kind.KeyEnv + " is set"}
	case kind.Program != "":
		if _, err := exec.LookPath(kind.Program); err == nil {
			return Choice{Name: kind.Name, About: "remote; " + kind.Program + " is installed"}
		}
	case kind.BaseURL != "" && kind.KeyEnv == "":
		m, _ := b.models.New(kind.Name, config.Backend{Kind: kind.Name, BaseURL: kind.BaseURL})
		if m == nil {
			break
		}
		if models, _ := m.Models(ctx); len(models) > 0 {
			return Choice{Name: kind.Name, About: "running at " + kind.BaseURL, Models: models}
		}
	}
	return Choice{}
}

// AskBefore returns the card to put before a switch to mode, or nil if there is
// nothing to ask. A turn puts it too, if the switch was made elsewhere.
func (b *Backends) AskBefore(mode privacy.Mode) *events.Card {
	return b.models.Current().AskBefore(mode)
}

// FetchKey gets the backend's key ahead of need. A command that asks for a
// passphrase can do so only while the terminal is still free.
func (b *Backends) FetchKey(ctx context.Context) error { return b.models.Current().FetchKey(ctx) }

// Restart gives the backend a fresh start: its server if belay runs that, its breaker, and what belay knows of its model.
func (b *Backends) Restart() { b.models.Current().Reset() }

// Diagnostics is what helps to find out why a backend fails.
type Diagnostics struct {
	Kind, Address string
	Problem       string
	Caveat        string // what is unconfirmed about this kind
	Context       int    // in tokens; 0 if unknown
	CallsAsText   bool
	Programs      []Program // the newest first
}

// Program is a process that belay ran for the backend.
type Program struct {
	Command string
	Running bool
	Stopped bool // by belay
	Exit    int
	Output  []string // its last lines
}

// Diagnostics describes the backend in use.
func (b *Backends) Diagnostics() Diagnostics {
	m := b.models.Current()
	access := m.Access()
	address, _, _ := strings.Cut(m.Settings.BaseURL, "?") // some services take a key there
	_, problem := m.State()
	d := Diagnostics{
		Kind: m.Settings.Kind, Address: address, Problem: problem, Caveat: cli.Caveat(m.Settings.Kind),
		Context: access.Context, CallsAsText: access.CallsAsText,
	}
	runs, server := m.Runs()
	if server != nil {
		d.Programs = append(d.Programs, programOf(*server, true))
	}
	for _, run := range slices.Backward(runs) {
		d.Programs = append(d.Programs, programOf(run, false))
	}
	return d
}

func programOf(run backend.Run, running bool) Program {
	command := strings.Join(run.Command, " ")
	return Program{Command: command, Running: running, Stopped: run.Stopped, Exit: run.Exit, Output: run.Output}
}
