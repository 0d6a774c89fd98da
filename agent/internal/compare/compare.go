// Package compare finds how two HTTP messages differ. It answers in offsets, so
// that the caller can show slices of redacted text.
//
// Headers are compared in any order, without dates, lengths and request ids. JSON is compared by path, other text by line,
// tag or statement, and a binary body by its type and size alone.
package compare

import (
	"encoding/json"
	"slices"
	"strings"
)

// A Span is a range of bytes in one of the two texts.
type Span struct{ Start, End int }

func (s Span) in(text string) string { return text[s.Start:s.End] }

// Kind is how something differs.
type Kind uint8

// The kinds.
const (
	Changed   Kind = iota
	Removed        // only A has it
	Added          // only B has it
	Reordered      // an array has elements in another order
)

// A Step leads into a JSON value: by a key or, if the key is empty, by an index.
type Step struct {
	Key   Span // with its quotes
	Index int
	InB   bool // the key is a span of B, not of A
}

// A Change is one difference.
type Change struct {
	Kind Kind
	A, B Span
	JSON bool
	Path []Step // the way to the change in a JSON body
	Line int    // the line in any other body but a listing, from 1: of B for Added, and of A otherwise
}

// Result is one page of the differences.
type Result struct {
	Changes []Change
	Total   int
	Body    int  // how many of the Total are in the body
	Cut     bool // the bodies are too large, and differ past what was compared
}

// Messages compares two messages whose bodies start at the given offsets, and keeps count changes from offset on.
func Messages(a, b string, bodyA, bodyB, offset, count int) Result {
	const largestJSON = 4 << 20
	c := comparison{a: a, b: b, offset: offset, count: count}
	c.heads(Span{0, bodyA}, Span{0, bodyB})
	inHead := c.Total
	switch x, y := trim(a, Span{bodyA, len(a)}), trim(b, Span{bodyB, len(b)}); {
	case x.in(a) == y.in(b):
	case max(len(a), len(b)) <= largestJSON && json.Valid([]byte(x.in(a))) && json.Valid([]byte(y.in(b))):
		c.values(nil, x, y)
	default:
		c.texts(Span{bodyA, len(a)}, Span{bodyB, len(b)})
	}
	c.Body = c.Total - inHead
	return c.Result
}

// Listings is Messages for two heads that are followed by lists, whose lines are compared whole.
func Listings(a, b string, bodyA, bodyB, offset, count int) Result {
	c := comparison{a: a, b: b, offset: offset, count: count}
	c.heads(Span{0, bodyA}, Span{0, bodyB})
	inHead := c.Total
	c.chunks(splitLines(a, bodyA), splitLines(b, bodyB))
	c.Body = c.Total - inHead
	return c.Result
}

type comparison struct {
	Result
	a, b          string
	offset, count int
}

func (c *comparison) add(change Change) {
	c.Total++
	if c.Total > c.offset && len(c.Changes) < c.count {
		change.Path = slices.Clone(change.Path)
		c.Changes = append(c.Changes, change)
	}
}

func trim(text string, s Span) Span {
	rest := strings.TrimLeft(s.in(text), " \t\r\n")
	return Span{s.End - len(rest), s.End - len(rest) + len(strings.TrimRight(rest, " \t\r\n"))}
}

// matchKeys pairs equal keys. Partners has, for each key of a, the index of the first unused equal key in b, or -1.
// Left has the indexes of b that got no partner.
func matchKeys(a, b []string) (partners, left []int) {
	free := make(map[string][]int, len(b))
	for j, key := range b {
		free[key] = append(free[key], j)
	}
	partners = make([]int, len(a))
	taken := make([]bool, len(b))
	for i, key := range a {
		partners[i] = -1
		if len(free[key]) > 0 {
			partners[i], free[key] = free[key][0], free[key][1:]
			taken[partners[i]] = true
		}
	}
	for j := range b {
		if !taken[j] {
			left = append(left, j)
		}
	}
	return partners, left
}

// heads compares the statuses, and the headers in any order.
func (c *comparison) heads(a, b Span) {
	linesA, keysA := headLines(c.a, a)
	linesB, keysB := headLines(c.b, b)
	partners, added := matchKeys(keysA, keysB)
	for i, j := range partners {
		if j < 0 {
			c.add(Change{Kind: Removed, A: linesA[i]})
		} else if valueOf(linesA[i].in(c.a), keysA[i]) != valueOf(linesB[j].in(c.b), keysB[j]) {
			c.add(Change{A: linesA[i], B: linesB[j]})
		}
	}
	for _, j := range added {
		c.add(Change{Kind: Added, B: linesB[j]})
	}
}

// valueOf returns a header's value or, for the line with no name, the status.
func valueOf(line, name string) string {
	if name == "" {
		return append(strings.Fields(line), "", "")[1]
	}
	_, value, _ := strings.Cut(line, ":")
	return strings.TrimSpace(value)
}

func headLines(text string, head Span) (lines []Span, names []string) {
	const most = 10_000
	at := 0
	for line := range strings.Lines(head.in(text)) {
		name, value, _ := strings.Cut(line, ":")
		name = strings.ToLower(strings.TrimSpace(name))
		switch {
		case at == 0:
			name = ""
		case name == "set-cookie":
			cookie, _, _ := strings.Cut(value, "=")
			name += " " + strings.TrimSpace(cookie)
		}
		if (at == 0 || name != "" && !isVolatile(name)) && len(lines) < most {
			lines = append(lines, trim(text, Span{at, at + len(line)}))
			names = append(names, name)
		}
		at += len(line)
	}
	return lines, names
}

// isVolatile reports whether a header differs between any two responses, or only repeats what the bodies show.
func isVolatile(name string) bool {
	switch name {
	case "date", "age", "expires", "etag", "last-modified", "content-length", "content-encoding", "transfer-encoding",
		"connection", "keep-alive", "cf-ray", "x-amz-cf-id", "x-amz-id-2", "x-runtime", "x-timer", "server-timing",
		"traceparent", "report-to", "nel", "x-envoy-upstream-service-time":
		return true
	}
	return slices.ContainsFunc([]string{"request-id", "requestid", "trace-id", "traceid", "correlation-id", "response-time"},
		func(ending string) bool { return strings.HasSuffix(name, ending) })
}
