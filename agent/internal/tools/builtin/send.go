package builtin

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/burpapi"
	"belay/internal/activity"
	"belay/internal/httpmsg"
	"belay/privacy"
)

// cannotSend says why no request can leave now. The listener needs no extension.
func (e Env) cannotSend(tool string) func() error {
	if e.Proxy != nil {
		return nil
	}
	return e.lacks(tool)
}

func (e Env) settleSend(ctx context.Context) settler {
	return func(target httpmsg.Target, raw []byte) ([]byte, error) {
		switch {
		case e.Proxy != nil:
			settled, err := e.Proxy.Settle(raw)
			if err != nil {
				return nil, err
			}
			return settled, e.Proxy.Deliverable(target, settled)
		case httpmsg.Parse(raw).Version() == "HTTP/2":
			return e.settleFor(ctx, "http2_request")(target, raw)
		}
		return e.settleFor(ctx, "http1_request")(target, raw)
	}
}

// settleFor attaches first, since each extension rewrites in its own way.
func (e Env) settleFor(ctx context.Context, tool string) settler {
	return func(_ httpmsg.Target, raw []byte) ([]byte, error) {
		if err := e.Burp.Attach(ctx); err != nil {
			return nil, err
		}
		if err := e.lacks(tool)(); err != nil {
			return nil, err
		}
		return e.Burp.Settle(tool, raw)
	}
}

func (e Env) sendOne(ctx context.Context, run tools.Running) (tools.Output, error) {
	only := run.Requests[0]
	one, err := e.send(ctx, run, only)
	if err != nil {
		return tools.Output{}, err
	}
	tellOfUpgrades(run, one)
	output := e.slice(one.id, 0, min(len(only.Bytes)+defaultSlice, tools.MaxResult))
	render := output.Render
	output.Render = func(ctx context.Context, r *privacy.Redactor) (privacy.Clean, error) {
		return render(ctx, r.Answering(run.Words))
	}
	return output, nil
}

// send looks at the approved request alone. It stores that first, so that
// whatever may have reached the target is on record. With no id, nothing left.
func (e Env) send(ctx context.Context, run tools.Running, r gate.Request) (sent, error) {
	x := httpmsg.Exchange{
		Time: time.Now(), Target: r.Target, Request: []byte(r.Bytes), Source: httpmsg.FromBelay, Note: "outcome unknown", Draft: r.Draft,
	}
	id, err := e.Store.Exchanges.Add(ctx, x)
	if err != nil {
		return sent{}, fmt.Errorf("not sent, as it cannot be stored: %w", err)
	}
	response, sendErr := e.deliver(ctx, id, x)
	one := sent{id: id, label: r.Label, took: time.Since(x.Time), upgraded: burpapi.Upgraded(x.Request, response)}
	ctx = context.WithoutCancel(ctx)
	switch {
	case sendErr == nil || errors.Is(sendErr, burpapi.ErrCutShort):
		err = e.keepResponse(ctx, one, response, sendErr)
	case errors.Is(sendErr, burpapi.ErrOutcomeUnknown), errors.Is(sendErr, burpapi.ErrNoResponse):
		err = errors.Join(fmt.Errorf("%w (the request is stored as #%d)", sendErr, id), e.Store.Sent.Finish(ctx, id, nil, false, sendErr.Error()))
	default:
		return sent{}, errors.Join(sendErr, e.Store.Sent.Drop(ctx, id))
	}
	record, request := run.About, r.ForLog()
	request.Exchange, request.Response = id, httpmsg.Parse(response).Status()
	record.Kind, record.Tool, record.Requests, record.Millis = activity.Send, run.Tool.Name, []activity.Request{request}, activity.Since(x.Time)
	e.Log.Write(record)
	return one, err
}

// keepResponse stores a response with what its reader must know. It words a
// failure so that nobody takes it for one of the request, and sends that again.
func (e Env) keepResponse(ctx context.Context, one sent, response []byte, cutShort error) error {
	var notes []string
	if one.upgraded {
		notes = append(notes, "this request "+upgraded)
	}
	if cutShort != nil {
		notes = append(notes, cutShort.Error())
	}
	altered := e.Proxy == nil && e.Burp.Altered(response)
	if altered {
		notes = append(notes, "burp-ai-agent redacted or cut this response; the markers without a handle are its own")
	}
	if err := e.Store.Sent.Finish(ctx, one.id, response, cutShort != nil || altered, strings.Join(notes, "; ")); err != nil {
		return fmt.Errorf("#%d was sent and answered, so do not send it again; its response cannot be stored: %w", one.id, err)
	}
	return nil
}

func (e Env) deliver(ctx context.Context, id int64, x httpmsg.Exchange) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, burpPatience)
	defer cancel()
	if e.Proxy == nil {
		response, err := e.Burp.Send(ctx, x.Target, x.Request)
		return response, asPolicy(err)
	}
	if err := e.Store.Sent.Expect(ctx, id); err != nil {
		return nil, err
	}
	return e.Proxy.Send(ctx, x.Target, x.Request)
}

func (e Env) whySlow(call gate.Call) string {
	switch {
	case len(call.Requests) > 1:
		return fmt.Sprintf("sending %d requests, at most %d a second; stopping the reply stops them", len(call.Requests), perSecond)
	case e.Proxy != nil:
		return "waiting for the target, or for you if Intercept is on in Burp"
	}
	return "waiting for Burp, which may be asking in its own window whether to send this"
}
