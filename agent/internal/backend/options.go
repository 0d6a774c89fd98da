package backend

import (
	"context"
	"time"

	"belay/config"
)

// Options are what a backend is made from. Making a backend starts nothing and connects to nothing.
type Options struct {
	// Backend is the backend's table in the settings, with the kind's defaults filled in.
	config.Backend
	// DefaultAddress says that BaseURL is the kind's own, and not one that the tester chose.
	DefaultAddress bool
	// Key returns the key, or "" if there is none. It is never nil, and may take long the first time.
	Key func(context.Context) (string, error)
	// Proxy is Burp's listener, for ViaProxy, and ProxyCA a file with its certificate, if the settings name one.
	Proxy, ProxyCA string
	// BurpAI is nil while Burp is off.
	BurpAI Analyzer
	// SilenceLimit is how long a backend may send nothing before its reply is given up.
	SilenceLimit time.Duration
	// OnExit is called for each program that has ended. It is never nil.
	OnExit func(Run)
}

// An Analyzer answers one question in one piece, as Burp's AI does.
type Analyzer interface {
	// Analyze asks once. A maxTokens of 0 leaves the length open. An answer that was cut comes with an error.
	// A failure that is worth another try is a *Failure with that cause.
	Analyze(ctx context.Context, text string, maxTokens int) (string, error)
}

// Run is what diagnostics keep of a program.
type Run struct {
	Command []string
	Exit    int      // -1 if a signal ended it, or it never started
	Stopped bool     // belay ended it
	Output  []string // its last lines that were not the reply
}
