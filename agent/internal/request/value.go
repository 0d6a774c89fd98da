package request

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"strings"

	"belay/internal/rawjson"
)

// Slot is the placeholder in an edit that Each replaces with each value of a list.
const Slot = "{{value}}"

// Value is any JSON value, as written.
type Value string

// null removes a field.
const null Value = "null"

// UnmarshalJSON keeps the value's type, and a long number's digits. It undoes needless escapes such as \u003c, because
// a payload must arrive as it reads.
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

func (v Value) removes() bool { return v == null }

// fill replaces Slot with value. If v is nothing but the Slot, value keeps its type, so that 7 stays a number.
func (v Value) fill(value Value) Value {
	if v.Text() == Slot {
		return value
	}
	quoted := string(ValueOf(value.Text()))
	return Value(strings.ReplaceAll(string(v), Slot, quoted[1:len(quoted)-1]))
}

func (f Fields) fill(value Value) Fields {
	if f == nil {
		return nil
	}
	filled := Fields{}
	for name, v := range f {
		filled[strings.ReplaceAll(name, Slot, value.Text())] = v.fill(value)
	}
	return filled
}

func (e Edits) fill(value Value) Edits {
	replace := strings.NewReplacer(Slot, value.Text()).Replace
	return Edits{
		Method: replace(e.Method), Path: replace(e.Path), Alg: replace(e.Alg), Body: e.Body.fill(value),
		Query: e.Query.fill(value), Headers: e.Headers.fill(value), Cookies: e.Cookies.fill(value),
		JSON: e.JSON.fill(value), Form: e.Form.fill(value), Claims: e.Claims.fill(value),
	}
}

// Each returns the edits once for each value, or as they are if there is none.
func (e Edits) Each(values []Value) ([]Edits, error) {
	switch hasSlot := !reflect.DeepEqual(e.fill(`"a"`), e.fill(`"b"`)); {
	case len(values) == 0 && hasSlot:
		return nil, errors.New("an edit holds " + Slot + ", but there is no list of values; give values")
	case len(values) == 0:
		return []Edits{e}, nil
	case !hasSlot:
		return nil, errors.New("no edit has a place for the values; write " + Slot + ` in one, such as "path": "/orders/` + Slot + `"`)
	}
	all := make([]Edits, len(values))
	for i, value := range values {
		all[i] = e.fill(value)
	}
	return all, nil
}
