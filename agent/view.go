package agent

import (
	"context"

	"belay/agent/internal/mention"
	"belay/internal/engagement"
	"belay/internal/readable"
)

// Views gives the tester the views of exchanges that a model gets. It needs no agent, and changes nothing.
type Views struct{ Engagement *engagement.Engagement }

// View returns the view of an exchange in the current mode. With no arguments, it is that of an attachment.
func (v Views) View(ctx context.Context, id int64, arguments readable.Arguments) (string, error) {
	e := v.Engagement
	r, err := e.Vault.Redactor(ctx)
	if err != nil {
		return "", err
	}
	mentions := mention.Mentions{Store: e.Store, Scope: e.Scope}
	view, err := mentions.View(id, arguments).Render(ctx, r)
	return view.String(), err
}
