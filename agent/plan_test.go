package agent

import (
	"fmt"
	"slices"
	"testing"

	"belay/agent/events"
	"belay/agent/internal/tools"
	"belay/tui/view"
)

func planning(steps ...string) say { return calls(tools.PlanName, object{"steps": steps}) }

func TestAPlanCostsNoCardAndIsNoSetback(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	var replies []say
	for n := range maxSetbacks + 1 {
		replies = append(replies, calls(tools.PlanName, object{"done": n}))
	}
	r.says(append(replies, planning("[x] look", "try"))...)
	if rec := r.turn("go"); len(rec.cards) > 0 || len(rec.notices) > 0 || rec.text != "done" {
		t.Errorf("%d cards, notices %q", len(rec.cards), rec.notices)
	}
	wantIn(t, r.lastRequest().last(), "Do step 2 now")
}

func TestANewPlanDoesNotHideALoop(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.keepsCalling(func(n int) say {
		return say{calls: slices.Concat(planning(fmt.Sprint("try ", n)).calls, encoding(1).calls)}
	})
	r.turn("go")
	wantIn(t, r.lastRequest().last(), "the same calls keep getting the same results")
}

func TestAPlanComesBackWithItsChatAndGoesWithForget(t *testing.T) {
	t.Parallel()
	r := newSavedRig(t)
	resumedPlan := func() events.Plan {
		_, chat := r.restarted()
		past, err := chat.Past(t.Context())
		r.must(err)
		var follower view.PlanFollower
		for _, event := range past {
			follower.Take(event)
		}
		return follower.Plan
	}
	r.says(planning("look"), say{text: "first"}, planning("[x] look", "try order 1042"))
	r.turn("plan it")
	r.turn("see @14")
	if plan := resumedPlan(); len(plan) != 2 || plan.Next() != 1 {
		t.Errorf("the plan came back as %v", plan)
	}
	r.forget(14)
	if plan := resumedPlan(); len(plan) > 0 {
		t.Errorf("after forget the plan is %v", plan)
	}
}
