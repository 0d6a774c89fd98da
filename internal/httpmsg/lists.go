package httpmsg

import "slices"

// Direction is the way that a WebSocket message went. The values are stored and printed.
type Direction string

// The directions. Burp can cut an item before its direction.
const (
	ToServer     Direction = "CLIENT_TO_SERVER"
	ToClient     Direction = "SERVER_TO_CLIENT"
	UnknownRoute Direction = "UNKNOWN_DIRECTION"
)

// DirectionOf reads a direction as Burp or a HAR writes it.
func DirectionOf(written string) Direction {
	switch written {
	case string(ToServer), "send":
		return ToServer
	case string(ToClient), "receive":
		return ToClient
	}
	return UnknownRoute
}

// SocketMessage is one WebSocket message.
type SocketMessage struct {
	ID        int64 // zero until stored
	Exchange  int64 // the handshake; zero from Burp, which does not name it
	Direction Direction
	Payload   []byte
	Partial   bool
	Note      string
}

// AsBody returns an exchange whose response has the payload for its body, which is what the redactor reads.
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
	Exchanges            []int64 // its evidence, once that is stored
}
