package httpapi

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

// Records reads the records of an answer: the data of its server-sent events, or its lines of JSON. It also
// notices errors inside a stream, and a body that is no stream at all, such as a web page. Client libraries read
// most of these as an empty success.
type Records struct {
	api      API
	lines    *bufio.Scanner
	started  bool     // a record has been found
	document []byte   // the lines before the first record, without comments
	queued   []string // the remaining records of a reply that came as one document
}

func newRecords(body io.Reader, api API) *Records {
	r := &Records{api: api, lines: bufio.NewScanner(body)}
	r.lines.Buffer(nil, maxRecord)
	r.lines.Split(r.splitLines)
	return r
}

// Next returns the next record, which is valid until the next call, or io.EOF after the last.
// io.EOF does not prove that the reply is complete: a server whose model died ends its stream in the same way.
func (r *Records) Next() ([]byte, error) {
	for len(r.queued) == 0 {
		if !r.scan() {
			if err := r.queueDocument(); err != nil {
				return nil, err
			}
			break
		}
		if record, err := r.readLine(r.lines.Bytes()); record != nil || err != nil {
			return record, err
		}
	}
	record := r.queued[0]
	r.queued = r.queued[1:]
	return []byte(record), nil
}

// ForEach passes the records from next to handle, until the stream ends or handle says that it is done.
func ForEach(next func() ([]byte, error), handle func(record []byte) (done bool, err error)) error {
	for {
		record, err := next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if done, err := handle(record); done || err != nil {
			return err
		}
	}
}

// scan reads another line, unless enough has been read of a body that is not a stream.
func (r *Records) scan() bool {
	// Only JSON can be a complete reply. Of anything else, the start is enough for an error message.
	limit := maxErrorBody
	if bytes.HasPrefix(r.document, []byte("{")) {
		limit = maxRecord
	}
	return len(r.document) <= limit && r.lines.Scan()
}

// splitLines is bufio.ScanLines, except that it drops a last record that was cut short. Such a record means that
// the stream stopped, and must not be reported as a server that speaks another API.
func (r *Records) splitLines(rest []byte, atEOF bool) (int, []byte, error) {
	n, line, err := bufio.ScanLines(rest, atEOF)
	if data, ok := r.recordIn(line); ok && n > 0 && rest[n-1] != '\n' && !json.Valid(data) {
		return n, nil, err
	}
	return n, line, err
}

func (r *Records) recordIn(line []byte) (data []byte, found bool) {
	if r.api.JSONLines {
		return line, r.started || len(r.document) == 0 && gjson.GetBytes(line, "done").Exists()
	}
	return bytes.CutPrefix(line, []byte("data:"))
}

// readLine returns the record on a line, or nil if the line holds none.
func (r *Records) readLine(line []byte) ([]byte, error) {
	data, isRecord := r.recordIn(line)
	data = bytes.TrimSpace(data)
	switch {
	case len(data) == 0 || line[0] == ':' || bytes.HasPrefix(line, []byte("event:")):
	case !isRecord && !r.started:
		r.document = append(append(r.document, data...), '\n')
	case isRecord && isError(data):
		return nil, ErrorIn(data)
	case isRecord:
		r.start()
		return data, nil
	}
	return nil, nil
}

func (r *Records) start() {
	r.started = true
	r.document = nil
}

// queueDocument is called at the end of the body. If the body was a reply in one document, it queues the records
// of that reply. Otherwise it returns the reason why there are no more records.
func (r *Records) queueDocument() error {
	err := r.lines.Err()
	switch {
	case errors.Is(err, bufio.ErrTooLong) || len(r.document) > maxRecord:
		return backend.ErrTooLong
	case err != nil:
		return brokenStreamError{}
	case len(r.document) == 0:
		return io.EOF
	}
	err = json.NewDecoder(bytes.NewReader(bytes.TrimSpace(r.document))).Decode(new(json.RawMessage))
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return backend.ErrStopped
	}
	var compact bytes.Buffer
	_ = json.Compact(&compact, r.document) // A document that is not JSON leaves the buffer empty.
	records := r.api.AsRecords(gjson.Parse(compact.String()))
	if len(records) == 0 || isError(r.document) {
		return unexpectedDocument(r.document, "no event stream")
	}
	r.start()
	r.queued = records
	return nil
}

func isError(data []byte) bool {
	var record struct{ Error, Type any }
	if !bytes.Contains(data, []byte(`"error"`)) || json.Unmarshal(data, &record) != nil {
		return false
	}
	return record.Error != nil || record.Type == "error"
}
