// Package vault ties the redactor to one engagement: its mode, its salt, the
// secrets seen in its traffic, and where each of those may be sent.
//
// On the way to a model, [Vault.Redactor] hides what the store knows, and [Vault.Legend] explains the stand-ins.
// On the way back, [Vault.Restore] puts the real values into a request, if they may go to its destination,
// and Reveal puts the real hosts into text for the tester.
package vault

import (
	"context"
	"sync/atomic"

	"belay/config"
	"belay/internal/httpmsg"
	"belay/internal/scope"
	"belay/internal/store"
	"belay/internal/wait"
	"belay/privacy"
)

// A Vault holds the privacy state of one engagement. It is safe for concurrent use.
type Vault struct {
	*choices   // the mode and the hidden values: Mode, SetMode, KeepMode, Hide, StoreChoices
	aliasTable // the hosts behind the aliases that have left: Reveal, RevealStart
	allowances

	store    *store.Store
	settings config.Privacy
	scope    scope.Current
	known    *privacy.Known

	latest       atomic.Pointer[privacy.Redactor] // what Redactor returned last; set under building, read by anyone
	building     wait.Lock                        // guards the fields below
	inputs       redactorInputs                   // of latest
	lastSighting int64                            // the id of the last that known was given
	learnedNotes map[int64]string                 // the texts that known was given, by their note's id
}

// redactorInputs is all that a redactor's output depends on.
type redactorInputs struct {
	mode         privacy.Mode
	salt         string
	knownVersion int
	lastDeletion string // a caller may keep text that it rendered from the store, which a deletion makes stale
}

// New returns the vault of an engagement. It reads nothing yet. known must be empty. The vault never
// hands known out, so only the caller can make the authors that the vault's redactors honour.
func New(known *privacy.Known, st *store.Store, settings config.Privacy, currentScope scope.Current) *Vault {
	return &Vault{
		choices:  &choices{store: st, known: known, defaultMode: settings.Mode, storing: wait.NewLock()},
		store:    st,
		settings: settings,
		scope:    currentScope,
		known:    known,
		building: wait.NewLock(),

		learnedNotes: map[int64]string{},
	}
}

// Redactor returns a redactor that knows every secret in the store, under the current mode and salt.
// It returns the same one for as long as that would give the same text.
func (v *Vault) Redactor(ctx context.Context) (*privacy.Redactor, error) {
	_ = v.StoreChoices(ctx) // the choices hold in this process either way, and the tester has been warned
	if err := v.building.Lock(ctx); err != nil {
		return nil, err
	}
	defer v.building.Unlock()
	if err := v.loadSightings(ctx); err != nil {
		return nil, err
	}
	if err := v.learnNotes(ctx); err != nil {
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
	lastDeletion, err := v.store.Properties.Get(ctx, store.LastDeletion)
	if err != nil {
		return nil, err
	}
	inputs := redactorInputs{mode: mode, salt: string(salt), knownVersion: v.known.Version(), lastDeletion: string(lastDeletion)}
	if r := v.latest.Load(); r != nil && inputs == v.inputs {
		return r, nil
	}
	r, err := privacy.New(privacy.Options{
		Mode: mode, Salt: salt, Patterns: v.settings.Patterns, KeepPersonal: v.settings.KeepsPersonal(), Known: v.known,
	})
	v.inputs = inputs
	v.latest.Store(r)
	return r, err
}

// loadSightings has the store learn from any new traffic, and gives v.known the sightings that it has not had.
func (v *Vault) loadSightings(ctx context.Context) error {
	if err := v.store.Sightings.Learn(ctx); err != nil {
		return err
	}
	for {
		page, err := v.store.Sightings.After(ctx, v.lastSighting)
		if err != nil || len(page) == 0 {
			return err
		}
		useful := make([]privacy.Sighting, 0, len(page))
		for _, s := range page {
			if s.Learnable() {
				useful = append(useful, s.Sighting)
			}
		}
		v.known.Add(useful...)
		v.lastSighting = page[len(page)-1].ID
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
	x.Target.Host = r.Host(x.Target.Host).String()
	x.Note = r.Text(x.Note).String()
	x.Draft = httpmsg.Draft{}
	x.Annotation = httpmsg.Draft{Text: r.StoredDraft(x.Annotation).String()}
	return x, nil
}

// ForRecord redacts text for a record that stays: as in BALANCED whatever the
// mode, and without what the tripwire would ask about. It never waits for the
// store, so it knows the secrets that the last redactor knew.
func (v *Vault) ForRecord(text string) string {
	r := v.latest.Load()
	if r == nil {
		var err error
		r, err = privacy.New(privacy.Options{Patterns: v.settings.Patterns, KeepPersonal: v.settings.KeepsPersonal()})
		if err != nil {
			return "[withheld]"
		}
	}
	return string(r.In(privacy.Balanced).Text(text).Searchable())
}
