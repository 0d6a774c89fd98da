package events

import (
	"slices"
	"strings"
	"testing"
)

func TestAPlanIsReadHoweverItIsWritten(t *testing.T) {
	want := Plan{{"find the login", true}, {"try 2 users", false}}
	for _, arguments := range []string{
		`{"steps":["[x] find the login","try 2 users"]}`,
		`{"steps":["1. [X] find the login","2. [ ] try 2 users"]}`,
		`{"steps":["[x] 1) find the login ✅","try  2 users",""]}`,
		`{"steps":["find the login (done)","try 2 users"]}`,
		`{"steps":"- [x] find the login\n- [ ] try 2 users\n"}`,
		`{"steps":"[\"DONE: find the login\", \"try 2 users\"]"}`,
		`{"steps":["find the login","try 2 users"],"done":1}`,
		`{"steps":["find the login","try 2 users"],"done":"1"}`,
		`{"steps":["find the login","try 2 users"],"done":[1]}`,
		`{"steps":["find the login","try 2 users"],"done":[0,{}]}`,
		`{"steps":["find the login","try 2 users"],"done":[true,false]}`,
		`{"Steps":["find the login","try 2 users"],"completed":["find the login"]}`,
		`{"steps":[{"text":"find the login","done":true},{"text":"try 2 users","done":false}]}`,
		`{"todos":[{"content":"find the login","status":"completed"},{"content":"try 2 users","status":"in_progress"}]}`,
		`{"plan":{"steps":[{"step":1,"description":"find the login","done":1},{"step":"2","description":"try 2 users"}]}}`,
		`["✓ find the login","try 2 users"]`,
	} {
		if got, err := ParsePlan(arguments); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s gives %v, %v", arguments, got, err)
		}
	}
}

func TestAPlanIsBounded(t *testing.T) {
	for arguments, want := range map[string]string{
		`{}`: "give every step", `{"done":2}`: "give every step", `{"steps":[1,2]}`: "give every step", `steps`: "give every step",
		`{"steps":"` + strings.Repeat(`a\n`, MaxSteps+1) + `"}`: "at most 12 steps",
		`{"steps":"` + strings.Repeat("a", maxPlanSize) + `"}`:  "over 4000 bytes",
	} {
		if _, err := ParsePlan(arguments); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s gives %v", arguments, err)
		}
	}
	if plan, _ := ParsePlan(`{"steps":["` + strings.Repeat("é", 500) + `"]}`); plan[0].Text != strings.Repeat("é", maxStepLength) {
		t.Errorf("a long step gives %v", plan)
	}
	if plan, err := ParsePlan(`{"steps":[]}`); len(plan) > 0 || err != nil {
		t.Errorf("an empty list gives %v, %v", plan, err)
	}
}
