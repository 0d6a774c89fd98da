package tools

import (
	"context"

	"belay/agent/events"
	"belay/agent/internal/gate"
	"belay/privacy"
)

// PlanName names the tool with which a model keeps its plan. Each call holds the whole plan.
const PlanName = events.PlanTool

type planArgs struct {
	Steps []string `json:"steps"`
}

// Plan returns that tool, which only chats have. It keeps nothing: the plan is its newest call, in the chat's history.
func Plan() Tool {
	t := Define(Definition[planArgs]{
		Name:        privacy.Fixed(PlanName),
		Description: privacy.Fixed("Keep a short plan for a long task. Give all steps each time; start finished ones with [x]."),
		Tier:        gate.Auto, WorksOn: OnArguments, AlwaysOffered: true,
	})
	// The schema says how to write a plan, but other ways are read too.
	t.Prepare = func(_ context.Context, call gate.Call) (gate.Call, error) {
		call.Tool = t.Tool
		_, err := events.ParsePlan(call.Arguments)
		return call, err
	}
	t.Run = func(_ context.Context, run Invocation) (Output, error) {
		plan, err := events.ParsePlan(run.Arguments)
		return Rendered(func(*privacy.Redactor) privacy.Clean {
			if plan.Next() < 0 {
				return privacy.Fixed("No step is left.")
			}
			return privacy.Format("Plan kept. Do step %s now.", privacy.Number(plan.Next()+1))
		}), err
	}
	return t
}
