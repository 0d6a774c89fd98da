// Package backend says what answers a chat. Each kind has a file in a folder
// below this one, and a line in kinds.
package backend

import (
	"context"
	"encoding/json"

	"belay/privacy"
)

// MaxReply is the limit for one reply: its text, reasoning and calls together.
const MaxReply = 8 << 20

// Backend streams replies. It is safe for concurrent use, and never retries.
type Backend interface {
	Info() Info
	// Encode returns the exact bytes that Stream sends for a request, or nil if it sends none.
	Encode(request Request) []byte
	// Stream passes on each piece of text as it arrives. With an error, the
	// reply holds the text so far and no calls. It ends soon after ctx does.
	Stream(ctx context.Context, request Request, emit func(Delta)) (Reply, error)
}

// A Server is a backend that can be asked about itself, never by a paid request.
type Server interface {
	// Health returns nil if the server is ready for a chat.
	Health(ctx context.Context) error
	// Models returns the names that model can be set to.
	Models(ctx context.Context) ([]string, error)
	// Describe returns what the server says of the model. What it does not say stays zero.
	Describe(ctx context.Context) Facts
}

// Facts are what a server says of its model.
type Facts struct {
	Context int  // tokens, for the request and the reply together
	NoTools bool // it has no native tool calls
	Remote  bool // it forwards the chat to another machine
}

// Info describes a backend.
type Info struct {
	Model string
	Local bool // data stays on this machine
	// NoModel marks the built-in rules. They read the store, so what they
	// write is redacted like any other traffic.
	NoModel bool
}

// Request is everything that a backend is told. Every text in it is Clean.
type Request struct {
	System   privacy.Clean
	Messages []Message
	Tools    []Tool
	// Context is the size in tokens that the request was fitted to, for a server that must be told.
	Context int
	// Deterministic asks for temperature 0, where the service allows it.
	Deterministic bool
	// MaxTokens, if set, lowers the settings' limit for this reply.
	MaxTokens int
	// OneShot says that no later request will start as this one does, so writing it to a provider's cache would only cost more.
	OneShot bool
	// Demands are those that the server has made in refusing an earlier request.
	Demands Demands
	// Unoffered, if set, finds the tools that exist but are not in Tools. It is for reading the reply, and is not sent.
	Unoffered func(name string) (privacy.Schema, bool)
}

// Demands say what a server wants with earlier replies. A reply that lacks it gets a placeholder.
type Demands struct {
	Reasoning bool // with each reply, as DeepSeek does
	Signature bool // with each reply's calls, as Gemini does
}

// Limit returns the most tokens for the reply, given those of the settings. Zero is no limit.
func (r Request) Limit(settings int) int {
	if r.MaxTokens > 0 && (settings == 0 || r.MaxTokens < settings) {
		return r.MaxTokens
	}
	return settings
}

// SchemaOf returns the schema of a tool, on offer or not, and whether there is such a tool.
func (r Request) SchemaOf(name string) (privacy.Schema, bool) {
	for _, tool := range r.Tools {
		if tool.Name.String() == name {
			return tool.Schema, true
		}
	}
	if r.Unoffered == nil {
		return privacy.Schema{}, false
	}
	return r.Unoffered(name)
}

// AfterResults reports whether the request goes on with a turn, bringing the results of calls.
func (r Request) AfterResults() bool {
	return len(r.Messages) > 0 && r.Messages[len(r.Messages)-1].Role == Result
}

// Role says who a message is from.
type Role string

// The roles.
const (
	User      Role = "user"
	Assistant Role = "assistant"
	Result    Role = "tool"
)

// Message is one earlier part of the chat.
type Message struct {
	Role      Role
	Text      privacy.Clean
	Calls     []PastCall    // of an assistant; each has a result after it
	CallID    privacy.Clean // of a result
	CallName  privacy.Clean // of a result
	Exchanges []int64       // those that Text shows
	// Opaque is the reply's own Opaque or, once that must be dropped, its Fallback.
	// It is set only for the backend and model that made the reply.
	Opaque json.RawMessage
}

// PastCall is a call that the backend made earlier. Its arguments are a JSON object.
type PastCall struct{ ID, Name, Arguments privacy.Clean }

// Tool is a tool on offer.
type Tool struct {
	Name, Description privacy.Clean
	Schema            privacy.Schema
}

// Delta is a piece of a reply.
type Delta struct {
	Text      string
	Reasoning bool
	// Restart makes the text so far void, as the backend starts the reply again.
	// With Reasoning, that text has turned out to be reasoning, and Text repeats it.
	Restart bool
	// Tentative marks text that may yet turn out to be reasoning.
	Tentative bool
}

// Reply is a whole reply.
type Reply struct {
	Text  string
	Calls []Call
	Usage Usage
	// Opaque is what the provider wants back with this reply, such as signed reasoning. Only the kind reads it.
	Opaque json.RawMessage
	// Bound says that the provider refuses Opaque after any change to the request before it, even to its list of tools.
	Bound bool
	// Fallback goes back when Opaque must not. It holds nothing that the model saw or wrote.
	Fallback json.RawMessage
}

// Usage counts tokens. Both are zero if the backend does not say.
type Usage struct{ Input, Output int }

// Call is a tool call as the backend wrote it. Nothing in it has been checked.
type Call struct{ ID, Name, Arguments string }
