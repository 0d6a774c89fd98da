package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"belay/agent/internal/gate"
	"belay/privacy"
)

// maxDrafts bounds what is remembered of earlier calls to one server.
const maxDrafts = 64 << 10

// ServerError is an external server's own word that a call failed. The model gets its Output.
type ServerError struct{ Output Output }

func (*ServerError) Error() string { return "the external server reported a failure" }

// unescaped returns a call's arguments as a server may give them back, a line for each name and value.
func unescaped(arguments string) string {
	var text strings.Builder
	tokens := json.NewDecoder(strings.NewReader(arguments))
	tokens.UseNumber()
	for token, err := tokens.Token(); err == nil; token, err = tokens.Token() {
		fmt.Fprintln(&text, token)
	}
	return visible(text.String())
}

// preparer leaves it to the server to judge the values, as its schema is known here only in part.
func (e *externalTool) preparer(env Env) func(context.Context, string, privacy.Words) (gate.Call, error) {
	return func(ctx context.Context, written string, words privacy.Words) (gate.Call, error) {
		given, err := rawArguments(written)
		if err != nil {
			return gate.Call{}, err
		}
		r, err := env.Vault.Redactor(ctx)
		if err != nil {
			return gate.Call{}, err
		}
		for _, argument := range e.offer(r).Schema.Properties {
			if name := argument.Name.String(); argument.Required && given[name] == nil {
				return gate.Call{}, fmt.Errorf("the argument %s is missing; call again with it", name)
			}
		}
		var arguments strings.Builder
		encoder := json.NewEncoder(&arguments)
		encoder.SetEscapeHTML(false) // the card shows these bytes
		err = encoder.Encode(given)
		return gate.Call{
			Tool: gate.Tool{Name: e.name, Tier: gate.ConfirmEach}, Arguments: arguments.String(), Words: words,
			Remarks: e.name + " gets these arguments as they stand: no marker or alias is restored",
		}, err
	}
}

// rawArguments keeps each value as it was written, so that a long number loses no digit.
func rawArguments(written string) (map[string]any, error) {
	if len(written) > MaxArguments {
		return nil, errors.New("the arguments are over the 1 MiB limit; send less")
	}
	var values map[string]json.RawMessage
	if strings.TrimSpace(written) != "" && json.Unmarshal([]byte(written), &values) != nil {
		return nil, errors.New("the arguments are not a JSON object; call again with one")
	}
	given := map[string]any{}
	for name, value := range values {
		given[name] = value
	}
	return given, nil
}

func (e *externalTool) run(ctx context.Context, call gate.Call, r *privacy.Redactor, _ func(string)) (Output, error) {
	arguments, err := rawArguments(call.Arguments)
	if err != nil {
		return Output{}, err
	}
	e.drafts.add(r.Draft(unescaped(call.Arguments), call.Words), maxDrafts)
	written := e.drafts.all()
	result, err := e.server.Call(ctx, e.own, arguments)
	if err != nil {
		return Output{}, err
	}
	text, server, failed := e.server.Conceal(visible(result.Text), written...), e.server.Name, result.IsError
	output := Output{Render: func(_ context.Context, r *privacy.Redactor) (privacy.Clean, error) {
		var lead privacy.Clean
		if failed {
			lead = privacy.Fixed("Error: ")
		}
		return privacy.Join(lead, wrapped(r.Text(server), r.Reflected(text, written...))), nil
	}}
	if failed {
		return Output{}, &ServerError{output}
	}
	return output, nil
}
