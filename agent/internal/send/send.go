// Package send is the only code under agent that can make Burp act: send a request, stage one in Repeater, Intruder or
// Scanner, or run another of Burp's tools.
//
// Every method of Sender that acts needs the gate.Permit of a running tool, and takes requests and their destinations from it,
// never from the tool. Capabilities answers the questions that come up before a call is approved, and changes nothing.
package send

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"belay/agent/internal/gate"
	"belay/burpapi"
	"belay/config"
	"belay/internal/activity"
	"belay/internal/httpmsg"
	"belay/internal/store"
	"belay/internal/wait"
)

// burpTimeout leaves time for a tester who has to find and answer Burp's own dialog first.
const burpTimeout = 10 * time.Minute

var (
	errOnlyStages = errors.New("the tester approved these requests for staging in Burp, not for sending")
	errOnlySends  = errors.New("the tester approved these requests for sending, not for staging in Burp")
)

// Options are what a Sender works with.
type Options struct {
	Actions burpapi.Actions // its parts are nil when Burp is off, except a Sender that needs no extension
	Gate    *gate.Gate      // only its permits are accepted
	Store   *store.Store
	Log     *activity.Log
	// Rate returns the most requests of a batch in one second. It is asked before each, and gives config.DefaultRate by default.
	Rate func() float64
	// Wait paces a batch. It is wait.For by default.
	Wait func(context.Context, time.Duration) error
}

// A Sender carries out approved calls in Burp. It is safe for concurrent use.
type Sender struct {
	sender   burpapi.Sender
	controls burpapi.Controls
	gate     *gate.Gate
	store    *store.Store
	log      *activity.Log
	rate     func() float64
	wait     func(context.Context, time.Duration) error
	last     atomic.Pointer[lastSend]
}

// New returns a sender.
func New(o Options) *Sender {
	s := &Sender{
		sender: o.Actions.Sender, controls: o.Actions.Controls, gate: o.Gate, store: o.Store, log: o.Log, rate: o.Rate, wait: o.Wait,
	}
	if s.rate == nil {
		s.rate = func() float64 { return config.DefaultRate }
	}
	if s.wait == nil {
		s.wait = wait.For
	}
	return s
}

// Capabilities returns the read-only view of the way in which this sender reaches Burp.
func (s *Sender) Capabilities() Capabilities {
	return Capabilities{sender: s.sender, controls: s.controls, rate: s.rate, last: &s.last}
}

// Sent is a request that has left, or may have.
type Sent struct {
	ID       int64 // of the stored exchange
	Label    string
	Took     time.Duration
	Status   int             // of the response; 0 if none came
	Upgraded bool            // the request left as HTTP/2, though its request line says otherwise
	Changes  burpapi.Changes // that Burp made to the request; it is then stored as it left
}

// Send sends the permit's next request, stores the exchange and records it in the audit log.
// It calls notify with whatever the tester must be told.
func (s *Sender) Send(ctx context.Context, permit gate.Permit, notify func(string)) (Sent, error) {
	call, err := s.sendingCall(permit)
	if err != nil {
		return Sent{}, err
	}
	sent, _, err := s.sendNext(ctx, permit, call)
	if err == nil {
		notifyOfDepartures(notify, sent)
	} else if departures := DescribeDepartures([]Sent{sent}); departures != "" {
		err = fmt.Errorf("%w; %s", err, departures)
	}
	return sent, err
}

func (s *Sender) sendingCall(permit gate.Permit) (gate.Call, error) {
	call, err := s.gate.CallOf(permit)
	if err == nil && !call.Tool.Sends {
		err = errOnlyStages
	}
	return call, err
}

// sendNext stores the request before it sends it, so that whatever may have reached the target is on record.
// It returns the response too. If the result has no ID, nothing left.
func (s *Sender) sendNext(ctx context.Context, permit gate.Permit, call gate.Call) (Sent, httpmsg.Message, error) {
	next, err := s.gate.TakeRequests(ctx, permit, 1)
	if err != nil {
		return Sent{}, httpmsg.Message{}, err
	}
	r := next[0]
	x := httpmsg.Exchange{
		Time: time.Now(), Target: r.Target, Request: []byte(r.Bytes), Source: httpmsg.FromBelay,
		Note: "outcome unknown", Draft: r.Draft,
	}
	id, err := s.store.Exchanges.Add(ctx, x)
	if err != nil {
		return Sent{}, httpmsg.Message{}, fmt.Errorf("not sent, as it cannot be stored: %w", err)
	}
	response, sendErr := s.deliver(ctx, id, x)
	answer := httpmsg.Parse(response.Bytes)
	sent := Sent{
		ID: id, Label: r.Label, Took: time.Since(x.Time), Status: answer.Status(),
		Upgraded: burpapi.Upgraded(x.Request, response.Bytes), Changes: burpapi.ChangesTo(x.Request, response.Request),
	}
	ctx = context.WithoutCancel(ctx)
	switch {
	case sendErr == nil:
		err = s.storeResponse(ctx, sent, response)
	case errors.Is(sendErr, burpapi.ErrOutcomeUnknown), errors.Is(sendErr, burpapi.ErrNoResponse):
		storeErr := s.finish(ctx, sent, response, sendErr.Error())
		err = errors.Join(fmt.Errorf("%w (the request is stored as #%d)", sendErr, id), storeErr)
	default:
		return Sent{}, httpmsg.Message{}, errors.Join(sendErr, s.store.Sent.Drop(ctx, id))
	}

	s.last.Store(&lastSend{id: id, at: x.Time, head: httpmsg.Parse(slices.Clone(answer.Head))})
	logged := r.ForLog()
	logged.Exchange = id
	logged.Response = sent.Status
	record := call.About
	record.Kind = activity.Send
	record.Tool = call.Tool.Name
	record.Requests = []activity.Request{logged}
	record.Millis = activity.Since(x.Time)
	s.log.Write(record)
	return sent, answer, err
}

func (s *Sender) deliver(ctx context.Context, id int64, x httpmsg.Exchange) (burpapi.Response, error) {
	ctx, cancel := context.WithTimeout(ctx, burpTimeout)
	defer cancel()
	if s.sender.Route().InHistory {
		if err := s.store.Sent.Expect(ctx, id); err != nil {
			return burpapi.Response{}, err
		}
	}
	response, err := s.sender.Send(ctx, x.Target, x.Request)
	return response, AsPolicy(err)
}

// storeResponse stores a response. Its error says that the request did leave, so that nobody sends it again.
func (s *Sender) storeResponse(ctx context.Context, sent Sent, response burpapi.Response) error {
	if err := s.finish(ctx, sent, response, response.Loss); err != nil {
		return fmt.Errorf("#%d was sent and answered, so do not send it again; its response cannot be stored: %w", sent.ID, err)
	}
	return nil
}

// finish stores what came of a request, with the notes that its reader needs. trouble may be empty.
func (s *Sender) finish(ctx context.Context, sent Sent, response burpapi.Response, trouble string) error {
	if sent.Changes.Any() {
		if err := s.store.Sent.NoteLeftAs(ctx, sent.ID, response.Request); err != nil {
			return err
		}
	}
	var notes []string
	for _, departure := range sent.departures() {
		notes = append(notes, "this request "+departure)
	}
	if sent.Changes.Any() { // a model sees only its own text of what it sent, so that it cannot test a guess at a secret
		notes = append(notes, "a model is shown it as it was approved, so any answer is to another request than that")
	}
	if trouble != "" {
		notes = append(notes, trouble)
	}
	return s.store.Sent.Finish(ctx, sent.ID, response.Bytes, response.Loss != "", strings.Join(notes, "; "))
}
