package mcpclient

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A server could page for ever.
const (
	maxTools = 1000
	maxPages = 100
)

// Tool is a tool as its server describes it. None of it can be trusted.
type Tool struct {
	Name, Description string
	Schema            json.RawMessage // of its arguments
}

// A listing is a connection's tools after so many changes.
type listing struct {
	tools   []Tool
	changes int64
}

// Tools returns the first 1,000 tools of the connection that calls use. It asks
// once per connection, and again after the server has announced a change.
func (c *Client) Tools(ctx context.Context) ([]Tool, error) {
	tools, _, err := c.listed(ctx)
	return tools, err
}

func (c *Client) listed(ctx context.Context) (tools []Tool, on *connection, err error) {
	err = c.ask(ctx, func(ctx context.Context, conn *connection) error {
		on = conn
		changes := conn.changes.Load()
		if known := conn.listing.Load(); known != nil && known.changes == changes {
			tools = known.tools
			return nil
		}
		if tools, err = conn.list(ctx, c.options.MaxMessage); err == nil {
			conn.listing.Store(&listing{tools, changes})
		}
		return err
	})
	return slices.Clone(tools), on, err
}

func (conn *connection) list(ctx context.Context, room int) (tools []Tool, err error) {
	var cursor string
	for range maxPages {
		page, err := unblocked(ctx, conn.session.ListTools, &mcp.ListToolsParams{Cursor: cursor})
		if err != nil {
			return nil, err
		}
		for _, t := range page.Tools {
			schema, _ := json.Marshal(t.InputSchema) // it came as JSON
			tools, room = append(tools, Tool{t.Name, t.Description, schema}), room-len(t.Name)-len(t.Description)-len(schema)
		}
		if cursor = page.NextCursor; cursor == "" || len(tools) >= maxTools || room <= 0 {
			break
		}
	}
	return tools[:min(len(tools), maxTools)], nil
}

// Ping says whether the server answers.
func (c *Client) Ping(ctx context.Context) error {
	return c.ask(ctx, func(ctx context.Context, conn *connection) error {
		err := conn.session.Ping(ctx, nil)
		if _, refused := refusalIn(err); refused {
			return nil // that is an answer too
		}
		return err
	})
}

// ask runs a request that changes nothing, so it may be repeated on a new connection.
// An error wraps ErrNotSent, unless the server itself refused.
func (c *Client) ask(ctx context.Context, request func(context.Context, *connection) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.open, cancel)()
	for redialled := false; ; redialled = true {
		conn, err := c.connection(ctx)
		if err != nil {
			return fmt.Errorf("%w: %w", ErrNotSent, err)
		}
		var d delivery
		err = request(d.watch(ctx), conn)
		if _, refused := refusalIn(err); err == nil || refused && !d.turnedAway.Load() {
			return err
		}
		if ctx.Err() == nil {
			conn.hangUp()
		}
		if redialled || ctx.Err() != nil {
			return fmt.Errorf("%w: %w", ErrNotSent, err)
		}
	}
}
