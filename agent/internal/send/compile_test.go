package send

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"belay/agent/internal/gate"
	"belay/internal/compiletest"
)

func TestSendingWithoutAPermitDoesNotCompile(t *testing.T) {
	t.Parallel()
	compiler := compiletest.New(t, "belay/agent/internal/send")
	check := func(statement string) error {
		return compiler.Check(`package tool
			import ("context"; "belay/agent/internal/gate"; "belay/agent/internal/send")
			func run(ctx context.Context, s *send.Sender, permit gate.Permit, call gate.Call) { ` + statement + ` }`)
	}
	if err := check(`s.Send(ctx, permit, nil); s.SendAll(ctx, permit, nil); s.Do(ctx, permit, nil)`); err != nil {
		t.Errorf("with a permit: %v", err)
	}
	for misuse, complaint := range map[string]string{
		`s.Send(ctx)`:                                      "not enough arguments",
		`s.Send(ctx, nil, nil)`:                            "cannot use nil",
		`s.Send(ctx, call, nil)`:                           "cannot use call",
		`s.SendAll(ctx, call, nil)`:                        "cannot use call",
		`s.Do(ctx, call, nil)`:                             "cannot use call",
		`s.Send(ctx, call.Requests[0], nil)`:               "cannot use call.Requests[0]",
		`s.Send(ctx, gate.Permit(call), nil)`:              "cannot convert",
		`s.Send(ctx, gate.Permit{p: nil}, nil)`:            "unexported field",
		`s.Send(ctx, gate.Permit{nil}, nil)`:               "unexported field",
		`permit.p.call = call`:                             "unexported field",
		`s.sender.Send(ctx, call.Requests[0].Target, nil)`: "unexported field",
		`s.Capabilities().Send(ctx, permit, nil)`:          "Send undefined",
	} {
		if err := check(misuse); err == nil || !strings.Contains(err.Error(), complaint) {
			t.Errorf("%s: got %v, want %q", misuse, err, complaint)
		}
	}
}

func TestEveryMethodOfSenderNeedsAPermit(t *testing.T) {
	t.Parallel()
	for method := range reflect.TypeFor[*Sender]().Methods() {
		takesPermit := method.Type.NumIn() > 2 && method.Type.In(2) == reflect.TypeFor[gate.Permit]()
		if !takesPermit && method.Name != "Capabilities" && method.Name != "Rate" {
			t.Errorf("%s takes no permit", method.Name)
		}
	}
}

// A tool could still go round this package if it were given Burp's acting side, or made its own connection.
func TestNoToolHoldsAnotherWayToBurp(t *testing.T) {
	t.Parallel()
	otherWay := regexp.MustCompile(`burpapi\.(Sender|Controls|Actions|Client)\b|"belay/burpapi/|"belay/internal/engagement"`)
	core, _ := filepath.Glob("../tools/*.go")
	families, _ := filepath.Glob("../tools/*/*.go")
	if len(families) == 0 {
		t.Fatal("found no tools")
	}
	for _, file := range append(core, families...) {
		if strings.HasSuffix(file, "_test.go") || filepath.Base(filepath.Dir(file)) == "tooltest" {
			continue
		}
		source, err := os.ReadFile(file)
		if found := otherWay.Find(source); err != nil || found != nil {
			t.Errorf("%s has %s (%v)", file, found, err)
		}
	}
}
