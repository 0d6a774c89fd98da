package vault

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"belay/internal/store"
	"belay/internal/wait"
	"belay/privacy"
)

// choices holds what the tester chooses about privacy: the mode, and values to hide. A choice holds in this
// process at once. If the store refuses it, as on a full disk, it waits here to be stored later.
type choices struct {
	store       *store.Store
	known       *privacy.Known
	defaultMode string                       // from the settings
	mode        atomic.Pointer[privacy.Mode] // set in this process, and not yet stored

	storing        wait.Lock // guards the fields below
	modeToStore    bool      // KeepMode has asked for mode to be stored
	unstoredHidden []privacy.Sighting
}

// Mode returns the privacy mode. It asks the store each time, since another belay may have changed the mode.
func (c *choices) Mode(ctx context.Context) (privacy.Mode, error) {
	if chosen := c.mode.Load(); chosen != nil {
		return *chosen, nil
	}
	kept, err := c.store.Properties.Get(ctx, store.Mode)
	if err != nil {
		return privacy.Strict, err
	}
	return privacy.ParseMode(cmp.Or(string(kept), c.defaultMode))
}

// SetMode changes the mode at once, for this process.
func (c *choices) SetMode(mode privacy.Mode) { c.mode.Store(&mode) }

// KeepMode stores the mode that was last set, for other belays and later runs.
func (c *choices) KeepMode(ctx context.Context) error {
	c.lock()
	defer c.storing.Unlock()
	c.modeToStore = true
	return c.storeMode(ctx)
}

// Hide adds values to what is hidden in every mode, for good. They are hidden in this process even if they cannot be stored.
func (c *choices) Hide(ctx context.Context, values ...string) error {
	const shortest = 3
	var seen []privacy.Sighting
	for _, value := range values {
		value = strings.TrimSpace(value)
		if utf8.RuneCountInString(value) < shortest {
			return errors.New("a value to hide needs 3 characters or more; give a longer one")
		}
		seen = append(seen, privacy.Sighting{Kind: privacy.Custom, Spelling: value})
	}
	c.known.Add(seen...)
	c.lock()
	defer c.storing.Unlock()
	c.unstoredHidden = append(c.unstoredHidden, seen...)
	return c.storeHidden(ctx)
}

// StoreChoices tries again to store a mode or a hidden value that the store has refused.
func (c *choices) StoreChoices(ctx context.Context) error {
	c.lock()
	defer c.storing.Unlock()
	return errors.Join(c.storeHidden(ctx), c.storeMode(ctx))
}

// lock takes c.storing. It never gives up, since a choice must be noted for a later try even if its context has ended.
func (c *choices) lock() { _ = c.storing.Lock(context.Background()) }

func (c *choices) storeMode(ctx context.Context) error {
	chosen := c.mode.Load()
	if c.modeToStore && chosen != nil {
		if err := cmp.Or(c.store.Properties.Set(ctx, store.Mode, []byte(chosen.String())), c.store.Flush()); err != nil {
			return fmt.Errorf("the mode %s is not stored, so it holds in no other belay and in no later run: %w", *chosen, err)
		}
		c.mode.CompareAndSwap(chosen, nil)
	}
	c.modeToStore = false
	return nil
}

func (c *choices) storeHidden(ctx context.Context) error {
	if len(c.unstoredHidden) == 0 {
		return nil
	}
	if err := cmp.Or(c.store.Sightings.Add(ctx, c.unstoredHidden), c.store.Flush()); err != nil {
		return fmt.Errorf("a value to hide is not stored, so it is hidden in no other belay and in no later run: %w", err)
	}
	c.unstoredHidden = nil
	return nil
}
