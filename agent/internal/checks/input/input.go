// Package input finds the places in a request where a probe can put text, and puts it there, encoded for the place.
// It splices the request's text, so that all else stays byte for byte, and a value need not be known to be added to.
// Start with Find.
package input

import (
	"errors"
	"fmt"
	"strings"

	"belay/agent/internal/request"
)

// Own stands, in the text given to Input.Set, for what the input holds already.
const Own = "\x00"

// A Kind is a part of a request that holds inputs.
type Kind int

// The kinds.
const (
	Parameter Kind = iota // of the query or of a form, or a value in JSON or XML
	FileName              // of an upload
	Segment               // of the path
	Cookie
	Header
	Name // of a parameter in the query or a URL-encoded form
)

// An Input is one place for text.
type Input struct {
	Kind Kind
	// Name is a parameter's, with its path in JSON, as in user.email. A segment has its number, from 1.
	Name string
	// Value is decoded. It may be, or hold, a stand-in.
	Value string
	// Incidental says that the application may well not read it, as with User-Agent or a fixed word in the path.
	Incidental bool
	// Secret says that it holds, or is named as, a password, a token or a key. Probing one may lock an account.
	Secret bool

	inBody bool
	// change returns a whole request with the input set, and reports whether the input is in it.
	change func(raw, text string) (string, bool)
}

// ID tells the input from the others of its request, in one word that a tester can type.
// It has no colon, since the redactor would read cookie:lang as a cookie, and hide lang from then on.
func (in Input) ID() string {
	return [...]string{"", "filename/", "path/", "cookie/", "header/", "name/"}[in.Kind] + in.Name
}

// Is reports whether a word names the input: by its ID, or for a value in JSON also by its innermost name.
func (in Input) Is(word string) bool {
	return strings.EqualFold(word, in.ID()) || in.Kind == Parameter && in.Word() == word
}

// Word returns the innermost name, as email for user.email and tags for tags.0.
func (in Input) Word() string {
	name := strings.TrimSuffix(in.Name, ".0")
	return name[strings.LastIndexByte(name, '.')+1:]
}

// String describes the input in a sentence, as in "the cookie lang".
func (in Input) String() string {
	formats := [...]string{
		"the parameter %s", "the file name in %s", "segment %s of the path", "the cookie %s", "the header %s",
		"the name of the parameter %s",
	}
	return fmt.Sprintf(formats[in.Kind], strings.Trim(fmt.Sprintf("%.60q", in.Name), `"`))
}

var errHidden = errors.New("it stands in a hidden part of the request")

// Set puts text in the input's place in r, which may be another form of the request that Find was given, such as one with
// other stand-ins or credentials. A Name is set on a copy of its parameter, since a request that lost one might do more.
func (in Input) Set(r *request.Request, text string) error {
	if in.inBody {
		r.Unpack()
	}
	raw, found := in.change(r.String(), text)
	if !found {
		return errHidden
	}
	changed, err := request.Read(raw)
	if err == nil {
		*r = changed
	}
	return err
}

// fill encodes a text, and puts written, which is encoded already, where it says Own.
func fill(text, written string, encode func(string) string) string {
	pieces := strings.Split(text, Own)
	for i, piece := range pieces {
		pieces[i] = encode(piece)
	}
	return strings.Join(pieces, written)
}

func splice(raw string, start, end int, text string, encode func(string) string) string {
	return raw[:start] + fill(text, raw[start:end], encode) + raw[end:]
}
