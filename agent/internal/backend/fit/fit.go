// Package fit makes a chat fit a model's context. It counts bytes, and learns
// from the server's own counts how many make a token. [Gauge.Room] gives the
// bytes that a request may have, and [Shorten] cuts texts that are too long for it.
package fit

import (
	"cmp"
	"math"
	"sync"

	"belay/agent/internal/backend"
)

const (
	// usualBytesPerToken is for traffic, which is denser than prose with its four bytes to a token.
	usualBytesPerToken = 3
	perMessage         = 24   // bytes of a template's markup
	perTool            = 70   // bytes around a tool's name, description and schema
	maxReserve         = 4096 // tokens kept free for the reply
)

// Size returns about how many bytes of a request a model reads.
func Size(request backend.Request) int {
	size := len(request.System.String())
	for _, tool := range request.Tools {
		size += perTool + len(tool.Name.String()) + len(tool.Description.String()) + len(tool.Schema.JSON().String())
	}
	for _, m := range request.Messages {
		size += SizeOf(m)
	}
	return size
}

// SizeOf is Size for one message.
func SizeOf(m backend.Message) int {
	size := perMessage + len(m.Text.String())
	for _, call := range m.Calls {
		size += perMessage + len(call.Name.String()) + len(call.Arguments.String())
	}
	return size
}

// A Gauge converts between bytes and tokens for one model, and learns how large a request the model accepts. Its
// zero value is ready, and it is safe for concurrent use.
type Gauge struct {
	mu            sync.Mutex
	bytesPerToken float64
	ceiling       int // in bytes; set after the server refused a request as too long
}

func (g *Gauge) rate() float64 { return cmp.Or(g.bytesPerToken, usualBytesPerToken) }

// Tokens estimates the number of tokens in size bytes.
func (g *Gauge) Tokens(size int) int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return int(math.Ceil(float64(size) / g.rate()))
}

// Calibrate corrects the estimates with the server's count of tokens for a request of size bytes.
func (g *Gauge) Calibrate(size, tokens int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if tokens > 0 {
		g.bytesPerToken = min(max(float64(size)/float64(tokens), 0.8), usualBytesPerToken+0.5)
	}
}

// RecordOverflow records that the server found a request of size bytes too long, so that Room allows less.
func (g *Gauge) RecordOverflow(size int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.ceiling = size * 2 / 3
}

// ClearOverflow removes the limit that RecordOverflow has set.
func (g *Gauge) ClearOverflow() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.ceiling = 0
}

// Context returns the model's context in tokens: the stated one, or less if the server has refused a request as too long.
// It is 0 if it is unknown.
func (g *Gauge) Context(stated int) int {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.ceiling == 0 {
		return stated
	}
	learned := g.ceiling / usualBytesPerToken * 4 / 3 // with the quarter for the reply
	return min(learned, cmp.Or(stated, learned))
}

// Room returns how many bytes a request may have. context is the model's context in tokens, or 0 if that is unknown.
func (g *Gauge) Room(context, maxReply int) int {
	g.mu.Lock()
	defer g.mu.Unlock()
	room := math.MaxInt
	if context > 0 {
		room = int(float64(context-min(context/4, max(maxReply, maxReserve))) * g.rate())
	}
	if g.ceiling > 0 {
		room = min(room, g.ceiling)
	}
	return room
}
