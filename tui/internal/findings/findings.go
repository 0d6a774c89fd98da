// Package findings is where the tester triages findings: their list, gravest first, one finding with its evidence,
// and the commands /finding and /report. Start with Findings.
package findings

import (
	"context"
	"errors"
	"fmt"

	"belay/internal/finding"
	"belay/internal/ingest"
	"belay/internal/report"
	"belay/internal/screen"
	"belay/internal/store"
	"belay/tui/internal/ui"
)

const (
	listed            = ui.Findings
	opened ui.SceneID = "finding"
)

// Store is where findings are read.
type Store interface {
	CountOpen(context.Context) (int, error)
	Changes(ctx context.Context, since int64) (store.FindingChanges, error)
	Get(ctx context.Context, id int64) (finding.Finding, error)
}

// Engagement redacts a finding for people to read, and makes every change.
type Engagement interface {
	Finding(ctx context.Context, id int64) (finding.Finding, report.Entry, error)
	WriteUp(ctx context.Context, id int64) (string, error)
	SaveWriteUp(ctx context.Context, id int64, document string) error
	Triage(ctx context.Context, was, now finding.Finding) error
	RecordFinding(context.Context, finding.Finding) (id int64, isNew bool, err error)
	PullIssues(context.Context) (added int, err error)
}

// Findings is the component.
type Findings struct {
	ctx        context.Context
	store      Store
	exchanges  store.Exchanges
	engagement Engagement

	list      list
	reader    reader
	back      ui.SceneID // where Esc goes from the open finding
	seek      int64      // the finding that the cursor is to go to, once the list has it
	openCount int
	undo      []finding.Finding // as each was before a verdict
	unstored  map[int64]string  // the edits that the store has failed to take, by finding

	loading  bool
	lastLoad query
	changes  int // counts the changes made from this screen, so that a load from before one is dropped
	writing  int // verdicts on their way to the store
	pulling  bool
}

// A query is all that a load depends on.
type query struct {
	revision int64
	changes  int
	list     bool  // false to read only the count
	reading  int64 // the finding that is open, if any
	made     bool  // false in the zero value, so that there is a first load
}

// loaded is the answer to a query.
type loaded struct {
	query     query
	openCount int
	changes   store.FindingChanges
	changed   []*row
	one       finding.Finding
	entry     report.Entry
	err       error
}

// New returns a component that has loaded nothing yet.
func New(ctx context.Context, st Store, exchanges store.Exchanges, engagement Engagement) *Findings {
	f := &Findings{ctx: ctx, store: st, exchanges: exchanges, engagement: engagement, unstored: map[int64]string{}}
	f.list.filter = ui.NewFilter(listed, "title, URL, severity, state or CWE", f.list.filterChanged)
	return f
}

// Scenes returns the list, its filter and the open finding.
func (f *Findings) Scenes() []ui.Scene {
	l, verdicts := &f.list, f.verdictKeys()
	const filterHelp = "filter by words of the title or URL, a severity, state, source or CWE; !word leaves out"
	listKeys := []ui.Binding{
		ui.Key("Enter", "read the finding", f.read).InFooter("open"),
		l.filter.Key(filterHelp),
		ui.Key("D", "show or hide what is dismissed", l.toggle(&l.withDismissed)),
		ui.Key("I", "hide or show what is only info", l.toggle(&l.withoutInfo)),
		ui.Key("R", "ask Burp for its scanner's issues again", func(s ui.State) ui.Intent { return f.pullIssues(s, true) }),
		l.filter.Esc(ui.GoTo(ui.Composer)),
	}
	readerKeys := []ui.Binding{
		ui.Key("Esc", "go back; also q", func(ui.State) ui.Intent { return ui.Focus(f.back) }).Also("q").InFooter("back"),
		ui.Key("J", "the finding below; also →", f.step(1)).Also("right").InFooter("next"),
		ui.Key("K", "the finding above; also ←", f.step(-1)).Also("left"),
		ui.Key("Enter", "open the piece of evidence that is marked", f.openMarked),
		ui.Key("n", "mark the next piece of evidence, and scroll to it", f.reader.stepProof(1)),
		ui.Key("N", "the piece before", f.reader.stepProof(-1)),
		ui.Key("y", "copy its requests as curl, with placeholders for secrets", f.copyCommands),
	}
	return []ui.Scene{{
		ID: listed, Draw: l.draw, Beside: true, Shared: verdicts,
		KeyGroup: ui.KeyGroup{Title: "Findings", Keys: l.shown.Keys(append(listKeys, aboutMarks()...)...)},
	}, l.filter.Scene(l.draw), {
		ID: opened, Draw: f.reader.draw, Beside: true, Shared: verdicts,
		KeyGroup: ui.KeyGroup{Title: "An open finding", Keys: append(readerKeys, f.reader.motion()...)},
	}}
}

// verdictKeys work on a row of the list and in an open finding alike.
func (f *Findings) verdictKeys() ui.KeyGroup {
	setState := func(state finding.State) ui.Action {
		return f.onFinding(func(_ ui.State, was finding.Finding) ui.Intent {
			now := was
			now.State, now.Adopted = state, state == finding.Confirmed
			return f.giveVerdict(was, now)
		})
	}
	rate := func(by finding.Severity) ui.Action {
		return f.onFinding(func(_ ui.State, was finding.Finding) ui.Intent {
			now := was
			now.Severity = max(finding.Info, min(was.Severity+by, finding.High))
			return f.giveVerdict(was, now)
		})
	}
	return ui.KeyGroup{Title: "On a finding, listed or open", Keys: []ui.Binding{
		ui.Key("c", "confirm it, which makes a model's text yours", setState(finding.Confirmed)).InFooter("confirm"),
		ui.Key("d", "dismiss it; no later scan brings it back", setState(finding.Dismissed)).InFooter("dismiss"),
		ui.Key("e", "open its evidence at the quote", f.openEvidence(0)).InFooter("evidence"),
		ui.Key("@", "discuss it: attach it and its evidence to your message", f.withEvidence(attachWithEvidence)).InFooter("discuss"),
		ui.Key("E", "edit it in $EDITOR: its texts, its ratings and its evidence", f.onFinding(f.edit)).InFooter("edit"),
		ui.Key("t", "test it: plan the active check that would prove or refute it", f.withEvidence(f.settleLead)),
		ui.Key("T", "retest it: see whether it is fixed", f.onFinding(retest)),
		ui.Key("o", "reopen it", setState(finding.Open)),
		ui.Key("+", "raise its severity", rate(1)).Also("="),
		ui.Key("-", "lower its severity", rate(-1)),
		ui.Key("u", "undo the last verdict or change of severity", f.undoVerdict),
		ui.Key("Tab", "go to the chat; also F3", ui.GoTo(ui.Composer)).Also("f3").InFooter("chat"),
	}}
}

// onFinding returns an action on the open finding, or else on the selected one.
func (f *Findings) onFinding(do func(ui.State, finding.Finding) ui.Intent) ui.Action {
	return func(s ui.State) ui.Intent {
		chosen := f.list.selected()
		if s.Focus == opened {
			chosen = f.reader.finding
		}
		if chosen.ID == 0 {
			return nil
		}
		return do(s, chosen)
	}
}

// Open shows the list, and asks Burp for its scanner's issues.
func (f *Findings) Open(s ui.State) ui.Intent {
	f.back = listed
	return ui.All(ui.Focus(listed), f.pullIssues(s, false))
}

// OpenOne shows one finding. Esc gives the focus back to the scene that has it now.
func (f *Findings) OpenOne(s ui.State, id int64) ui.Intent {
	return ui.Run(func() ui.Intent {
		one, err := f.store.Get(f.ctx, id)
		if err != nil {
			return ui.Flash(err.Error())
		}
		return ui.IfStillIn(s.Focus, ui.Then(func(ui.State) ui.Intent {
			f.reader.start(one)
			f.seek = one.ID
			f.back = s.Focus
			f.changes++
			return ui.Focus(opened)
		}))
	})
}

// OpenCount returns how many findings have the state open, for the status line.
func (f *Findings) OpenCount() int { return f.openCount }

// Changed has the findings loaded again.
func (f *Findings) Changed() { f.changes++ }

// pullIssues says how the pull went only if the tester asked for it, since many a Burp has no scanner.
func (f *Findings) pullIssues(s ui.State, asked bool) ui.Intent {
	live := s.Burp.State == ingest.Live
	var intents ui.Sequence
	if asked && live {
		intents = append(intents, ui.Flash("asking Burp…"))
	} else if asked {
		intents = append(intents, ui.Flash("this belay is not linked to Burp; belay import reads its XML reports"))
	}
	if !live || f.pulling {
		return intents
	}
	f.pulling = true
	return append(intents, ui.Run(func() ui.Intent {
		added, err := f.engagement.PullIssues(f.ctx)
		outcome := ui.Flash("Burp has " + screen.Count(added, "new issue"))
		if err != nil {
			outcome = ui.Flash(err.Error())
		}
		return ui.Then(func(ui.State) ui.Intent {
			f.pulling = false
			f.changes++
			if !asked {
				return nil
			}
			return outcome
		})
	}))
}

// Load must follow every message. It reads again whatever the screen shows of the findings, if that may have changed.
func (f *Findings) Load(s ui.State) ui.Intent {
	q := query{revision: s.Burp.Revision, changes: f.changes, made: true}
	q.list = s.Shows(listed, f.list.filter.ID(), opened)
	if s.Focus == opened {
		q.reading = f.reader.finding.ID
	}
	if f.loading || f.writing > 0 || q == f.lastLoad {
		return nil
	}
	f.loading = true
	f.lastLoad = q
	since := f.list.next
	return ui.Run(func() ui.Intent {
		got := loaded{query: q}
		got.openCount, got.err = f.store.CountOpen(f.ctx)
		if q.list && got.err == nil {
			got.changes, got.err = f.store.Changes(f.ctx, since)
			got.changed = rowsOf(got.changes.Changed)
		}
		if q.reading != 0 && got.err == nil {
			got.one, got.entry, got.err = f.engagement.Finding(f.ctx, q.reading)
		}
		return ui.Then(func(s ui.State) ui.Intent { return f.show(s, got) })
	})
}

func (f *Findings) show(s ui.State, got loaded) ui.Intent {
	f.loading = false
	if got.query.changes != f.changes {
		return nil
	}
	var failure ui.Intent
	if got.err != nil {
		failure = ui.Flash(got.err.Error())
	}
	gone := errors.Is(got.err, store.ErrNoFinding)
	if got.err != nil && !gone {
		return failure
	}
	f.openCount = got.openCount
	if got.query.list {
		f.list.apply(got.changes, got.changed)
		f.list.moveTo(f.seek)
		f.seek = 0
	}
	switch {
	case s.Focus != opened || got.query.reading != f.reader.finding.ID:
	case gone:
		return ui.All(failure, ui.Focus(f.back))
	default:
		f.reader.fill(got.one, got.entry)
	}
	return failure
}

// openMarked opens the piece of evidence that the reader has marked.
func (f *Findings) openMarked(s ui.State) ui.Intent { return f.openEvidence(f.reader.proof)(s) }

// read opens the selected finding.
func (f *Findings) read(ui.State) ui.Intent {
	if len(f.list.shown.Rows) == 0 {
		return nil
	}
	f.reader.start(f.list.selected())
	f.changes++ // it must be loaded even if it is the finding that was read last
	return ui.Focus(opened)
}

// step returns the action that opens the finding below (1) or above (-1).
func (f *Findings) step(by int) ui.Action {
	return func(s ui.State) ui.Intent {
		l, open, move := &f.list, f.reader.finding, by
		// If a verdict took the open finding off the list, the cursor is already on the next below, or above if there was none.
		if next := l.selected(); next.ID != open.ID && (byGravity(&next, &open) > 0) == (by > 0) {
			move = 0
		}
		if to := l.shown.At + move; to < 0 || to >= len(l.shown.Rows) {
			return ui.NoFurther
		}
		l.shown.Move(move)
		return f.read(s)
	}
}

func (f *Findings) giveVerdict(was, now finding.Finding) ui.Intent {
	outcome := ui.Flash(fmt.Sprintf("f%d is %s, %s", was.ID, now.Severity, now.State))
	if now.State == was.State && now.Severity == was.Severity && now.Adopted == was.Adopted {
		return outcome
	}
	f.undo = append(f.undo, was)
	return ui.All(outcome+"; u undoes", f.storeVerdict(was, now))
}

func (f *Findings) undoVerdict(ui.State) ui.Intent {
	for len(f.undo) > 0 {
		before := f.undo[len(f.undo)-1]
		f.undo = f.undo[:len(f.undo)-1]
		if now := f.list.byID[before.ID]; now != nil {
			outcome := ui.Flash(fmt.Sprintf("f%d is %s, %s again", before.ID, before.Severity, before.State))
			return ui.All(outcome, f.storeVerdict(*now.Finding, before))
		}
	}
	return ui.Flash("there is nothing to undo")
}

// storeVerdict shows a verdict at once, before the store has it.
func (f *Findings) storeVerdict(was, now finding.Finding) ui.Intent {
	f.list.amend(now)
	if open := &f.reader.finding; open.ID == now.ID {
		open.State, open.Severity, open.Adopted = now.State, now.Severity, now.Adopted
	}
	f.writing++
	f.changes++
	return ui.InOrder(func(ctx context.Context) ui.Intent {
		stored := ui.Act(func() { f.writing-- })
		if err := f.engagement.Triage(ctx, was, now); err != nil {
			readAll := ui.Act(func() { f.list.next = 0 }) // the store has no change that would take this one back
			return ui.All(stored, readAll, ui.Flash("the change was not saved: "+err.Error()))
		}
		return stored
	})
}
