// Package record reads and writes what belay and its Burp extension say to each other: a kind, and named fields of any bytes.
// The format is in burpapi/extension/PROTOCOL.md. Start with [New] and [Read].
package record

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"strconv"
	"time"

	"belay/internal/httpmsg"
)

const maxFields = 1 << 16

// maxSize leaves room for a row with its response and both forms of its request.
const maxSize = 4 * httpmsg.MaxSize

// ErrTooLarge says that a record is over the protocol's limits.
var ErrTooLarge = errors.New("a record is over the limit of 64 MiB for a message")

// A Record is a kind with fields. A field that is missing reads as its zero value.
type Record struct {
	Kind   string
	fields []field
}

type field struct {
	name  string
	value []byte
}

// New returns a record with no fields. Each With method adds one, and returns the record.
func New(kind string) *Record { return &Record{Kind: kind} }

// With adds bytes.
func (r *Record) With(name string, value []byte) *Record {
	r.fields = append(r.fields, field{name, value})
	return r
}

// WithText adds a text, unless it is empty.
func (r *Record) WithText(name, text string) *Record {
	if text == "" {
		return r
	}
	return r.With(name, []byte(text))
}

// WithTexts adds a list of texts.
func (r *Record) WithTexts(name string, texts []string) *Record {
	for _, text := range texts {
		r.With(name, []byte(text))
	}
	return r
}

// WithNumbers adds a number, or a list of them.
func (r *Record) WithNumbers(name string, numbers ...int64) *Record {
	for _, number := range numbers {
		r.With(name, strconv.AppendInt(nil, number, 10))
	}
	return r
}

// WithFlag adds a flag, if it is set.
func (r *Record) WithFlag(name string, set bool) *Record {
	if !set {
		return r
	}
	return r.WithText(name, "1")
}

// WithTarget adds the fields of a target.
func (r *Record) WithTarget(t httpmsg.Target) *Record {
	return r.WithText("host", t.Host).WithNumbers("port", int64(t.Port)).WithFlag("tls", t.TLS)
}

// WithPair adds an exchange's target, messages and note.
func (r *Record) WithPair(x httpmsg.Exchange) *Record {
	r.WithTarget(x.Target).With("request", x.Request).WithText("notes", x.Note)
	if len(x.Response) == 0 {
		return r
	}
	return r.With("response", x.Response)
}

// Bytes returns the first value with a name.
func (r *Record) Bytes(name string) []byte {
	for _, f := range r.fields {
		if f.name == name {
			return f.value
		}
	}
	return nil
}

// Text returns a field as text.
func (r *Record) Text(name string) string { return string(r.Bytes(name)) }

// Texts returns a list.
func (r *Record) Texts(name string) (texts []string) {
	for _, f := range r.fields {
		if f.name == name {
			texts = append(texts, string(f.value))
		}
	}
	return texts
}

// Number returns a field as a number.
func (r *Record) Number(name string) int64 {
	number, _ := strconv.ParseInt(r.Text(name), 10, 64)
	return number
}

// Flag reports whether a flag is set.
func (r *Record) Flag(name string) bool { return r.Text(name) == "1" }

// Time returns the field time.
func (r *Record) Time() time.Time {
	if millis := r.Number("time"); millis > 0 {
		return time.UnixMilli(millis)
	}
	return time.Time{}
}

// Target returns the fields of a target.
func (r *Record) Target() httpmsg.Target {
	return httpmsg.Target{Host: r.Text("host"), Port: int(r.Number("port")), TLS: r.Flag("tls")}
}

// WriteTo writes the record. If the record is too large, it writes nothing.
func (r *Record) WriteTo(w io.Writer) (int64, error) {
	if len(r.fields) > maxFields {
		return 0, ErrTooLarge
	}
	head := func(name string, size int) []byte {
		return binary.BigEndian.AppendUint32(append([]byte{byte(len(name))}, name...), uint32(size))
	}
	pieces := net.Buffers{head(r.Kind, len(r.fields))}
	for _, f := range r.fields {
		if len(f.value) > httpmsg.MaxSize {
			return 0, ErrTooLarge
		}
		pieces = append(pieces, head(f.name, len(f.value)), f.value)
	}
	return pieces.WriteTo(w)
}

// Read returns the next record. The caller owns its bytes.
func Read(from *bufio.Reader) (*Record, error) {
	kind, count, err := readHead(from, maxFields)
	if err != nil {
		return nil, err
	}
	r := &Record{Kind: kind, fields: make([]field, count)}
	left := maxSize
	for i := range r.fields {
		name, size, err := readHead(from, min(left, httpmsg.MaxSize))
		if err != nil {
			return nil, err
		}
		left -= size
		r.fields[i] = field{name, make([]byte, size)}
		if _, err := io.ReadFull(from, r.fields[i].value); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// readHead reads a name and the count or length after it.
func readHead(from *bufio.Reader, limit int) (name string, size int, err error) {
	length, err := from.ReadByte()
	head, peekErr := from.Peek(int(length) + 4)
	if err := cmp.Or(err, peekErr); err != nil {
		return "", 0, err
	}
	name, written := string(head[:length]), binary.BigEndian.Uint32(head[length:])
	if uint64(written) > uint64(limit) {
		return "", 0, ErrTooLarge
	}
	_, err = from.Discard(len(head))
	return name, int(written), err
}
