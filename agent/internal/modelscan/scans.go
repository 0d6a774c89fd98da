// Package modelscan runs the passive model scan: it chooses the backend, keeps the pace, and gives way to the chat.
// What the model is asked, and which of its claims are kept, is in checks/passive.
package modelscan

import (
	"context"
	"errors"
	"fmt"
	"time"

	"belay/agent/internal/checks/passive"
	"belay/agent/internal/model"
	"belay/internal/scope"
	"belay/internal/store"
)

// Interval is the least time between two calls of all scans together.
const Interval = 5 * time.Second

// Scans starts the model scans of one agent. It is safe for concurrent use.
type Scans struct {
	Pace *Pace
	Own  *model.Model // the backend that the settings name for scans, if any; it must be set before the first scan

	store  *store.Store
	scope  scope.Current
	asker  *model.Asker
	models *model.Registry
}

// NewScans returns scans that use the chat's backend, unless Own is set.
func NewScans(st *store.Store, current scope.Current, asker *model.Asker, models *model.Registry) *Scans {
	return &Scans{Pace: &Pace{Interval: Interval}, store: st, scope: current, asker: asker, models: models}
}

// New returns a scan that has sent no traffic yet. If only the backend fails, it returns the scan with that error.
func (s *Scans) New(ctx context.Context) (*Scan, error) {
	m, err := s.model()
	if err != nil {
		return nil, err
	}
	rules, err := s.scope(ctx)
	if err != nil {
		return nil, err
	}
	if len(rules.Rules().Include) == 0 {
		return nil, fmt.Errorf("%w; %w", passive.ErrNoScope, s.store.Scopes.Advise(ctx, rules))
	}
	// Only the server knows whether it forwards to another machine.
	return &Scan{scans: s, model: m}, m.Describe(ctx)
}

// Unavailable says why no scan can run now. It does not wait.
func (s *Scans) Unavailable() error {
	_, err := s.model()
	return err
}

// model returns the backend for a scan. It shares the chat's where it can, so that a server is not started twice.
func (s *Scans) model() (*model.Model, error) {
	m := s.models.Current()
	if s.Own != nil && (s.Own.Name != m.Name || s.Own.Settings.Model != m.Settings.Model) {
		m = s.Own
	}
	if m.Destination().NoModel {
		return nil, errors.New("the model scan needs a model; " +
			"choose one with /backend or --backend, or as backend under [scan] in the settings")
	}
	return m, nil
}

// Close ends any server that was started for the scans alone.
func (s *Scans) Close() {
	if s.Own != nil {
		s.Own.Close()
	}
}
