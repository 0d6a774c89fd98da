package agent

import (
	"context"
	"slices"
	"sync"
	"time"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/fit"
	"belay/privacy"
)

// keptSent bounds the memory that past requests take.
const keptSent = 100

// Outgoing is a request to the backend, for the tester to look at.
type Outgoing struct {
	Number   int // in its chat, from 1; 0 if it has not left
	Time     time.Time
	Mode     privacy.Mode
	To       Status // of which only the backend, the model and their whereabouts are set
	LeftOut  string // to fit the context
	Messages []Message
	Suspects []privacy.Suspect // that the tripwire will ask about; a request that has left has none

	request backend.Request
	to      backend.Backend
}

// Message is one message of a request.
type Message struct {
	Role string
	Text privacy.Clean
}

// Bytes returns the body of the request exactly as it leaves, or nil if the backend sends nothing anywhere.
func (o Outgoing) Bytes() []byte { return o.to.Encode(o.request) }

func (p parcel) outgoing() Outgoing {
	o := Outgoing{
		Time: time.Now(), Mode: p.by.mode, To: Status{Backend: p.by.backend, Model: p.by.Model, Local: p.by.Local, NoModel: p.by.NoModel},
		request: p.Request, to: p.route,
	}
	if p.leftOut != (fit.LeftOut{}) {
		o.LeftOut = p.leftOut.String()
	}
	for _, message := range p.Messages {
		o.Messages = append(o.Messages, Message{string(message.Role), message.Text})
	}
	return o
}

// Preview returns the request that Turn would start with now. It sends nothing, and waits for a running turn.
func (c *Chat) Preview(ctx context.Context, text string) (Outgoing, error) {
	c.busy.Lock()
	defer c.busy.Unlock()
	if err := c.catchUp(ctx); err != nil {
		return Outgoing{}, err
	}
	c.agent.vault.LearnText(text)
	ids, err := c.agent.mentioned(ctx, text, nil, func(string) {})
	if err != nil {
		return Outgoing{}, err
	}
	p, err := c.pack(ctx, c.agent.link.Load(), append(slices.Clip(c.parts), c.agent.userPart(text, ids)), true)
	o := p.outgoing()
	o.Suspects = c.agent.suspects(textsOf(p.Request)...)
	return o, err
}

// Sent returns the chat's last 100 requests, oldest first.
func (c *Chat) Sent() []Outgoing { return c.sent.all() }

type sentLog struct {
	mu    sync.Mutex
	kept  []Outgoing
	count int
}

func (l *sentLog) all() []Outgoing {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.kept)
}

func (l *sentLog) add(o Outgoing) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.count++
	o.Number = l.count
	l.kept = append(slices.Delete(l.kept, 0, max(0, len(l.kept)+1-keptSent)), o)
}
