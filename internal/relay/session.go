package relay

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

const (
	initialize   = "initialize"
	initialized  = "notifications/initialized"
	cancelled    = "notifications/cancelled"
	listen       = "subscriptions/listen"
	acknowledged = "notifications/subscriptions/acknowledged"
	listChanged  = `{"jsonrpc":"2.0","method":"notifications/tools/list_changed"`

	// replayID is that of an initialize which a new server is given, and whose answer the client has had.
	replayID = `"belay-relay-initialize"`
)

// A session is what must outlast a server: how the client opened, and what it
// waits for. Ids are kept as JSON. It is safe for concurrent use.
type session struct {
	mu      sync.Mutex
	out     io.Writer
	err     error // the first of writing to out
	servers int   // how many have joined
	joined  bool

	opening  map[string][]byte // initialize and initialized
	listens  map[string][]byte // by id
	replayed map[string]bool   // the listens whose acknowledgement the client has had
	open     map[string]bool   // calls without an answer
}

func newSession(out io.Writer) *session {
	return &session{out: out, opening: map[string][]byte{}, listens: map[string][]byte{}, replayed: map[string]bool{}, open: map[string]bool{}}
}

// key spells an id as the server does in its answer.
func key(id gjson.Result) string {
	if id.Type == gjson.Number {
		return strconv.FormatInt(int64(id.Num), 10)
	}
	text, _ := json.Marshal(id.Value())
	return string(text)
}

func (s *session) busy() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.open) > 0
}

// fromClient returns what the server is to get of a line. What is broken is left to the server to refuse.
func (s *session) fromClient(line []byte) []byte {
	if !json.Valid(line) {
		return line
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	m := gjson.ParseBytes(line)
	switch method, id := m.Get("method").Str, m.Get("id"); {
	case m.Get("jsonrpc").Str != "2.0":
	case method == "" && strings.HasPrefix(id.Str, askPrefix):
		return s.answer(line, id.Str)
	case method == cancelled:
		gone := key(m.Get("params.requestId"))
		delete(s.open, gone)
		delete(s.listens, gone)
	case method == initialized:
		s.opening[method] = []byte(m.Raw)
	case method == "" || id.Type != gjson.String && id.Type != gjson.Number:
	case method == listen:
		s.listens[key(id)] = []byte(m.Raw)
	default:
		if s.open[key(id)] = true; method == initialize && s.opening[initialized] == nil {
			s.opening[method] = withID(line, replayID)
		}
		return withID(line, id.Raw)
	}
	return line
}

// withID puts the id first, where the server finds it even in a message too long to read.
func withID(request []byte, id string) []byte {
	rest, _ := sjson.DeleteBytes(request, "id")
	return fmt.Appendf(nil, `{"id":%s,%s`, id, rest[1:])
}

// Each server numbers its questions from 1. The client sees them under the
// server's number too, so that a late yes to one cannot approve another's.
const askPrefix = "belay-"

func (s *session) askedBy() string { return askPrefix + strconv.Itoa(s.servers) + "-" }

func (s *session) answer(line []byte, id string) []byte {
	own, current := strings.CutPrefix(id, s.askedBy())
	if !current {
		return nil
	}
	line, _ = sjson.SetRawBytes(line, "id", []byte(own))
	return line
}

// fromServer writes what the client is to get of a line.
func (s *session) fromServer(line []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.joined || len(line) == 0 {
		return nil
	}
	m := gjson.ParseBytes(line)
	method, id := m.Get("method").Str, m.Get("id")
	switch {
	case method == acknowledged:
		if s.replayed[key(m.Get(`params._meta.io\.modelcontextprotocol/subscriptionId`))] {
			return nil
		}
	case method == cancelled:
		line, _ = sjson.SetBytes(line, "params.requestId", s.askedBy()+m.Get("params.requestId").Raw)
	case method == "" && id.Raw == replayID:
		return nil
	case method == "":
		delete(s.open, key(id))
		delete(s.listens, key(id))
	case id.Exists():
		line, _ = sjson.SetBytes(line, "id", s.askedBy()+id.Raw)
	}
	return s.write(line)
}

func (s *session) write(line []byte) error {
	if s.err == nil {
		_, s.err = s.out.Write(append(line, '\n'))
	}
	return s.err
}

// leave ignores the server from now on, and fails its open calls.
func (s *session) leave(why string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.joined = false
	message, _ := json.Marshal("No answer came: " + why + ". The call was not repeated. It may have run, so look before you ask again.")
	for _, id := range slices.Sorted(maps.Keys(s.open)) {
		_ = s.write(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":{"code":-32603,"message":%s}}`, id, message))
	}
	clear(s.open)
	return s.err
}

// join returns what brings a new server to where the client is, and tells the
// client that the tools may differ.
func (s *session) join() [][]byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.servers, s.joined = s.servers+1, true
	lines := [][]byte{bytes.Clone(s.opening[initialize]), bytes.Clone(s.opening[initialized])}
	if s.opening[initialized] != nil {
		_ = s.write([]byte(listChanged + "}"))
	}
	clear(s.replayed)
	for id, line := range s.listens {
		lines, s.replayed[id] = append(lines, bytes.Clone(line)), true
		if gjson.GetBytes(line, "params.notifications.toolsListChanged").Bool() {
			_ = s.write(fmt.Appendf(nil, `%s,"params":{"_meta":{"io.modelcontextprotocol/subscriptionId":%s}}}`, listChanged, id))
		}
	}
	return lines
}
