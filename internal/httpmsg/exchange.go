// Package httpmsg holds the exchange and reads HTTP as proxies record it:
// HTTP/2 written as text, bare line feeds, wrong lengths and cut messages.
package httpmsg

import (
	"strings"
	"time"
)

// MaxSize is the limit for one message, raw or decompressed.
const MaxSize = 64 << 20

// Source says where an exchange came from. The values are stored and printed.
type Source string

// The sources of exchanges.
const (
	FromBurp    Source = "burp"
	FromBurpXML Source = "burp-xml"
	FromHAR     Source = "har"
	FromRaw     Source = "raw"
	FromBelay   Source = "belay"
)

// Exchange is one request and its response, as captured.
type Exchange struct {
	ID         int64     // zero until stored
	Time       time.Time // zero when the source records none
	Target     Target
	Guessed    bool // the source gave no scheme or port, so Target is a guess
	Request    []byte
	Response   []byte // empty when none was recorded
	Partial    Partial
	Stripped   bool // it is from Chrome's default export, which leaves out Cookie, Authorization and Set-Cookie
	Source     Source
	Note       string // the tester's comment, or what a reader had to assume
	Draft      Draft
	Annotation Draft // a note that a model put on it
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
const StrippedRemark = "Chrome's default export left out any Cookie, Authorization and Set-Cookie headers, so this may have had a login"

// Draft is a text as a model wrote it, with stand-ins for secrets: a request
// that belay sent, or a note. The zero value is none.
type Draft struct {
	Text  string
	Stamp string // the redactor's record of the mode that the model worked under, and of its guesses
	Base  string // the captured request that it edited, as it could see that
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

// ModelAgent is the User-Agent of belay's requests to a model. With via_proxy
// they land in Burp's history, and must not come back from there: they hold the
// key, and each chat would be traffic for the next.
const ModelAgent = "belay-model-client"
