package tools

import (
	"context"
	"fmt"
	"testing"

	"belay/agent/internal/gate"
	"belay/internal/scope"
	"belay/privacy"
)

type greeting struct {
	Name string `json:"name"`
	Path string `json:"path,omitempty"`
}

func greeter() Definition[greeting] {
	return Definition[greeting]{
		Name: privacy.Fixed("greet"), Description: privacy.Fixed("Greet somebody."), Tier: gate.ConfirmEach, WorksOn: OnSender,
		Run: func(context.Context, greeting, Invocation) (Output, error) { return Text("hello"), nil },
	}
}

func catalogueOf(d Definition[greeting]) (*Catalogue, *gate.Gate) {
	g := gate.New(nil, nil, func(context.Context) (scope.Scope, error) { return scope.Scope{}, nil })
	return NewCatalogue(g, func() []Tool { return []Tool{Define(d)} }, nil), g
}

func approve(t *testing.T, g *gate.Gate, call gate.Call) gate.Permit {
	t.Helper()
	permit, err := g.Admit(t.Context(), call, &gate.Grants{}, func(gate.Question) gate.Answer { return gate.Answer{Approve: true} })
	if err != nil {
		t.Fatal(err)
	}
	return permit
}

func TestAPermitWorksOnlyWhileItsToolRuns(t *testing.T) {
	t.Parallel()
	var g *gate.Gate
	d := greeter()
	d.Run = func(_ context.Context, _ greeting, run Invocation) (Output, error) {
		_, err := g.CallOf(run.Permit)
		return Output{}, err
	}
	c, g := catalogueOf(d)
	call, err := c.Prepare(t.Context(), "greet", gate.Call{Arguments: `{"name":"a"}`})
	if err != nil {
		t.Fatal(err)
	}
	permit := approve(t, g, call)
	if _, err := c.Run(t.Context(), permit, nil, nil); err != nil {
		t.Errorf("while the tool ran: %v", err)
	}
	if _, err := g.CallOf(permit); err == nil {
		t.Error("the permit still works")
	}

	call.Tool.Tier = gate.Auto
	if _, err := c.Run(t.Context(), approve(t, g, call), nil, nil); err == nil {
		t.Error("the tool ran on a permit for a laxer tier")
	}
}

func TestHintsComeFromTheEffect(t *testing.T) {
	t.Parallel()
	for effect, want := range map[Effect]string{
		0:            "false true true", // a definition that names none is taken for the worst
		ReadsTraffic: "true false false",
		ReadsState:   "true false false",
		ReadsOutside: "true false true",
		Adds:         "false false false",
		AddsOutside:  "false false true",
		Changes:      "false true false",
	} {
		d := greeter()
		d.Effect = effect
		c, _ := catalogueOf(d)
		hinted := c.Hinted()[1]
		if got := fmt.Sprint(hinted.ReadOnly, hinted.Destructive, hinted.OpenWorld); got != want {
			t.Errorf("effect %d: read-only, destructive and open world are %s", effect, got)
		}
		if reads := c.ForLog("greet").Reads; reads != (effect == ReadsTraffic) {
			t.Errorf("effect %d: an MCP client needs no card: %t", effect, reads)
		}
	}
}

func TestACardLeavesOutWhatItsRequestsShow(t *testing.T) {
	t.Parallel()
	d := greeter()
	d.ShownInRequests = []string{"path"}
	c, _ := catalogueOf(d)
	call := gate.Call{Tool: c.ForLog("greet"), Arguments: `{"name":"a","path":"/"}`}
	if got := c.CardArguments(call); len(got) != 2 {
		t.Errorf("with no request, the card has %s", got)
	}
	call.Requests = []gate.Request{{}}
	if got := c.CardArguments(call); len(got) != 1 || got["name"] == nil {
		t.Errorf("with a request, the card has %s", got)
	}
}

func TestAFaultyDefinitionPanics(t *testing.T) {
	t.Parallel()
	for fault, spoil := range map[string]func(*Definition[greeting]){
		"no tier":             func(d *Definition[greeting]) { d.Tier = 0 },
		"no source":           func(d *Definition[greeting]) { d.WorksOn = "" },
		"an unknown argument": func(d *Definition[greeting]) { d.ShownInRequests = []string{"age"} },
	} {
		t.Run(fault, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("it was accepted")
				}
			}()
			d := greeter()
			spoil(&d)
			Define(d)
		})
	}
}
