package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/fit"
	"belay/agent/internal/backend/supervisor"
	"belay/agent/internal/backend/textcalls"
	"belay/internal/activity"
)

var errEmptyReply = errors.New("the model's reply was empty, as happens when it writes a tool call that its server cannot read; ask again, or try another model")

// maxAdjustments bounds how often one request is remade after the server has refused its form.
const maxAdjustments = 5

// reply gets one reply and adds it to the chat, even if only part of it came.
func (t *turn) reply(ctx context.Context, mayCall bool) (backend.Reply, author, error) {
	reply, p, err := t.obtain(ctx, mayCall)
	if !mayCall {
		reply.Calls = nil
	}
	reply.Calls = t.take(reply.Calls, p.Deterministic && reply.Opaque == nil)
	switch {
	case strings.TrimSpace(reply.Text) != "" || len(reply.Calls) > 0:
		t.addReply(reply, p)
		if err != nil {
			t.emit(Notice{"the reply above is incomplete"})
		} else {
			t.tellOfShownCall(reply, p)
		}
	case err == nil && mayCall:
		err = errEmptyReply
	}
	return reply, p.by, err
}

// tellOfShownCall keeps a call that belay did not take from passing in silence for an answer.
func (t *turn) tellOfShownCall(reply backend.Reply, p parcel) {
	if len(reply.Calls) > 0 || len(p.Tools) == 0 || p.by.NoModel {
		return
	}
	if name := textcalls.Shown(reply.Text, p.toRead()); name != "" {
		t.emit(Notice{fmt.Sprintf("the reply only shows a call of %s, and nothing was run; to run it, ask the model to make the call", name)})
	}
}

// obtain asks again in another form if the server refuses the form of the request.
func (t *turn) obtain(ctx context.Context, mayCall bool) (reply backend.Reply, p parcel, err error) {
	var refusal error
	for range maxAdjustments {
		if refusal != nil && t.again != nil {
			if err = t.again(); err != nil {
				return reply, p, err
			}
		}
		refused := p.hash
		if p, err = t.release(ctx, mayCall); err != nil {
			return reply, p, err
		}
		if backend.CauseOf(refusal) == backend.Overflow && p.hash == refused {
			break // nothing more can be left out
		}
		reply, refusal = t.send(ctx, p)
		if reply.Text != "" || !t.adjust(p, backend.CauseOf(refusal)) {
			return reply, p, refusal
		}
	}
	t.link.gauge.Forget() // no shorter request helped, so length was not the cause
	return reply, p, refusal
}

// adjust learns from a refusal, and reports whether the next request can do better.
func (t *turn) adjust(refused parcel, cause backend.Cause) bool {
	switch {
	case cause == backend.Overflow:
		t.link.gauge.Refused(fit.Size(refused.Request))
	case cause == backend.NoTools && t.link.settings.ToolCalls == "" && !refused.route.asText:
		t.link.update(func(l *link) { l.facts.NoTools = true })
		t.emit(Notice{"this model has no native tool calls, so it gets them as text"})
	case cause == backend.NoReasoning && !refused.Demands.Reasoning:
		t.link.update(func(l *link) { l.demands.Reasoning = true })
	case cause == backend.NoSignature && !refused.Demands.Signature:
		t.link.update(func(l *link) { l.demands.Signature = true })
	case cause == backend.BadOpaque && t.refuseOpaque():
		t.emit(Notice{"the server did not accept the model's earlier reasoning, so the chat goes on without it"})
	default:
		return false
	}
	return true
}

func (t *turn) send(ctx context.Context, p parcel) (backend.Reply, error) {
	if p.leftOut != t.leftOut && p.leftOut != (fit.LeftOut{}) {
		t.emit(Notice{"to fit the model's context, belay left out " + p.leftOut.String()})
	}
	t.leftOut = p.leftOut
	size, started := fit.Size(p.Request), time.Now()
	if err := t.announcePrompt(p, size); err != nil {
		return backend.Reply{}, err
	}
	t.sent.add(p.outgoing())
	if t.leaving != nil {
		t.leaving()
	}
	reply, err := t.stream(ctx, p)
	if err != nil && reply.Text == "" {
		return reply, err
	}
	t.link.update(func(l *link) { l.described = true })
	usage, r := t.count(p, size, reply), p.by.sign(t.about(activity.Reply))
	r.InputTokens, r.OutputTokens, r.Calls, r.Millis = usage.Input, usage.Output, len(reply.Calls), activity.Since(started)
	r.Hash, r.Body = activity.Hash(written(reply)), reply.Text
	t.agent.log.Tell(r)
	return reply, err
}

// written returns all that the model wrote: its text, and a line for each call.
func written(reply backend.Reply) string {
	lines := []string{reply.Text}
	for _, call := range reply.Calls {
		lines = append(lines, call.Name+" "+call.Arguments)
	}
	return strings.Join(lines, "\n")
}

// count spends a reply's tokens, by an estimate where the backend gives none.
func (t *turn) count(p parcel, size int, reply backend.Reply) backend.Usage {
	usage, gauge := reply.Usage, &t.link.gauge
	switch {
	case p.by.NoModel:
		return usage
	case usage == backend.Usage{}:
		usage = backend.Usage{Input: gauge.Tokens(size), Output: gauge.Tokens(len(written(reply)))}
	case p.Context > 0 && usage.Input >= p.Context-p.Context/50:
		// This count is the only trace that some servers leave.
		t.emit(Notice{"the request filled the model's context, so the server may have dropped its start; belay sends less from now on"})
		gauge.Refused(size)
	default:
		gauge.Counted(size, usage.Input)
	}
	if notice := t.agent.budget.spend(usage.Input + usage.Output); notice != "" {
		t.emit(Notice{notice})
	}
	t.agent.notify()
	return usage
}

// stream shows the reply with real hosts, also where a chunk ends inside an alias.
func (t *turn) stream(ctx context.Context, p parcel) (backend.Reply, error) {
	var held Text
	flush := func() {
		if held.Delta != "" {
			t.emit(held)
			held.Delta = ""
		}
	}
	defer flush()
	return t.link.Stream(ctx, p.route, p.toRead(), func(d backend.Delta) {
		if d.Restart {
			held.Delta = ""
			t.emit(Text{Restart: true, Reasoning: d.Reasoning})
		}
		if d.Reasoning != held.Reasoning {
			flush()
		}
		shown, rest := t.agent.vault.RevealStart(held.Delta + d.Text)
		held = Text{Delta: rest, Reasoning: d.Reasoning, Tentative: d.Tentative}
		if shown != "" {
			t.emit(Text{Delta: shown, Reasoning: d.Reasoning, Tentative: d.Tentative})
		}
	}, t.retrying)
}

func (t *turn) retrying(r supervisor.Retry) {
	t.log(activity.Retry, "attempt=%d delay=%dms %v", r.Attempt, r.Delay.Milliseconds(), r.Err)
	cause, _, _ := strings.Cut(r.Err.Error(), "; ") // the next step can wait until belay gives up
	t.emit(Notice{fmt.Sprintf("retry %d in %v: %s", r.Attempt, r.Delay, cause)})
}
