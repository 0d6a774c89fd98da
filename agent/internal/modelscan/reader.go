package modelscan

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"belay/agent/events"
	"belay/agent/internal/backend"
	"belay/agent/internal/checks/passive"
	"belay/agent/internal/model"
	"belay/internal/activity"
	"belay/internal/vault"
	"belay/internal/wait"
	"belay/privacy"
)

var errAtCap = errors.New("the budget's cap is reached; " +
	"raise or clear it with /budget or under [budget], and the next scan goes on from here")

// A reader is the passive.Model of one running scan.
type reader struct {
	scans      *Scans
	model      *model.Model
	about      activity.Record // the chat or client that the scan is for, if any
	emit       func(events.Event)
	givesWay   bool // the scan waits while a chat's turn runs
	waitsAtCap bool // the scan pauses at the budget's cap, and does not stop

	progress events.ScanProgress
	reported bool // progress has been emitted once
	found    []int64
}

func (r *reader) Name() string { return r.model.Name + "\n" + r.model.Settings.Model }

// Ready waits for the pace, the chat and the budget.
func (r *reader) Ready(ctx context.Context) error {
	for {
		// The tester switched the scan on for one backend, and was told where that is.
		if now, _ := r.scans.model(); now != r.model && r.model != r.scans.Own {
			return errors.New("the backend has changed; /scan on goes on with the new one")
		}
		progress := r.progress
		delay := pausePoll
		switch spending := r.scans.asker.Budget.Spending(); {
		case !spending.AtCap():
			var chatting bool
			delay, chatting = r.scans.Pace.claim(r.givesWay)
			progress.Paused = ""
			if chatting {
				progress.Paused = "chat"
			}
		case !r.waitsAtCap:
			return errAtCap
		case progress.Paused != "CAP":
			progress.Paused = "CAP"
			text := fmt.Sprintf("the model scan is paused at the cap of %d tokens, until /budget raises or clears it", spending.Cap)
			r.emit(events.Notice{Text: text})
		}
		r.report(progress)
		if delay <= 0 {
			return ctx.Err()
		}
		if err := wait.For(ctx, delay); err != nil {
			return err
		}
	}
}

// A batchRenderer redacts one batch of exchanges into at most room bytes.
type batchRenderer = func(r *privacy.Redactor, room int) privacy.Clean

func (r *reader) Ask(ctx context.Context, exchanges []int64, render batchRenderer) (passive.Answer, error) {
	// A local server would keep the chat waiting. A remote one would not, and its call is paid for.
	if r.givesWay && r.model.Destination().Local {
		var end context.CancelCauseFunc
		ctx, end = r.scans.Pace.untilNextTurn(ctx)
		defer end(nil)
	}
	about := r.about
	about.Trace = activity.NewScanTrace()
	session := r.scans.asker.Begin(r.model, about, events.WithoutText(func(event events.Event) {
		if _, leaving := event.(events.Outgoing); leaving {
			r.scans.Pace.restart()
		}
		r.emit(event)
	}))
	prompt := model.Prompt{System: passive.Instructions(), BeforeRetry: r.Ready}
	reply, err := session.AskOnce(ctx, r.fitted(exchanges, render), prompt)
	switch {
	case err == nil:
		return passive.Answer{Text: reply.Text, Sent: reply.FirstMessage(), Mode: reply.By.Mode}, nil
	case ctx.Err() != nil:
		return passive.Answer{}, context.Cause(ctx)
	case isOfThisBatch(err):
		return passive.Answer{}, fmt.Errorf("%w: %w", passive.ErrLost, err)
	}
	return passive.Answer{}, err
}

// isOfThisBatch reports whether the traffic may be the cause of err, so that other batches could still succeed.
func isOfThisBatch(err error) bool {
	causes := []error{backend.ErrCut, backend.ErrRefused, backend.ErrTooLong, model.ErrUnhidden}
	return backend.CauseOf(err) == backend.Overflow ||
		slices.ContainsFunc(causes, func(cause error) bool { return errors.Is(err, cause) })
}

// fitted renders a batch with room for the legend, so that every exchange gets its share and none is cut out of the middle.
func (r *reader) fitted(exchanges []int64, render batchRenderer) model.Renderer {
	const attempts, markup = 4, 100
	return func(ctx context.Context, redactor *privacy.Redactor) (backend.Message, error) {
		message := backend.Message{Role: backend.User, Exchanges: exchanges}
		limit := r.model.Room() - len(passive.Instructions().String()) - markup
		room := limit
		for range attempts {
			message.Text = render(redactor, room)
			whole, _, err := r.scans.asker.Guard.WithLegend(ctx, redactor, message, vault.Explained{})
			excess := len(whole.String()) - limit
			if err != nil || excess <= 0 {
				return message, err
			}
			room = min(room, len(message.Text.String())) - excess
		}
		return message, nil
	}
}

func (r *reader) progressed(p passive.Progress) {
	r.found = p.Found
	r.report(events.ScanProgress{
		Queued: p.Queued, Scanned: p.Scanned, Cached: p.Cached, Lost: p.Lost, Calls: p.Calls, Found: len(p.Found), Dropped: p.Dropped,
	})
}

// report emits progress if it is news.
func (r *reader) report(progress events.ScanProgress) {
	if progress != r.progress || !r.reported {
		r.progress = progress
		r.reported = true
		r.emit(progress)
	}
}
