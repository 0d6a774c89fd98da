package prepare

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"belay/agent/internal/gate"
	"belay/agent/internal/request"
	"belay/agent/internal/tools/visible"
	"belay/internal/httpmsg"
	"belay/internal/lazyregexp"
	"belay/privacy"
)

var hostName = lazyregexp.New(`^([a-z0-9_-]+\.?)+$|^[0-9a-f:.]*:[0-9a-f:.]*:[0-9a-f:.]*$`)

// TargetArgs are the arguments that say where a request goes.
type TargetArgs struct {
	Hostname string `json:"targetHostname"`
	Port     int    `json:"targetPort"`
	HTTPS    bool   `json:"usesHttps"`
}

// RawArgs are the arguments of a request that a model writes out as text.
type RawArgs struct {
	Content string `json:"content"`
	TargetArgs
}

// HTTP2Args are the arguments of an HTTP/2 request.
type HTTP2Args struct {
	Pseudo  map[string]string `json:"pseudoHeaders"`
	Headers map[string]string `json:"headers,omitempty"`
	Body    string            `json:"requestBody,omitempty"`
	TargetArgs
}

// TargetNames returns the names in TargetArgs, and more, for a definition's ShownInRequests.
func TargetNames(more ...string) []string {
	return append([]string{"targetHostname", "targetPort", "usesHttps"}, more...)
}

// RawNames is TargetNames for RawArgs.
func RawNames(more ...string) []string { return append(TargetNames("content"), more...) }

// HTTP2Names is TargetNames for HTTP2Args.
func HTTP2Names() []string { return TargetNames("pseudoHeaders", "headers", "requestBody") }

// A Destination is a target under its real name, and under the name that the model knows.
type Destination struct{ Actual, Written httpmsg.Target }

// Destination checks a model's target, and resolves its host if that is an alias.
func (p Preparer) Destination(ctx context.Context, args TargetArgs, call privacy.ModelText) (d Destination, err error) {
	host := strings.ToLower(strings.Trim(args.Hostname, "[]"))
	if !hostName().MatchString(host) {
		return d, errors.New("targetHostname must be a bare ASCII host name or address, with no scheme, port or path")
	}
	if args.Port < 1 || args.Port > 65535 {
		return d, errors.New("targetPort must be between 1 and 65535")
	}
	if err := visible.RefuseGuessAtScope(ctx, p.Scope, p.Vault, host, call); err != nil {
		return d, err
	}
	d.Written = httpmsg.Target{Host: host, Port: args.Port, TLS: args.HTTPS}
	d.Actual = d.Written
	d.Actual.Host, err = p.Vault.Host(ctx, host, call.Mode())
	return d, err
}

// AddRaw is Add for a request that a model wrote out.
func (p Preparer) AddRaw(ctx context.Context, call *gate.Call, args RawArgs, delivery Delivery) error {
	to, err := p.Destination(ctx, args.TargetArgs, call.ModelText)
	if err != nil {
		return err
	}
	written, err := request.Read(args.Content)
	if err != nil {
		return err
	}
	return p.Add(ctx, call, Request{To: to, Delivery: delivery, Masked: written, Draft: written})
}

// Raw is AddRaw for a call's only request. It also finds the captured request for the card to compare it with.
func (p Preparer) Raw(ctx context.Context, call *gate.Call, args RawArgs, delivery Delivery) error {
	if err := p.AddRaw(ctx, call, args, delivery); err != nil {
		return err
	}
	return p.findSimilar(ctx, call)
}

// HTTP2 is Raw for an HTTP/2 request. It writes the request as text, as Burp shows it.
func (p Preparer) HTTP2(ctx context.Context, call *gate.Call, args HTTP2Args, delivery Delivery) error {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(args.Pseudo)) {
		lines = append(lines, ":"+strings.TrimPrefix(name, ":")+": "+args.Pseudo[name])
	}
	for _, name := range slices.Sorted(maps.Keys(args.Headers)) {
		lines = append(lines, name+": "+args.Headers[name])
	}
	if strings.ContainsAny(strings.Join(lines, ""), "\r\n") {
		return errors.New("a header holds a line break, which no card could show truly; leave it out")
	}
	content := strings.Join(lines, "\r\n") + "\r\n\r\n" + args.Body
	if _, err := request.Read(content); err != nil {
		return errors.New(`pseudoHeaders needs a method and a path, such as {"method":"GET","path":"/"}`)
	}
	return p.Raw(ctx, call, RawArgs{Content: content, TargetArgs: args.TargetArgs}, delivery)
}
