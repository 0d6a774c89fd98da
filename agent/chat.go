package agent

import (
	"context"
	"encoding/json"
	"strings"
	"sync"
	"sync/atomic"

	"belay/agent/internal/backend"
	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/internal/vault"
	"belay/privacy"
)

// Chat is one conversation and its grants. It runs one turn at a time.
type Chat struct {
	agent    *Agent
	busy     sync.Mutex
	parts    []*part
	grants   gate.Grants
	lookedUp []string // tools on offer beyond the working set
	calls    int      // made so far; it numbers their ids
	sent     sentLog
	replies  lazyAuthor
	last     *question // for Retry

	journal  *journal // nil if the chat is not saved
	reading  sync.Mutex
	unread   bool // the saved entries are not in parts yet
	past     []Event
	revision int64                  // of the saved entries, when they were read
	profile  atomic.Pointer[string] // nil for the settings' own

	system    privacy.Clean // if set, it replaces the profile and the chat's rules
	maxTokens int           // of one reply, where a tool asks for fewer than the settings allow
	oneTurn   bool          // no message follows the first
}

// NewChat returns an empty chat with no grants, which is not saved.
func (a *Agent) NewChat() *Chat { return &Chat{agent: a} }

// A part is one message, kept unredacted so that a change of mode, or a secret learned later, can cover it.
type part struct {
	render func(context.Context, *privacy.Redactor) (backend.Message, error)
	opaque *opaque
	calls  []privacy.HeardCall // of a reply

	message    backend.Message
	redactedBy *privacy.Redactor
	explained  vault.Told // by the legend in message; nil until that is added
	noted      bool       // its stand-ins can be restored
}

func (p *part) redacted(ctx context.Context, r *privacy.Redactor) (backend.Message, error) {
	if p.redactedBy != r {
		message, err := p.render(ctx, r)
		if err != nil {
			return message, err
		}
		*p = part{render: p.render, opaque: p.opaque, calls: p.calls, message: message, redactedBy: r}
	}
	return p.message, nil
}

// userPart puts the question last, where a model attends to it best.
func (a *Agent) userPart(text string, attach []int64) *part {
	return &part{render: func(ctx context.Context, r *privacy.Redactor) (backend.Message, error) {
		message := backend.Message{Role: backend.User}
		pieces, err := a.attachedFindings(ctx, text, r)
		if err != nil {
			return message, err
		}
		for _, id := range attach {
			attachment := a.catalogue.Attachment(id)
			shown, err := render(ctx, attachment, r)
			if err != nil {
				return message, err
			}
			pieces = append(pieces, privacy.Fixed("<exchange>\n"), shown, privacy.Fixed("\n</exchange>\n"))
			message.Exchanges = append(message.Exchanges, attachment.Exchanges...)
		}
		message.Text = privacy.Join(append(pieces, r.Text(text))...)
		return message, nil
	}}
}

// An author is the backend that wrote a reply, and the mode it saw the chat in.
type author struct {
	backend.Info
	backend string
	mode    privacy.Mode
}

func (c *Chat) replyPart(reply backend.Reply, to parcel, stamp string) *part {
	by := to.by
	heard := c.replyAuthor().Hear(replyOf(reply, by), stamp)
	return &part{opaque: opaqueOf(reply, to), calls: heard.Calls, render: func(_ context.Context, r *privacy.Redactor) (backend.Message, error) {
		message := backend.Message{Role: backend.Assistant, Text: c.echo(heard.Text, by, r)}
		for _, call := range heard.Calls {
			arguments := c.echo(call.Arguments, by, r)
			if !replayable(arguments.String()) {
				arguments = privacy.Fixed("{}")
			}
			id, name := c.echo(call.ID, by, r), tools.Replayable(c.echo(call.Name, by, r))
			message.Calls = append(message.Calls, backend.PastCall{ID: id, Name: name, Arguments: arguments})
		}
		return message, nil
	}}
}

// replayable matters because servers refuse a whole chat, for good, over one
// earlier call whose arguments are not a JSON object.
func replayable(arguments string) bool {
	return len(arguments) <= tools.MaxArguments && strings.HasPrefix(strings.TrimSpace(arguments), "{") && json.Valid([]byte(arguments))
}

func (c *Chat) resultPart(call privacy.HeardCall, by author, output tools.Output) *part {
	return &part{render: func(ctx context.Context, r *privacy.Redactor) (backend.Message, error) {
		text, err := render(ctx, output, r)
		if text.String() == "" {
			text = privacy.Fixed("(empty)") // servers refuse a result with no content
		}
		id, name := c.echo(call.ID, by, r), tools.Replayable(c.echo(call.Name, by, r))
		return backend.Message{Role: backend.Result, CallID: id, CallName: name, Text: text, Exchanges: output.Exchanges}, err
	}}
}
