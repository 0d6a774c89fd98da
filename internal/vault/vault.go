// Package vault ties the redactor to one engagement: its mode, its salt, the
// secrets seen in its traffic, and where each of those may be sent.
package vault

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"

	"belay/config"
	"belay/internal/httpmsg"
	"belay/internal/scope"
	"belay/internal/store"
	"belay/privacy"
)

// Vault is safe for concurrent use.
type Vault struct {
	store    *store.Store
	settings config.Privacy
	scope    scope.Current
	known    *privacy.Known
	chosen   atomic.Pointer[privacy.Mode] // set and not yet kept
	unstored unstored
	latest   atomic.Pointer[privacy.Redactor] // current, for those who cannot wait

	building chan struct{} // guards the fields below
	loaded   int64         // the last sighting that known has had
	current  *privacy.Redactor
	stamp    stamp

	mu      sync.Mutex
	hosts   map[string]string // by alias
	allowed []allowance
}

// A stamp is all that a redactor's output depends on.
type stamp struct {
	mode       privacy.Mode
	salt       string
	known      int
	forgetting string // what was rendered from the store may be gone
}

// New returns the vault of an engagement. It reads nothing yet.
func New(st *store.Store, settings config.Privacy, currentScope scope.Current) *Vault {
	return NewKnowing(&privacy.Known{}, st, settings, currentScope)
}

// NewKnowing is New with an empty Known of the caller's. The vault never hands
// that out, so only the caller can make the authors that its redactors honour.
func NewKnowing(known *privacy.Known, st *store.Store, settings config.Privacy, currentScope scope.Current) *Vault {
	return &Vault{
		known: known, store: st, settings: settings, scope: currentScope, hosts: map[string]string{},
		building: make(chan struct{}, 1), unstored: unstored{storing: make(chan struct{}, 1)},
	}
}

// Mode asks the store each time, since another belay may have changed it.
func (v *Vault) Mode(ctx context.Context) (privacy.Mode, error) {
	if chosen := v.chosen.Load(); chosen != nil {
		return *chosen, nil
	}
	kept, err := v.store.Properties.Get(ctx, store.Mode)
	if err != nil {
		return privacy.Strict, err
	}
	return privacy.ParseMode(cmp.Or(string(kept), v.settings.Mode))
}

// Redactor returns one that knows every secret in the store, under the current
// mode and salt. It is the same value for as long as it would give the same text.
func (v *Vault) Redactor(ctx context.Context) (*privacy.Redactor, error) {
	_ = v.StoreChoices(ctx) // they hold here either way, and the tester has been told
	v.building <- struct{}{}
	defer func() { <-v.building }()
	if err := v.catchUp(ctx); err != nil {
		return nil, err
	}
	mode, err := v.Mode(ctx)
	if err != nil {
		return nil, err
	}
	salt, err := v.store.Properties.Get(ctx, store.Salt)
	if err != nil {
		return nil, err
	}
	forgetting, err := v.store.Properties.Get(ctx, store.LastDeletion)
	if err != nil {
		return nil, err
	}
	if now := (stamp{mode, string(salt), v.known.Version(), string(forgetting)}); v.current == nil || now != v.stamp {
		v.current, err = privacy.New(privacy.Options{Mode: mode, Salt: salt, Patterns: v.settings.Patterns, Known: v.known})
		v.stamp = now
		v.latest.Store(v.current)
	}
	return v.current, err
}

func (v *Vault) catchUp(ctx context.Context) error {
	if err := v.store.Sightings.Learn(ctx); err != nil {
		return err
	}
	for {
		page, err := v.store.Sightings.After(ctx, v.loaded)
		if err != nil || len(page) == 0 {
			return err
		}
		lessons := make([]privacy.Sighting, 0, len(page))
		for _, s := range page {
			if v.loaded = s.ID; s.Teaches() {
				lessons = append(lessons, s.Sighting)
			}
		}
		v.known.Add(lessons...)
	}
}

// LearnText learns the secrets in what the tester typed, so that their copies are hidden too.
func (v *Vault) LearnText(text string) { v.known.AddText(text) }

// Redacted returns an exchange as a model would get it, under its host's alias in Strict.
func (v *Vault) Redacted(ctx context.Context, id int64) (httpmsg.Exchange, error) {
	x, err := v.store.Exchanges.Get(ctx, id)
	if err != nil {
		return httpmsg.Exchange{}, err
	}
	r, err := v.Redactor(ctx)
	if err != nil {
		return httpmsg.Exchange{}, err
	}
	_, request, response := r.Exchange(x)
	x.Request, x.Response = []byte(request.String()), []byte(response.String())
	x.Target.Host, x.Note = r.Host(x.Target.Host).String(), r.Text(x.Note).String()
	x.Draft, x.Annotation = httpmsg.Draft{}, httpmsg.Draft{Text: r.Stored(x.Annotation).String()}
	return x, nil
}
