package standin

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"

	"belay/internal/lazyregexp"
)

var browserAgent = lazyregexp.New(`(?i)(mozilla|chrome|safari|webkit|gecko|firefox|edge|opera)/|browser`)

// A transport is the extension's MCP server.
type transport struct {
	options *Options
	addr    string
	cert    []byte // DER; nil without TLS
	tools   *toolbox
	running context.Context // ends with the stand-in

	mu      sync.Mutex
	streams map[string]chan<- []byte // by session
	opened  []chan<- []byte          // every stream so far
}

// A dialect is what differs on the wire between the extensions.
type dialect struct {
	name, version, protocol string
	streamPath, postPath    string
	firstEvent, nextEvent   string // formats
}

func (t *transport) dialect() dialect {
	d := dialect{
		name: "burp-suite", version: "1.1.2", protocol: "2025-03-26", streamPath: "/", postPath: "/",
		firstEvent: "event: endpoint\r\ndata: ?sessionId=%s\r\n\r\n",
		nextEvent:  "event: message\r\ndata: %s\r\n\r\n",
	}
	if t.options.oneClient() {
		d.protocol = "2024-11-05"
		d.streamPath, d.postPath = "/sse", "/message"
		d.firstEvent = "data: /message?sessionId=%s\r\nevent: endpoint\r\n\r\n"
		d.nextEvent = "data: %s\r\nevent: message\r\n\r\n"
	}
	if t.options.Agent != nil {
		d.name, d.version = "burp-ai-agent", "0.6.0"
	}
	return d
}

// ServeHTTP speaks MCP's old HTTP and SSE transport. The SDK's own handler is not
// used: its framing differs, which would hide what a client must cope with.
func (t *transport) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	_, port, _ := net.SplitHostPort(t.addr)
	foreign := r.Host != "127.0.0.1:"+port && r.Host != "localhost:"+port || r.Header.Get("Origin") != "" || r.Referer() != ""
	switch {
	case t.options.Agent != nil && r.URL.Path == "/__mcp/health":
		w.Header().Set("X-Burp-AI-Agent", "mcp")
		_, _ = io.WriteString(w, "ok")
	case t.cert != nil && r.Header.Get("Authorization") != "Bearer "+t.options.Agent.Token:
		w.WriteHeader(http.StatusUnauthorized)
	case foreign || browserAgent().MatchString(r.UserAgent()):
		w.WriteHeader(http.StatusForbidden)
	case r.Method == http.MethodGet && r.URL.Path == t.dialect().streamPath:
		t.stream(w, r)
	case r.Method == http.MethodPost && r.URL.Path == t.dialect().postPath:
		t.post(w, r)
	default:
		w.WriteHeader(http.StatusNotFound)
	}
}

func (t *transport) stream(w http.ResponseWriter, r *http.Request) {
	id, events := rand.Text(), make(chan []byte, 16)
	t.mu.Lock()
	t.streams[id] = events
	t.opened = append(t.opened, events)
	t.mu.Unlock()
	defer func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if _, known := t.streams[id]; known && t.options.oneClient() {
			clear(t.streams)
		}
		delete(t.streams, id)
	}()
	w.Header().Set("Content-Type", "text/event-stream")
	event := fmt.Appendf(nil, t.dialect().firstEvent, id)
	for {
		if _, err := w.Write(event); err != nil || http.NewResponseController(w).Flush() != nil {
			return
		}
		select {
		case data := <-events:
			if data == nil {
				return
			}
			event = fmt.Appendf(nil, t.dialect().nextEvent, data)
		case <-r.Context().Done():
			return
		}
	}
}

type message struct {
	ID     json.RawMessage
	Method string
	Params struct {
		Name            string
		ProtocolVersion string
		Arguments       map[string]json.RawMessage
	}
}

func (t *transport) post(w http.ResponseWriter, r *http.Request) {
	id := r.URL.Query().Get("sessionId")
	t.mu.Lock()
	events := t.streams[id]
	if events != nil && t.options.oneClient() {
		events = t.opened[len(t.opened)-1]
	}
	t.mu.Unlock()
	var m message
	body, _ := io.ReadAll(r.Body)
	switch {
	case id == "":
		http.Error(w, "sessionId query parameter is not provided", http.StatusBadRequest)
	case events == nil:
		http.Error(w, "Session not found", http.StatusNotFound)
	case r.Header.Get("Content-Type") != "application/json":
		http.Error(w, "Invalid message: Unsupported content-type", http.StatusBadRequest)
	case json.Unmarshal(body, &m) != nil:
		http.Error(w, "Error handling message", http.StatusBadRequest)
	case t.options.Newer:
		go t.reply(m, events)
		w.WriteHeader(http.StatusAccepted)
	default:
		t.reply(m, events) // the 202 comes only after the tool has finished
		w.WriteHeader(http.StatusAccepted)
	}
}

type object = map[string]any

// reply ignores notifications, a cancel included.
func (t *transport) reply(m message, events chan<- []byte) {
	if m.ID == nil {
		return
	}
	key, value := t.answer(m)
	data, _ := json.Marshal(object{"id": m.ID, "jsonrpc": "2.0", key: value})
	select {
	case events <- data:
	case <-t.running.Done():
	}
}

func (t *transport) answer(m message) (key string, value object) {
	switch m.Method {
	case "initialize":
		version := t.dialect().protocol
		if m.Params.ProtocolVersion == "2024-11-05" {
			version = m.Params.ProtocolVersion
		}
		return "result", object{
			"protocolVersion": version, "serverInfo": object{"name": t.dialect().name, "version": t.dialect().version},
			"capabilities": object{"tools": object{"listChanged": false}},
		}
	case "ping":
		return "result", object{"_meta": object{}}
	case "tools/list":
		return "result", object{"tools": t.tools.list()}
	case "tools/call":
		return t.tools.call(t.running, m.Params.Name, m.Params.Arguments)
	}
	return "error", object{"code": -32601, "message": "Server does not support " + m.Method, "data": object{}}
}
