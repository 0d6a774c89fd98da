package burpapi

import (
	"bytes"
	"slices"
	"strings"

	"belay/internal/httpmsg"
)

// Changes are the ways in which a request left other than as it was approved.
type Changes struct {
	Line    bool
	Headers []httpmsg.Header // both forms of each header that was added, removed or given another value
	Body    bool
	Form    bool // nothing else changed but the order, letter case or spacing in an HTTP/1 head
}

// ChangesTo compares a request as it left with the approved one. An empty request is taken as unchanged.
func ChangesTo(approved, left []byte) (c Changes) {
	if len(left) == 0 || bytes.Equal(approved, left) {
		return c
	}
	before, after := httpmsg.Parse(approved), httpmsg.Parse(left)
	c.Line = before.Line != after.Line
	c.Body = !bytes.Equal(before.Body, after.Body)
	for _, h := range slices.Concat(before.Headers, after.Headers) {
		if !slices.Equal(before.Values(h.Name), after.Values(h.Name)) {
			c.Headers = append(c.Headers, h)
		}
	}
	c.Form = !c.Any() && !IsHTTP2(before)
	return c
}

// Any reports whether there is a change.
func (c Changes) Any() bool { return c.Line || c.Body || c.Form || len(c.Headers) > 0 }

// String names the parts that changed, and none of their values.
func (c Changes) String() string {
	var parts []string
	add := func(changed bool, part string) {
		if changed && !slices.ContainsFunc(parts, func(named string) bool { return strings.EqualFold(named, part) }) {
			parts = append(parts, part)
		}
	}
	add(c.Line, "first line")
	for _, h := range c.Headers {
		add(true, h.Name)
	}
	add(c.Body, "body")
	add(c.Form, "order or spelling of the headers")
	return strings.Join(parts, ", ")
}
