// Package briefing tells a chat's model what the engagement holds, in at most [MaxTokens] tokens: the scope, the hosts and
// their technology, the users, the gravest findings, what has been tested, and what models have noted.
//
// Start with [Briefing]. It keeps the facts unredacted, as a chat keeps its messages, and changes them as seldom as it can,
// because a provider caches a request only as far as it starts like the last.
//
// A briefing changes only at the start of a turn, and only if the scope, the users, a finding above info, the tests, the
// models' notes or the switches have changed, or the traffic has grown by half. Its counts can lag meanwhile. After a
// deletion it is made anew at once. It needs no card, so it is redacted and scoped like a tool's result, and what the
// tripwire would ask about is hidden without a question. The technology comes from a few captured answers of the busiest
// hosts, and a target can lie about it.
package briefing

import (
	"context"

	"belay/internal/store"
	"belay/privacy"
)

// A Briefing is one chat's. The zero value has taken no facts yet. Only one goroutine may use it at a time.
type Briefing struct {
	sending      Sending // at the start of the turn
	facts        *facts
	lastDeletion string // the store's, when the facts were taken
	due          bool   // the facts are to be compared with those of now

	rendered   privacy.Clean
	renderedBy *privacy.Redactor
}

// NewTurn lets the next Update replace the facts, if something material has changed. Within a turn they stay.
func (b *Briefing) NewTurn(sending Sending) {
	b.due = true
	if sending != b.sending {
		b.sending, b.renderedBy = sending, nil
	}
}

// Update must come before each request. After an error the briefing has no facts,
// since the earlier ones may come from forgotten traffic.
func (b *Briefing) Update(ctx context.Context, from Source) error {
	lastDeletion, err := from.Store.Properties.Get(ctx, store.LastDeletion)
	void := b.facts == nil || string(lastDeletion) != b.lastDeletion
	if err == nil && !void && !b.due {
		return nil
	}
	earlier := b.facts
	if void {
		earlier = nil
	}
	var now *facts
	if err == nil {
		now, err = from.take(ctx, earlier)
	}
	if err != nil {
		b.facts = nil
		return err
	}
	b.due = false
	if now != earlier {
		b.facts, b.lastDeletion, b.renderedBy = now, string(lastDeletion), nil
	}
	return nil
}

// Render returns the briefing for a request. It must follow an Update that succeeded.
func (b *Briefing) Render(r *privacy.Redactor) privacy.Clean {
	if b.renderedBy != r {
		b.rendered, b.renderedBy = b.facts.render(r, b.sending), r
	}
	return b.rendered
}

// Mentions returns, unredacted, each thing that the briefing may say of the traffic. A saved chat keeps them, so that
// belay forget can tell what its model knew. It must follow an Update that succeeded.
func (b *Briefing) Mentions() []string { return b.facts.mentions() }
