package builtin

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/burpapi"
	"belay/internal/httpmsg"
	"belay/internal/store"
	"belay/internal/wait"
	"belay/privacy"
)

const (
	maxBatch      = 200
	maxBatchBytes = 16 << 20
	maxLabel      = 24
	perSecond     = 5
	maxFailures   = 3 // in a row, with no response
)

// A sent request.
type sent struct {
	id       int64
	label    string
	took     time.Duration
	upgraded bool // it left as HTTP/2, against its request line
}

// statePace puts the rate on the card of a batch.
func statePace(call *gate.Call) {
	if len(call.Requests) > 1 {
		call.Remark(fmt.Sprintf("at most %d a second; a 429 pauses or stops them", perSecond))
	}
}

// sendAll reports what was sent, however it ends.
func (e Env) sendAll(ctx context.Context, run tools.Running) (tools.Output, error) {
	done, stop := e.sendEach(ctx, run)
	if len(done) == 0 {
		return tools.Output{}, stop
	}
	return e.table(done, len(run.Requests), stop, run.Words), nil
}

// sendEach sends requests one after another, and says why if it stops short. It skips none and repeats none.
func (e Env) sendEach(ctx context.Context, run tools.Running) (done []sent, stop error) {
	var pace throttle
	failures := 0
	for _, r := range run.Requests {
		// The switches and the scope may change while a batch runs.
		if _, stop = e.Gate.Judge(ctx, gate.Call{Tool: run.Tool, Requests: []gate.Request{r}}); stop != nil {
			break
		}
		started := time.Now()
		one, err := e.send(ctx, run, r)
		if one.id != 0 {
			done = append(done, one)
		}
		left := len(run.Requests) - len(done)
		failures++
		switch {
		case err == nil && left > 0:
			failures, stop = 0, e.pauseIfAsked(ctx, &pace, one.id, left, run.Notify)
		case err != nil && (!errors.Is(err, burpapi.ErrNoResponse) || failures == maxFailures):
			stop = err
		case left == 0 && errors.Is(err, burpapi.ErrCertificate): // a short batch must name the cause too
			stop = err
		}
		if stop != nil || left == 0 {
			break
		}
		_ = wait.For(ctx, time.Second/perSecond-time.Since(started)) // the next round sees that ctx has ended
	}
	if len(done) > 0 && ctx.Err() != nil && !errors.Is(stop, burpapi.ErrOutcomeUnknown) {
		stop = errors.New("the tester stopped it")
	}
	tellOfUpgrades(run, done...)
	return done, stop
}

// pauseIfAsked waits as long as the response to a request asks, and tells the tester. An error ends the batch.
func (e Env) pauseIfAsked(ctx context.Context, pace *throttle, id int64, left int, notify func(string)) error {
	x, err := e.Store.Exchanges.Get(ctx, id)
	if err != nil {
		return err
	}
	response := httpmsg.Parse(x.Response)
	pause, err := pace.pauseAfter(response)
	if pause == 0 {
		return err
	}
	notify(fmt.Sprintf("paused: the target answered %d to #%d and asks for %s; the other %d go on at %s",
		response.Status(), id, pause.Round(time.Second), left, time.Now().Add(pause).Format(time.TimeOnly)))
	return wait.For(ctx, pause)
}

// table has a row for each request. Bodies are compared as the model would see them.
func (e Env) table(done []sent, planned int, stop error, call privacy.Words) tools.Output {
	return tools.Output{Render: func(ctx context.Context, r *privacy.Redactor) (privacy.Clean, error) {
		parts := []privacy.Clean{privacy.Fixed("Sent "), privacy.Number(len(done)), privacy.Fixed(" of "), privacy.Number(planned)}
		if stop != nil {
			parts = append(parts, privacy.Fixed("; "), r.Quoting(stop.Error(), call))
		}
		if upgrades := upgradesIn(done); upgrades != "" {
			parts = append(parts, privacy.Fixed("; "), r.Text(upgrades))
		}
		parts = append(parts, privacy.Fixed(". exchange_get reads one, and exchange_diff compares two.\nid status bytes ms value | body\n"))
		bodies := bodies{first: map[[32]byte]int64{}, room: tools.MaxResult / 4}
		for _, one := range done {
			x, err := e.Store.Exchanges.Get(ctx, one.id)
			if err != nil {
				return privacy.Clean{}, err
			}
			s, space := store.Summarize(x), privacy.Fixed(" ")
			parts = append(parts, privacy.Fixed("#"), privacy.Number(s.ID), space, privacy.Number(s.Status), space, privacy.Number(s.Size), space,
				privacy.Number(one.took.Milliseconds()), space, r.Computed(one.label, call).Slice(0, maxLabel),
				bodies.tell(redact(x, r)), privacy.Fixed("\n"))
		}
		return privacy.Join(parts...), nil
	}}
}

// bodies shows the start of each new body, while there is room.
type bodies struct {
	first map[[32]byte]int64
	room  int
}

func (b *bodies) tell(x redacted) privacy.Clean {
	const start = 100
	m := httpmsg.Parse(x.response.Searchable())
	key := sha256.Sum256(m.Body)
	switch id, seen := b.first[key]; {
	case len(x.Response) == 0:
		return privacy.Fixed(" | no response")
	case len(m.Body) == 0:
		return privacy.Clean{}
	case seen:
		return privacy.Join(privacy.Fixed(" | as #"), privacy.Number(id))
	}
	b.first[key] = x.ID
	line, _, _ := bytes.Cut(m.Body[:min(len(m.Body), start)], []byte("\n"))
	if b.room -= len(line); b.room < 0 {
		return privacy.Fixed(" | new")
	}
	return privacy.Join(privacy.Fixed(" | "), x.response.Slice(len(m.Head), len(bytes.TrimRight(line, "\r"))))
}
