package builtin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"belay/agent/events"
	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/internal/vault"
	"belay/privacy"
)

// maxDrafts bounds what is remembered of earlier calls to one server.
const maxDrafts = 64 << 10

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
func (e *externalTool) preparer(v *vault.Vault) func(context.Context, gate.Call) (gate.Call, error) {
	return func(ctx context.Context, call gate.Call) (gate.Call, error) {
		given, err := rawArguments(call.Arguments)
		if err != nil {
			return gate.Call{}, err
		}
		r, err := v.Redactor(ctx)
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
			Tool: gate.Tool{Name: e.name, Tier: gate.ConfirmEach}, Arguments: arguments.String(), Words: call.Words, About: call.About,
			Remarks: []string{e.name + " gets these arguments as they stand: no marker or alias is restored"},
		}, err
	}
}

// rawArguments keeps each value as it was written, so that a long number loses no digit.
func rawArguments(written string) (map[string]any, error) {
	if len(written) > tools.MaxArguments {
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

func (e *externalTool) run(ctx context.Context, call gate.Call, r *privacy.Redactor, _ func(events.Event)) (tools.Output, error) {
	arguments, err := rawArguments(call.Arguments)
	if err != nil {
		return tools.Output{}, err
	}
	e.drafts.add(r.Draft(unescaped(call.Arguments), call.Words), maxDrafts)
	written := e.drafts.all()
	result, err := e.server.Call(ctx, e.own, arguments)
	if err != nil {
		return tools.Output{}, err
	}
	text, server, failed := e.server.Conceal(visible(result.Text), written...), e.server.Name, result.IsError
	output := tools.Output{Render: func(_ context.Context, r *privacy.Redactor) (privacy.Clean, error) {
		var lead privacy.Clean
		if failed {
			lead = privacy.Fixed("Error: ")
		}
		return privacy.Join(lead, wrapped(r.Text(server), r.Reflected(text, written...))), nil
	}}
	if failed {
		return tools.Output{}, &tools.ServerError{Output: output}
	}
	return output, nil
}
