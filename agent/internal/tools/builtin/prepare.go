package builtin

import (
	"context"
	"errors"
	"regexp"
	"strings"

	"belay/agent/internal/gate"
	"belay/agent/internal/request"
	"belay/internal/httpmsg"
	"belay/privacy"
)

var hostName = regexp.MustCompile(`^([a-z0-9_-]+\.?)+$|^[0-9a-f:.]*:[0-9a-f:.]*:[0-9a-f:.]*$`)

type targetArgs struct {
	Hostname string `json:"targetHostname"`
	Port     int    `json:"targetPort"`
	HTTPS    bool   `json:"usesHttps"`
}

// A destination is a target under its real name, and as the model knows it.
type destination struct{ actual, written httpmsg.Target }

func (e Env) destination(ctx context.Context, a targetArgs, call privacy.Words) (d destination, err error) {
	host := strings.ToLower(strings.Trim(a.Hostname, "[]"))
	if !hostName.MatchString(host) {
		return d, errors.New("targetHostname must be a bare ASCII host name or address, with no scheme, port or path")
	}
	if a.Port < 1 || a.Port > 65535 {
		return d, errors.New("targetPort must be between 1 and 65535")
	}
	if err := e.refuseGuessAtScope(ctx, host, call); err != nil {
		return d, err
	}
	d.written = httpmsg.Target{Host: host, Port: a.Port, TLS: a.HTTPS}
	d.actual = d.written
	d.actual.Host, err = e.Vault.Host(ctx, host, call.Mode())
	return d, err
}

// A plan is a request that a tool wants, with stand-ins in it.
type plan struct {
	to      destination
	label   string
	text    request.Request
	draft   request.Request // what the model may see of it
	earlier httpmsg.Draft   // what that is an edit of, if anything
	// forge, if set, changes it once it has its real values.
	forge  func(request.Request) (request.Request, error)
	settle settler
}

// add settles a request's final bytes, so that the card shows what will be sent.
func (e Env) add(ctx context.Context, call *gate.Call, p plan) (err error) {
	if call.Revision.Text != "" {
		if p.text, err = request.Read(call.Revision.Text); err != nil {
			return err
		}
	}
	var changes []string
	draft := p.draft.Clone()
	if !call.Revision.Pinned {
		changes = p.text.Reshape()
		draft.Reshape()
	}
	actual, masked, err := e.restore(ctx, call, p)
	if err != nil {
		return err
	}
	if !call.Revision.Pinned {
		http1 := call.Tool.Name == "http1_request"
		changes = append(changes, actual.Repair(p.to.actual, http1)...)
		masked.Repair(p.to.actual, http1)
		draft.Repair(p.to.written, http1)
	}
	prepared := gate.Request{Target: p.to.actual, Label: p.label, Mended: len(changes) > 0}
	changes = append(changes, e.addOwnHeaders(&actual)...)
	e.addOwnHeaders(&masked)
	settled, err := p.settle(p.to.actual, []byte(actual.String()))
	if err != nil {
		return err
	}
	if prepared.Bytes = string(settled); prepared.Bytes != actual.String() {
		changes = append(changes, formChange(actual))
		if alike, err := p.settle(p.to.actual, []byte(masked.String())); err == nil {
			masked, _ = request.Read(string(alike)) // what was settled has its request line
		}
	}
	actual, _ = request.Read(prepared.Bytes)
	prepared.Masked = withLengthOf(actual, masked)
	if prepared.Draft, err = e.stamped(ctx, p.earlier, withLengthOf(actual, draft), call); err != nil {
		return err
	}
	remark(call, changes, actual.Oddities(p.to.actual))
	warnOfUpgrade(call, prepared)
	call.Requests = append(call.Requests, prepared)
	return nil
}

// stamped returns the draft of a request. If the tester has edited it, it may hold real secrets, like one written in OFF.
func (e Env) stamped(ctx context.Context, earlier httpmsg.Draft, text string, call *gate.Call) (httpmsg.Draft, error) {
	r, err := e.Vault.Redactor(ctx)
	if err != nil {
		return httpmsg.Draft{}, err
	}
	words := call.Words
	if call.Revision.Text != "" {
		words = words.Loosened(privacy.Off)
	}
	return r.Edited(earlier, text, words), nil
}

func (e Env) restore(ctx context.Context, call *gate.Call, p plan) (actual, masked request.Request, err error) {
	restored, err := e.Vault.Restore(ctx, p.text.String(), p.to.actual, p.to.written)
	if err != nil {
		return actual, masked, err
	}
	call.NameSecrets(restored.Secrets...)
	for _, move := range restored.Moves {
		call.AddWarning(gate.Warning{Text: move.Text, ForClient: move.WithoutPlaces})
	}
	masked, _ = request.Read(restored.Masked) // it differs from p.text by hosts alone
	if actual, err = request.Read(restored.Request); err == nil && p.forge != nil {
		actual, err = p.forge(actual)
	}
	return actual, masked, err
}

func (e Env) addOwnHeaders(r *request.Request) (changes []string) {
	for _, header := range e.Settings.Headers {
		name, value, _ := strings.Cut(header, ":")
		if name = strings.TrimSpace(name); r.Set(name, strings.TrimSpace(value)) {
			changes = append(changes, "set "+name)
		}
	}
	return changes
}

func formChange(r request.Request) string {
	if r.Version == "HTTP/2" {
		return "put the headers in HTTP/2 form"
	}
	return "rewrote line ends and length as the extension would"
}

// withLengthOf gives a request with stand-ins the length that is really sent.
func withLengthOf(actual, r request.Request) string {
	if lengths := actual.Values("Content-Length"); len(lengths) == 1 {
		r.Set("Content-Length", lengths[0])
	}
	return r.String()
}

func remark(call *gate.Call, changes, oddities []string) {
	if call.Revision.Pinned {
		call.Remark("pinned: belay repairs nothing")
	}
	if len(changes) > 0 && len(call.Requests) == 0 { // the first stands for all, or each length would have a line
		call.Remark("belay " + strings.Join(changes, ", "))
	}
	call.Remark(oddities...)
}
