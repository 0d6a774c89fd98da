package tools

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"belay/internal/httpmsg"
	"belay/privacy"
)

// MaxArguments is the limit for one call's arguments.
const MaxArguments = 1 << 20

// normalize rewrites arguments so that they can be read in one way only: known
// names, each once, and no nulls. Its errors are for a model to act on.
func normalize(written string, schema *jsonschema.Schema, ignored ...string) (string, error) {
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
	normal, err := json.Marshal(given)
	return string(normal), err
}

func decode[A any](arguments string, schema *jsonschema.Schema, defaults A) (A, error) {
	err := json.Unmarshal([]byte(arguments), &defaults)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = wrongType(wrong, schema)
	}
	return defaults, err
}

// wrongType explains a type error to a model. It tells a wrong value inside an argument from a wrong argument,
// because a model that is asked for the very type that it gave only repeats its call.
func wrongType(wrong *json.UnmarshalTypeError, schema *jsonschema.Schema) error {
	path := strings.Split(wrong.Field, ".") // the path may start with embedded structs
	at := slices.IndexFunc(path, func(step string) bool { return schema.Properties[step] != nil })
	wanted, err := jsonschema.ForType(wrong.Type, nil)
	if at < 0 || err != nil {
		return wrong
	}
	simplify(wanted)
	name := path[at]
	kind := wanted.Type
	if whole := schema.Properties[name].Type; kind == whole && at == len(path)-1 {
		return fmt.Errorf("the argument %s must be a JSON %s; call again with one", name, whole)
	}
	if len(wanted.PropertyOrder) > 0 {
		kind += " with " + strings.Join(wanted.PropertyOrder, " and ")
	}
	return fmt.Errorf("each value in the argument %s must be a JSON %s; call again with that", name, kind)
}

// An ExchangeID is an argument that names an exchange. It is an integer in the schema, and also accepts what models
// write instead: "12", "#12" and "@12".
type ExchangeID int64

// UnmarshalJSON accepts each of those spellings.
func (id *ExchangeID) UnmarshalJSON(written []byte) error {
	n, err := strconv.ParseInt(strings.TrimSuffix(strings.Trim(string(written), `"#@ `), ".0"), 10, 64)
	if err != nil {
		return errors.New("an exchange id must be a JSON integer, such as 12 for #12; call again with one")
	}
	*id = ExchangeID(n)
	return nil
}

// HoldsStandIn reports whether text has a marker or an alias in it, in any encoding.
func HoldsStandIn(text string) bool {
	_, _, err := privacy.Restore("\n\n"+text, func(string, privacy.Place) ([]privacy.Sighting, error) {
		return nil, errors.ErrUnsupported
	})
	return err != nil
}

// Drafts remembers what models have lately written to Burp or to an external server. Such text can come back in a later
// result, where hiding a model's guess at a secret would confirm the guess. It is safe for concurrent use.
type Drafts struct {
	mu     sync.Mutex
	newest []httpmsg.Draft
}

// Add keeps a draft, and as many of the drafts before it as fit in limit bytes.
func (d *Drafts) Add(draft httpmsg.Draft, limit int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	first := len(d.newest)
	for ; first > 0 && len(d.newest[first-1].Text) <= limit; first-- {
		limit -= len(d.newest[first-1].Text)
	}
	d.newest = append(slices.Clone(d.newest[first:]), draft)
}

// All returns the drafts, oldest first. The caller must not change the list.
func (d *Drafts) All() []httpmsg.Draft {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.newest
}
