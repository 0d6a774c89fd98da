package wire

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"

	"github.com/tidwall/gjson"

	"belay/agent/internal/backend"
)

// maxRecord leaves room for JSON's escapes in the longest reply.
const maxRecord = 2 * backend.MaxReply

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
	dialect  Dialect
	lines    *bufio.Scanner
	pending  bytes.Buffer
	started  bool   // a record has come
	document []byte // what came before one, comments aside
}

func newRecords(body io.Reader, dialect Dialect) *records {
	r := &records{dialect: dialect, lines: bufio.NewScanner(body)}
	r.lines.Buffer(nil, maxRecord)
	r.lines.Split(r.wholeLines)
	return r
}

func (r *records) recordIn(line []byte) (data []byte, found bool) {
	if r.dialect.Framing == JSONLines {
		return line, r.started || len(r.document) == 0 && gjson.GetBytes(line, "done").Exists()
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
		if err := r.next(); err != nil {
			return 0, err
		}
	}
	return r.pending.Read(p)
}

func (r *records) next() error {
	// Only JSON can be a whole reply. Of anything else, the start is enough for an error.
	limit := maxDocument
	if bytes.HasPrefix(r.document, []byte("{")) {
		limit = maxRecord
	}
	if len(r.document) <= limit && r.lines.Scan() {
		return r.take(r.lines.Bytes())
	}
	return r.end()
}

func (r *records) take(line []byte) error {
	data, isRecord := r.recordIn(line)
	data = bytes.TrimSpace(data)
	switch {
	case len(data) == 0 || line[0] == ':' || bytes.HasPrefix(line, []byte("event:")):
	case !isRecord && !r.started:
		r.document = append(append(r.document, data...), '\n')
	case isRecord && isError(data):
		return Rejected(data)
	case isRecord:
		r.pass(data)
	}
	return nil
}

func (r *records) pass(data []byte) {
	r.started, r.document = true, nil
	r.pending.WriteString(string(r.dialect.Framing))
	// The space keeps go-openai from taking {"error":null,…} for an error.
	if rest, ok := bytes.CutPrefix(data, []byte(`{"error":`)); ok {
		r.pending.WriteString(`{ "error":`)
		data = rest
	}
	r.pending.Write(data)
	r.pending.WriteString("\n\n")
}

// end returns why there are no more records, or nil if it has found some in a whole reply.
func (r *records) end() error {
	switch err := r.lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong) || len(r.document) > maxRecord:
		return backend.ErrTooLong
	case err != nil:
		return errBroken
	case len(r.document) == 0:
		return io.EOF
	}
	if errors.Is(json.NewDecoder(bytes.NewReader(bytes.TrimSpace(r.document))).Decode(new(json.RawMessage)), io.ErrUnexpectedEOF) {
		return backend.ErrStopped
	}
	var document bytes.Buffer
	_ = json.Compact(&document, r.document) // what is not JSON leaves it empty
	whole := r.dialect.Whole(gjson.Parse(document.String()))
	if len(whole) == 0 || isError(r.document) {
		return unexpected(r.document, "no event stream")
	}
	for _, record := range whole {
		r.pass([]byte(record))
	}
	return nil
}

func isError(data []byte) bool {
	var record struct{ Error, Type any }
	return bytes.Contains(data, []byte(`"error"`)) && json.Unmarshal(data, &record) == nil && (record.Error != nil || record.Type == "error")
}
