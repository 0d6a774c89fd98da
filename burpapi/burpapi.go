// Package burpapi describes Burp in belay's terms, whichever extension is attached, and reads the files that Burp exports.
//
// A [Source] reads from Burp and can change nothing. [Actions] are the other side: a [Sender] for requests, and the
// [Controls] for Burp's other tools. Tools go by the names under which belay offers them to a model.
//
// The package connect makes both sides. The package link talks to belay's own extension, and each MCP extension has an
// adapter package that holds its quirks (portswigger, aiagent). The package proxy is a Sender that uses Burp's proxy
// listener, and direct is one that needs no Burp.
package burpapi

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"belay/internal/match"
)

// Why a call to Burp failed.
var (
	ErrUnreachable    = errors.New("cannot reach Burp") // nothing was sent
	ErrDenied         = errors.New("denied in Burp")    // nothing was sent
	ErrBusy           = errors.New("too many calls at once in Burp, so nothing was sent; ask again")
	ErrProOnly        = errors.New("this needs Burp Suite Professional")
	ErrHeld           = errors.New("another belay holds the link to Burp")
	ErrOutcomeUnknown = errors.New("outcome unknown")
	ErrNoResponse     = errors.New("no response from the target; check the host, the port and whether it uses TLS")

	// ErrCommunity is ErrProOnly where the edition is known.
	ErrCommunity = fmt.Errorf("%w, and this is the Community edition", ErrProOnly)
	// ErrCertificate is matched by the error of a send that probably failed on the target's certificate.
	ErrCertificate = errors.New("the target's certificate was not accepted")
	// ErrOtherProject stops a sync that could mix two clients' traffic.
	ErrOtherProject = errors.New("too little of Burp's history was pulled before, so Burp may hold another project")
)

// NeedsProfessional reports whether a tool is one of Scanner's or Collaborator's, which Burp's free edition lacks.
func NeedsProfessional(tool string) bool {
	return strings.HasPrefix(tool, "scan") || strings.HasPrefix(tool, "collaborator_")
}

// Options say where Burp's extension is. For an MCP extension, only URL is needed.
type Options struct {
	URL     string
	Version string                                // belay's own
	Token   func(context.Context) (string, error) // returns a bearer token, for an extension that asks for one
	Cert    string                                // a PEM or DER file to trust instead of the system's roots
	// Links is a private folder that all of the user's belays share. belay's own extension leaves its address there, and a lock
	// there lets only one belay connect to an extension that serves a single client. The folder is made when it is first needed.
	Links string
	// PreferOwn has belay's own extension take the place of the one at URL, once it is found running.
	PreferOwn bool
	// Project returns the id of the engagement's project in Burp, or "". belay's extension is used only if it holds that one.
	// With nil, any project will do.
	Project func(context.Context) (string, error)
	// Placeholders knows those of every extension that may have filled the engagement. The package connect sets it.
	Placeholders match.Placeholders
}

// A Client is both sides of one Burp. It connects on first use, and its parts are safe for concurrent use.
type Client struct {
	Source   Source
	Actions  Actions
	SelfTest SelfTest // nil in a client that is only for an MCP extension
	Close    func() error
}

// A SelfTest tries belay's own extension against a server of belay's on this machine, and reports each trial as it ends.
// browser sends through Burp's proxy listener.
type SelfTest func(ctx context.Context, browser Sender, report func(Trial)) error

// A Trial is one step of a self-test. Its texts hold nothing of the tester's traffic or project.
type Trial struct {
	Name, Found string
	Err         error
}

// Status tells which extension is attached, and what it can do.
type Status interface {
	// Connect connects if need be. Another extension may answer each time that Burp comes back.
	Connect(ctx context.Context) error
	// Extension describes the extension that was last attached. It never waits.
	Extension() Extension
	// Lacks says why a tool cannot run, as of the last attempt to reach Burp. Before the first attempt it returns nil.
	// It never waits.
	Lacks(tool string) error
}

// An Extension describes what answers inside Burp.
type Extension struct {
	Name      string // empty until one has been attached
	Reachable bool   // it has been attached, and the last attempt to reach it succeeded
	// Connection changes with each new connection. Opening another project in Burp ends the old connection.
	Connection int64
	Pushes     bool // it says when it has news, so it is not asked while nothing happens

	ScopeAdvice   string // what the tester can do if the extension denies access to the scope
	PrivacyAdvice string // what the tester should do, while the extension redacts messages by itself or may do so
}
