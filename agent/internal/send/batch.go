package send

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"belay/agent/events"
	"belay/agent/internal/gate"
	"belay/burpapi"
	"belay/internal/httpmsg"
)

const (
	maxFailures = 3 // requests in a row that may get no response
	maxPauses   = 5 // responses in a row that may ask for a pause
	maxPause    = 15 * time.Minute
)

// Rate returns the most requests of a batch that leave in one second. It may be a fraction, so print it with %g.
func (s *Sender) Rate() float64 { return s.rate() }

// SendAll is SendEach for a caller that looks at the requests only when the batch has ended.
func (s *Sender) SendAll(ctx context.Context, permit gate.Permit, emit func(events.Event)) (done []Sent, stop error) {
	return s.SendEach(ctx, permit, emit, func(int, Sent) error { return nil })
}

// SendEach sends the permit's requests one after another, as Send does. It skips none and repeats none, and pauses when the
// target asks for that. emit gets its progress and its notices. If it stops early, it returns the reason and what was sent.
//
// It calls finished for each request that has left or may have, once its exchange is stored, even if ctx has ended by then.
// index is the request's place in the call. An error from finished ends the batch.
func (s *Sender) SendEach(
	ctx context.Context, permit gate.Permit, emit func(events.Event), finished func(index int, sent Sent) error,
) (done []Sent, stop error) {
	return s.SendChosen(ctx, permit, emit, func(int) bool { return true }, finished)
}

// SendChosen is SendEach for a plan whose later requests only confirm what earlier ones show. It calls wanted for each request
// in turn, once all before it have finished, and passes over those that are not.
func (s *Sender) SendChosen(
	ctx context.Context, permit gate.Permit, emit func(events.Event),
	wanted func(index int) bool, finished func(index int, sent Sent) error,
) (done []Sent, stop error) {
	call, err := s.sendingCall(permit)
	if err != nil {
		return nil, err
	}
	notify := func(text string) { emit(events.Notice{Text: text}) }
	var pace throttle
	var working time.Duration
	failures, meter := 0, newMeter(call)
	next, stop := s.nextWanted(permit, 0, len(call.Requests), wanted)
	for stop == nil && next < len(call.Requests) {
		started := time.Now()
		sent, response, err := s.sendNext(ctx, permit, call)
		if sent.ID != 0 {
			stop = finished(next, sent)
			done = append(done, sent)
		}
		if sent.ID != 0 && stop == nil {
			next, stop = s.nextWanted(permit, next+1, len(call.Requests), wanted)
		}
		left := len(call.Requests) - next
		working += max(time.Since(started), interval(s.rate()))
		emit(meter.at(next, working, interval(s.rate())))
		failures++
		switch {
		case stop != nil:
			stop = errors.Join(stop, err)
		case err == nil && left > 0:
			failures = 0
			stop = s.pauseIfAsked(ctx, &pace, sent.ID, response, notify)
		case err != nil && (sent.ID == 0 || !errors.Is(err, burpapi.ErrNoResponse) || failures == maxFailures):
			stop = err
		case left == 0 && errors.Is(err, burpapi.ErrCertificate): // a short batch must name the cause too
			stop = err
		}
		if stop != nil || left == 0 {
			break
		}
		_ = s.wait(ctx, interval(s.rate())-time.Since(started)) // the next round sees that ctx has ended
	}
	if len(done) > 0 && ctx.Err() != nil && !errors.Is(stop, burpapi.ErrOutcomeUnknown) {
		stop = errors.New("the tester stopped it")
	}
	notifyOfDepartures(notify, done...)
	return done, stop
}

// nextWanted passes over the requests from an index on that are not wanted. It returns the index of the first that is, or count.
func (s *Sender) nextWanted(permit gate.Permit, from, count int, wanted func(index int) bool) (next int, err error) {
	for next = from; err == nil && next < count && !wanted(next); next++ {
		err = s.gate.PassOver(permit)
	}
	return next, err
}

// pauseIfAsked waits as long as the response of an exchange asks, and tells the tester. An error ends the batch.
func (s *Sender) pauseIfAsked(
	ctx context.Context, pace *throttle, id int64, response httpmsg.Message, notify func(string),
) error {
	pause, err := pace.pauseAfter(response)
	if pause == 0 {
		return err
	}
	notify(fmt.Sprintf("paused: the target answered %d to #%d and asks for %s; the rest go on at %s",
		response.Status(), id, pause.Round(time.Second), time.Now().Add(pause).Format(time.TimeOnly)))
	return s.wait(ctx, pause)
}

// A throttle follows a target's requests to slow down, over one batch.
type throttle struct{ inARow int }

// pauseAfter returns how long a response asks the next request to wait, or why none should follow.
func (t *throttle) pauseAfter(response httpmsg.Message) (time.Duration, error) {
	if !response.AsksToSlowDown() {
		t.inARow = 0
		return 0, nil
	}
	t.inARow++
	now, err := http.ParseTime(response.Get("Date")) // the target's clock may be wrong
	if err != nil {
		now = time.Now()
	}
	pause, stated := httpmsg.RetryAfter(response.Get("Retry-After"), now)
	status := response.Status()
	pause = max(pause, time.Second)
	switch {
	case !stated:
		return 0, fmt.Errorf("the target answered %d, asking for fewer requests, and did not say for how long", status)
	case pause > maxPause:
		return 0, fmt.Errorf("the target answered %d, asking for a pause of %s; ask again after that", status, pause.Round(time.Second))
	case t.inARow > maxPauses:
		return 0, fmt.Errorf("the target still answered %d after %d pauses", status, maxPauses)
	}
	return pause, nil
}
