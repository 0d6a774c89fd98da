// Package connect is the one place that lists Burp's extensions. Everything else sees only the interfaces of burpapi.
package connect

import (
	"belay/burpapi"
	"belay/burpapi/aiagent"
	"belay/burpapi/internal/mcpext"
	"belay/burpapi/portswigger"
	"belay/internal/match"
)

// New returns a client for the extension that the options point to. It connects on first use.
// An MCP extension is one more detector here. An extension with a protocol of its own needs a test of o.URL
// here, and returns its own Client in place of the call of mcpext.New.
func New(o burpapi.Options) (burpapi.Client, error) {
	return mcpext.New(o, Placeholders, aiagent.Detect, portswigger.Detect)
}

// Placeholders finds what any extension may have left in a message in place of a value. It does not depend
// on the attached extension, since the store keeps such messages long after the extension that made them is gone.
func Placeholders(message []byte) []match.Placeholder { return aiagent.Placeholders(message) }
