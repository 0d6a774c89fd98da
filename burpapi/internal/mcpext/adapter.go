// Package mcpext talks to the extensions that put an MCP server inside Burp, and holds what they have in common: the
// connection, the form of a list's items, and the arguments that carry a request. What differs is behind [Adapter].
// Start with [New].
package mcpext

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"belay/burpapi"
	"belay/burpapi/internal/align"
	"belay/internal/httpmsg"
	"belay/mcpclient"
)

// A Server is the MCP server that a new connection has reached.
type Server struct {
	Client  *mcpclient.Client
	Address string          // host and port, for messages
	Name    string          // as the server gives it; neither its path nor its version tells the extensions apart
	Tools   map[string]bool // by the server's own names
}

// A Detector returns an adapter for one connection if the server is its extension, and otherwise nil.
type Detector func(context.Context, Server) Adapter

// A Call runs one tool, and turns a broken connection into an error for the tester.
type Call func(ctx context.Context, tool string, arguments map[string]any) (string, error)

// Traits are the facts about an extension that need no code.
type Traits struct {
	burpapi.Extension                   // its name and its advice
	Order             align.Order       // of the HTTP history
	DialogHints       map[string]string // by tool; see burpapi.Source
	PositionsTool     string            // takes Intruder's positions apart from the request, as insertionPoints; may be empty
}

// An Adapter holds the quirks of one extension, and what one connection has learned about it.
// It must be safe for concurrent use. Its methods take belay's names for tools and their arguments.
type Adapter interface {
	Traits() Traits
	// Lacks says why the extension cannot run a tool.
	Lacks(tool string) error
	// Ready says why no answer could come now. With acting, the next call may change something, so a check is worth its cost.
	Ready(ctx context.Context, acting bool) error
	// Call runs a tool once. It returns the errors of mcpclient as they are, and a refusal as an error.
	Call(ctx context.Context, tool string, arguments map[string]any) (string, error)

	// Page returns up to count items of a list from offset on, each as its JSON. An item that was cut ends with CutMark.
	Page(ctx context.Context, read Call, tool string, offset, count int) (items []string, more bool, err error)
	// Row reads an item of the HTTP history.
	Row(item string) align.Row
	// Altered reports whether the extension has redacted a message, or cut it in a way of its own.
	Altered(message []byte) bool
	// RepairJSON undoes what the extension has broken in an answer that should be JSON.
	RepairJSON(text string) string

	// Normalize returns a request, whose head has CRLF line ends already, in a form that the tool leaves unchanged.
	Normalize(tool burpapi.Tool, request Request) (Request, error)
	// CheckTarget refuses a target that the extension might exchange for another.
	CheckTarget(target httpmsg.Target) error
	// Send runs send, which has Burp send request and returns its answer, and reads the response from that answer.
	Send(target httpmsg.Target, request []byte, send func() (string, error)) (burpapi.Response, error)
	// CollaboratorPayload reads the answer of collaborator_generate. The Host is empty if there is no payload in it.
	CollaboratorPayload(answer string) burpapi.CollaboratorPayload
	// CollaboratorInteractions is that of burpapi.Controls, but returns "" if there are none.
	CollaboratorInteractions(ctx context.Context, act Call, poll burpapi.CollaboratorPoll) (string, error)
	// Analyze is that of burpapi.AI.
	Analyze(ctx context.Context, act Call, text string, maxTokens int) (string, error)
}

// ErrOldVersion says why an extension lacks a tool that its newest version has.
var ErrOldVersion = errors.New("this version of the extension does not offer the tool; the tester can update it in Burp")

// An Exception was thrown in Burp. Its Text is kept out of the error's message, since it may quote the arguments.
type Exception struct{ Text string }

func (Exception) Error() string {
	return "Burp reported an error; the extension's output in Burp has the details"
}

// An AdviceError says why Burp cannot be reached, and names its own fix.
type AdviceError struct{ Err error }

func (e AdviceError) Error() string { return e.Err.Error() }

// Denied returns the error for a call that Burp refused before it did anything.
func Denied(why string) error {
	return fmt.Errorf("%w, so nothing was sent: %s", burpapi.ErrDenied, why)
}

// Answer returns the text of a result, unless it is one of the failures that the extensions word alike.
// ownName is the extension's name for the tool.
func Answer(tool, ownName string, result mcpclient.Result) (string, error) {
	const noEditor = "<No active editor>"
	text := result.Text
	switch {
	case result.IsError && (text == "Tool not found: "+ownName || text == "Tool "+ownName+" not found"):
		return "", errors.New("the extension in Burp has just changed, so nothing was sent; try again")
	case result.IsError:
		return "", Exception{text}
	case tool == "editor_get" && text == noEditor, tool == "editor_set" && strings.HasPrefix(text, noEditor):
		return "", errors.New("no message editor has the focus in Burp; the tester can click into one")
	case tool == "editor_set" && strings.HasPrefix(text, "<Current editor is not editable>"):
		return "", errors.New("the editor that has the focus in Burp is read-only; the tester can click into another")
	case strings.HasSuffix(tool, "_options_get") && strings.HasPrefix(text, `{"error":"failed to parse config json"}`):
		return "", errors.New("the extension could not read Burp's settings; its output in Burp has the details")
	}
	return text, nil
}

// WithTabName adds the argument tabName to those of a Repeater or Intruder tool. It is optional, but must be present.
func WithTabName(tool string, arguments map[string]any) {
	opensTab := strings.Contains(tool, "repeater") || strings.HasPrefix(tool, "intruder")
	if name := arguments["tabName"]; opensTab && (name == nil || name == "") {
		arguments["tabName"] = nil
	}
}
