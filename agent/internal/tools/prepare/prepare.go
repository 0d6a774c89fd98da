// Package prepare turns the request that a tool wants into the bytes that the tester approves. It puts real values in the place
// of stand-ins, repairs the request, and rewrites it as Burp would. It sends nothing. Start with Preparer.Add.
package prepare

import (
	"context"
	"slices"
	"strings"

	"belay/agent/events"
	"belay/agent/internal/gate"
	"belay/agent/internal/request"
	"belay/agent/internal/send"
	"belay/internal/httpmsg"
	"belay/internal/scope"
	"belay/internal/store"
	"belay/internal/vault"
	"belay/privacy"
)

// A Preparer adds requests to calls.
type Preparer struct {
	Store   *store.Store
	Vault   *vault.Vault
	Scope   scope.Current
	Burp    send.Capabilities
	Headers []string // the settings' headers, which every request gets

	// These are set by ForMany.
	restorer *vault.Restorer
	redactor *privacy.Redactor
}

// ForMany returns a preparer that reads the scope, the mode and each secret once, for the many requests that are made from one.
func (p Preparer) ForMany(ctx context.Context) (_ Preparer, err error) {
	p.restorer, err = p.Vault.Restorer(ctx)
	if err == nil {
		p.redactor, err = p.Vault.Redactor(ctx)
	}
	return p, err
}

// Delivery says how a tool's requests leave.
type Delivery struct {
	Form send.FinalForm
	// OnlyHTTP1 has a request line that says HTTP/2 repaired to say HTTP/1.1.
	OnlyHTTP1 bool
	// WarnOfUpgrade has the card say so if Burp may send an HTTP/1 request as HTTP/2.
	WarnOfUpgrade bool
	// Mark is that of request.Request.
	Mark string
}

// A Request is a request that a tool wants, with stand-ins still in it.
type Request struct {
	To       Destination
	Delivery Delivery
	Label    string          // tells the request from the others of its call
	Masked   request.Request // has a marker that can be restored for each secret
	Draft    request.Request // is what the model may see of Masked
	Earlier  httpmsg.Draft   // the draft that Draft is an edit of, if any
	// AfterRestore, if set, changes the request once it has its real values.
	AfterRestore func(request.Request) (request.Request, error)
}

// Add adds a request to a call in its final bytes, so that the card shows what will be sent.
func (p Preparer) Add(ctx context.Context, call *gate.Call, wanted Request) (err error) {
	if p.restorer == nil {
		p, err = p.ForMany(ctx)
		if err != nil {
			return err
		}
	}
	if call.Revision.Text != "" {
		wanted.Masked, err = request.Read(call.Revision.Text)
		if err != nil {
			return err
		}
	}
	var changes []string
	draft := wanted.Draft.Clone()
	if !call.Revision.Pinned {
		changes = wanted.Masked.Reshape()
		draft.Reshape()
	}
	actual, masked, err := p.restore(ctx, call, wanted)
	if err != nil {
		return err
	}
	target, delivery := wanted.To.Actual, wanted.Delivery
	actual.Mark = delivery.Mark
	if !call.Revision.Pinned {
		changes = append(changes, actual.Repair(target, delivery.OnlyHTTP1)...)
		masked.Repair(target, delivery.OnlyHTTP1)
		draft.Repair(wanted.To.Written, delivery.OnlyHTTP1)
	}
	prepared := gate.Request{Target: target, Label: wanted.Label, Repaired: len(changes) > 0}
	changes = append(changes, p.setOwnHeaders(&actual)...)
	p.setOwnHeaders(&masked)

	final, err := delivery.Form(ctx, target, []byte(actual.String()))
	if err != nil {
		return err
	}
	prepared.Bytes = string(final)
	if prepared.Bytes != actual.String() {
		changes = append(changes, describeRewrite(actual, final))
		if finalMasked, err := delivery.Form(ctx, target, []byte(masked.String())); err == nil {
			masked, _ = request.Read(string(finalMasked)) // a final form has its request line
		}
	}
	actual, _ = request.Read(prepared.Bytes)
	actual.Mark = delivery.Mark
	prepared.Masked = withLengthOf(actual, masked)
	prepared.Draft = p.draftOf(call, wanted.Earlier, withLengthOf(actual, draft))
	prepared.Changes = strings.Join(changes, ", ")
	if call.Revision.Pinned {
		call.Remark("pinned: it goes exactly as written, with no repairs")
	}
	for _, oddity := range actual.Oddities(target) {
		if len(call.Requests) == 0 {
			call.Warn(oddity)
		} else if !slices.Contains(call.Warnings, gate.Warning{Text: oddity}) { // a check's probes are odd on purpose
			call.Remark("in some requests, " + oddity)
		}
	}
	if delivery.WarnOfUpgrade && p.Burp.MayUpgrade(target, final) {
		call.Remark("Burp may send HTTP/1 as HTTP/2, if the server offers that")
	}
	call.Requests = append(call.Requests, prepared)
	return nil
}

// restore returns a request with its real values, and with real hosts but markers for its secrets.
// It names the secrets on the card.
func (p Preparer) restore(ctx context.Context, call *gate.Call, wanted Request) (actual, masked request.Request, err error) {
	restored, err := p.restorer.Restore(ctx, wanted.Masked.String(), wanted.To.Actual, wanted.To.Written)
	if err != nil {
		return actual, masked, err
	}
	for _, secret := range restored.Secrets {
		call.NameSecret(events.Secret(secret))
	}
	for _, move := range restored.Moves {
		call.AddWarning(gate.Warning{Text: move.Text, ForClient: move.WithoutPlaces})
	}
	masked, _ = request.Read(restored.Masked) // it differs from wanted.Masked by hosts alone
	actual, err = request.Read(restored.Request)
	if err == nil && wanted.AfterRestore != nil {
		actual, err = wanted.AfterRestore(actual)
	}
	return actual, masked, err
}

// draftOf records who wrote a request, and in which mode. A request that the tester has edited may hold real secrets,
// so it counts as written in OFF.
func (p Preparer) draftOf(call *gate.Call, earlier httpmsg.Draft, text string) httpmsg.Draft {
	modelText := call.ModelText
	if call.Revision.Text != "" {
		modelText = modelText.WithLooserMode(privacy.Off)
	}
	return modelText.EditedDraft(earlier, text, p.redactor)
}

func (p Preparer) setOwnHeaders(r *request.Request) (changes []string) {
	for _, header := range p.Headers {
		name, value, _ := strings.Cut(header, ":")
		name = strings.TrimSpace(name)
		if r.Set(name, strings.TrimSpace(value)) {
			changes = append(changes, "set "+name)
		}
	}
	return changes
}

func describeRewrite(r request.Request, final []byte) string {
	if version := httpmsg.Parse(final).Version(); r.Version == "HTTP/2" && version != r.Version {
		return "set the version to " + version + ", as the target has no HTTP/2"
	}
	if r.Version == "HTTP/2" {
		return "put the headers in HTTP/2 form"
	}
	return "rewrote the line ends and the length, as Burp's extension would"
}

// withLengthOf gives a request with stand-ins the Content-Length that is really sent.
func withLengthOf(actual, r request.Request) string {
	if lengths := actual.Values("Content-Length"); len(lengths) == 1 {
		r.Set("Content-Length", lengths[0])
	}
	return r.String()
}
