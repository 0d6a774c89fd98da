package events

// ServerPhase is how far belay's MCP server has come.
type ServerPhase int

// The phases of the MCP server.
const (
	ServerOff ServerPhase = iota
	ServerStarting
	ServerServing
	ServerRestarting
	ServerFailed
)

// ServerStatus is the state of the MCP server on its port.
type ServerStatus struct {
	Phase    ServerPhase
	URL      string // of Streamable HTTP, with the real port; set while serving or restarting
	External bool
	Cert     string // the file that clients should trust, if there is one
	Problem  string // why it restarts, failed, or went off without being asked to
	Warning  string
}

// A ClientGrant is the tester's standing answer to one MCP client's connection.
type ClientGrant struct {
	Client   string // its own name for itself
	Tool     string
	Approved bool
	Revoke   func() // has the client's next call of the tool ask again
}
