package export

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"belay/internal/jsonstring"
)

var tolerant = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// harEntry is what belay reads of a HAR entry. A jsontext.Value is a field
// that is seldom needed, and whose type must not cost the exchange.
type harEntry struct {
	Started  jsontext.Value `json:"startedDateTime"`
	Comment  jsontext.Value `json:"comment"`
	Request  harRequest     `json:"request"`
	Response harResponse    `json:"response"`
	Sockets  jsontext.Value `json:"_webSocketMessages"`
}

type harRequest struct {
	Method  string         `json:"method"`
	URL     string         `json:"url"`
	Version scalar         `json:"httpVersion"`
	Headers []harPair      `json:"headers"`
	Cookies jsontext.Value `json:"cookies"`
	Query   jsontext.Value `json:"queryString"`
	Body    harBody        `json:"postData"`
}

type harResponse struct {
	Status  scalar    `json:"status"`
	Reason  scalar    `json:"statusText"`
	Version scalar    `json:"httpVersion"`
	Headers []harPair `json:"headers"`
	Body    harBody   `json:"content"`
}

type harBody struct {
	Type     scalar         `json:"mimeType"`
	Text     bodyText       `json:"text"`
	Encoding scalar         `json:"encoding"`
	Size     jsontext.Value `json:"size"`
	File     jsontext.Value `json:"_file"`
	Params   jsontext.Value `json:"params"`
}

// harPair is a header, a cookie or a parameter.
type harPair struct {
	Name     string `json:"name"`
	Value    scalar `json:"value"`
	FileName string `json:"fileName"`
	Type     string `json:"contentType"`
}

// fieldPath is a place in an entry that is safe to show in an error.
var fieldPath = regexp.MustCompile(`^(/[A-Za-z0-9]{1,20}){1,4}$`)

// decode replaces e, keeping its memory for the next entry.
func (e *harEntry) decode(data []byte) error {
	err := e.unmarshal(data)
	if err != nil && (bytes.Contains(data, []byte("NaN")) || bytes.Contains(data, []byte("Infinity"))) {
		err = e.unmarshal(stringOrNonNumber.ReplaceAllFunc(data, nullUnlessString))
	}
	if err == nil {
		return nil
	}
	// The library's own words may quote the traffic.
	wrong, ok := errors.AsType[*json.SemanticError](err)
	switch {
	case !ok:
		return errors.New("it is not valid JSON")
	case fieldPath.MatchString(string(wrong.JSONPointer)):
		return fmt.Errorf("%s has the wrong type", wrong.JSONPointer[1:])
	}
	return errors.New("it is not a HAR entry")
}

func (e *harEntry) unmarshal(data []byte) error {
	*e = harEntry{
		Request:  harRequest{Headers: e.Request.Headers[:0], Body: harBody{Text: e.Request.Body.Text[:0]}},
		Response: harResponse{Headers: e.Response.Headers[:0], Body: harBody{Text: e.Response.Body.Text[:0]}},
	}
	return json.Unmarshal(data, e, tolerant)
}

// Exporters in Python write NaN or Infinity for a timing, though JSON has neither.
var stringOrNonNumber = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|-?Infinity|NaN`)

func nullUnlessString(match []byte) []byte {
	if match[0] == '"' {
		return match
	}
	return []byte("null")
}

// optional returns the zero value for a field that is absent or of another type.
func optional[T any](field jsontext.Value) T {
	var value, zero T
	if len(field) == 0 || json.Unmarshal(field, &value, tolerant) != nil {
		return zero
	}
	return value
}

var errWrongType = errors.New("wrong type")

// scalar is a string, or a number or truth value that an exporter wrote for one.
type scalar string

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (s *scalar) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	value, err := d.ReadValue()
	switch value.Kind() {
	case '"':
		var small [128]byte
		text, _, _ := jsonstring.Cut(small[:0], value)
		*s = scalar(text)
	case '{', '[':
		return errWrongType
	case 'n':
	default:
		*s = scalar(value)
	}
	return err
}

// bodyText is a string that is decoded into the memory of the last one.
// It keeps bytes that are not UTF-8, which the library would replace.
type bodyText []byte

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (t *bodyText) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	value, err := d.ReadValue()
	switch kind := value.Kind(); {
	case kind == '"':
		*t, _, _ = jsonstring.Cut(*t, value)
	case kind != 'n' && err == nil:
		return errWrongType
	}
	return err
}
