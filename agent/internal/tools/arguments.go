package tools

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// MaxArguments is the limit for one call's arguments.
const MaxArguments = 1 << 20

// settle rewrites arguments so that they can be read in one way only: known
// names, each once, and no nulls. Its errors are for a model to act on.
func settle(written string, schema *jsonschema.Schema, ignored ...string) (string, error) {
	if len(written) > MaxArguments {
		return "", errors.New("the arguments are over the 1 MiB limit; send less")
	}
	names := strings.Join(schema.PropertyOrder, ", ")
	given := map[string]json.RawMessage{}
	if strings.TrimSpace(written) != "" && json.Unmarshal([]byte(written), &given) != nil {
		return "", fmt.Errorf("the arguments are not a JSON object; call again with one, using %s", names)
	}
	maps.DeleteFunc(given, func(name string, value json.RawMessage) bool {
		return string(value) == "null" || slices.Contains(ignored, name)
	})
	for _, name := range slices.Sorted(maps.Keys(given)) {
		switch {
		case len(schema.Properties) == 0:
			return "", errors.New("this tool takes no arguments; call again with {}")
		case schema.Properties[name] == nil:
			return "", fmt.Errorf("there is no argument %.40q; call again using only %s", name, names)
		}
	}
	for _, name := range schema.Required {
		if given[name] == nil {
			return "", fmt.Errorf("the argument %s is missing; call again with it", name)
		}
	}
	settled, err := json.Marshal(given)
	return string(settled), err
}

func decode[A any](arguments string, schema *jsonschema.Schema, defaults A) (A, error) {
	err := json.Unmarshal([]byte(arguments), &defaults)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = wrongType(wrong, schema)
	}
	return defaults, err
}

// wrongType tells a fault inside an argument from one of the argument itself:
// a model that is asked for the object that it gave repeats its call.
func wrongType(wrong *json.UnmarshalTypeError, schema *jsonschema.Schema) error {
	path := strings.Split(wrong.Field, ".") // it may start with embedded structs
	at := slices.IndexFunc(path, func(step string) bool { return schema.Properties[step] != nil })
	wanted, err := jsonschema.ForType(wrong.Type, nil)
	if at < 0 || err != nil {
		return wrong
	}
	simplify(wanted)
	name, kind := path[at], wanted.Type
	if whole := schema.Properties[name].Type; kind == whole && at == len(path)-1 {
		return fmt.Errorf("the argument %s must be a JSON %s; call again with one", name, whole)
	}
	if len(wanted.PropertyOrder) > 0 {
		kind += " with " + strings.Join(wanted.PropertyOrder, " and ")
	}
	return fmt.Errorf("each value in the argument %s must be a JSON %s; call again with that", name, kind)
}
