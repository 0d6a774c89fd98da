package model

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"time"

	"belay/agent/events"
	"belay/agent/internal/backend"
	"belay/agent/internal/backend/supervisor"
	"belay/agent/internal/backend/textcalls"
	"belay/internal/activity"
	"belay/privacy"
)

// maxAttempts bounds how often one prompt is sent in another form after the server has refused its form.
const maxAttempts = 5

// ErrUnrecorded is ErrHeldBack for a request that the audit log could not take.
var ErrUnrecorded = fmt.Errorf("%w", ErrHeldBack)

// A Session is the requests of one turn, of one batch of a scan, or of one tool call. Only one goroutine may use it.
type Session struct {
	asker *Asker
	model *Model
	about activity.Record
	emit  func(events.Event)

	toldOfShrinking bool
}

// A Reply is what a model answered. After an error, it holds as much as came.
type Reply struct {
	backend.Reply
	By        Author
	Shortened bool // the prompt was cut to fit the context
	Fullness  events.Fullness

	request request
}

// FirstMessage returns the first message of the request, as it left.
func (r Reply) FirstMessage() string { return r.request.Messages[0].Text.String() }

// UnparsedCall returns the name of a tool whose call the reply only writes out, where belay did not take it for one.
func (r Reply) UnparsedCall() string {
	if len(r.Calls) > 0 || len(r.request.Tools) == 0 || r.By.NoModel {
		return ""
	}
	return textcalls.UnparsedCall(r.Text, r.request.withSchemas())
}

// Ask sends a prompt, and streams the reply. If the server refuses the form of the request, it asks again in another.
func (s *Session) Ask(ctx context.Context, p Prompt) (Reply, error) {
	var reply Reply
	var refusal error
	for range maxAttempts {
		if refusal != nil && p.BeforeRetry != nil {
			if err := p.BeforeRetry(ctx); err != nil {
				return reply, err
			}
		}
		r, err := s.approvedRequest(ctx, p)
		if err != nil {
			return reply, err
		}
		if backend.CauseOf(refusal) == backend.Overflow && r.hash == reply.request.hash {
			break // nothing more can be left out
		}
		reply = Reply{By: r.by, Shortened: r.window.leftOut != leftOut{}, request: r}
		s.tellLeftOut(p.History, r.window.leftOut)
		reply.Reply, refusal = s.send(ctx, r)
		usage := reply.Usage
		reply.Fullness = events.Fullness{Size: r.Context, Used: usage.Input + usage.Output, Cached: usage.CachedShare()}
		if reply.Text != "" || !s.learnFrom(backend.CauseOf(refusal), r, p.History) {
			return reply, refusal
		}
		p.StopIfCrowded = false // a refusal for length may have another cause, and a summary cannot be undone
	}
	s.model.Gauge.ClearOverflow() // no shorter request helped, so length was not the cause
	return reply, refusal
}

// AskOnce is Ask for one message with no chat before it, which is rendered afresh for each attempt. It takes the place of
// the prompt's History. AskOnce logs a failure, since no turn ends with it.
func (s *Session) AskOnce(ctx context.Context, message Renderer, p Prompt) (Reply, error) {
	p.History = s.asker.NewHistory()
	p.History.addOwnQuestion(message)
	wait := p.BeforeRetry
	p.BeforeRetry = func(ctx context.Context) error {
		p.History.Refresh() // there may be less room now
		if wait == nil {
			return nil
		}
		return wait(ctx)
	}
	reply, err := s.Ask(ctx, p)
	if err != nil && ctx.Err() == nil {
		s.log(activity.Error, err.Error())
	}
	return reply, err
}

// CheckBudget asks the tester whether to go on, if the budget's cap is reached.
func (s *Session) CheckBudget(ctx context.Context) error {
	spending := s.asker.Budget.Spending()
	if !spending.AtCap() || s.model.Destination().NoModel {
		return nil
	}
	remark := fmt.Sprintf("This run has used %d tokens, and its cap is %d.", spending.Used, spending.Cap)
	if s.confirm(ctx, &events.Card{Subject: events.Overspend, Remarks: []string{remark}}) != events.Approve {
		return fmt.Errorf("%w: the budget's cap is reached; /budget raises or clears it", ErrHeldBack)
	}
	return nil
}

// approvedRequest returns the request that is to leave, once the tester has answered all that must be asked.
func (s *Session) approvedRequest(ctx context.Context, p Prompt) (request, error) {
	var r request
	_, err := s.asker.Guard.Check(ctx, Review{
		Render: func() (texts []privacy.Clean, err error) {
			r, err = s.buildInAgreedMode(ctx, p)
			return r.texts(), err
		},
		Decide: func(suspects []privacy.Suspect) events.Decision {
			return s.confirm(ctx, &events.Card{Subject: events.SendSuspects, Suspects: suspects})
		},
	})
	if err != nil {
		return r, err
	}
	guard, reader := s.asker.Guard, p.History.author
	return r, errors.Join(guard.Deliver(ctx, reader, r.System), r.window.deliver(ctx, guard, reader))
}

// buildInAgreedMode asks before a backend that is not local gets text in OFF. It then builds again, as anything may have changed.
func (s *Session) buildInAgreedMode(ctx context.Context, p Prompt) (request, error) {
	for {
		if p.Check != nil {
			if err := p.Check(ctx); err != nil {
				return request{}, err
			}
		}
		last := p.History.last
		r, err := s.asker.build(ctx, s.model, p)
		if err == nil && p.StopIfCrowded && r.needsSummary() {
			p.History.last = last // this request never leaves
			return r, CrowdedError{Covers: p.History.lastRound()}
		}
		if err != nil || r.by.Mode != privacy.Off || r.by.Local || s.model.offAgreed.Load() {
			return r, err
		}
		if s.confirm(ctx, &events.Card{Subject: events.SendAll}) != events.Approve {
			const why = "the engagement's mode is OFF and the backend is not local; choose a mode with /mode or --mode"
			return r, errors.Join(fmt.Errorf("%w: %s", ErrHeldBack, why), ctx.Err())
		}
		s.model.AgreeToOff()
	}
}

// confirm puts a card to the tester, and records the answer.
func (s *Session) confirm(ctx context.Context, card *events.Card) events.Decision {
	answer, answered := card.Put(ctx, func(card *events.Card) { s.emit(card) })
	if answered {
		s.emit(events.Decided{Subject: card.Subject, Decision: answer.Decision, Note: answer.Note})
		s.asker.Log.Write(Answered(s.about, card.Subject, answer.Decision))
	}
	return answer.Decision
}

// learnFrom learns from the refusal of a request, and reports whether the next one can do better.
func (s *Session) learnFrom(cause backend.Cause, refused request, history *History) bool {
	m := s.model
	switch {
	case cause == backend.Overflow:
		m.Gauge.RecordOverflow(refused.size)
	case cause == backend.NoTools && m.Settings.ToolCalls == "" && !refused.access.CallsAsText:
		m.learn(func() { m.facts.NoTools = true })
		s.notify("this model has no native tool calls, so it gets them as text")
	case cause == backend.NoReasoning && !refused.Demands.Reasoning:
		m.learn(func() { m.demands.Reasoning = true })
	case cause == backend.NoSignature && !refused.Demands.Signature:
		m.learn(func() { m.demands.Signature = true })
	case cause == backend.BadOpaque && history.refuseOpaque():
		s.notify("the server did not accept the model's earlier reasoning, so the chat goes on without it")
	default:
		return false
	}
	return true
}

// tellLeftOut tells the tester when a request lacks more than the one before. Results shrink all the time, so that is said once.
func (s *Session) tellLeftOut(h *History, now leftOut) {
	before := h.last.leftOut
	if now.losesMoreThan(before) || now.shrunk > before.shrunk && !s.toldOfShrinking {
		s.notify("to fit the model's context: " + now.String())
		s.toldOfShrinking = now.shrunk > 0
	}
	h.last.leftOut = now
}

// send puts a request on record, sends it, and counts and records the reply.
func (s *Session) send(ctx context.Context, r request) (backend.Reply, error) {
	started := time.Now()
	if err := s.announce(r); err != nil {
		return backend.Reply{}, err
	}
	s.emit(r.outgoing())
	reply, err := s.stream(ctx, r)
	if err != nil && reply.Text == "" && reply.Usage == (backend.Usage{}) { // a reply that is cut inside a call costs tokens too
		return reply, err
	}
	s.model.learn(func() { s.model.described = true })
	reply.Usage = s.count(r, reply)
	record := r.by.Sign(s.about)
	record.Kind = activity.Reply
	record.InputTokens, record.OutputTokens = reply.Usage.Input, reply.Usage.Output
	record.Calls = len(reply.Calls)
	record.Millis = activity.Since(started)
	record.Hash, record.Body = activity.Hash(allWritten(reply)), reply.Text
	s.asker.Log.Write(record)
	return reply, err
}

// announce fails if the request must not leave, as it would be on no record.
func (s *Session) announce(r request) error {
	record := r.by.Sign(s.about)
	record.Kind = activity.Prompt
	record.Bytes = r.size
	record.Hash = hex.EncodeToString(r.hash[:])
	record.Exchanges = r.exchanges()
	if s.asker.Log.Verbose() {
		record.Body = r.sinceLastReply()
	}
	if err := s.asker.Log.Announce(record, false); err != nil {
		return fmt.Errorf("%w, as %w", ErrUnrecorded, err)
	}
	return nil
}

// allWritten returns all that the model wrote: its text, and a line for each call.
func allWritten(reply backend.Reply) string {
	lines := []string{reply.Text}
	for _, call := range reply.Calls {
		lines = append(lines, call.Name+" "+call.Arguments)
	}
	return strings.Join(lines, "\n")
}

// count spends a reply's tokens, by an estimate where the backend gives none.
func (s *Session) count(r request, reply backend.Reply) backend.Usage {
	usage := reply.Usage
	gauge := &s.model.Gauge
	switch {
	case r.by.NoModel:
		return usage
	case usage == backend.Usage{}:
		usage = backend.Usage{Input: gauge.Tokens(r.size), Output: gauge.Tokens(len(allWritten(reply)))}
	case r.Context > 0 && usage.Input >= r.Context-r.Context/50:
		// This count is the only sign that some servers give.
		s.notify("the request filled the model's context, so the server may have dropped its start; belay sends less from now on")
		gauge.RecordOverflow(r.size)
	default:
		gauge.Calibrate(r.size, usage.Input)
	}
	if notice := s.asker.Budget.spend(usage.Input + usage.Output); notice != "" {
		s.notify(notice)
	}
	s.asker.Spent.Send()
	return usage
}

// stream shows the reply with real hosts, also where a chunk ends inside an alias.
func (s *Session) stream(ctx context.Context, r request) (backend.Reply, error) {
	var held events.Text // what may be the start of an alias
	flush := func() {
		if held.Delta != "" {
			s.emit(held)
			held.Delta = ""
		}
	}
	defer flush()
	show := func(d backend.Delta) {
		if d.Restart {
			held.Delta = ""
			s.emit(events.Text{Restart: true, Reasoning: d.Reasoning})
		}
		if d.Reasoning != held.Reasoning {
			flush()
		}
		shown, rest := s.asker.Vault.RevealStart(held.Delta + d.Text)
		held = events.Text{Delta: rest, Reasoning: d.Reasoning, Tentative: d.Tentative}
		if shown != "" {
			s.emit(events.Text{Delta: shown, Reasoning: d.Reasoning, Tentative: d.Tentative})
		}
	}
	return s.model.Stream(ctx, r.access.Backend, r.withSchemas(), show, s.reportRetry)
}

func (s *Session) reportRetry(r supervisor.Retry) {
	s.log(activity.Retry, fmt.Sprintf("attempt=%d delay=%dms %v", r.Attempt, r.Delay.Milliseconds(), r.Err))
	cause, _, _ := strings.Cut(r.Err.Error(), "; ") // the next step can wait until belay gives up
	s.notify(fmt.Sprintf("retry %d in %v: %s", r.Attempt, r.Delay, cause))
}

func (s *Session) notify(text string) { s.emit(events.Notice{Text: text}) }

func (s *Session) log(kind activity.Kind, text string) {
	record := s.about
	record.Kind, record.Text = kind, text
	s.asker.Log.Write(record)
}
