package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"belay/agent/events"
	"belay/agent/internal/backend"
	"belay/internal/vault"
	"belay/privacy"
)

// ErrHeldBack says that a request was not allowed to leave.
var ErrHeldBack = errors.New("nothing was sent")

// ErrUnhidden says that the tripwire still suspects what it was told to hide.
var ErrUnhidden = fmt.Errorf("%w: a likely secret could not be hidden; leave it out, or add a pattern for it", ErrHeldBack)

// The Guard is the last step before redacted text leaves for a backend or an MCP client. It runs
// the tripwire, adds the legend, and makes the text's stand-ins restorable. It is safe for concurrent use.
type Guard struct {
	vault    *vault.Vault
	harmless sync.Map // the suspects that the tester chose to send
}

// NewGuard returns a guard that has let no suspect through.
func NewGuard(v *vault.Vault) *Guard { return &Guard{vault: v} }

// A Review is text that is about to leave, for the tripwire to check.
type Review struct {
	// Render redacts the text as things stand. It is called again after each decision, as anything may have changed.
	Render func() ([]privacy.Clean, error)
	// Written is what the reader itself wrote. A suspect in it is no news to the reader, and must teach belay nothing.
	Written string
	// Decide answers with Hide, Approve to send the suspects as they are, or anything else to send nothing.
	Decide func([]privacy.Suspect) events.Decision
}

// Check returns once the last rendering holds no suspect, with the number of values that it hid for good.
func (g *Guard) Check(ctx context.Context, review Review) (hidden int, err error) {
	var lastHidden []string
	for {
		texts, err := review.Render()
		if err != nil {
			return hidden, err
		}
		suspects := slices.DeleteFunc(g.Suspects(texts...), func(s privacy.Suspect) bool {
			return strings.Contains(review.Written, s.Value)
		})
		if len(suspects) == 0 {
			return hidden, nil
		}
		values := make([]string, len(suspects))
		for i, s := range suspects {
			values[i] = s.Value
			suspects[i].Before = g.vault.Reveal(s.Before)
		}
		if slices.Equal(values, lastHidden) {
			return hidden, ErrUnhidden
		}
		switch review.Decide(suspects) {
		case events.Hide:
			lastHidden = values
			hidden += len(values)
			if err := g.vault.Hide(ctx, values...); err != nil {
				return hidden, errors.Join(err, ctx.Err())
			}
		case events.Approve:
			for _, value := range values {
				g.harmless.Store(value, true)
			}
		default:
			return hidden, errors.Join(ErrHeldBack, ctx.Err())
		}
	}
}

// Suspects returns the likely secrets in texts that the tester has not let through, each once.
func (g *Guard) Suspects(texts ...privacy.Clean) []privacy.Suspect {
	var all []privacy.Suspect
	seen := map[string]bool{}
	for _, text := range texts {
		for _, s := range text.Suspects() {
			if _, harmless := g.harmless.Load(s.Value); !harmless && !seen[s.Value] {
				all = append(all, s)
			}
			seen[s.Value] = true
		}
	}
	return all
}

// Deliver notes that reader gets text, so that the stand-ins in it can be restored in a later call.
func (g *Guard) Deliver(ctx context.Context, reader *privacy.Author, text privacy.Clean) error {
	if err := g.vault.RecordStandIns(ctx, text); err != nil {
		return err
	}
	reader.RecordShown(text)
	return nil
}

// RecallAliases lets the tester see the hosts behind the aliases in an earlier reply.
func (g *Guard) RecallAliases(ctx context.Context, reply backend.Message) error {
	err := g.vault.RecallAliases(ctx, reply.Text.String())
	for _, call := range reply.Calls {
		err = cmp.Or(err, g.vault.RecallAliases(ctx, call.Arguments.String()))
	}
	return err
}

// WithLegend adds to a message the legend of its stand-ins that are not explained already, and returns those.
func (g *Guard) WithLegend(
	ctx context.Context, r *privacy.Redactor, m backend.Message, already vault.Explained,
) (privacy.Clean, vault.Explained, error) {
	legend, explained, err := g.vault.Legend(ctx, r, m.Text, already)
	switch {
	case legend.String() == "":
		return m.Text, explained, err
	case m.Role == backend.User: // the question stays last
		return privacy.Join(legend, m.Text), explained, err
	}
	return privacy.Join(m.Text, privacy.Fixed("\n"), legend), explained, err
}
