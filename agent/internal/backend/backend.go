// Package backend defines what answers a chat: a [Backend] turns a [Request] into a streamed [Reply]. Start at
// Backend.
//
// The packages below this one implement it, and none of them knows the store or Burp:
//
//   - kinds lists every kind that the settings can name.
//   - anthropic, ollama and openai are the kinds for model servers. They share httpapi, payload and markup.
//   - cli has the kinds that run a program, and child starts and stops programs.
//   - burpai is the kind for Burp's AI.
//   - supervisor, fit and textcalls work around any kind: retries and health, the context size, and calls as text.
//   - backendtest has the contract test that every kind must pass.
//
// # Signed reasoning
//
// Some providers give signed or encrypted reasoning with a reply, and want it back. It can hold anything that the model saw,
// so it goes only to the same backend and model, and only while all before it is redacted as it was. After a new secret or a
// change of mode, Gemini gets Google's placeholder for its signature, DeepSeek a blank, OpenAI only each message's phase, and
// Claude nothing. Claude's thinking is bound to the whole request, so it also goes when the tools change or old messages
// shrink. If a server still refuses the data, the request is made again without it.
package backend

import (
	"context"
	"encoding/json"

	"belay/privacy"
)

// MaxReply is the limit in bytes for one reply: its text, reasoning and calls together.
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

// A Server is a backend that can be asked about itself. None of its methods makes a paid request.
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
	// OneShot says that no later request will begin as this one does, so writing it to a provider's cache would only
	// cost more.
	OneShot bool
	// Demands holds what the server has asked for when it refused an earlier request.
	Demands Demands
	// Unoffered, if set, finds the schema of a tool that exists but is not in Tools. It helps to read the reply, and
	// is not sent.
	Unoffered func(name string) (privacy.Schema, bool)
}

// Demands say what a server wants with earlier replies. A reply that lacks it gets a placeholder.
type Demands struct {
	Reasoning bool // reasoning with each reply, as DeepSeek does
	Signature bool // a signature with each reply's calls, as Gemini does
}

// Limit returns the most tokens that the reply may have, given the limit in the settings. Zero means no limit.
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

// AfterResults reports whether the request ends with the results of calls, and so continues a turn.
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
	Calls     []PastCall    // the calls of an Assistant message; each is followed by a Result
	CallID    privacy.Clean // the id of the call that a Result answers
	CallName  privacy.Clean // the name of that call's tool
	Exchanges []int64       // the ids of the exchanges that Text shows
	// Typed is the part of a User message's Text that the tester wrote, and Attached the exchanges that they attached to it.
	// Only the built-in rules need them apart from the rest.
	Typed    privacy.Clean
	Attached []int64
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
	// Restart withdraws the text so far, because the backend starts the reply again.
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
	// Fallback is sent back in place of Opaque when that must be dropped. It holds nothing that the model saw or wrote.
	Fallback json.RawMessage
}

// Usage counts tokens. Each is zero if the backend does not say.
type Usage struct {
	Input, Output int
	Cached        int // the part of Input that came from the provider's cache
}

// CachedShare returns how much of the input came from the provider's cache, in percent.
func (u Usage) CachedShare() int {
	if u.Input <= 0 {
		return 0
	}
	return min(100, max(0, u.Cached)*100/u.Input)
}

// Call is a tool call as the backend wrote it. Nothing in it has been checked.
type Call struct{ ID, Name, Arguments string }
