package builtin

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"belay/agent/internal/gate"
	"belay/agent/internal/request"
	"belay/agent/internal/tools"
	"belay/internal/httpmsg"
	"belay/privacy"
)

type replayArgs struct {
	ID exchangeID `json:"id"`
	request.Edits
	As     request.Value   `json:"as,omitempty"`
	Values []request.Value `json:"values,omitempty"`
	HTTPS  *bool           `json:"usesHttps,omitempty"`
}

func (e Env) replayTools() []tools.Tool {
	return []tools.Tool{tools.Define(tools.Definition[replayArgs]{
		Name: privacy.Fixed("exchange_replay"),
		Description: privacy.Fixed(`Send exchange id again, with edits; prefer this to retyping a request. ` +
			`query, headers, cookies, form, json (keys such as user.role) and jwtClaims map names to new values; null removes one. ` +
			`as: send with another user's credentials (their name, or the id of an exchange of theirs), or "none". ` +
			`values: send once for each, up to 200, put where an edit says {{value}}.`),
		Tier: gate.ConfirmEach, Unsafe: true, Source: tools.FromSender, Working: true, Unavailable: e.cannotSend("http1_request"),
		Prepare: e.prepareReplay,
		Run: func(ctx context.Context, args replayArgs, run tools.Running) (tools.Output, error) {
			output, err := e.replay(ctx, args, run)
			if args.As.Text() == "" {
				output = e.notingStripped(ctx, args.ID, output)
			}
			return output, err
		},
	})}
}

func (e Env) replay(ctx context.Context, args replayArgs, run tools.Running) (tools.Output, error) {
	if len(args.Values) > 0 {
		return e.sendAll(ctx, run)
	}
	output, err := e.sendOne(ctx, run)
	if render := output.Render; err == nil && args.ChangesJWT() { // the model would take its old marker for an edit that was lost
		output.Render = func(ctx context.Context, r *privacy.Redactor) (privacy.Clean, error) {
			text, err := render(ctx, r)
			return privacy.Join(text, privacy.Fixed("\nbelay: the JWT was sent with your edits, even if it stands above as it was captured")), err
		}
	}
	return output, err
}

func (e Env) prepareReplay(ctx context.Context, args replayArgs, call *gate.Call) error {
	if len(args.Values) > maxBatch {
		return fmt.Errorf("values has more than %d entries; split it over several calls", maxBatch)
	}
	if strings.Contains(args.As.Text(), request.Slot) {
		return errors.New("as takes one user, not values; call once for each user")
	}
	edits, err := args.Each(args.Values)
	if err != nil {
		return err
	}
	base, err := e.replayBase(ctx, args, call)
	if err != nil {
		return err
	}
	size := 0
	for i, edit := range edits {
		p, err := edited(base, edit)
		if len(args.Values) > 0 {
			p.label = string(args.Values[i])
		}
		if err == nil {
			err = e.add(ctx, call, p)
		}
		if err != nil {
			return err
		}
		if size += len(call.Requests[i].Bytes); i > 0 && size > maxBatchBytes {
			return errors.New("the requests are over 16 MiB together; give fewer values")
		}
	}
	statePace(call)
	if args.ChangesJWT() {
		call.Warn("its JWT is edited, and not signed again")
	}
	return nil
}

// edited makes the edits to the model's view first, so that an error tells it nothing more than that does.
func edited(p plan, edits request.Edits) (plan, error) {
	p.text, p.draft = p.text.Clone(), p.draft.Clone()
	if edits.ChangesBody() {
		p.text.Unpack()
		p.draft.Unpack()
	}
	if err := edits.Apply(&p.draft); err != nil {
		return p, err
	}
	if edits.Apply(&p.text) != nil {
		return p, errors.New("the edits do not fit a hidden part of the request; replace that part whole")
	}
	if !edits.ChangesJWT() {
		return p, nil
	}
	if p.forge = edits.Forge; holdsStandIn(fmt.Sprint(edits.Claims, edits.Alg)) {
		return p, errors.New("a marker or an alias cannot go into a JWT; give plain values")
	}
	return p, nil
}

// replayBase returns the captured request, with the credentials that it is to have.
func (e Env) replayBase(ctx context.Context, args replayArgs, call *gate.Call) (p plan, err error) {
	x, err := e.replayable(ctx, args)
	if err != nil {
		return p, err
	}
	r, err := e.Vault.Redactor(ctx)
	if err != nil {
		return p, err
	}
	p.to, p.settle = destination{x.Target, x.Target}, e.settleSend(ctx)
	if args.HTTPS != nil && *args.HTTPS != x.Target.TLS {
		p.to = destination{x.Target.OtherScheme(), x.Target.OtherScheme()}
	} else if x.Guessed {
		call.Remark("the scheme and port are a guess, as Burp's history has neither")
	}
	p.to.written.Host = r.Host(x.Target.Host).String()
	editable, err := e.Vault.Editable(ctx, x)
	if err != nil {
		return p, err
	}
	call.From = gate.Captured{ID: x.ID, Bytes: string(x.Request), Masked: editable.Masked}
	p.earlier = editable.Earlier
	var textErr error
	p.text, textErr = request.Read(editable.Masked)
	if p.draft, err = request.Read(editable.Shown); textErr != nil || err != nil {
		return p, fmt.Errorf("#%d has no request line that can be edited; write the request with http1_request", x.ID)
	}
	for _, conditional := range []string{"If-None-Match", "If-Modified-Since"} { // a 304 has nothing to look at
		p.text.Remove(conditional)
		p.draft.Remove(conditional)
	}
	if name := strings.TrimSpace(args.As.Text()); name != "" {
		err = e.become(ctx, name, &p, call)
	} else if x.Stripped {
		call.Warn(strippedWarning)
	}
	return p, err
}

func (e Env) replayable(ctx context.Context, args replayArgs) (httpmsg.Exchange, error) {
	x, _, err := e.visibleExchange(ctx, args.ID)
	switch {
	case err != nil:
		return httpmsg.Exchange{}, err
	case x.Partial.Request:
		return x, fmt.Errorf("the request of #%d was cut or altered by its source, so it is never replayed; "+
			"the tester can complete it by importing a whole export of it", x.ID)
	case x.Target.Host == "":
		return x, fmt.Errorf("#%d names no host; write the request with http1_request", x.ID)
	case args.HTTPS != nil && *args.HTTPS != x.Target.TLS && !x.Guessed:
		return x, fmt.Errorf("#%d is known to have used %s; leave out usesHttps", x.ID, x.Target.Scheme())
	}
	return x, nil
}
