package activity

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Kind sorts records.
type Kind string

// The kinds.
const (
	Prompt  Kind = "PROMPT"
	Reply   Kind = "REPLY"
	Retry   Kind = "RETRY"
	Error   Kind = "ERROR"
	Tool    Kind = "TOOL" // a call has ended, or an external server has changed
	Backend Kind = "BACKEND"
	Server  Kind = "SERVER"
	Answer  Kind = "ANSWER" // to a card that is not about a call

	// These are for the audit log alone. The screen has them in a call's one line, or has no use for them.
	Start    Kind = "START"    // the first record of a launch
	Decision Kind = "DECISION" // a call is about to run
	Send     Kind = "SEND"     // a request has left, or may have
	Torn     Kind = "TORN"     // the start of a line, left by a crash, was removed
)

// A Record is one thing that happened. Its JSON is part of the audit log's format.
type Record struct {
	Time    time.Time `json:"time"`
	Kind    Kind      `json:"kind"`
	Session string    `json:"session,omitempty"`
	Trace   string    `json:"trace,omitempty"`  // of its turn or call
	Chat    int64     `json:"chat,omitempty"`   // if that is a saved one
	Client  string    `json:"client,omitempty"` // what an MCP client calls itself

	Backend string `json:"backend,omitempty"`
	Model   string `json:"model,omitempty"`
	Where   string `json:"where,omitempty"` // the backend is: local, remote or built-in
	Mode    string `json:"mode,omitempty"`

	Tool     string    `json:"tool,omitempty"`
	Status   string    `json:"status,omitempty"`
	Policy   string    `json:"policy,omitempty"`
	Tier     string    `json:"tier,omitempty"`
	Decision string    `json:"decision,omitempty"`
	Edited   bool      `json:"edited,omitempty"` // the tester changed the request on its card
	Requests []Request `json:"requests,omitempty"`

	Exchanges    []int64 `json:"exchanges,omitempty"` // that a prompt or a result shows
	Bytes        int     `json:"bytes,omitempty"`
	InputTokens  int     `json:"input_tokens,omitempty"`
	OutputTokens int     `json:"output_tokens,omitempty"`
	Calls        int     `json:"calls,omitempty"`
	Millis       *int64  `json:"duration_ms,omitempty"`

	Hash          string `json:"sha256,omitempty"`
	ArgumentsHash string `json:"arguments_sha256,omitempty"`
	ResultHash    string `json:"result_sha256,omitempty"`

	Text string `json:"text,omitempty"` // belay's own message

	// The bodies, which only a verbose audit log keeps.
	Body      string `json:"body,omitempty"`
	Arguments string `json:"arguments,omitempty"`
}

// A Request is one that a call sends or stages.
type Request struct {
	Method   string `json:"method,omitempty"`
	To       string `json:"to"`
	Bytes    int    `json:"bytes"`
	Hash     string `json:"sha256"` // with markers for its secrets, which a hash would let anyone guess at
	Exchange int64  `json:"exchange,omitempty"`
	Response int    `json:"response,omitempty"` // its status code
}

// Hash returns the SHA-256 of a text, in hex.
func Hash(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// Since returns a value for Millis.
func Since(started time.Time) *int64 { return new(time.Since(started).Milliseconds()) }

// Redacted returns the record with redact applied to all text that belay did not choose.
func (r Record) Redacted(redact func(string) string) Record {
	texts := []*string{&r.Client, &r.Tool, &r.Text, &r.Body, &r.Arguments}
	r.Requests = slices.Clone(r.Requests)
	for i := range r.Requests {
		texts = append(texts, &r.Requests[i].Method, &r.Requests[i].To)
	}
	for _, text := range texts {
		if *text != "" {
			*text = redact(*text)
		}
	}
	return r
}

// Summary returns the record's facts as one line of untrusted text, without its ids and bodies.
func (r Record) Summary() string {
	var words []string
	say := func(given bool, format string, args ...any) {
		if given {
			words = append(words, fmt.Sprintf(format, args...))
		}
	}
	say(r.Kind == Prompt, "backend=%s model=%q mode=%s", r.Backend, r.Model, r.Mode)
	say(r.Kind == Reply, "tokens=%d+%d calls=%d", r.InputTokens, r.OutputTokens, r.Calls)
	say(r.Tool != "", "tool=%s", r.Tool)
	say(r.Status != "", "status=%s", r.Status)
	say(r.Policy != "", "policy=%s tier=%s", r.Policy, r.Tier)
	say(r.Decision != "", "decision=%s", r.Decision)
	say(r.Bytes > 0 && r.Kind != Tool, "bytes=%d", r.Bytes)
	if r.Millis != nil {
		say(true, "duration=%v", time.Duration(*r.Millis)*time.Millisecond)
	}
	say(r.Hash != "", "sha256=%s", r.Hash)
	say(r.ArgumentsHash != "", "arguments=%s", r.ArgumentsHash)
	say(r.ResultHash != "", "result=%s", r.ResultHash)
	say(r.Edited, "edited")
	say(len(r.Requests) > 1, "requests=%d", len(r.Requests))
	if len(r.Requests) > 0 {
		first := r.Requests[0]
		say(true, "method=%q to=%s", first.Method, first.To)
		say(first.Exchange != 0, "exchange=#%d response=%d", first.Exchange, first.Response)
	}
	say(r.Client != "", "client=%+q", r.Client)
	say(r.Text != "", "%s", r.Text)
	return strings.Join(words, " ")
}
