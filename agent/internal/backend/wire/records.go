package wire

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"

	"belay/agent/internal/backend"
)

// Framing is how a stream's records arrive, and what goes before each when it is passed on.
type Framing string

// The framings.
const (
	JSONLines   Framing = ""
	Events      Framing = "data: "
	NamedEvents Framing = "event: record\ndata: " // for a reader that drops an event with no name
)

// records passes on the records of a stream. It fails at one that reports an
// error, and on a body that turns out to be no stream at all. By themselves the
// libraries read HTML, and most errors inside a stream, as an empty success.
type records struct {
	framing  Framing
	lines    *bufio.Scanner
	pending  bytes.Buffer
	started  bool   // a record has come
	document []byte // what came before one, comments aside
}

func newRecords(body io.Reader, framing Framing) *records {
	r := &records{framing: framing, lines: bufio.NewScanner(body)}
	r.lines.Buffer(nil, 2*backend.MaxReply)
	r.lines.Split(r.wholeLines)
	return r
}

func (r *records) recordIn(line []byte) (data []byte, found bool) {
	if r.framing == JSONLines {
		return line, r.started || bytes.HasPrefix(line, []byte(`{"`))
	}
	return bytes.CutPrefix(line, []byte("data:"))
}

// wholeLines drops a last record that was cut, which is a stream that stopped
// and not a server that speaks something else.
func (r *records) wholeLines(rest []byte, atEOF bool) (int, []byte, error) {
	n, line, err := bufio.ScanLines(rest, atEOF)
	if data, ok := r.recordIn(line); ok && n > 0 && rest[n-1] != '\n' && !json.Valid(data) {
		return n, nil, err
	}
	return n, line, err
}

func (r *records) Read(p []byte) (int, error) {
	for r.pending.Len() == 0 {
		if len(r.document) > maxDocument || !r.lines.Scan() {
			return 0, r.end()
		}
		if err := r.take(r.lines.Bytes()); err != nil {
			return 0, err
		}
	}
	return r.pending.Read(p)
}

func (r *records) take(line []byte) error {
	data, isRecord := r.recordIn(line)
	data = bytes.TrimSpace(data)
	switch {
	case len(data) == 0 || line[0] == ':' || bytes.HasPrefix(line, []byte("event:")):
	case !isRecord && !r.started:
		r.document = append(append(r.document, line...), '\n')
	case isRecord && isError(data):
		return Rejected(data)
	case isRecord:
		r.started, r.document = true, nil
		r.pending.WriteString(string(r.framing))
		// The space keeps go-openai from taking {"error":null,…} for an error.
		if rest, ok := bytes.CutPrefix(data, []byte(`{"error":`)); ok {
			r.pending.WriteString(`{ "error":`)
			data = rest
		}
		r.pending.Write(data)
		r.pending.WriteString("\n\n")
	}
	return nil
}

func (r *records) end() error {
	switch err := r.lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return backend.ErrTooLong
	case len(r.document) > 0:
		return unexpected(r.document, "no event stream")
	case err != nil:
		return errBroken
	}
	return io.EOF
}

func isError(data []byte) bool {
	var record struct{ Error, Type any }
	return bytes.Contains(data, []byte(`"error"`)) && json.Unmarshal(data, &record) == nil && (record.Error != nil || record.Type == "error")
}
