package burpapi

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"belay/internal/httpmsg"
	"belay/internal/lazyregexp"
)

// Actions are the ways to make Burp do something. No action is ever retried, since Burp ignores a cancel.
type Actions struct {
	Sender   Sender
	Controls Controls
	AI       AI
}

// A Sender sends requests to their targets, through Burp unless its Route says otherwise.
type Sender interface {
	// Route describes the way that requests take.
	Route() Route
	// Lacks says why a sending tool cannot run now. It never waits.
	Lacks(tool string) error
	// Normalize returns request in the form in which it would leave, or says why it cannot reach target unchanged.
	// Any rewriting must happen before the tester approves the bytes, not after. Normalizing twice changes nothing.
	Normalize(ctx context.Context, target httpmsg.Target, request []byte) ([]byte, error)
	// Send sends a normalized request, once. After any error but ErrOutcomeUnknown and ErrNoResponse, nothing has left.
	// HTTP/2 in the request line asks for that protocol. Unless the route keeps the protocol, any other request may leave
	// as HTTP/2 too; see Upgraded.
	Send(ctx context.Context, target httpmsg.Target, request []byte) (Response, error)
}

// A Route describes the way that a sender's requests take.
type Route struct {
	InHistory     bool   // they show up in Burp's HTTP history
	KeepsProtocol bool   // they leave in the protocol that their first line names
	SlowHint      string // what to tell the tester while a request takes long

	Direct     bool     // they go straight to their targets, and Burp does not see them
	Unverified []string // the hosts, in lower case, whose certificates a direct sender does not check
}

// SkipsCertificate reports whether a request to target goes over TLS with no check of who answers.
func (r Route) SkipsCertificate(target httpmsg.Target) bool {
	return target.TLS && slices.Contains(r.Unverified, strings.TrimSuffix(strings.ToLower(target.Host), "."))
}

// A Response is what a sender got back.
type Response struct {
	Bytes []byte
	Loss  string // says why Bytes is not all that the target sent; empty if it is
	// Request is the request as it left, if the sender knows that Burp changed it.
	Request []byte
}

// IsHTTP2 reports whether the first line of a request names HTTP/2.
func IsHTTP2(request httpmsg.Message) bool {
	return strings.HasPrefix(strings.ToUpper(request.Version()), "HTTP/2")
}

// MayUpgrade reports whether Burp may send a request as HTTP/2 though its line says otherwise. Burp does so where TLS offers it.
func MayUpgrade(target httpmsg.Target, request []byte) bool {
	return target.TLS && !IsHTTP2(httpmsg.Parse(request))
}

// Upgraded reports whether a response shows that its request left as HTTP/2, though its line says otherwise.
func Upgraded(request, response []byte) bool {
	return bytes.HasPrefix(response, []byte("HTTP/2")) && !IsHTTP2(httpmsg.Parse(request))
}

// Controls run Burp's other tools: Repeater, Intruder, Scanner, Collaborator, the editor and the settings.
// A refusal or a failure is an error, though Burp marks most as successes. No error quotes an argument.
type Controls interface {
	Status
	// Run runs a tool that takes no request, and returns Burp's answer.
	Run(ctx context.Context, tool string, arguments map[string]any) (string, error)
	// Normalize is Sender.Normalize for a request that a tool is to be given.
	Normalize(ctx context.Context, tool Tool, request []byte) ([]byte, error)
	// Stage gives normalized requests, or texts, to a tool, and returns Burp's answer.
	Stage(ctx context.Context, staged Staged) (string, error)
	// KeepsPositions reports whether Intruder is sure to get the payload positions of a tool's MarkedRequest.
	KeepsPositions(tool string) bool
	// NewCollaboratorPayload makes a Collaborator host name. customData may be empty.
	NewCollaboratorPayload(ctx context.Context, customData string, options []string) (CollaboratorPayload, error)
	// CollaboratorInteractions lists the calls to the payloads since the last poll, in Burp's words.
	CollaboratorInteractions(ctx context.Context, poll CollaboratorPoll) (string, error)
}

// A Tool is one of Burp's tools that takes requests or texts.
type Tool struct {
	Name  string
	Takes Input
}

// An Input is what a tool takes.
type Input int

// The inputs. A text may hold any bytes, and has no target.
const (
	RawRequest    Input = iota // one request, as text
	MarkedRequest              // one request, with a PositionMark before and after each payload position
	HTTP2Request               // one request, as HTTP/2 headers
	RawRequests                // any number of requests
	Text
	Texts
)

// Staged is what a tool is given.
type Staged struct {
	Tool      Tool
	Target    httpmsg.Target // of all the requests
	Contents  [][]byte       // the requests or texts
	Arguments map[string]any // the tool's other arguments
}

// MaskedOption stands for a credential in Burp's options. It is also what an extension that masks them by itself shows.
const MaskedOption = "*****"

var credentialOption = lazyregexp.New(`("(?:\w*password|hashed_key|certificate)":)"(?:[^"\\]|\\.)+"`)

// MaskOptions returns Burp's project or user options as compact JSON, with their credentials masked.
// It is for every extension's answer, since not all mask them, and the tester can switch that off.
func MaskOptions(options string) string {
	if compact := new(bytes.Buffer); json.Compact(compact, []byte(options)) == nil {
		options = compact.String()
	}
	return credentialOption().ReplaceAllString(options, `$1"`+MaskedOption+`"`)
}

// PositionMark is Intruder's own mark before and after a payload position.
const PositionMark = "§"

// A Position is the place of a payload in a request, in bytes.
type Position struct {
	Start int `json:"start"`
	End   int `json:"end"`
}

// SplitPositions returns a MarkedRequest without its marks, and the positions that they stood around.
func SplitPositions(marked string) (string, []Position) {
	var plain strings.Builder
	positions := []Position{}
	for i, piece := range strings.Split(marked, PositionMark) {
		if i%2 == 1 {
			positions = append(positions, Position{plain.Len(), plain.Len() + len(piece)})
		}
		plain.WriteString(piece)
	}
	return plain.String(), positions
}

// A CollaboratorPayload is a host name whose use Burp Collaborator records.
type CollaboratorPayload struct {
	Host string
	Key  string // must be kept for later polls; empty if the extension needs none
}

// A CollaboratorPoll names the payloads to ask about. An extension that needs no keys ignores them.
type CollaboratorPoll struct {
	Keys        []string // of the payloads made so far, oldest first
	ExtraKey    string   // of a payload that was made elsewhere; may be empty
	IncludeHTTP bool
}

// Newest returns the keys of at most so many of the newest payloads, and the extra key.
func (p CollaboratorPoll) Newest(limit int) []string {
	keys := slices.Clone(p.Keys[max(0, len(p.Keys)-limit):])
	if p.ExtraKey != "" && !slices.Contains(keys, p.ExtraKey) {
		keys = append(keys, p.ExtraKey)
	}
	return keys
}

// ErrNoPayload is the failure of a poll that has no key.
var ErrNoPayload = errors.New("no payload has been made yet; call collaborator_generate first")

// AI is Burp's own language model.
type AI interface {
	// Analyze asks one question. A maxTokens of 0 leaves the length to Burp. An answer that was cut comes with an error.
	Analyze(ctx context.Context, text string, maxTokens int) (string, error)
}
