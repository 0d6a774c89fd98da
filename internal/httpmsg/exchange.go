// Package httpmsg holds the exchange and reads HTTP as proxies record it: HTTP/2 written as text, bare line feeds,
// wrong lengths and cut messages.
//
// Start with Exchange, which holds raw bytes, and Parse, which turns those into a Message.
package httpmsg

import (
	"slices"
	"strings"
	"time"
)

// MaxSize is the limit for one message, raw or decompressed.
const MaxSize = 64 << 20

// Source says where an exchange came from. The values are stored and printed.
type Source string

// The sources of exchanges.
const (
	FromBurp     Source = "burp"
	FromBurpXML  Source = "burp-xml"
	FromHAR      Source = "har"
	FromRaw      Source = "raw"
	FromBelay    Source = "belay"
	FromRepeater Source = "repeater"

	FromCommand   Source = "command" // curl or Invoke-WebRequest
	FromBurpLog   Source = "burp-log"
	FromZAP       Source = "zap"
	FromMitmproxy Source = "mitmproxy"
	FromCaido     Source = "caido"
	FromPostman   Source = "postman"

	// FromDefinition is no traffic: it is an imported OpenAPI file, kept as the response to a request that nobody sent.
	FromDefinition Source = "definition"
)

// IsTest reports whether a source's requests are a tester's experiments. Such a request may carry a forged token, or ask for
// another user's record, so it does not show how the application is meant to be used.
func (s Source) IsTest() bool { return s == FromBelay || s == FromRepeater || s == FromDefinition }

// Exchange is one request and its response, as captured.
type Exchange struct {
	ID       int64     // zero until stored
	Number   int64     // of its row in Burp's history; zero unless belay's own extension gave it
	Time     time.Time // zero when the source records none
	Target   Target
	Guessed  bool // the source gave no scheme or port, so Target is a guess
	Request  []byte
	Response []byte // empty when none was recorded
	Partial  Partial
	// Stripped marks Chrome's default export, which leaves out Cookie, Authorization and Set-Cookie.
	Stripped   bool
	Source     Source
	Note       string // the tester's comment, or what the import had to assume
	Draft      Draft  // the request as a model wrote it, if belay sent it for a model
	Annotation Draft  // a note that a model put on the exchange
}

// Partial says which messages of an exchange their source cut, dropped or altered.
// A partial request is never sent again; a partial response does not stop that.
type Partial struct{ Request, Response bool }

// Any reports whether either message is partial.
func (p Partial) Any() bool { return p.Request || p.Response }

// String names the partial messages, or is empty.
func (p Partial) String() string {
	switch {
	case p.Request && p.Response:
		return "partial request and response"
	case p.Request:
		return "partial request"
	case p.Response:
		return "partial response"
	}
	return ""
}

// StrippedRemark is what the tester and the model are told of an exchange that is Stripped.
const StrippedRemark = "Chrome's default export left out any Cookie, Authorization and Set-Cookie headers, " +
	"so this may have had a login"

// A Draft is a text as a model wrote it, with stand-ins for secrets: a request that belay sent, or a note. The zero
// value means that no model wrote anything.
type Draft struct {
	Text       string
	Provenance string // the redactor's record of the mode that the model worked under, and of the model's guesses
	Base       string // the captured request that the model edited, as the model saw it
}

// pathOf reduces a request target to its path and query. Proxies record the
// absolute form for plain HTTP, and an authority or "*" has no path at all.
func pathOf(requestTarget string) string {
	if strings.HasPrefix(requestTarget, "/") {
		return requestTarget
	}
	_, rest, absolute := strings.Cut(requestTarget, "://")
	if !absolute {
		return ""
	}
	i := strings.IndexAny(rest, "/?")
	switch {
	case i < 0:
		return "/"
	case rest[i] == '?':
		return "/" + rest[i:]
	}
	return rest[i:]
}

// ModelAgent is the User-Agent of belay's requests to a model. With via_proxy those requests land in Burp's history,
// and must not be imported from there: they hold the API key, and each chat would become traffic for the next.
const ModelAgent = "belay-model-client"

// Direction is the way that a WebSocket message went. The values are stored and printed.
type Direction string

// The directions. The direction is unknown if Burp cut the item before that field.
const (
	ToServer         Direction = "CLIENT_TO_SERVER"
	ToClient         Direction = "SERVER_TO_CLIENT"
	UnknownDirection Direction = "UNKNOWN_DIRECTION"
)

// DirectionOf reads a direction as Burp or a HAR writes it.
func DirectionOf(written string) Direction {
	switch written {
	case string(ToServer), "send":
		return ToServer
	case string(ToClient), "receive":
		return ToClient
	}
	return UnknownDirection
}

// SocketMessage is one WebSocket message.
type SocketMessage struct {
	ID        int64 // zero until stored
	Exchange  int64 // the handshake; zero from an MCP extension, which does not name it
	Direction Direction
	Payload   []byte
	Partial   bool
	Note      string
}

// A KeyedSocketMessage is a WebSocket message as belay's own extension gives it.
type KeyedSocketMessage struct {
	SocketMessage
	Key       string    // tells it from every other message, whatever its bytes
	Handshake *Exchange // the target and request that opened its socket, and a time by which that was open
}

// AsBody wraps the payload as the response body of an exchange, because the redactor reads exchanges.
func (m SocketMessage) AsBody() Exchange {
	const head = "HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\n\r\n"
	return Exchange{Partial: Partial{Response: m.Partial}, Response: slices.Concat([]byte(head), m.Payload)}
}

// Issue is one of Burp's scanner issues.
type Issue struct {
	ID                   int64 // zero until stored
	Name                 string
	Severity, Confidence string // in capitals, as the extensions write them
	Target               Target // zero if unknown
	Path                 string
	Detail, Remediation  string
	Exchanges            []int64 // the ids of the issue's evidence, once that is stored
}
