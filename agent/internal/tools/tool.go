package tools

import (
	"context"
	"errors"
	"fmt"

	"github.com/google/jsonschema-go/jsonschema"

	"belay/agent/events"
	"belay/agent/internal/backend"
	"belay/agent/internal/gate"
	"belay/privacy"
)

// WorksOn says what a tool works on.
type WorksOn string

// What a tool can work on.
const (
	OnArguments WorksOn = "its arguments"
	OnStore     WorksOn = "the store"
	OnBelay     WorksOn = "belay"
	OnBurp      WorksOn = "Burp"
	OnSender    WorksOn = "Burp, its listener or the target" // only such a tool may send its requests
	OnServer    WorksOn = "its server"
)

// An Effect is the most that a tool can do. MCP clients are told it as hints. An Auto tool needs none, as it only reads.
type Effect int

// The effects. The zero value assumes the worst.
const (
	Anything     Effect = iota // may change anything, the target included
	ReadsTraffic               // only reads traffic or findings
	ReadsState                 // only reads Burp's or belay's state
	ReadsOutside               // only reads, but from beyond belay and Burp
	Adds                       // adds to Burp or belay, and changes nothing that is there
	AddsOutside                // likewise, but reaches beyond belay and Burp
	Changes                    // changes Burp's or belay's state
)

// A Definition holds every fact about a tool. The schema that the model sees is derived from A, the tool's arguments.
type Definition[A any] struct {
	Name, Description privacy.Clean
	Tier              gate.Tier
	WorksOn           WorksOn
	Effect            Effect
	Unsafe            bool // the tool runs only while the unsafe switch is on
	OptIn             bool // the tool runs only if the settings name it
	NeedsScope        bool // the tool sends nothing while no scope is set
	AlwaysOffered     bool // a model gets the tool without looking it up
	Essential         bool // likewise, even if its context is small

	Defaults A
	// Ignores names arguments of burp-ai-agent's that mean nothing here. They are accepted, but not offered.
	Ignores []string
	// ShownInRequests names the arguments that a card leaves out, because the requests on the card show them.
	ShownInRequests []string

	// Unavailable, if set, says why the tool cannot run now. It must not wait.
	Unavailable func() error
	// WhySlow, if set, returns what to tell the tester about a call that stays silent for long.
	WhySlow func() string
	// Check, if set, refuses arguments that are wrong in themselves.
	Check func(A) error
	// Prepare, if set, adds to the call its requests and whatever else its card shows. It can refuse the call too.
	Prepare func(context.Context, A, *gate.Call) error
	Run     func(context.Context, A, Invocation) (Output, error)
}

// An Invocation is what a running tool has besides its arguments.
type Invocation struct {
	gate.Call                    // a copy of the approved call
	Permit    gate.Permit        // what package send needs; it is void once Run has returned
	Redactor  *privacy.Redactor  // for searching; an Output is given its own
	Emit      func(events.Event) // tells the tester something while the tool runs
}

// Notify gives the tester a line while the tool runs.
func (i Invocation) Notify(line string) { i.Emit(events.Notice{Text: line}) }

// A Tool is a Definition with its argument type erased.
type Tool struct {
	gate.Tool
	WorksOn       WorksOn
	AlwaysOffered bool
	Essential     bool
	Unavailable   func() error
	// Offer returns the tool as a model gets it. Only an external server's tool needs the redactor.
	Offer func(*privacy.Redactor) backend.Tool
	// Prepare starts from a call that has only its arguments, as they were written, and who wrote them.
	Prepare func(context.Context, gate.Call) (gate.Call, error)
	Run     func(context.Context, Invocation) (Output, error)

	effect          Effect
	shownInRequests []string
	whySlow         func() string
	// prepareAgain prepares a call once more, from its normalized arguments and its revision.
	prepareAgain func(context.Context, gate.Call) (gate.Call, error)
}

// Define makes a tool of a definition. It panics if the definition is faulty, which no test run could miss.
func Define[A any](d Definition[A]) Tool {
	schema, err := jsonschema.For[A](nil)
	offered, offerErr := privacy.SchemaOf[A]()
	err = errors.Join(err, offerErr)
	if err != nil || d.Tier < gate.Auto || d.Tier > gate.ConfirmEach || d.WorksOn == "" {
		panic(fmt.Sprintf("tool %s needs a Tier, a WorksOn and plain arguments: %v", d.Name, err))
	}
	for _, name := range d.ShownInRequests {
		if schema.Properties[name] == nil {
			panic(fmt.Sprintf("tool %s has no argument %s", d.Name, name))
		}
	}
	simplify(schema)
	t := Tool{
		Tool: gate.Tool{
			Name: d.Name.String(), Tier: d.Tier, Unsafe: d.Unsafe, OptIn: d.OptIn, NeedsScope: d.NeedsScope,
			Reads: d.Effect == ReadsTraffic, Sends: d.WorksOn == OnSender,
		},
		WorksOn: d.WorksOn, AlwaysOffered: d.AlwaysOffered || d.Essential, Essential: d.Essential, Unavailable: d.Unavailable,
		effect: d.Effect, shownInRequests: d.ShownInRequests, whySlow: d.WhySlow,
	}
	t.Offer = func(*privacy.Redactor) backend.Tool {
		return backend.Tool{Name: d.Name, Description: d.Description, Schema: offered}
	}
	t.Prepare = func(ctx context.Context, call gate.Call) (gate.Call, error) {
		arguments, err := normalize(call.Arguments, schema, d.Ignores...)
		if err != nil {
			return gate.Call{}, err
		}
		call.Arguments = arguments
		return t.prepareAgain(ctx, call)
	}
	t.prepareAgain = func(ctx context.Context, earlier gate.Call) (gate.Call, error) {
		call := gate.Call{
			Tool: t.Tool, Arguments: earlier.Arguments, ModelText: earlier.ModelText, Revision: earlier.Revision,
			ByTester: earlier.ByTester, AllowedMethods: earlier.AllowedMethods, Proposed: earlier.Proposed, About: earlier.About,
		}
		args, err := decode(call.Arguments, schema, d.Defaults)
		if err == nil && d.Check != nil {
			err = d.Check(args)
		}
		if err == nil && d.Prepare != nil {
			err = d.Prepare(ctx, args, &call)
		}
		return call, err
	}
	t.Run = func(ctx context.Context, run Invocation) (Output, error) {
		args, err := decode(run.Arguments, schema, d.Defaults)
		if err != nil {
			return Output{}, err
		}
		return d.Run(ctx, args, run)
	}
	return t
}

// simplify reduces each argument to the one type that the model is offered, so that an error can name that type.
func simplify(schema *jsonschema.Schema) {
	if len(schema.Types) > 0 { // null comes first
		schema.Type, schema.Types = schema.Types[len(schema.Types)-1], nil
	}
	for _, property := range schema.Properties {
		simplify(property)
	}
	if schema.Items != nil {
		simplify(schema.Items)
	}
}

// ErrUnrecorded is all that a model is told when the audit log fails. The cause has paths of the tester's machine.
var ErrUnrecorded = errors.New("the audit log cannot be written; the tester has been told why")
