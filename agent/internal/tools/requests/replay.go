package requests

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"belay/agent/internal/checks/active"
	"belay/agent/internal/gate"
	"belay/agent/internal/request"
	"belay/agent/internal/tools"
	"belay/agent/internal/tools/prepare"
	"belay/internal/httpmsg"
	"belay/privacy"
)

// Replay is the name of the tool that sends a captured request again.
const Replay = "exchange_replay"

type replayArgs struct {
	ID tools.ExchangeID `json:"id"`
	request.Edits
	As     request.Value   `json:"as,omitempty"`
	Values []request.Value `json:"values,omitempty"`
	HTTPS  *bool           `json:"usesHttps,omitempty"`
}

func (f Family) replayTool() tools.Tool {
	return sendingTool(f, "http1_request", tools.Definition[replayArgs]{
		Name: privacy.Fixed(Replay),
		Description: privacy.Fixed(`Send exchange id again, with edits; prefer this to retyping a request. ` +
			`query, headers, cookies, form, json (keys such as user.role) and jwtClaims map names to new values; null removes one. ` +
			`as: send with another user's credentials (their name, or the id of an exchange of theirs), or "none". ` +
			`values: send once for each, up to 200, put where an edit says {{value}}.`),
		Essential:       true,
		ShownInRequests: []string{"id", "method", "path", "query", "headers", "cookies", "json", "form", "body", "values", "usesHttps"},
		Prepare:         f.prepareReplay,
		Run:             f.replay,
	})
}

func (f Family) prepareReplay(ctx context.Context, args replayArgs, call *gate.Call) error {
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
	base, err := f.captured(ctx, args, call)
	if err != nil {
		return err
	}
	size := 0
	for i, edit := range edits {
		wanted, err := edited(base, edit)
		if err != nil {
			return err
		}
		if len(args.Values) > 0 {
			wanted.Label = string(args.Values[i])
		}
		if err := f.Preparer.Add(ctx, call, wanted); err != nil {
			return err
		}
		size += len(call.Requests[i].Bytes)
		if i > 0 && size > maxBatchBytes {
			return errors.New("the requests are over 16 MiB together; give fewer values")
		}
	}
	f.remarkOnPace(call)
	if args.As.Text() == "" && call.From.ID != 0 {
		if err := f.remarkOnCapturedSession(ctx, call); err != nil {
			return err
		}
	}
	if args.ChangesJWT() {
		call.Warn("its JWT is edited, so its signature no longer fits")
	}
	return nil
}

func (f Family) replay(ctx context.Context, args replayArgs, run tools.Invocation) (tools.Output, error) {
	sendRequests := f.sendOne
	if len(args.Values) > 0 {
		sendRequests = f.sendBatch
	}
	output, err := sendRequests(ctx, run)
	if err != nil {
		return tools.Output{}, err
	}
	if len(args.Values) == 0 && args.ChangesJWT() { // the model would take the JWT's old marker for an edit that was lost
		note := privacy.Fixed("\nbelay: the JWT was sent with your edits, even if it stands above as it was captured")
		output = output.FollowedBy(note)
	}
	if args.As.Text() == "" {
		output = f.noteIfStripped(ctx, args.ID, output)
	}
	return f.noteOnSession(context.WithoutCancel(ctx), args, run, output), nil
}

// edited applies edits to a copy of a request. It edits the model's view first, so that an error tells the model
// nothing that this view does not.
func edited(r prepare.Request, edits request.Edits) (prepare.Request, error) {
	r.Masked = r.Masked.Clone()
	r.Draft = r.Draft.Clone()
	if edits.ChangesBody() {
		r.Masked.Unpack()
		r.Draft.Unpack()
	}
	if err := edits.Apply(&r.Draft); err != nil {
		return r, err
	}
	if edits.Apply(&r.Masked) != nil {
		return r, errors.New("the edits do not fit a hidden part of the request; replace that part whole")
	}
	if !edits.ChangesJWT() {
		return r, nil
	}
	if tools.HoldsStandIn(fmt.Sprint(edits.Claims, edits.Alg)) {
		return r, errors.New("a marker or an alias cannot go into a JWT; give plain values")
	}
	r.AfterRestore = edits.Forge
	return r, nil
}

// captured returns the request of the exchange to replay, with the credentials that it is to have. It sets call.From.
func (f Family) captured(ctx context.Context, args replayArgs, call *gate.Call) (base prepare.Request, err error) {
	x, err := f.replayable(ctx, args, call)
	if err != nil {
		return base, err
	}
	target := x.Target
	if args.HTTPS != nil && *args.HTTPS != target.TLS {
		target = target.OtherScheme()
	} else if x.Guessed {
		call.Remark("the scheme and port are a guess, as Burp's history has neither")
	}
	base, call.From, err = f.Preparer.FromCaptured(ctx, x, target, f.Sender.Capabilities())
	if err != nil {
		return base, err
	}
	if call.Proposed.Request != nil {
		call.From = gate.Captured{} // so the card shows it whole
		call.Remark("belay wrote this request from the map, with values from the traffic or made-up ones")
		if active.ChangesState(base.Draft) {
			call.Warn("its values may name a real record")
		}
	}
	if user := strings.TrimSpace(args.As.Text()); user != "" {
		err = f.swapCredentials(ctx, user, x, &base, call)
	} else if x.Stripped {
		call.Warn("it is sent with no login, as Chrome's export left out any cookies and Authorization")
	}
	return base, err
}

func (f Family) replayable(ctx context.Context, args replayArgs, call *gate.Call) (httpmsg.Exchange, error) {
	if call.Proposed.Request != nil {
		x := call.Proposed
		x.ID = int64(args.ID)
		return x, nil
	}
	x, _, err := f.Traffic.Exchange(ctx, args.ID)
	if err != nil {
		return x, err
	}
	if err := prepare.CheckReplayable(x); err != nil {
		return x, err
	}
	if args.HTTPS != nil && *args.HTTPS != x.Target.TLS && !x.Guessed {
		return x, fmt.Errorf("#%d is known to have used %s; leave out usesHttps", x.ID, x.Target.Scheme())
	}
	return x, nil
}

// isStripped reports whether a request is from Chrome's default export, which leaves out the login. Such a request can still
// be sent, as many never had a login, but its response must not pass for the one that the user would get.
func (f Family) isStripped(ctx context.Context, id tools.ExchangeID) bool {
	x, err := f.Store.Exchanges.Get(ctx, int64(id))
	return err == nil && x.Stripped
}

// noteIfStripped adds a warning to the result of sending a stripped request.
func (f Family) noteIfStripped(ctx context.Context, id tools.ExchangeID, output tools.Output) tools.Output {
	if !f.isStripped(context.WithoutCancel(ctx), id) {
		return output
	}
	const note = "\nbelay: #%s: " + httpmsg.StrippedRemark + "; this result may not be what that login gets"
	return output.FollowedBy(privacy.Format(note, privacy.Number(int64(id))))
}
