package gate

import (
	"context"
	"errors"
	"slices"
	"sync"
)

// A Permit allows one prepared call to run, once. Only Admit and AdmitTogether make one. The zero value allows nothing,
// and copies share their state.
//
// The catalogue calls Use before it runs the tool, and End afterwards. In between, package send exchanges the permit for the
// approved requests.
type Permit struct{ p *permit }

type permit struct {
	gate *Gate
	call Call // never changed, and handed out only as a copy

	mu            sync.Mutex
	stage         stage
	requestsTaken int
	textsTaken    bool
}

type stage int

const (
	unused stage = iota
	running
	ended
)

var (
	errNoPermit    = errors.New("the call has no permit, or its permit was used already")
	errNothingLeft = errors.New("nothing that the tester approved is left to send")
	errTierTooLow  = errors.New("this tool does not ask the tester each time, so it cannot send or stage a request")
)

// Use starts the permit's one run and returns its call. It applies policy again, since the switches and the scope may have
// changed while the card waited.
func (p Permit) Use(ctx context.Context) (Call, error) {
	if !p.advance(unused, running) {
		return Call{}, errNoPermit
	}
	if _, err := p.p.gate.Check(ctx, p.p.call); err != nil {
		p.End()
		return Call{}, err
	}
	return p.p.call.clone(), nil
}

// End ends the run. A request that has not left by then never will.
func (p Permit) End() { p.advance(running, ended) }

func (p Permit) advance(from, to stage) bool {
	if p.p == nil {
		return false
	}
	p.p.mu.Lock()
	defer p.p.mu.Unlock()
	if p.p.stage != from {
		return false
	}
	p.p.stage = to
	return true
}

// whileRunning calls f with the permit locked, if this gate issued the permit and its tool is running.
func (g *Gate) whileRunning(p Permit, f func(*permit) error) error {
	if p.p == nil || p.p.gate != g {
		return errNoPermit
	}
	p.p.mu.Lock()
	defer p.p.mu.Unlock()
	if p.p.stage != running {
		return errNoPermit
	}
	return f(p.p)
}

// CallOf returns the call of a permit whose tool is running, if policy still allows that tool.
func (g *Gate) CallOf(p Permit) (call Call, err error) {
	err = g.whileRunning(p, func(p *permit) error {
		call = p.call.clone()
		return g.Allows(call.Tool)
	})
	return call, err
}

// TakeRequests returns the next n approved requests, after applying policy to them again. It returns each request only once,
// and only for a ConfirmEach tool.
func (g *Gate) TakeRequests(ctx context.Context, p Permit, n int) ([]Request, error) {
	var next Call
	err := g.whileRunning(p, func(p *permit) error {
		left := p.call.Requests[p.requestsTaken:]
		switch {
		case p.call.Tool.Tier != ConfirmEach:
			return errTierTooLow
		case n < 1 || n > len(left):
			return errNothingLeft
		}
		next = Call{Tool: p.call.Tool, Requests: slices.Clone(left[:n])}
		p.requestsTaken += n
		return nil
	})
	if err != nil {
		return nil, err
	}
	if _, err := g.Check(ctx, next); err != nil {
		return nil, err
	}
	return next.Requests, nil
}

// PassOver gives up the next approved request, which can then never be sent.
func (g *Gate) PassOver(p Permit) error {
	return g.whileRunning(p, func(p *permit) error {
		if p.requestsTaken == len(p.call.Requests) {
			return errNothingLeft
		}
		p.requestsTaken++
		return nil
	})
}

// TakeTexts returns the approved texts, once, if policy still allows the tool. An Auto tool gets none.
func (g *Gate) TakeTexts(p Permit) (texts []string, err error) {
	err = g.whileRunning(p, func(p *permit) error {
		switch {
		case p.call.Tool.Tier == Auto:
			return errTierTooLow
		case p.textsTaken || len(p.call.Texts) == 0:
			return errNothingLeft
		}
		p.textsTaken = true
		if err := g.Allows(p.call.Tool); err != nil {
			return err
		}
		texts = slices.Clone(p.call.Texts)
		return nil
	})
	return texts, err
}
