// Package engagement opens one client's job: its store, its vault and its connection to Burp. Every command starts from it.
package engagement

import (
	"context"
	"errors"
	"slices"

	"belay/burpapi"
	"belay/burpapi/connect"
	"belay/burpapi/direct"
	"belay/burpapi/proxy"
	"belay/config"
	"belay/internal/ingest"
	"belay/internal/scope"
	"belay/internal/store"
	"belay/internal/users"
	"belay/internal/vault"
	"belay/privacy"
)

// Options say which engagement to open, and how.
type Options struct {
	Name      string
	Settings  config.Settings
	Paths     config.Paths
	Version   string        // belay's own
	Mode      *privacy.Mode // if set, it beats the mode that is kept with the engagement
	Ephemeral bool          // the store starts empty in memory, and nothing is written
	ReadOnly  bool          // nothing needs to be stored, so it opens where nothing can be written
	Notify    func(string)  // tells the user how a slow opening goes; it may be nil
}

// An Engagement is open until Close. Its parts are safe for concurrent use.
type Engagement struct {
	Options
	Store  *store.Store
	Vault  *vault.Vault
	Users  *users.Directory
	Rate   *Rate
	Burp   burpapi.Source // only reads, unlike BurpActions; nil while Burp is off
	Syncer *ingest.Syncer // copies what Burp holds into Store; nil while Burp is off

	actions  burpapi.Actions
	selfTest burpapi.SelfTest // nil unless belay's own extension may be used
	known    *privacy.Known   // the vault's
	closers  []func() error
}

// Open opens the store and prepares the connection to Burp, which connects on first use.
func Open(ctx context.Context, o Options) (*Engagement, error) {
	e, err := OpenOffline(ctx, o)
	if err != nil {
		return nil, err
	}
	if err := e.UseBurp(); err != nil {
		return nil, errors.Join(err, e.Close())
	}
	return e, nil
}

// OpenOffline is Open without the connection to Burp.
func OpenOffline(ctx context.Context, o Options) (*Engagement, error) {
	st, err := openStore(ctx, o)
	if err != nil {
		return nil, err
	}
	if err := compact(ctx, st, o); err != nil {
		return nil, errors.Join(err, st.Close())
	}
	e := On(st, o)
	e.closers = append(e.closers, st.Close)
	return e, nil
}

func openStore(ctx context.Context, o Options) (*store.Store, error) {
	switch {
	case o.Ephemeral:
		return store.OpenMemory(ctx)
	case o.ReadOnly:
		return store.OpenToRead(ctx, o.Paths.Engagement)
	}
	return store.Open(ctx, o.Paths.Engagement)
}

// On is OpenOffline for a store that is open already, and that the caller closes.
func On(st *store.Store, o Options) *Engagement {
	e := &Engagement{Options: o}
	e.use(st)
	return e
}

func (e *Engagement) use(st *store.Store) {
	e.Store = st
	e.Users = users.New(st)
	e.Rate = &Rate{properties: st.Properties, settings: &e.Settings.Tools}
	e.known = &privacy.Known{}
	e.Vault = vault.New(e.known, st, e.Settings.Privacy, e.Scope)
	if e.Mode != nil {
		e.Vault.SetMode(*e.Mode)
	}
}

// UseBurp sets Burp and Syncer, unless the settings switch Burp off. It does not connect yet.
func (e *Engagement) UseBurp() error {
	settings := e.Settings.Burp
	if settings.URL == config.BurpOff {
		return nil
	}
	client, err := connect.New(burpapi.Options{
		URL: settings.URL, Version: e.Version, Cert: settings.Cert, Links: e.Paths.Links, PreferOwn: settings.PreferOwn,
		Project: e.Store.Mirror.ProjectID,
		Token:   func(ctx context.Context) (string, error) { return settings.Token(ctx, e.Paths) },
	})
	if err != nil {
		return err
	}
	e.Burp = client.Source
	e.Syncer = ingest.NewSyncer(e.Store, client.Source)
	e.actions = client.Actions
	e.selfTest = client.SelfTest
	e.closers = append(e.closers, client.Close, e.Syncer.Release)
	return nil
}

// ShareBurp uses the connection and the Syncer of another engagement, which must stay open.
// A second connection would silence the first, with an extension that serves one client.
func (e *Engagement) ShareBurp(other *Engagement) {
	e.Burp = other.Burp
	e.Syncer = other.Syncer
	e.actions = other.actions
}

// BurpActions returns the side of Burp that can send and change things. While Burp is off its parts
// are nil, except for a Sender that the settings point at Burp's listener or straight at the targets, which needs no extension.
func (e *Engagement) BurpActions() (burpapi.Actions, error) {
	actions := e.actions
	switch settings := e.Settings.Burp; settings.Send {
	case config.SendDirectly:
		actions.Sender = direct.New(settings.UnverifiedHosts)
	case config.SendByListener:
		sender, err := proxy.New(settings.Proxy, settings.CA)
		if err != nil {
			return burpapi.Actions{}, err
		}
		actions.Sender = sender
	}
	return actions, nil
}

// SelfTestBurp tries belay's own extension in Burp, and reports each trial.
func (e *Engagement) SelfTestBurp(ctx context.Context, report func(burpapi.Trial)) error {
	if e.selfTest == nil {
		return errors.New("the self-test is for belay's own extension; leave out --burp, and url under [burp] in the settings")
	}
	browser, err := proxy.New(e.Settings.Burp.Proxy, "")
	if err != nil {
		return errors.New("the self-test needs a listener of Burp's in plain HTTP, with no password; correct proxy under [burp]")
	}
	return e.selfTest(ctx, browser, report)
}

// BurpAI returns Burp's own model, or nil while Burp is off.
func (e *Engagement) BurpAI() burpapi.AI { return e.actions.AI }

// Scope returns the scope in force.
func (e *Engagement) Scope(ctx context.Context) (scope.Scope, error) {
	return e.Store.Scopes.InForce(ctx, e.Settings.Scope.Include, e.Settings.Scope.Exclude)
}

// NewAuthor returns an author whose own words the vault's redactors give back to it unredacted.
func (e *Engagement) NewAuthor() *privacy.Author { return e.known.NewAuthor() }

// LearnSecrets must come before a ReadOnly engagement redacts. If what it learns
// cannot be stored, Store and Vault are replaced by a copy that keeps it in memory.
func (e *Engagement) LearnSecrets(ctx context.Context) error {
	err := e.Store.Sightings.Learn(ctx)
	if !store.Failed(err) || e.Store.Dir() == "" {
		return err
	}
	copied, copyErr := store.OpenCopy(ctx, e.Paths.Engagement)
	if copyErr != nil {
		return err
	}
	e.use(copied)
	e.closers = append(e.closers, copied.Close)
	return copied.Sightings.Learn(ctx)
}

// Close ends the connection to Burp, and closes the store.
func (e *Engagement) Close() error {
	var failures []error
	for _, closer := range slices.Backward(e.closers) {
		failures = append(failures, closer())
	}
	return errors.Join(failures...)
}
