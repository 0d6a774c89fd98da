package tools

import (
	"context"
	"errors"
	"fmt"

	"github.com/google/jsonschema-go/jsonschema"

	"belay/agent/events"
	"belay/agent/internal/backend"
	"belay/agent/internal/gate"
	"belay/internal/activity"
	"belay/privacy"
)

// A Source is what a tool works on.
type Source string

// The sources.
const (
	FromArguments Source = "its arguments"
	FromStore     Source = "the store"
	FromBelay     Source = "belay"
	FromBurp      Source = "Burp"
	FromSender    Source = "Burp or its listener"
	FromServer    Source = "its server"
)

// A Definition is a tool as it is written. The schema that the model sees is
// derived from A, the arguments.
type Definition[A any] struct {
	Name, Description privacy.Clean
	Tier              gate.Tier
	Source            Source
	Unsafe, OptIn     bool
	Scoped            bool // it sends nothing while no scope is set
	Working           bool // it is offered without being looked up
	// Unavailable, if set, says why the tool cannot run now. It must not wait.
	Unavailable func() error
	Defaults    A
	Ignores     []string // arguments of the plugin's that mean nothing here: taken, but not offered
	// Prepare, if set, checks the arguments and fills in what the card needs.
	Prepare func(context.Context, A, *gate.Call) error
	Run     func(context.Context, A, Running) (Output, error)
}

// Running is what a tool has besides its arguments.
type Running struct {
	Tool     gate.Tool
	Requests []gate.Request // the approved bytes and destinations
	Words    privacy.Words
	Redactor *privacy.Redactor
	About    activity.Record    // what the call's log records share
	Emit     func(events.Event) // tells the tester something while the tool runs
}

// Notify gives the tester a line while the tool runs.
func (r Running) Notify(line string) { r.Emit(events.Notice{Text: line}) }

// A Tool is a definition with its argument type erased.
type Tool struct {
	gate.Tool
	Source      Source
	Working     bool
	Unavailable func() error
	Offer       func(*privacy.Redactor) backend.Tool
	// Prepare starts from a call that has only its arguments, as they were written, and who wrote them.
	Prepare func(context.Context, gate.Call) (gate.Call, error)
	// WhySlow, if set, returns what to tell the tester about a call that takes long.
	WhySlow func(gate.Call) string
	// PrepareAgain prepares a call once more, from its arguments and its revision.
	PrepareAgain func(context.Context, gate.Call) (gate.Call, error)
	Run          func(context.Context, gate.Call, *privacy.Redactor, func(events.Event)) (Output, error)
}

// Define panics at a faulty definition, which no test run could miss.
func Define[A any](d Definition[A]) Tool {
	schema, err := jsonschema.For[A](nil)
	offered, offerErr := privacy.SchemaOf[A]()
	err = errors.Join(err, offerErr)
	if err != nil || d.Tier < gate.Auto || d.Tier > gate.ConfirmEach || d.Source == "" {
		panic(fmt.Sprintf("tool %s needs a tier, a source and plain arguments: %v", d.Name, err))
	}
	simplify(schema)
	t := Tool{
		Tool:   gate.Tool{Name: d.Name.String(), Tier: d.Tier, Unsafe: d.Unsafe, OptIn: d.OptIn, Scoped: d.Scoped, Reads: effectOf(d.Name.String()) == readsTraffic},
		Source: d.Source, Working: d.Working, Unavailable: d.Unavailable,
		Offer: func(*privacy.Redactor) backend.Tool {
			return backend.Tool{Name: d.Name, Description: d.Description, Schema: offered}
		},
	}
	t.Prepare = func(ctx context.Context, call gate.Call) (gate.Call, error) {
		arguments, err := settle(call.Arguments, schema, d.Ignores...)
		if err != nil {
			return gate.Call{}, err
		}
		call.Arguments = arguments
		return t.PrepareAgain(ctx, call)
	}
	t.PrepareAgain = func(ctx context.Context, earlier gate.Call) (gate.Call, error) {
		call := gate.Call{
			Tool: t.Tool, Arguments: earlier.Arguments, Words: earlier.Words, Revision: earlier.Revision,
			AllowedMethod: earlier.AllowedMethod, About: earlier.About,
		}
		args, err := decode(call.Arguments, schema, d.Defaults)
		if err == nil && d.Prepare != nil {
			err = d.Prepare(ctx, args, &call)
		}
		return call, err
	}
	t.Run = func(ctx context.Context, call gate.Call, r *privacy.Redactor, emit func(events.Event)) (Output, error) {
		args, err := decode(call.Arguments, schema, d.Defaults)
		if err != nil {
			return Output{}, err
		}
		return d.Run(ctx, args, Running{
			Tool: call.Tool, Requests: call.Requests, Words: call.Words, Redactor: r, About: call.About, Emit: emit,
		})
	}
	return t
}

// simplify leaves each argument the one type that the model is offered, for errors to name.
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
