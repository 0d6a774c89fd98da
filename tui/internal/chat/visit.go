package chat

import (
	"context"

	"belay/agent/events"
	"belay/internal/sitemap"
	"belay/tui/internal/ui"
)

// Visit starts a turn that puts a request for an endpoint of the map on a card.
func (c *Chat) Visit(s ui.State, endpoint ui.VisitEndpoint) (ui.Intent, error) {
	if err := whyNoTurn(s); err != nil {
		return nil, err
	}
	conversation := c.conversation
	return c.start("", func(ctx context.Context, emit func(events.Event)) error {
		return conversation.Visit(ctx, sitemap.Key(endpoint), emit)
	}), nil
}
