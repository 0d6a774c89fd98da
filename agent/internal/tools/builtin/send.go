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
	if e.Sender == nil {
		return e.lacks(tool)
	}
	return func() error { return asPolicy(e.Sender.Lacks(tool)) }
}

func (e Env) settleSend(ctx context.Context) settler {
	return func(target httpmsg.Target, raw []byte) ([]byte, error) {
		normal, err := e.Sender.Normalize(ctx, target, raw)
		return normal, asPolicy(err)
	}
}

func (e Env) settleFor(ctx context.Context, tool burpapi.Tool) settler {
	return func(_ httpmsg.Target, raw []byte) ([]byte, error) {
		normal, err := e.Controls.Normalize(ctx, tool, raw)
		return normal, asPolicy(err)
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
	one := sent{id: id, label: r.Label, took: time.Since(x.Time), upgraded: burpapi.Upgraded(x.Request, response.Bytes)}
	ctx = context.WithoutCancel(ctx)
	switch {
	case sendErr == nil:
		err = e.keepResponse(ctx, one, response)
	case errors.Is(sendErr, burpapi.ErrOutcomeUnknown), errors.Is(sendErr, burpapi.ErrNoResponse):
		err = errors.Join(fmt.Errorf("%w (the request is stored as #%d)", sendErr, id), e.Store.Sent.Finish(ctx, id, nil, false, sendErr.Error()))
	default:
		return sent{}, errors.Join(sendErr, e.Store.Sent.Drop(ctx, id))
	}
	record, request := run.About, r.ForLog()
	request.Exchange, request.Response = id, httpmsg.Parse(response.Bytes).Status()
	record.Kind, record.Tool, record.Requests, record.Millis = activity.Send, run.Tool.Name, []activity.Request{request}, activity.Since(x.Time)
	e.Log.Write(record)
	return one, err
}

// keepResponse stores a response with what its reader must know. It words a
// failure so that nobody takes it for one of the request, and sends that again.
func (e Env) keepResponse(ctx context.Context, one sent, response burpapi.Response) error {
	var notes []string
	if one.upgraded {
		notes = append(notes, "this request "+upgraded)
	}
	if response.Loss != "" {
		notes = append(notes, response.Loss)
	}
	if err := e.Store.Sent.Finish(ctx, one.id, response.Bytes, response.Loss != "", strings.Join(notes, "; ")); err != nil {
		return fmt.Errorf("#%d was sent and answered, so do not send it again; its response cannot be stored: %w", one.id, err)
	}
	return nil
}

func (e Env) deliver(ctx context.Context, id int64, x httpmsg.Exchange) (burpapi.Response, error) {
	ctx, cancel := context.WithTimeout(ctx, burpPatience)
	defer cancel()
	if e.Sender.Route().InHistory {
		if err := e.Store.Sent.Expect(ctx, id); err != nil {
			return burpapi.Response{}, err
		}
	}
	response, err := e.Sender.Send(ctx, x.Target, x.Request)
	return response, asPolicy(err)
}

func (e Env) whySlow(call gate.Call) string {
	if len(call.Requests) > 1 {
		return fmt.Sprintf("sending %d requests, at most %d a second; stopping the reply stops them", len(call.Requests), perSecond)
	}
	return e.Sender.Route().SlowHint
}
