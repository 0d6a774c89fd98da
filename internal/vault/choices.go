package vault

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"belay/internal/store"
	"belay/privacy"
)

// unstored is what the tester has chosen and the store has not taken yet, as on a full disk.
// It holds in this process meanwhile.
type unstored struct {
	storing chan struct{} // guards the fields below
	mode    bool          // Vault.chosen is to be the engagement's
	hidden  []privacy.Sighting
}

// SetMode changes the mode at once, for this process.
func (v *Vault) SetMode(mode privacy.Mode) { v.chosen.Store(&mode) }

// KeepMode makes the mode last set the engagement's, for other belays and later runs.
func (v *Vault) KeepMode(ctx context.Context) error {
	v.unstored.storing <- struct{}{}
	defer func() { <-v.unstored.storing }()
	v.unstored.mode = true
	return v.storeMode(ctx)
}

// Hide adds values to what is hidden in every mode, for good. They are hidden in this process even if they cannot be stored.
func (v *Vault) Hide(ctx context.Context, values ...string) error {
	const shortest = 3
	var seen []privacy.Sighting
	for _, value := range values {
		value = strings.TrimSpace(value)
		if utf8.RuneCountInString(value) < shortest {
			return errors.New("a value to hide needs 3 characters or more; give a longer one")
		}
		seen = append(seen, privacy.Sighting{Kind: privacy.Custom, Spelling: value})
	}
	v.known.Add(seen...)
	v.unstored.storing <- struct{}{}
	defer func() { <-v.unstored.storing }()
	v.unstored.hidden = append(v.unstored.hidden, seen...)
	return v.storeHidden(ctx)
}

// StoreChoices tries again to store a mode or a hidden value that the store has refused.
func (v *Vault) StoreChoices(ctx context.Context) error {
	v.unstored.storing <- struct{}{}
	defer func() { <-v.unstored.storing }()
	return errors.Join(v.storeHidden(ctx), v.storeMode(ctx))
}

func (v *Vault) storeMode(ctx context.Context) error {
	chosen := v.chosen.Load()
	if v.unstored.mode && chosen != nil {
		if err := cmp.Or(v.store.Properties.Set(ctx, store.Mode, []byte(chosen.String())), v.store.Flush()); err != nil {
			return fmt.Errorf("the mode %s is not stored, so it holds in no other belay and in no later run: %w", *chosen, err)
		}
		v.chosen.CompareAndSwap(chosen, nil)
	}
	v.unstored.mode = false
	return nil
}

func (v *Vault) storeHidden(ctx context.Context) error {
	if len(v.unstored.hidden) == 0 {
		return nil
	}
	if err := cmp.Or(v.store.Sightings.Add(ctx, v.unstored.hidden), v.store.Flush()); err != nil {
		return fmt.Errorf("a value to hide is not stored, so it is hidden in no other belay and in no later run: %w", err)
	}
	v.unstored.hidden = nil
	return nil
}
