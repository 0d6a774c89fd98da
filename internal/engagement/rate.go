package engagement

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strconv"
	"sync/atomic"

	"belay/config"
	"belay/internal/store"
)

// A Rate is the most requests of a batch that leave in one second. The tester's choice on the screen beats the settings.
// It is safe for concurrent use.
type Rate struct {
	properties store.Properties
	settings   *config.Tools
	chosen     atomic.Uint64 // the bits of a float64; 0 if the tester has chosen none
}

// PerSecond returns the rate in force.
func (r *Rate) PerSecond() float64 {
	return cmp.Or(math.Float64frombits(r.chosen.Load()), r.settings.Rate, config.DefaultRate)
}

// Load takes up the choice that is kept with the engagement, if there is one.
func (r *Rate) Load(ctx context.Context) error {
	kept, err := r.properties.Get(ctx, store.Rate)
	if perSecond, _ := strconv.ParseFloat(string(kept), 64); config.CheckRate(perSecond) == nil {
		r.chosen.Store(math.Float64bits(perSecond))
	}
	return err
}

// Choose sets the rate, and keeps it with the engagement. It takes effect even if it cannot be kept.
func (r *Rate) Choose(ctx context.Context, perSecond float64) error {
	if err := config.CheckRate(perSecond); err != nil {
		return fmt.Errorf("that rate %w", err)
	}
	r.chosen.Store(math.Float64bits(perSecond))
	return r.properties.Set(ctx, store.Rate, fmt.Append(nil, perSecond))
}

// Reset leaves the rate to the settings again.
func (r *Rate) Reset(ctx context.Context) error {
	r.chosen.Store(0)
	return r.properties.Set(ctx, store.Rate, []byte{})
}
