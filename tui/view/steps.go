package view

import (
	"belay/agent/events"
	"belay/internal/screen"
)

// A PlanFollower keeps the model's plan from the events of a chat. Its zero value has none.
type PlanFollower struct {
	Plan events.Plan
	held *events.Call // of the plan tool, until its result says whether it counts
}

// Take returns the events to show for one that has come. A call that sets the plan is not shown, and nor is its result.
func (f *PlanFollower) Take(event events.Event) (shown []events.Event, planSet bool) {
	held := f.held
	switch event := event.(type) {
	case events.Call:
		if event.Tool == events.PlanTool {
			f.held = &event
			return nil, false
		}
	case events.Result:
		f.held = nil
		if held != nil && event.Outcome == events.OK {
			f.Plan, _ = events.ParsePlan(held.Arguments) // a call that belay forget has erased leaves no plan
			return nil, true
		}
		if held != nil {
			return []events.Event{*held, event}, false
		}
	}
	return []events.Event{event}, false
}

// planBar sets the model's steps off from belay's own lines, and from a card.
func planBar() screen.Text { return screen.Fixed("▌").Styled(screen.Blue) }

func planHeading(plan events.Plan) screen.Text {
	return screen.Format("plan %d/%d", plan.Done(), len(plan)).Styled(screen.Blue | screen.Bold)
}

// PlanLine sums up a plan in one line, with its next step.
func PlanLine(plan events.Plan) Line {
	text := planHeading(plan)
	if next := plan.Next(); next >= 0 {
		text = screen.Join(text, screen.Escape(" → "+plan[next].Text))
	}
	return Line{Mark: planBar(), Text: text, oneRow: true}
}

// PlanLines shows a plan in at most height lines. If its steps do not fit, it shows those around the next.
func PlanLines(plan events.Plan, width, height int) []screen.Text {
	switch {
	case len(plan) == 0 || height < 1:
		return nil
	case height < 3 || plan.Next() < 0:
		return PlanLine(plan).Wrap(width)
	}
	rows := min(len(plan), height-1)
	first := max(0, min(plan.Next()-1, len(plan)-rows))
	heading := planHeading(plan)
	if rows < len(plan) {
		heading = screen.Join(heading, screen.Format(" · steps %d to %d", first+1, first+rows).Styled(screen.Faint))
	}
	lines := Line{Mark: planBar(), Text: heading, oneRow: true}.Wrap(width)
	for i := first; i < first+rows; i++ {
		mark, style := screen.Fixed("○ ").Styled(screen.Faint), screen.Style(0)
		switch {
		case plan[i].Done:
			mark, style = screen.Fixed("✓ ").Styled(screen.Green), screen.Faint
		case i == plan.Next():
			mark, style = screen.Fixed("→ ").Styled(screen.Blue|screen.Bold), screen.Bold
		}
		step := screen.Join(mark, screen.Escape(plan[i].Text).Styled(style))
		lines = append(lines, Line{Mark: planBar(), Text: step, oneRow: true}.Wrap(width)...)
	}
	return lines
}
