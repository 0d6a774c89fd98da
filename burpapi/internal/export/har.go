package export

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"belay/internal/lazyregexp"
	"belay/internal/rawjson"
)

var tolerantJSON = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// harEntry is what belay reads of a HAR entry. Fields that are seldom needed are jsontext.Values, so that a wrong type
// in one of them does not lose the exchange.
type harEntry struct {
	Started    jsontext.Value `json:"startedDateTime"`
	Comment    jsontext.Value `json:"comment"`
	Request    harRequest     `json:"request"`
	Response   harResponse    `json:"response"`
	Connection jsontext.Value `json:"_connectionId"` // only Chrome writes it
	Sockets    jsontext.Value `json:"_webSocketMessages"`
}

type harRequest struct {
	Method  string         `json:"method"`
	URL     string         `json:"url"`
	Version scalar         `json:"httpVersion"`
	Headers []harPair      `json:"headers"`
	Cookies jsontext.Value `json:"cookies"`
	Query   jsontext.Value `json:"queryString"`
	Size    jsontext.Value `json:"bodySize"`
	Body    harBody        `json:"postData"`

	hostFromURL bool // the entry has no Host header, so belay made one from the URL
}

type harResponse struct {
	Status  scalar         `json:"status"`
	Reason  scalar         `json:"statusText"`
	Version scalar         `json:"httpVersion"`
	Headers []harPair      `json:"headers"`
	Cookies jsontext.Value `json:"cookies"`
	Size    jsontext.Value `json:"bodySize"`
	Body    harBody        `json:"content"`
}

type harBody struct {
	Type     scalar         `json:"mimeType"`
	Text     bodyText       `json:"text"`
	Encoding scalar         `json:"encoding"`
	Size     jsontext.Value `json:"size"`
	Saved    jsontext.Value `json:"compression"`
	File     jsontext.Value `json:"_file"`
	Params   jsontext.Value `json:"params"`

	notBase64  bool      // the text is not base64, though its encoding says so
	fromParams []harPair // the parameters that Text was built from, if the HAR has no text
}

// harPair is a header, a cookie or a parameter.
type harPair struct {
	Name     string `json:"name"`
	Value    scalar `json:"value"`
	FileName string `json:"fileName"`
	Type     string `json:"contentType"`
}

func (p harPair) String() string { return p.Name + "=" + string(p.Value) }

// fieldPath matches a JSON pointer that is safe to show in an error.
var fieldPath = lazyregexp.New(`^(/[A-Za-z0-9]{1,20}){1,4}$`)

// decode replaces e, keeping its memory for the next entry.
func (e *harEntry) decode(data []byte) error {
	err := unmarshalLoosely(data, e.unmarshal)
	if err == nil {
		return nil
	}
	// The library's own message may quote the traffic.
	wrong, ok := errors.AsType[*json.SemanticError](err)
	switch {
	case !ok:
		return errNotJSON
	case fieldPath().MatchString(string(wrong.JSONPointer)):
		return fmt.Errorf("%s has the wrong type", wrong.JSONPointer[1:])
	}
	return errNotEntry
}

func (e *harEntry) unmarshal(data []byte) error {
	*e = harEntry{
		Request:  harRequest{Headers: e.Request.Headers[:0], Body: harBody{Text: e.Request.Body.Text.emptied()}},
		Response: harResponse{Headers: e.Response.Headers[:0], Body: harBody{Text: e.Response.Body.Text.emptied()}},
	}
	return json.Unmarshal(data, e, tolerantJSON)
}

// Exporters in Python write NaN or Infinity for a timing, though JSON has neither.
var stringOrNonNumber = lazyregexp.New(`"(?:[^"\\]|\\.)*"|-?Infinity|NaN`)

func unmarshalLoosely(data []byte, unmarshal func([]byte) error) error {
	err := unmarshal(data)
	if err != nil && (bytes.Contains(data, []byte("NaN")) || bytes.Contains(data, []byte("Infinity"))) {
		return unmarshal(stringOrNonNumber().ReplaceAllFunc(data, nullUnlessString))
	}
	return err
}

func nullUnlessString(match []byte) []byte {
	if match[0] == '"' {
		return match
	}
	return []byte("null")
}

// optional returns the zero value for a field that is absent or of another type.
func optional[T any](field jsontext.Value) T {
	var value, zero T
	if len(field) == 0 || json.Unmarshal(field, &value, tolerantJSON) != nil {
		return zero
	}
	return value
}

// sizeOf returns the size that a field holds, or unknownSize.
func sizeOf(field jsontext.Value) int {
	return sizeIn(string(bytes.Trim(field, `"`)))
}

var errWrongType = errors.New("wrong type")

// A scalar is a string, or a number or boolean that an exporter wrote in place of a string.
type scalar string

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (s *scalar) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	value, err := d.ReadValue()
	switch value.Kind() {
	case '"':
		var small [128]byte
		text, _, _ := rawjson.Cut(small[:0], value)
		*s = scalar(text)
	case '{', '[':
		return errWrongType
	case 'n':
	default:
		*s = scalar(value)
	}
	return err
}

// bodyText is a string that reuses the memory of the previous entry's. It keeps bytes that are not UTF-8, which the
// library would replace.
type bodyText struct {
	bytes   []byte
	present bool
	// exact is set only if the string has bytes that Python wrote as lone surrogates. It has those bytes in place of U+FFFD.
	exact []byte
}

func (t *bodyText) emptied() bodyText { return bodyText{bytes: t.bytes[:0]} }

// surrogateByte matches \udc80 to \udcff, and the escapes that could be taken for those.
var surrogateByte = lazyregexp.New(`\\\\|\\ud[89ab]..\\ud[c-f]..|\\udc[89a-f].`)

func surrogateToByte(escape []byte) []byte {
	digits, isByte := bytes.CutPrefix(escape, []byte(`\udc`))
	if decoded, err := hex.AppendDecode(nil, digits); isByte && err == nil {
		return decoded
	}
	return escape
}

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (t *bodyText) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	value, err := d.ReadValue()
	switch kind := value.Kind(); {
	case kind == '"':
		t.bytes, _, _ = rawjson.Cut(t.bytes, value)
		t.present = true
		if bytes.Contains(t.bytes, replacement) && bytes.Contains(value, []byte(`\udc`)) {
			t.exact, _, _ = rawjson.Cut(nil, surrogateByte().ReplaceAllFunc(value, surrogateToByte))
		}
	case kind != 'n' && err == nil:
		return errWrongType
	}
	return err
}
