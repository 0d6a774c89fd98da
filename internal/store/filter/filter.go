// Package filter reads and applies the history filter language, which follows mitmproxy's.
// Start with [Parse] and [Filter.Match]. Each operator is one line in the table of the function operators.
package filter

import (
	"cmp"
	"slices"
	"strings"

	"belay/internal/httpmsg"
)

// Subject is the exchange that a filter looks at. Text may be
// costly, and is called only by the operators that need it. What a method
// returns need last only until the next call.
type Subject interface {
	Method() []byte
	URL() []byte
	Host() []byte
	Status() int
	BurpNumber() int // of its row in Burp's history, or 0
	InScope() bool
	Sent() bool   // by belay
	User() string // empty if there is none
	// Text returns a part of one message, in which p is then looked for. It may be empty if p is not there.
	Text(part httpmsg.Part, p Pattern) []byte
}

// Filter is a parsed filter. The zero value matches everything.
type Filter struct {
	test         test
	sought       string
	usesScope    bool
	usesUsers    bool
	usesMessages bool
	blank        bool
}

// UsesScope reports whether the filter has "~scope" anywhere in it.
func (f Filter) UsesScope() bool { return f.usesScope }

// UsesUsers reports whether the filter has "~user" anywhere in it.
func (f Filter) UsesUsers() bool { return f.usesUsers }

// UsesMessages reports whether the filter may look at headers or bodies.
func (f Filter) UsesMessages() bool { return f.usesMessages }

// HasBlank reports whether the filter, one of its patterns or an alternative in one is blank.
// An unset variable in a script leaves such a blank, which matches everything.
func (f Filter) HasBlank() bool { return f.Empty() || f.blank }

// Sought returns the first plain text that the filter looks for in a body or a header, if there is one.
func (f Filter) Sought() string { return f.sought }

// A test is a part of a filter, ready to run.
type test func(Subject) bool

// Empty reports whether the filter passes everything without a look.
func (f Filter) Empty() bool { return f.test == nil }

// Match reports whether s passes the filter.
func (f Filter) Match(s Subject) bool { return f.test == nil || f.test(s) }

// And returns the filter that passes what both f and other pass. It asks f first.
func (f Filter) And(other Filter) Filter {
	return Filter{
		test: func(s Subject) bool { return f.Match(s) && other.Match(s) }, sought: cmp.Or(f.sought, other.sought),
		usesScope: f.usesScope || other.usesScope, usesUsers: f.usesUsers || other.usesUsers,
		usesMessages: f.usesMessages || other.usesMessages, blank: f.blank || other.blank,
	}
}

// InURL returns the filter that "~u" makes of p.
func InURL(p Pattern) Filter {
	return Filter{test: func(s Subject) bool { return field(Subject.URL)(s, p) }}
}

// In returns a filter that looks for p in some parts of an exchange, in the request and the response each by itself.
func In(parts httpmsg.Part, p Pattern) Filter {
	op := within(hasText, parts)
	return Filter{test: func(s Subject) bool { return op(s, p) }, usesMessages: true}
}

// An operator has one of four forms: alone, with a number, with a name, or with a pattern.
type operator struct {
	name      string
	help      string
	alone     test
	number    func(Subject) int
	example   string // of the number
	named     func(Subject, string) bool
	pattern   func(Subject, Pattern) bool
	fewValues bool // the pattern sees the same few texts again and again
}

func operators() []operator {
	return []operator{
		{name: "u", help: "URL (also a bare word)", pattern: field(Subject.URL)},
		{name: "d", help: "host", pattern: field(Subject.Host), fewValues: true},
		{name: "m", help: "method", pattern: field(Subject.Method), fewValues: true},
		{name: "c", help: "status code", number: Subject.Status, example: "404"},
		{name: "t", help: "content type", pattern: within(hasType, httpmsg.Heads)},
		{name: "tq", help: "request content type", pattern: within(hasType, httpmsg.RequestHead)},
		{name: "ts", help: "response content type", pattern: within(hasType, httpmsg.ResponseHead)},
		{name: "h", help: "header line", pattern: within(hasHeader, httpmsg.Heads)},
		{name: "hq", help: "request header line", pattern: within(hasHeader, httpmsg.RequestHead)},
		{name: "hs", help: "response header line", pattern: within(hasHeader, httpmsg.ResponseHead)},
		{name: "b", help: "body", pattern: within(hasText, httpmsg.Bodies)},
		{name: "bq", help: "request body", pattern: within(hasText, httpmsg.RequestBody)},
		{name: "bs", help: "response body", pattern: within(hasText, httpmsg.ResponseBody)},
		{name: "q", help: "has no response", alone: func(s Subject) bool { return s.Status() == 0 }},
		{name: "s", help: "has a response", alone: func(s Subject) bool { return s.Status() != 0 }},
		{name: "burp", help: "row number in Burp's history", number: Subject.BurpNumber, example: "57"},
		{name: "scope", help: "is in scope", alone: Subject.InScope},
		{name: "user", help: "made by that user, or by none", named: isMadeBy},
		{name: "sent", help: "belay sent it", alone: Subject.Sent},
	}
}

// NoUser is the name that stands for a visitor with no login. No user has it.
const NoUser = "none"

func isMadeBy(s Subject, name string) bool { return strings.EqualFold(cmp.Or(s.User(), NoUser), name) }

// field returns an operator that matches one field of the summary.
func field(get func(Subject) []byte) func(Subject, Pattern) bool {
	return func(s Subject, p Pattern) bool { return p.Match(get(s)) }
}

// within returns an operator that looks in the request, the response or both.
func within(has func(text []byte, p Pattern) bool, parts httpmsg.Part) func(Subject, Pattern) bool {
	sides := []httpmsg.Part{parts & httpmsg.WholeRequest, parts & httpmsg.WholeResponse}
	return func(s Subject, p Pattern) bool {
		return slices.ContainsFunc(sides, func(part httpmsg.Part) bool { return part != 0 && has(s.Text(part, p), p) })
	}
}

func hasType(head []byte, p Pattern) bool {
	contentType := httpmsg.Parse(head).Get("Content-Type")
	return contentType != "" && p.Match([]byte(contentType))
}

func hasHeader(head []byte, p Pattern) bool {
	return slices.ContainsFunc(httpmsg.Parse(head).Headers, func(h httpmsg.Header) bool {
		return p.Match([]byte(h.Name + ": " + h.Value))
	})
}

func hasText(text []byte, p Pattern) bool { return len(text) > 0 && p.Match(text) }

// Captured returns a part of one of two captured messages, for Subject.Text. A body by itself is unpacked and decoded.
func Captured(part httpmsg.Part, request, response []byte) []byte {
	message := response
	if part == httpmsg.RequestBody {
		message = request
	} else if part != httpmsg.ResponseBody {
		return part.Of(request, response)
	}
	if body, plain := httpmsg.PlainBody(message); plain {
		return body
	}
	m := httpmsg.Parse(message)
	body, err := m.Text()
	if err != nil {
		body, err = m.Content()
		if err != nil {
			body = m.Body
		}
	}
	return body
}

// Help describes the language, an operator a line.
func Help() string {
	var b strings.Builder
	for _, op := range operators() {
		form := "~" + op.name
		switch {
		case op.number != nil:
			form += " N"
		case op.named != nil:
			form += " NAME"
		case op.pattern != nil:
			form += " REGEX"
		}
		b.WriteString(form + strings.Repeat(" ", 11-len(form)) + op.help + "\n")
	}
	b.WriteString("! & | ( )  not, and, or, grouping\n")
	b.WriteString("Case is ignored. Quote a regex that holds spaces or brackets.")
	return b.String()
}
