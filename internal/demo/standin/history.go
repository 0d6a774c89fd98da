package standin

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"belay/internal/httpmsg"
)

// History is the proxy's HTTP history, with the scope of its project.
type History struct {
	options *Options

	mu      sync.Mutex
	rows    []*row
	scope   []string
	written int // rows that were turned into JSON
}

type row struct {
	request, response []byte
	note              string
	item              string // remembers the row as the extension lists it; empty after a change
}

// Add appends a row to the history. With no response, the row is in flight.
func (h *History) Add(request, response []byte) { h.add(request, response) }

func (h *History) add(request, response []byte) *row {
	h.mu.Lock()
	defer h.mu.Unlock()
	r := &row{request: request, response: response}
	h.rows = append(h.rows, r)
	return r
}

// Answer gives the row at an offset its response.
func (h *History) Answer(offset int, response []byte) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.rows[offset].answer(response)
}

func (r *row) answer(response []byte) {
	r.response = response
	r.item = ""
}

// Annotate gives the row at an offset a note, or takes its note away.
func (h *History) Annotate(offset int, note string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.rows[offset].note = note
	h.rows[offset].item = ""
}

// Delete removes the row at an offset, which shifts the rows after it.
func (h *History) Delete(offset int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.rows = slices.Delete(h.rows, offset, offset+1)
}

// Clear empties the history.
func (h *History) Clear() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.rows = nil
}

// SetScope replaces the URL prefixes of the scope.
func (h *History) SetScope(prefixes ...string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.scope = prefixes
}

func (h *History) inScope(url string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return hasPrefixIn(h.scope, url)
}

func hasPrefixIn(prefixes []string, url string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(url, prefix) })
}

// RowsWritten returns how many rows of the history the real extension would have turned into JSON, which
// is what polls cost Burp. PortSwigger's does that to the rows that an offset skips too.
func (h *History) RowsWritten() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.written
}

// SaveItems is Burp's "Save items" on the rows that the extension gives whole,
// all of which went to target. Unlike live history, an export records the scheme.
func (h *History) SaveItems(target httpmsg.Target) []byte {
	h.mu.Lock()
	defer h.mu.Unlock()
	encode := base64.StdEncoding.EncodeToString
	file := bytes.NewBufferString("<?xml version=\"1.0\"?>\n<items burpVersion=\"stand-in\">\n")
	for _, r := range h.rows {
		if h.options.Agent != nil || !strings.Contains(h.itemOf(r), cutMark) {
			fmt.Fprintf(file, `<item><time>%s</time><host>%s</host><port>%d</port><protocol>%s</protocol>`+
				`<request base64="true">%s</request><response base64="true">%s</response></item>`+"\n",
				time.Now().UTC().Format(time.UnixDate), target.Host, target.Port, target.Scheme(), encode(r.request), encode(r.response))
		}
	}
	file.WriteString("</items>\n")
	return file.Bytes()
}

// tools takes the extension's address, which goes into the password that burp-ai-agent gives away with the options.
func (h *History) tools(addr string) []tool {
	password := "*****"
	list := h.listOldestFirst
	if h.options.Agent != nil {
		password = "upstream-" + addr
		list = h.listAsAgent
	}
	return []tool{
		{official: "get_proxy_http_history", agent: "proxy_http_history", takes: "count offset", run: list},
		{official: "output_project_options", agent: "project_options_get", run: locked(&h.mu, func(arguments) string {
			return projectOptions(h.scope, password)
		})},
	}
}

func projectOptions(scope []string, password string) string {
	include := []object{}
	for _, prefix := range scope {
		include = append(include, object{"enabled": true, "prefix": prefix})
	}
	options, _ := json.Marshal(object{
		"project_options": object{"connections": object{"upstream_proxy": object{"username": "tester", "password": password}}},
		"target":          object{"scope": object{"advanced_mode": false, "include": include, "exclude": []object{}}},
	})
	return string(options)
}

func (h *History) listOldestFirst(a arguments) string {
	if !h.options.allows(a) {
		return denial(h.options, a, "HTTP history")
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.written += min(len(h.rows), a.Offset+a.Count)
	return page(h.options, a, h.rows, h.itemOf)
}

func (h *History) listAsAgent(a arguments) string {
	h.mu.Lock()
	defer h.mu.Unlock()
	agent := h.options.Agent
	rows := slices.Clone(h.rows)
	h.written += max(0, min(len(rows)-a.Offset, a.Count))
	switch {
	case agent.Determinism:
		slices.SortStableFunc(rows, func(a, b *row) int { return bytes.Compare(a.request, b.request) })
	case !agent.OldestFirst:
		slices.Reverse(rows)
	}
	if agent.ScopeOnly {
		rows = slices.DeleteFunc(rows, func(r *row) bool {
			request := httpmsg.Parse(r.request)
			target, _, _ := httpmsg.GuessTarget(request)
			return !hasPrefixIn(h.scope, target.URL(request.Path()))
		})
	}
	return page(h.options, a, rows, func(r *row) string {
		if agent.Preprocess || !a.IncludeUnpreprocessedResponse {
			r = &row{request: r.request, response: preprocess(r.response), note: r.note}
		}
		return h.itemOf(r)
	})
}

func (h *History) itemOf(r *row) string {
	if r.item == "" {
		var note any
		if r.note != "" {
			note = r.note
		}
		r.item = listItem(h.options, []field{
			{"request", cmp.Or(javaString(r.request), "<no request>")},
			{"response", cmp.Or(javaString(r.response), "<no response>")},
			{"notes", note},
		})
	}
	return r.item
}
