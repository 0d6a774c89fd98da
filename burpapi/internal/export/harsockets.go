package export

import (
	"bytes"
	"encoding/base64"
	"errors"
	"io"
	"math"
	"runtime/debug"

	"github.com/go-json-experiment/json"

	"belay/internal/httpmsg"
	"belay/internal/rawjson"
)

// harSocketMessage is an element of _webSocketMessages, as Chrome and mitmproxy write it.
type harSocketMessage struct {
	Type   scalar   `json:"type"`
	Opcode scalar   `json:"opcode"`
	Data   bodyText `json:"data"`
}

const binaryOpcode = "2"

var errBadMessage = errors.New("a WebSocket message cannot be read")

// A socketReader reads the WebSocket messages of one entry. It can go back, since a message's opcode may follow its data.
type socketReader struct {
	*lookaheadReader
	list io.ReaderAt
}

func sourceAt(list io.ReaderAt, offset int64) *lookaheadReader {
	return &lookaheadReader{from: io.NewSectionReader(list, offset, math.MaxInt64)}
}

// socketMessages yields each message of a JSON list.
func (r *reader) socketMessages(list io.ReaderAt) error {
	s := socketReader{sourceAt(list, 0), list}
	for more := s.skipPrefix("["); more; {
		if next, ok := s.skipAny(space + ","); !ok || next == ']' {
			break
		}
		m, fault := s.next()
		item := Item{Message: &m}
		if s.failure() != nil {
			return SpoolError{s.failure()}
		}
		if fault != nil {
			item = r.skipped(errBadMessage)
			more = !errors.Is(fault, errCut)
		}
		if err := r.yieldItem(item); err != nil {
			return err
		}
	}
	return nil
}

func (s socketReader) next() (m httpmsg.SocketMessage, err error) {
	text, small := s.smallValue(smallEntry)
	switch {
	case !small && s.has("{"):
		return s.nextLarge()
	case text == nil:
		return m, errCut
	}
	var written harSocketMessage
	if err := unmarshalLoosely(text, func(text []byte) error { return json.Unmarshal(text, &written, tolerantJSON) }); err != nil {
		return m, err
	}
	m = httpmsg.SocketMessage{Direction: httpmsg.DirectionOf(string(written.Type)), Payload: written.Data.bytes}
	if written.Opcode == binaryOpcode {
		if decoded, err := appendBase64(nil, m.Payload); err == nil {
			m.Payload = decoded
		}
	}
	return m, nil
}

// nextLarge notes where the data is, and then decodes it into memory of the right size.
func (s socketReader) nextLarge() (m httpmsg.SocketMessage, err error) {
	var start, size int64
	fields := map[string]scalar{}
	err = s.members(func(name string) error {
		field := cappedBuffer{limit: 64}
		at := s.offset
		isString := s.has(`"`)
		err := s.value(&field)
		if name == "data" && isString {
			start, size = at, s.offset-at
		} else if name == "type" || name == "opcode" {
			fields[name] = optional[scalar](field.data)
		}
		return err
	})
	if err != nil {
		return m, errCut
	}
	m.Direction = httpmsg.DirectionOf(string(fields["type"]))
	if size == 0 {
		return m, nil
	}
	if size > largePayload {
		debug.FreeOSMemory() // otherwise the previous large payload would still be in memory beside this one
	}
	room := make([]byte, min(size, httpmsg.MaxSize+1))
	data := func() io.Reader { return &stringReader{source: sourceAt(s.list, start+1)} }
	var n int
	if fields["opcode"] == binaryOpcode {
		n, err = fill(room, base64.NewDecoder(base64.StdEncoding, data()))
	}
	if fields["opcode"] != binaryOpcode || err != nil {
		n, err = fill(room, data())
	}
	m.Payload = room[:min(n, httpmsg.MaxSize)]
	m.Partial = n > httpmsg.MaxSize
	return m, err
}

const largePayload = 8 << 20

// fill reads until room is full or r ends.
func fill(room []byte, r io.Reader) (n int, err error) {
	for n < len(room) && err == nil {
		var got int
		got, err = r.Read(room[n:])
		n += got
	}
	if errors.Is(err, io.EOF) {
		return n, nil
	}
	return n, err
}

// A stringReader decodes a JSON string piece by piece, from after its opening quote.
type stringReader struct {
	source          *lookaheadReader
	quoted, decoded []byte
	unread          []byte
	ended           bool
}

func (r *stringReader) Read(b []byte) (int, error) {
	for len(r.unread) == 0 {
		if r.ended {
			return 0, io.EOF
		}
		text := r.source.peek(readSize)
		text = text[:wholeEscapes(text)]
		r.quoted = append(append(append(r.quoted[:0], '"'), text...), '"')
		r.source.skip(len(text))
		decoded, rest, ok := rawjson.Cut(r.decoded, r.quoted)
		if !ok || len(text) == 0 {
			return 0, errNotJSON
		}
		r.decoded, r.unread = decoded, decoded
		r.ended = len(rest) > 0
	}
	n := copy(b, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// wholeEscapes returns how much of a piece of a string can be decoded without splitting an escape or a surrogate pair.
func wholeEscapes(text []byte) int {
	const longest = len(`\ud83d\ude00`)
	if len(text) < readSize {
		return len(text) // the list ends here
	}
	for at := 0; ; {
		i := bytes.IndexByte(text[at:], '\\')
		if i < 0 {
			return len(text)
		}
		at += i
		if at > len(text)-longest {
			return at
		}
		if text[at+1] == 'u' && text[at+2]|0x20 == 'd' && bytes.IndexByte([]byte("89abAB"), text[at+3]) >= 0 && text[at+6] == '\\' {
			at += longest / 2
		}
		at += 2
	}
}
