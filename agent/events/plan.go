package events

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// PlanTool names the tool with which a model keeps its plan. Each call holds the whole plan, so only the newest counts.
const PlanTool = "plan"

// The bounds of a plan.
const (
	MaxSteps      = 12
	maxStepLength = 120 // in characters; the rest is cut
	maxPlanSize   = 4000
)

// A Step is one line of a model's plan. Its text is untrusted.
type Step struct {
	Text string
	Done bool
}

// A Plan is what a model means to do, in order.
type Plan []Step

// Done returns how many steps are done.
func (p Plan) Done() int {
	return len(slices.DeleteFunc(slices.Clone(p), func(s Step) bool { return !s.Done }))
}

// Next returns the place of the first step that is not done, or -1.
func (p Plan) Next() int { return slices.IndexFunc(p, func(s Step) bool { return !s.Done }) }

var errNoSteps = errors.New(`give every step, as in {"steps": ["[x] a finished step", "the next step"]}`)

// ParsePlan reads the arguments of a call of PlanTool, in any of the ways that small models write them: steps as strings, as
// objects or as lines of one text, and what is done as a mark, a field, a count or a list. Its errors are for a model to act on.
func ParsePlan(arguments string) (Plan, error) {
	if len(arguments) > maxPlanSize {
		return nil, fmt.Errorf("the plan is over %d bytes; call again with a few words for each step", maxPlanSize)
	}
	var written any
	if json.Unmarshal([]byte(arguments), &written) != nil {
		return nil, errNoSteps
	}
	plan := stepsOf(written)
	switch {
	case plan == nil:
		return nil, errNoSteps
	case len(plan) > MaxSteps:
		return nil, fmt.Errorf("a plan has at most %d steps; join some, or leave out those that are done", MaxSteps)
	}
	return plan, nil
}

// stepsOf returns nil if written holds no steps, and an empty plan for an empty list.
func stepsOf(written any) (plan Plan) {
	switch written := written.(type) {
	case string:
		var nested any
		if json.Unmarshal([]byte(written), &nested) == nil {
			return stepsOf(nested)
		}
		for line := range strings.Lines(written) {
			if step := stepOf(line); step.Text != "" {
				plan = append(plan, step)
			}
		}
	case []any:
		if len(written) == 0 {
			return Plan{}
		}
		for _, item := range written {
			plan = append(plan, stepsOf(item)...)
		}
	case map[string]any:
		return stepsOfObject(written)
	}
	return plan
}

// stepsOfObject reads an object that holds the steps, or is one.
func stepsOfObject(written map[string]any) (plan Plan) {
	fields := map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(written)) {
		fields[strings.ToLower(name)] = written[name]
	}
	for name := range strings.FieldsSeq("steps plan tasks todos todo items text step task title content description name action") {
		if plan == nil {
			plan = stepsOf(fields[name])
		}
	}
	for name := range strings.FieldsSeq("done completed finished checked status state") {
		plan.tick(fields[name])
	}
	return plan
}

// tick marks what done names: all steps, so many from the start, or those that a list gives by number, by text or by place.
func (p Plan) tick(done any) {
	for i := range p {
		switch done := done.(type) {
		case bool:
			p[i].Done = p[i].Done || done
		case string:
			count, _ := strconv.Atoi(done)
			p[i].Done = p[i].Done || i < count || meansDone(done)
		case float64:
			p[i].Done = p[i].Done || float64(i) < done
		case []any:
			number := float64(i + 1)
			if slices.Contains(done, any(0.0)) { // the model counts from 0
				number--
			}
			p[i].Done = p[i].Done || i < len(done) && done[i] == true || slices.Contains(done, any(number)) ||
				slices.ContainsFunc(stepsOf(done), func(s Step) bool { return s.Text == p[i].Text })
		}
	}
}

func meansDone(word string) bool {
	words := strings.Fields("done complete completed finished true yes x ✓ ✔")
	return slices.Contains(words, strings.ToLower(strings.TrimSpace(word)))
}

// stepOf reads one line, without its bullet, its number and its marks.
func stepOf(line string) (step Step) {
	text := withoutBullet(strings.Join(strings.Fields(line), " "))
	for _, mark := range []string{"[x]", "[✓]", "[done]", "(done)", "done:", "- done", "✓", "✔", "✅", "[ ]", "[]"} {
		n := min(len(mark), len(text))
		switch {
		case strings.EqualFold(text[:n], mark):
			text = text[n:]
		case strings.EqualFold(text[len(text)-n:], mark):
			text = text[:len(text)-n]
		default:
			continue
		}
		step.Done = step.Done || strings.Trim(mark, "[ ]") != ""
	}
	step.Text = fmt.Sprintf("%.*s", maxStepLength, withoutBullet(strings.TrimSpace(text)))
	return step
}

func withoutBullet(text string) string {
	first, rest, _ := strings.Cut(text, " ")
	if mark := strings.TrimLeftFunc(first, unicode.IsDigit); rest != "" && slices.Contains([]string{"-", "*", "•", ".", ")"}, mark) {
		return rest
	}
	return text
}
