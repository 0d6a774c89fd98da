// Package fit makes a chat fit a model's context. It counts bytes, and learns
// from the server's own counts how many make a token. [Gauge.Room] gives the
// bytes that a request may have, [Surplus] the turns that must go, and [Shorten] cuts the rest.
package fit

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sync"

	"belay/agent/internal/backend"
	"belay/privacy"
)

const (
	// usualBytesPerToken is for traffic, which is denser than prose with its four bytes to a token.
	usualBytesPerToken = 3
	perMessage         = 24   // bytes of a template's markup
	perTool            = 250  // bytes of a schema
	shortestCut        = 600  // bytes below which no text is cut
	maxReserve         = 4096 // tokens kept free for the reply
)

// Size returns about how many bytes of a request a model reads.
func Size(request backend.Request) int {
	size := len(request.System.String())
	for _, tool := range request.Tools {
		size += perTool + len(tool.Description.String())
	}
	return size + sizeOfAll(request.Messages)
}

func sizeOfAll(messages []backend.Message) (size int) {
	for _, m := range messages {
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

// LeftOut says what did not fit.
type LeftOut struct {
	Turns int // dropped from the start
	Bytes int // cut out of the rest
}

func (l LeftOut) String() string {
	turns := fmt.Sprintf("the first %d turns", l.Turns)
	bytes := fmt.Sprintf("%d bytes of this turn's attachments and results", l.Bytes)
	if l.Turns == 1 {
		turns = "the first turn"
	}
	switch {
	case l.Turns == 0:
		return bytes
	case l.Bytes == 0:
		return turns
	}
	return turns + " and " + bytes
}

// Surplus returns how many messages must go for the rest to fit in room bytes. Whole turns go,
// oldest first. The last turn always stays, even if it does not fit.
func Surplus(room int, messages []backend.Message) (surplus int) {
	over := sizeOfAll(messages) - room
	for i, m := range messages {
		if m.Role == backend.User {
			surplus = i
			if over <= 0 {
				break
			}
		}
		over -= SizeOf(m)
	}
	return surplus
}

// Shorten cuts the middle out of every text above one length, which is the greatest length
// at which the messages fit in room bytes. It returns them, and how many bytes it cut.
func Shorten(room int, messages []backend.Message) (shortened []backend.Message, freed int) {
	over := sizeOfAll(messages) - room
	if over <= 0 {
		return messages, 0
	}
	gap := privacy.Fixed("\n[… left out to fit the context …]\n")
	excess := func(m backend.Message, limit int) int {
		if m.Role == backend.Assistant {
			return 0
		}
		return max(0, len(m.Text.String())-limit-len(gap.String()))
	}
	limit := shortestCut
	for step := 1 << 26; step > 0; step /= 2 {
		total := 0
		for _, m := range messages {
			total += excess(m, limit+step)
		}
		if total >= over {
			limit += step
		}
	}
	shortened = slices.Clone(messages)
	for i, m := range messages {
		if excess(m, limit) > 0 {
			// The end holds the question, or says how to read on.
			tail := limit / 3
			shortened[i].Text = privacy.Join(m.Text.Slice(0, limit-tail), gap, m.Text.Slice(len(m.Text.String())-tail, tail))
			freed += len(m.Text.String()) - limit
		}
	}
	return shortened, freed
}
