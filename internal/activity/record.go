package activity

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Kind says what a record is about.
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
	Answer  Kind = "ANSWER" // the tester answered a card that is not about a call, or one that several sends share

	// These kinds go only to the audit log. The screen's log covers them in the line of their call, or has no use for them.
	Start    Kind = "START"    // the first record of a run
	Decision Kind = "DECISION" // a call is about to run
	Send     Kind = "SEND"     // a request has left, or may have
	Torn     Kind = "TORN"     // an unfinished line, left by a crash, was removed
)

// A Record is one thing that happened. Its JSON is part of the audit log's format.
type Record struct {
	Time    time.Time `json:"time"`
	Kind    Kind      `json:"kind"`
	Session string    `json:"session,omitempty"` // the id of the launch
	Trace   string    `json:"trace,omitempty"`   // the id of the turn or call
	Chat    int64     `json:"chat,omitempty"`    // the chat's id, if it is saved
	Client  string    `json:"client,omitempty"`  // what an MCP client calls itself

	Backend string `json:"backend,omitempty"`
	Model   string `json:"model,omitempty"`
	Where   string `json:"where,omitempty"` // where the backend runs: local, remote or built-in
	Mode    string `json:"mode,omitempty"`

	Tool     string    `json:"tool,omitempty"`
	Status   string    `json:"status,omitempty"`
	Policy   string    `json:"policy,omitempty"` // `allowed`, why it was blocked, or `none` if it failed before the gate
	Tier     string    `json:"tier,omitempty"`
	Decision string    `json:"decision,omitempty"` // such as `approved_once`; `unanswered`; `none` if nobody had to be asked
	Edited   bool      `json:"edited,omitempty"`   // the tester changed the request on its card
	Requests []Request `json:"requests,omitempty"`

	Exchanges    []int64 `json:"exchanges,omitempty"` // those that a prompt or a result shows
	Bytes        int     `json:"bytes,omitempty"`     // of a prompt or a result
	InputTokens  int     `json:"input_tokens,omitempty"`
	OutputTokens int     `json:"output_tokens,omitempty"`
	Calls        int     `json:"calls,omitempty"`
	Millis       *int64  `json:"duration_ms,omitempty"`

	Hash          string `json:"sha256,omitempty"` // of a prompt, or of a reply's text and calls
	ArgumentsHash string `json:"arguments_sha256,omitempty"`
	ResultHash    string `json:"result_sha256,omitempty"`

	Text string `json:"text,omitempty"` // belay's own message

	// The bodies, which only a verbose audit log keeps.
	Body      string `json:"body,omitempty"`      // with `audit.verbose`: a reply, a result, or what a prompt adds
	Arguments string `json:"arguments,omitempty"` // with `audit.verbose`: a call's
}

// A Request describes an HTTP request that a call sends or stages.
type Request struct {
	Method   string `json:"method,omitempty"`
	To       string `json:"to"` // with the real host, in `STRICT` too
	Bytes    int    `json:"bytes"`
	Hash     string `json:"sha256"` // taken with markers in place of secrets, so that it confirms no guess
	Exchange int64  `json:"exchange,omitempty"`
	Response int    `json:"response,omitempty"` // the status code of the response
}

// Hash returns the SHA-256 of a text, in hex.
func Hash(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// Since returns a value for Millis.
func Since(started time.Time) *int64 { return new(time.Since(started).Milliseconds()) }

// Redacted returns the record with redact applied to all text that belay did not write itself.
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
	addIf := func(given bool, format string, args ...any) {
		if given {
			words = append(words, fmt.Sprintf(format, args...))
		}
	}
	addIf(r.Kind == Prompt, "backend=%s model=%q mode=%s", r.Backend, r.Model, r.Mode)
	addIf(r.Kind == Reply, "tokens=%d+%d calls=%d", r.InputTokens, r.OutputTokens, r.Calls)
	addIf(r.Tool != "", "tool=%s", r.Tool)
	addIf(r.Status != "", "status=%s", r.Status)
	addIf(r.Policy != "", "policy=%s tier=%s", r.Policy, r.Tier)
	addIf(r.Decision != "", "decision=%s", r.Decision)
	addIf(r.Bytes > 0 && r.Kind != Tool, "bytes=%d", r.Bytes)
	if r.Millis != nil {
		addIf(true, "duration=%v", time.Duration(*r.Millis)*time.Millisecond)
	}
	addIf(r.Hash != "", "sha256=%s", r.Hash)
	addIf(r.ArgumentsHash != "", "arguments=%s", r.ArgumentsHash)
	addIf(r.ResultHash != "", "result=%s", r.ResultHash)
	addIf(r.Edited, "edited")
	addIf(len(r.Requests) > 1, "requests=%d", len(r.Requests))
	if len(r.Requests) > 0 {
		first := r.Requests[0]
		addIf(true, "method=%q to=%s", first.Method, first.To)
		addIf(first.Exchange != 0, "exchange=#%d response=%d", first.Exchange, first.Response)
	}
	addIf(r.Client != "", "client=%+q", r.Client)
	addIf(r.Text != "", "%s", r.Text)
	return strings.Join(words, " ")
}
