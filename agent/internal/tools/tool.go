package tools

import (
	"context"
	"errors"
	"fmt"

	"github.com/google/jsonschema-go/jsonschema"

	"belay/agent/internal/backend"
	"belay/agent/internal/gate"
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

// A definition is a tool as it is written. The schema that the model sees is
// derived from A, the arguments.
type definition[A any] struct {
	name, description privacy.Clean
	tier              gate.Tier
	source            Source
	unsafe, optIn     bool
	scoped            bool // it sends nothing while no scope is set
	working           bool // it is offered without being looked up
	// lacks, if set, says why the tool cannot run now. It must not wait.
	lacks    func() error
	defaults A
	ignores  []string // arguments of the plugin's that mean nothing here: taken, but not offered
	// prepare, if set, checks the arguments and fills in what the card needs.
	prepare func(context.Context, A, *gate.Call) error
	run     func(context.Context, A, running) (Output, error)
}

// running is what a tool has besides its arguments.
type running struct {
	tool     gate.Tool
	requests []gate.Request // the approved bytes and destinations
	words    privacy.Words
	redactor *privacy.Redactor
	notify   func(string) // tells the tester something while the tool runs
}

// A tool is a definition with its argument type erased.
type tool struct {
	gate.Tool
	source  Source
	working bool
	lacks   func() error
	offer   func(*privacy.Redactor) backend.Tool
	prepare func(ctx context.Context, arguments string, words privacy.Words) (gate.Call, error)
	// again prepares a call once more, from its arguments and its revision.
	again func(context.Context, gate.Call) (gate.Call, error)
	run   func(context.Context, gate.Call, *privacy.Redactor, func(string)) (Output, error)
}

// define panics at a faulty definition, which no test run could miss.
func define[A any](d definition[A]) tool {
	schema, err := jsonschema.For[A](nil)
	offered, offerErr := privacy.SchemaOf[A]()
	err = errors.Join(err, offerErr)
	if err != nil || d.tier < gate.Auto || d.tier > gate.ConfirmEach || d.source == "" {
		panic(fmt.Sprintf("tool %s needs a tier, a source and plain arguments: %v", d.name, err))
	}
	simplify(schema)
	t := tool{
		Tool:   gate.Tool{Name: d.name.String(), Tier: d.tier, Unsafe: d.unsafe, OptIn: d.optIn, Scoped: d.scoped, Reads: effectOf(d.name.String()) == readsTraffic},
		source: d.source, working: d.working, lacks: d.lacks,
		offer: func(*privacy.Redactor) backend.Tool {
			return backend.Tool{Name: d.name, Description: d.description, Schema: offered}
		},
	}
	t.prepare = func(ctx context.Context, written string, words privacy.Words) (gate.Call, error) {
		arguments, err := settle(written, schema, d.ignores...)
		if err != nil {
			return gate.Call{}, err
		}
		return t.again(ctx, gate.Call{Arguments: arguments, Words: words})
	}
	t.again = func(ctx context.Context, earlier gate.Call) (gate.Call, error) {
		call := gate.Call{Tool: t.Tool, Arguments: earlier.Arguments, Words: earlier.Words, Revision: earlier.Revision}
		args, err := decode(call.Arguments, schema, d.defaults)
		if err == nil && d.prepare != nil {
			err = d.prepare(ctx, args, &call)
		}
		return call, err
	}
	t.run = func(ctx context.Context, call gate.Call, r *privacy.Redactor, notify func(string)) (Output, error) {
		args, err := decode(call.Arguments, schema, d.defaults)
		if err != nil {
			return Output{}, err
		}
		return d.run(ctx, args, running{call.Tool, call.Requests, call.Words, r, notify})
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
