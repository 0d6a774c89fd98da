// Package firstscreen is what a chat opens with: an overview of the engagement, or of what is still missing, and three next
// steps on a key each. It stands in the transcript, follows the engagement, and gives way to the first turn.
package firstscreen

import (
	"context"
	"time"

	"belay/internal/ingest"
	"belay/internal/overview"
	"belay/internal/screen"
	"belay/internal/sitemap"
	"belay/tui/internal/pager"
	"belay/tui/internal/ui"
	"belay/tui/view"
)

// Sources are what the screen reads and does.
type Sources struct {
	Overview    func(context.Context) (overview.Overview, error)
	Coverage    func(context.Context) (sitemap.Counts, error)
	Run         func(s ui.State, command string) (ui.Intent, error)
	SendsItself bool // requests do not need Burp's extension
}

// A situation is all that the screen is drawn from.
type situation struct {
	overview.Overview
	coverage *sitemap.Counts // nil until it has been read
	setUp
}

// setUp is the part of the situation that this belay knows without the store.
type setUp struct {
	burp                     ingest.State
	burpProblem              string
	model                    string // empty while the built-in rules answer
	modelChosen              bool
	unsafe, toolsOff, direct bool
}

func (u setUp) canSend() bool {
	return u.direct || u.burp == ingest.Live || u.burp == ingest.Slow || u.burp == ingest.Elsewhere || u.burp == ingest.Connecting
}

// A Screen is the component.
type Screen struct {
	ctx     context.Context
	sources Sources

	shown   int // the number of the block that draws it; 0 if none does
	blocks  int
	isRead  bool
	now     situation
	steps   [stepCount]step
	drawing pager.Block

	overviews, coverages refresher
	changes              int64
}

// New returns a screen that is not shown.
func New(ctx context.Context, sources Sources) *Screen { return &Screen{ctx: ctx, sources: sources} }

// Show returns the block for a transcript. Any earlier one is empty from now on, and so is this until its facts are read.
func (f *Screen) Show() pager.Block {
	f.blocks++
	number := f.blocks
	f.shown, f.isRead, f.steps = number, false, [stepCount]step{}
	f.Changed()
	return pager.Block{Draw: func(width int) []screen.Text {
		if f.shown != number || !f.isRead {
			return nil
		}
		return f.drawing.Draw(width)
	}}
}

// Hide empties the block.
func (f *Screen) Hide() { f.shown = 0 }

// Tells reports whether the screen says what a notice would: that there is no Burp to give an empty engagement its traffic.
func (f *Screen) Tells(s ui.State, notice view.Line) bool {
	return f.shown != 0 && notice.Topic == ui.BurpTopic && s.Burp.State == ingest.Down && s.Burp.Count == 0
}

// Changed has the engagement read again at once, since the tester may have changed it.
func (f *Screen) Changed() { f.changes++ }

// Load must follow every message.
func (f *Screen) Load(s ui.State) ui.Intent {
	if s.Replying {
		f.Hide()
	}
	if f.shown == 0 || s.Width == 0 { // the first frame comes first
		return nil
	}
	now := setUp{
		burp: s.Burp.State, burpProblem: s.Burp.Problem, modelChosen: s.Status.Chosen,
		unsafe: s.Status.Unsafe, toolsOff: s.Status.ToolsOff, direct: f.sources.SendsItself,
	}
	if !s.Status.NoModel {
		now.model = s.Status.Backend
	}
	if now != f.now.setUp {
		f.now.setUp = now
		f.redraw()
	}
	wanted := version{revision: s.Burp.Revision, changes: f.changes}
	intent := f.overviews.refresh(f.ctx, wanted, f.readOverview)
	if f.isRead && f.now.Exchanges > 0 {
		return ui.All(intent, f.coverages.refresh(f.ctx, wanted, f.readCoverage))
	}
	return intent
}

func (f *Screen) readOverview() ui.Intent {
	read, err := f.sources.Overview(f.ctx)
	return f.take(err, func() { f.now.Overview, f.isRead = read, true })
}

func (f *Screen) readCoverage() ui.Intent {
	read, err := f.sources.Coverage(f.ctx)
	return f.take(err, func() { f.now.coverage = &read })
}

// take hides the screen after a failure, so that nothing wrong is shown and the failure is said once.
func (f *Screen) take(err error, keep func()) ui.Intent {
	return ui.IfWanted(f.ctx, func(ui.State) ui.Intent {
		if err != nil {
			f.Hide()
			return ui.Fail(err)
		}
		keep()
		f.redraw()
		return nil
	})
}

func (f *Screen) redraw() {
	if !f.isRead {
		return
	}
	f.steps = keepKeys(f.steps, nextSteps(f.now))
	now, steps := f.now, f.steps
	f.drawing = pager.Cached(func(width int) []screen.Text { return draw(now, steps[:], time.Now(), width) })
}

// Keys returns the keys of the next steps.
func (f *Screen) Keys() (keys []ui.Binding) {
	for i, key := range stepKeys() {
		help := "take the overview's " + [...]string{"first", "second", "third"}[i] + " step"
		keys = append(keys, ui.Key(key, help, func(s ui.State) ui.Intent { return f.takeStep(s, f.steps[i]) }))
	}
	return keys
}

func (f *Screen) takeStep(s ui.State, chosen step) ui.Intent {
	if f.shown == 0 || chosen.do == nil {
		return ui.Flash("F4 shows the overview, with the next steps")
	}
	intent, err := chosen.do(s, f.sources.Run)
	if err != nil {
		return ui.Flash(err.Error())
	}
	return intent
}
