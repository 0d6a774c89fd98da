// Package rules is the backend with no model. It answers from the local checks
// and proposes tool calls, which pass the gate like any model's. It implements
// backend.Backend but stands outside that tree, because it reads the store. Start at [Backend.Stream].
package rules

import (
	"context"

	"belay/agent/internal/backend"
	"belay/internal/engagement"
	"belay/internal/scope"
	"belay/internal/store"
	"belay/internal/users"
	"belay/internal/vault"
)

// The tools that the rules call.
const (
	readTool   = "exchange_get"
	sendTool   = "http1_request"
	checkTool  = "active_check"
	accessTool = "access_test"
)

// Switches says what stands between a call and the target, apart from the scope.
type Switches struct {
	ToolsOff bool
	Unsafe   bool
	CanSend  bool // through Burp, or directly
}

// Backend is the rules backend. It keeps no state: like a model, it reads the chat to see what it has done so far.
type Backend struct {
	store    *store.Store
	scope    scope.Current
	vault    *vault.Vault
	users    *users.Directory
	switches func() Switches
}

// New returns the rules for one engagement.
func New(e *engagement.Engagement, switches func() Switches) *Backend {
	return &Backend{store: e.Store, scope: e.Scope, vault: e.Vault, users: e.Users, switches: switches}
}

// Encode returns nil: the rules send nothing anywhere.
func (*Backend) Encode(backend.Request) []byte { return nil }

// Info describes the backend.
func (*Backend) Info() backend.Info { return backend.Info{Local: true, NoModel: true} }

// Stream answers the last message.
func (b *Backend) Stream(ctx context.Context, request backend.Request, emit func(backend.Delta)) (backend.Reply, error) {
	r, err := b.newResponder(ctx, request)
	if err != nil {
		return backend.Reply{}, err
	}
	answer := r.answerQuestion
	if request.AfterResults() {
		answer = r.answerResult
	}
	reply, err := answer(ctx)
	if err != nil {
		return backend.Reply{}, err
	}
	emit(backend.Delta{Text: reply.Text})
	return reply, nil
}

// A responder makes one reply.
type responder struct {
	*Backend
	request backend.Request
	inScope store.Query
	out     formatter
}

func (b *Backend) newResponder(ctx context.Context, request backend.Request) (responder, error) {
	current, err := b.scope(ctx)
	if err != nil {
		return responder{}, err
	}
	out, err := b.newFormatter(ctx)
	return responder{Backend: b, request: request, inScope: store.Query{Scope: current, HideOutOfScope: true}, out: out}, err
}

func (r responder) lastMessage() backend.Message {
	return r.request.Messages[len(r.request.Messages)-1]
}

// after puts a paragraph before a reply's text.
func after(paragraph string, reply backend.Reply) backend.Reply {
	if reply.Text != "" {
		paragraph += "\n\n"
	}
	reply.Text = paragraph + reply.Text
	return reply
}
