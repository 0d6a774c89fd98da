package backend

import (
	"errors"
	"strings"
	"time"
)

// Cause classifies a failure by what the caller can do about it.
type Cause int

// The causes.
const (
	Other       Cause = iota
	Transient         // worth another try: a broken connection, 408, 409, 429, 5xx
	Down              // nothing answers; also worth another try
	NoTools           // the model takes no native tools
	Overflow          // the request is too long for the model's context
	NoReasoning       // the server wants reasoning with each earlier reply
	NoSignature       // the server wants a signature with each earlier call
	BadOpaque         // the server does not accept the opaque data that it got back
)

// A Failure is an error of a backend. Its message names the cause and the next
// step, has the provider's own words, and holds no key.
type Failure struct {
	Message string
	Cause   Cause
	After   time.Duration // how long the server asks to wait before a retry, or 0
}

func (f *Failure) Error() string { return f.Message }

// CauseOf returns the cause of any error.
func CauseOf(err error) Cause {
	if f, ok := errors.AsType[*Failure](err); ok {
		return f.Cause
	}
	return Other
}

// These errors are the bad endings of a reply that every kind shares. Wrap one to add the provider's words.
var (
	ErrStopped = errors.New("the reply stopped before its end; look at the backend's log, then ask again")
	ErrCut     = errors.New("the reply was cut at the model's length limit; raise max_tokens or context, or clear the chat")
	ErrRefused = errors.New("the provider's policy stopped the reply; reword the question, or use another backend")
	ErrTooLong = errors.New("the reply passed the 8 MiB limit and was stopped; ask for less")
)

// WithoutKey hides a key in text from a server or a program, which may also quote only its start.
func WithoutKey(text, key string) string {
	const shortest = 12
	if key == "" {
		return text
	}
	start := key[:min(len(key), shortest)]
	pieces := strings.Split(text, start)
	for i := 1; i < len(pieces); i++ {
		rest := key[len(start):]
		n := 0
		for n < min(len(rest), len(pieces[i])) && rest[n] == pieces[i][n] {
			n++
		}
		pieces[i] = pieces[i][n:]
	}
	return strings.Join(pieces, "[the key]")
}
