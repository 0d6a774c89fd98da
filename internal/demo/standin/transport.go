package standin

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
)

var browserAgent = regexp.MustCompile(`(?i)(mozilla|chrome|safari|webkit|gecko|firefox|edge|opera)/|browser`)

// An extension is what differs on the wire between the two.
type extension struct{ name, version, protocol, streamPath, postPath, first, next string }

func (b *Burp) extension() extension {
	e := extension{"burp-suite", "1.1.2", "2025-03-26", "/", "/",
		"event: endpoint\r\ndata: ?sessionId=%s\r\n\r\n", "event: message\r\ndata: %s\r\n\r\n"}
	if b.oneClient() {
		e.protocol, e.streamPath, e.postPath = "2024-11-05", "/sse", "/message"
		e.first, e.next = "data: /message?sessionId=%s\r\nevent: endpoint\r\n\r\n", "data: %s\r\nevent: message\r\n\r\n"
	}
	if b.options.Agent != nil {
		e.name, e.version = "burp-ai-agent", "0.6.0"
	}
	return e
}

// oneClient reports whether the SDK is the one that answers on its newest stream,
// whoever asked, and forgets every session when any stream closes.
func (b *Burp) oneClient() bool { return b.options.Agent != nil || b.options.Older }

// serve speaks MCP's old HTTP and SSE transport. The SDK's own handler is not
// used: its framing differs, which would hide what a client must cope with.
func (b *Burp) serve(w http.ResponseWriter, r *http.Request) {
	_, port, _ := net.SplitHostPort(b.addr)
	foreign := r.Host != "127.0.0.1:"+port && r.Host != "localhost:"+port || r.Header.Get("Origin") != "" || r.Referer() != ""
	switch {
	case b.options.Agent != nil && r.URL.Path == "/__mcp/health":
		w.Header().Set("X-Burp-AI-Agent", "mcp")
		_, _ = io.WriteString(w, "ok")
	case b.cert != nil && r.Header.Get("Authorization") != "Bearer "+b.options.Agent.Token:
		w.WriteHeader(http.StatusUnauthorized)
	case foreign || browserAgent.MatchString(r.UserAgent()):
		w.WriteHeader(http.StatusForbidden)
	case r.Method == http.MethodGet && r.URL.Path == b.extension().streamPath:
		b.stream(w, r)
	case r.Method == http.MethodPost && r.URL.Path == b.extension().postPath:
		b.post(w, r)
	default:
		w.WriteHeader(http.StatusNotFound)
	}
}

func (b *Burp) stream(w http.ResponseWriter, r *http.Request) {
	id, events := rand.Text(), make(chan []byte, 16)
	b.mu.Lock()
	b.streams[id], b.opened = events, append(b.opened, events)
	b.mu.Unlock()
	defer func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		if _, known := b.streams[id]; known && b.oneClient() {
			clear(b.streams)
		}
		delete(b.streams, id)
	}()
	w.Header().Set("Content-Type", "text/event-stream")
	event := fmt.Appendf(nil, b.extension().first, id)
	for {
		if _, err := w.Write(event); err != nil || http.NewResponseController(w).Flush() != nil {
			return
		}
		select {
		case data := <-events:
			if data == nil {
				return
			}
			event = fmt.Appendf(nil, b.extension().next, data)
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

func (b *Burp) post(w http.ResponseWriter, r *http.Request) {
	id := r.URL.Query().Get("sessionId")
	b.mu.Lock()
	events := b.streams[id]
	if events != nil && b.oneClient() {
		events = b.opened[len(b.opened)-1]
	}
	b.mu.Unlock()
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
	case b.options.Newer:
		go b.reply(m, events)
		w.WriteHeader(http.StatusAccepted)
	default:
		b.reply(m, events) // the 202 comes only after the tool has finished
		w.WriteHeader(http.StatusAccepted)
	}
}

type object = map[string]any

// reply ignores notifications, a cancel included.
func (b *Burp) reply(m message, events chan<- []byte) {
	if m.ID == nil {
		return
	}
	key, value := b.answer(m)
	data, _ := json.Marshal(object{"id": m.ID, "jsonrpc": "2.0", key: value})
	select {
	case events <- data:
	case <-b.running.Done():
	}
}

func (b *Burp) answer(m message) (key string, value object) {
	switch m.Method {
	case "initialize":
		version := b.extension().protocol
		if m.Params.ProtocolVersion == "2024-11-05" {
			version = m.Params.ProtocolVersion
		}
		return "result", object{
			"protocolVersion": version, "serverInfo": object{"name": b.extension().name, "version": b.extension().version},
			"capabilities": object{"tools": object{"listChanged": false}},
		}
	case "ping":
		return "result", object{"_meta": object{}}
	case "tools/list":
		return "result", object{"tools": b.toolList()}
	case "tools/call":
		return b.call(m.Params.Name, m.Params.Arguments)
	}
	return "error", object{"code": -32601, "message": "Server does not support " + m.Method, "data": object{}}
}
