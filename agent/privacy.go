package agent

import (
	"cmp"
	"context"
	"sync/atomic"

	"belay/internal/httpmsg"
	"belay/privacy"
)

// SetMode changes this agent's privacy mode at once. It covers every chat from
// its next request on, earlier turns included.
func (a *Agent) SetMode(mode privacy.Mode) { a.vault.SetMode(mode) }

// KeepMode makes the mode last set the engagement's, for other belays and later runs.
func (a *Agent) KeepMode(ctx context.Context) error { return a.vault.KeepMode(ctx) }

// AskBefore returns the card to put before a switch to mode, or nil if there is
// nothing to ask. A turn puts it too, if the switch was made elsewhere.
func (a *Agent) AskBefore(mode privacy.Mode) *Card { return a.askBefore(mode, a.link.Load()) }

func (a *Agent) askBefore(mode privacy.Mode, l *link) *Card {
	if mode != privacy.Off || l.route().info.Local || a.agreement(l).Load() {
		return nil
	}
	return &Card{Subject: SendAll, decided: func(d Decision) { a.agreement(l).Store(d == Approve) }}
}

// agreement says whether the tester wants OFF for a link that is not local.
func (a *Agent) agreement(l *link) *atomic.Bool { return cmp.Or(l.offAgreed, &a.offAgreed) }

// Hide hides one more value from now on, in every mode and every chat of the engagement.
func (a *Agent) Hide(ctx context.Context, value string) error { return a.vault.Hide(ctx, value) }

// Allow lets the secrets with these handles go to one more host, until belay ends. Each request still needs its card.
func (a *Agent) Allow(ctx context.Context, handles []string, host string) error {
	return a.vault.Allow(ctx, handles, host)
}

// Redacted returns an exchange as a model would get it.
func (a *Agent) Redacted(ctx context.Context, id int64) (httpmsg.Exchange, error) {
	return a.vault.Redacted(ctx, id)
}
