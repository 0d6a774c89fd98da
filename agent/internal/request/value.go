package request

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"strings"

	"belay/internal/rawjson"
)

// Slot stands in an edit for each of a list of values in turn.
const Slot = "{{value}}"

// Value is any JSON value, as written.
type Value string

// Null removes a field.
const Null Value = "null"

// UnmarshalJSON keeps the value's type, and a long number's digits. Escapes
// that hide nothing, such as \u003c, are undone: a payload must arrive as it reads.
func (v *Value) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var value any
	err := decoder.Decode(&value)
	*v = ValueOf(value)
	return err
}

// ValueOf returns a string, or anything that was decoded from JSON, as a Value.
func ValueOf(value any) Value {
	text, _ := rawjson.Encode(value) // callers pass strings and numbers
	return Value(text)
}

// Text returns a string without its quotes, nothing for null, and anything else as JSON.
func (v Value) Text() (text string) {
	if json.Unmarshal([]byte(v), &text) != nil {
		return string(v)
	}
	return text
}

func (v Value) removes() bool { return v == Null }

// with keeps the type of a value that fills a whole slot, so that 7 stays a number.
func (v Value) with(value Value) Value {
	if v.Text() == Slot {
		return value
	}
	quoted := string(ValueOf(value.Text()))
	return Value(strings.ReplaceAll(string(v), Slot, quoted[1:len(quoted)-1]))
}

func (f Fields) with(value Value) Fields {
	if f == nil {
		return nil
	}
	filled := Fields{}
	for name, v := range f {
		filled[strings.ReplaceAll(name, Slot, value.Text())] = v.with(value)
	}
	return filled
}

func (e Edits) with(value Value) Edits {
	fill := strings.NewReplacer(Slot, value.Text()).Replace
	return Edits{
		Method: fill(e.Method), Path: fill(e.Path), Alg: fill(e.Alg), Body: e.Body.with(value),
		Query: e.Query.with(value), Headers: e.Headers.with(value), Cookies: e.Cookies.with(value),
		JSON: e.JSON.with(value), Form: e.Form.with(value), Claims: e.Claims.with(value),
	}
}

// Each returns the edits once for each value, or as they are if there is none.
func (e Edits) Each(values []Value) ([]Edits, error) {
	switch hasSlot := !reflect.DeepEqual(e.with(`"a"`), e.with(`"b"`)); {
	case len(values) == 0 && hasSlot:
		return nil, errors.New("an edit holds " + Slot + ", but there is no list of values; give values")
	case len(values) == 0:
		return []Edits{e}, nil
	case !hasSlot:
		return nil, errors.New("no edit has a place for the values; write " + Slot + ` in one, such as "path": "/orders/` + Slot + `"`)
	}
	all := make([]Edits, len(values))
	for i, value := range values {
		all[i] = e.with(value)
	}
	return all, nil
}
