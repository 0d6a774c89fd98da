package events

import (
	"strings"
	"testing"
	"unicode/utf8"
)

// Whatever a model writes, its plan is a few short steps of one line each.
func FuzzParsePlan(f *testing.F) {
	for _, seed := range []string{
		`{"steps":["[x] read","1. test ✓"],"done":[0,"test",true]}`, `{"plan":"- a\n- b (done)"}`,
		`[{"title":"a","status":"completed"},"[\"b\"]"]`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, arguments string) {
		plan, err := ParsePlan(arguments)
		if len(plan) > MaxSteps || (plan == nil) == (err == nil) {
			t.Fatalf("got %+v, %v", plan, err)
		}
		for _, step := range plan {
			if step.Text == "" || strings.ContainsAny(step.Text, "\r\n") || utf8.RuneCountInString(step.Text) > maxStepLength {
				t.Errorf("a step is %q", step.Text)
			}
		}
	})
}
