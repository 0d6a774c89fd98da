// Package connect is the one place that lists Burp's extensions. Everything else sees only the interfaces of burpapi.
package connect

import (
	"strings"

	"belay/burpapi"
	"belay/burpapi/aiagent"
	"belay/burpapi/internal/mcpext"
	"belay/burpapi/link"
	"belay/burpapi/portswigger"
	"belay/internal/match"
)

// New returns a client for the extension that the options point to. It connects on first use.
// An MCP extension is one more detector here.
func New(o burpapi.Options) (burpapi.Client, error) {
	o.Placeholders = Placeholders
	if strings.HasPrefix(o.URL, link.Scheme) {
		return link.New(o), nil
	}
	other, err := mcpext.New(o, aiagent.Detect, portswigger.Detect)
	if err != nil || !o.PreferOwn {
		return other, err
	}
	return preferring(link.New(o), other, o.URL), nil
}

// SaveLink keeps the line that belay's own extension shows in its settings, in the folder of burpapi.Options.Links.
// It returns the URL that names that Burp, which holds no token.
func SaveLink(folder, line string) (url string, err error) { return link.Save(folder, line) }

// Placeholders finds what any extension may have left in a message in place of a value. It does not depend
// on the attached extension, since the store keeps such messages long after the extension that made them is gone.
func Placeholders(message []byte) []match.Placeholder { return aiagent.Placeholders(message) }
