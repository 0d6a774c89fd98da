package mcpclient

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"belay/internal/wait"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// These limits stop a server that pages for ever.
const (
	maxTools = 1000
	maxPages = 100
)

// Tool is a tool as its server describes it. None of it can be trusted.
type Tool struct {
	Name, Description string
	Schema            json.RawMessage // of its arguments
}

// A toolCache holds a connection's tools. It is valid while the count of announced changes stays the same.
type toolCache struct {
	tools   []Tool
	changes int64
}

// Tools returns the first 1,000 tools of the connection that calls use. It asks
// once per connection, and again after the server has announced a change.
func (c *Client) Tools(ctx context.Context) ([]Tool, error) {
	tools, _, err := c.listTools(ctx)
	return tools, err
}

// listTools also returns the connection that it used, or nil if there was none.
func (c *Client) listTools(ctx context.Context) (tools []Tool, used *connection, err error) {
	err = c.query(ctx, func(ctx context.Context, conn *connection) error {
		used = conn
		changes := conn.changes.Load()
		if known := conn.toolCache.Load(); known != nil && known.changes == changes {
			tools = known.tools
			return nil
		}
		tools, err = conn.list(ctx, c.options.MaxMessage)
		if err == nil {
			conn.toolCache.Store(&toolCache{tools, changes})
		}
		return err
	})
	return slices.Clone(tools), used, err
}

func (conn *connection) list(ctx context.Context, bytesLeft int) (tools []Tool, err error) {
	var cursor string
	for range maxPages {
		page, err := cancellable(ctx, conn.session.ListTools, &mcp.ListToolsParams{Cursor: cursor})
		if err != nil {
			return nil, err
		}
		for _, t := range page.Tools {
			schema, _ := json.Marshal(t.InputSchema) // The value was decoded from JSON, so it encodes.
			tools = append(tools, Tool{Name: t.Name, Description: t.Description, Schema: schema})
			bytesLeft -= len(t.Name) + len(t.Description) + len(schema)
		}
		cursor = page.NextCursor
		if cursor == "" || len(tools) >= maxTools || bytesLeft <= 0 {
			break
		}
	}
	return tools[:min(len(tools), maxTools)], nil
}

// Ping returns nil if the server answers.
func (c *Client) Ping(ctx context.Context) error {
	return c.query(ctx, func(ctx context.Context, conn *connection) error {
		err := conn.session.Ping(ctx, nil)
		if _, refused := refusalIn(err); refused {
			return nil // A refusal is an answer too.
		}
		return err
	})
}

// query runs a request that changes nothing, so it may be repeated on a new connection.
// An error wraps ErrNotSent, unless the server itself refused.
func (c *Client) query(ctx context.Context, request func(context.Context, *connection) error) error {
	ctx, cancel := wait.While(ctx, c.lifetime)
	defer cancel()
	for redialled := false; ; redialled = true {
		conn, err := c.connection(ctx)
		if err != nil {
			return fmt.Errorf("%w: %w", ErrNotSent, err)
		}
		var d delivery
		err = request(d.watch(ctx), conn)
		if _, refused := refusalIn(err); err == nil || refused && !d.rejected.Load() {
			return err
		}
		if ctx.Err() == nil {
			conn.disconnect()
		}
		if redialled || ctx.Err() != nil {
			return fmt.Errorf("%w: %w", ErrNotSent, err)
		}
	}
}
