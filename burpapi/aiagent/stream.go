package aiagent

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"belay/burpapi/internal/mcpext"
	"belay/internal/wait"
	"belay/mcpclient"
)

var errStreamTaken = mcpext.AdviceError{Err: errors.New(
	"another MCP client has connected to burp-ai-agent, which answers only its newest; close that client, and belay carries on")}

// A streamWatch notices when another program has opened a newer stream, after which all answers go there.
// It never takes the stream back: when the other client leaves, the server ends belay's session too, and belay reconnects.
type streamWatch struct {
	client  *mcpclient.Client
	timeout time.Duration // for the answer to a ping
	taken   atomic.Bool
}

// ping returns errStreamTaken if the answers go elsewhere.
func (w *streamWatch) ping(ctx context.Context) error {
	for range 2 { // one ping may queue behind a slow tool
		limited, cancel := context.WithTimeout(ctx, w.timeout)
		err := w.client.Ping(limited)
		silent := err != nil && limited.Err() != nil && ctx.Err() == nil
		cancel()
		if err == nil {
			w.taken.Store(false)
		}
		if !silent {
			return err
		}
	}
	w.taken.Store(true)
	return errStreamTaken
}

// untilTaken returns a context that ends once no answer can come.
func (w *streamWatch) untilTaken(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		for wait.For(ctx, w.timeout) == nil {
			if err := w.ping(ctx); errors.Is(err, errStreamTaken) {
				cancel(err)
			}
		}
	}()
	return ctx, func() { cancel(nil) }
}
