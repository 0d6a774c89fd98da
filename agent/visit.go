package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"belay/agent/events"
	"belay/agent/internal/gate"
	"belay/agent/internal/tools/requests"
	"belay/internal/httpmsg"
	"belay/internal/sitemap"
	"belay/internal/sitemap/propose"
)

// Visit puts a request for an endpoint of the map on a card, and sends it if that is approved. It is made as the user whose
// traffic is nearest. It needs no model; a model gets the result with the next message.
func (c *Chat) Visit(ctx context.Context, key sitemap.Key, emit func(events.Event)) error {
	c.busy.Lock()
	defer c.busy.Unlock()
	if err := c.catchUp(ctx); err != nil {
		return err
	}
	m, err := sitemap.Load(ctx, c.chats.store)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(m.Entries, func(e sitemap.Entry) bool { return e.Key() == key })
	if at < 0 {
		return errors.New("the map has changed; choose the endpoint again")
	}
	proposal, err := propose.Request(ctx, c.chats.store, m, m.Entries[at])
	if err != nil {
		return err
	}
	values := map[string]any{"id": proposal.Base}
	// The address is left out of what counts as typed: it comes from traffic, and only its source shows what in it is secret.
	typed := "from the map"
	if proposal.User != "" {
		typed = "as " + proposal.User + ", " + typed
		values["as"] = fmt.Sprint("#", proposal.Base)
	}
	arguments, _ := json.Marshal(values) // a number and a string
	written := gate.Call{Arguments: string(arguments)}
	written.Proposed = httpmsg.Exchange{Target: proposal.Target, Request: proposal.Request}
	c.forCommand(emit).performForTester(ctx, requests.Replay, typed, written)
	return ctx.Err()
}
