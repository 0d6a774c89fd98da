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

	// replayID is the id under which the client's initialize is repeated to a new server. The client has had its answer
	// already, so the new one is dropped.
	replayID = `"belay-relay-initialize"`
)

// A session is the client's state that must survive a change of server: its handshake, its subscriptions and its open
// calls. Ids are kept as JSON text. It is safe for concurrent use.
type session struct {
	mu       sync.Mutex
	out      io.Writer
	err      error // the first error in writing to out
	servers  int   // how many servers have been attached
	attached bool

	handshake map[string][]byte // the initialize and initialized messages, by method
	listens   map[string][]byte // the subscription requests, by id
	replayed  map[string]bool   // the subscriptions whose acknowledgement the client has had already
	openCalls map[string]bool   // the ids of the calls that have no answer yet
}

func newSession(out io.Writer) *session {
	return &session{
		out:       out,
		handshake: map[string][]byte{},
		listens:   map[string][]byte{},
		replayed:  map[string]bool{},
		openCalls: map[string]bool{},
	}
}

// idKey returns an id as the server spells it in its answer.
func idKey(id gjson.Result) string {
	if id.Type == gjson.Number {
		return strconv.FormatInt(int64(id.Num), 10)
	}
	text, _ := json.Marshal(id.Value())
	return string(text)
}

func (s *session) hasOpenCalls() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.openCalls) > 0
}

// fromClient records what a line of the client changes, and returns the line to send to the server, or nil. A malformed
// line is passed on for the server to refuse.
func (s *session) fromClient(line []byte) []byte {
	if !json.Valid(line) {
		return line
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	m := gjson.ParseBytes(line)
	switch method, id := m.Get("method").Str, m.Get("id"); {
	case m.Get("jsonrpc").Str != "2.0":
	case method == "" && strings.HasPrefix(id.Str, questionPrefix):
		return s.unwrapAnswer(line, id.Str)
	case method == cancelled:
		gone := idKey(m.Get("params.requestId"))
		delete(s.openCalls, gone)
		delete(s.listens, gone)
	case method == initialized:
		s.handshake[method] = []byte(m.Raw)
	case method == "" || id.Type != gjson.String && id.Type != gjson.Number:
	case method == listen:
		s.listens[idKey(id)] = []byte(m.Raw)
	default:
		s.openCalls[idKey(id)] = true
		if method == initialize && s.handshake[initialized] == nil {
			s.handshake[method] = withID(line, replayID)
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

// questionPrefix starts the id of each request from a server to the client. Every server numbers those from 1, so the
// relay adds the server's own number. A late yes to one server's question then cannot approve another's.
const questionPrefix = "belay-"

func (s *session) currentPrefix() string { return questionPrefix + strconv.Itoa(s.servers) + "-" }

// unwrapAnswer gives the client's answer the id that the server chose. It returns nil if an earlier server asked.
func (s *session) unwrapAnswer(line []byte, id string) []byte {
	own, current := strings.CutPrefix(id, s.currentPrefix())
	if !current {
		return nil
	}
	line, _ = sjson.SetRawBytes(line, "id", []byte(own))
	return line
}

// fromServer records what a line of the server changes, and writes it to the client unless it answers a replayed message.
func (s *session) fromServer(line []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.attached || len(line) == 0 {
		return nil
	}
	m := gjson.ParseBytes(line)
	method, id := m.Get("method").Str, m.Get("id")
	switch {
	case method == acknowledged:
		if s.replayed[idKey(m.Get(`params._meta.io\.modelcontextprotocol/subscriptionId`))] {
			return nil
		}
	case method == cancelled:
		line, _ = sjson.SetBytes(line, "params.requestId", s.currentPrefix()+m.Get("params.requestId").Raw)
	case method == "" && id.Raw == replayID:
		return nil
	case method == "":
		delete(s.openCalls, idKey(id))
		delete(s.listens, idKey(id))
	case id.Exists():
		line, _ = sjson.SetBytes(line, "id", s.currentPrefix()+id.Raw)
	}
	return s.write(line)
}

func (s *session) write(line []byte) error {
	if s.err == nil {
		_, s.err = s.out.Write(append(line, '\n'))
	}
	return s.err
}

// detach ignores the server from now on, and answers each open call with an error that gives why.
func (s *session) detach(why string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.attached = false
	const advice = "The call was not repeated. It may have run, so look before you ask again."
	message, _ := json.Marshal("No answer came: " + why + ". " + advice)
	for _, id := range slices.Sorted(maps.Keys(s.openCalls)) {
		_ = s.write(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":{"code":-32603,"message":%s}}`, id, message))
	}
	clear(s.openCalls)
	return s.err
}

// attach starts on a new server. It returns the messages that bring that server to the client's state, and tells the
// client that the tools may have changed.
func (s *session) attach() [][]byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.servers++
	s.attached = true
	lines := [][]byte{bytes.Clone(s.handshake[initialize]), bytes.Clone(s.handshake[initialized])}
	if s.handshake[initialized] != nil {
		_ = s.write([]byte(listChanged + "}"))
	}
	clear(s.replayed)
	for id, line := range s.listens {
		lines = append(lines, bytes.Clone(line))
		s.replayed[id] = true
		if gjson.GetBytes(line, "params.notifications.toolsListChanged").Bool() {
			_ = s.write(fmt.Appendf(nil, `%s,"params":{"_meta":{"io.modelcontextprotocol/subscriptionId":%s}}}`, listChanged, id))
		}
	}
	return lines
}
