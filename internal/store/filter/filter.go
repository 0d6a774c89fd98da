// Package filter reads and applies the history filter language, which follows mitmproxy's.
// Start with [Parse] and [Filter.Match]. Each operator is one line in the table of the function operators.
package filter

import (
	"cmp"
	"slices"
	"strings"

	"belay/internal/httpmsg"
)

// Subject is the exchange that a filter looks at. Request and Response may be
// costly, and are called only by the operators that need them. What a method
// returns need last only until the next call.
type Subject interface {
	Method() []byte
	URL() []byte
	Host() []byte
	Status() int
	InScope() bool
	Sent() bool   // by belay
	User() string // empty if there is none
	Request() []byte
	Response() []byte
}

// Filter is a parsed filter. The zero value matches everything.
type Filter struct {
	test      test
	sought    string
	usesScope bool
	usesUsers bool
	blank     bool
}

// UsesScope reports whether the filter has "~scope" anywhere in it.
func (f Filter) UsesScope() bool { return f.usesScope }

// UsesUsers reports whether the filter has "~user" anywhere in it.
func (f Filter) UsesUsers() bool { return f.usesUsers }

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

// InResponseBody returns the filter that "~bs" makes of p.
func InResponseBody(p Pattern) Filter {
	return Filter{test: func(s Subject) bool { return hasBody(s.Response(), p) }}
}

// InURL returns the filter that "~u" makes of p.
func InURL(p Pattern) Filter {
	return Filter{test: func(s Subject) bool { return field(Subject.URL)(s, p) }}
}

// InMessages returns a filter that looks for p in the whole request and the whole response, as they stand.
func InMessages(p Pattern) Filter {
	return Filter{test: func(s Subject) bool { return p.Match(s.Request()) || p.Match(s.Response()) }}
}

// An operator has one of four forms: alone, with a number, with a name, or with a pattern.
type operator struct {
	name      string
	help      string
	alone     test
	number    func(Subject) int
	named     func(Subject, string) bool
	pattern   func(Subject, Pattern) bool
	fewValues bool // the pattern sees the same few texts again and again
}

func operators() []operator {
	request, response := Subject.Request, Subject.Response
	return []operator{
		{name: "u", help: "URL (also a bare word)", pattern: field(Subject.URL)},
		{name: "d", help: "host", pattern: field(Subject.Host), fewValues: true},
		{name: "m", help: "method", pattern: field(Subject.Method), fewValues: true},
		{name: "c", help: "status code", number: Subject.Status},
		{name: "t", help: "content type", pattern: within(hasType, request, response)},
		{name: "tq", help: "request content type", pattern: within(hasType, request)},
		{name: "ts", help: "response content type", pattern: within(hasType, response)},
		{name: "h", help: "header line", pattern: within(hasHeader, request, response)},
		{name: "hq", help: "request header line", pattern: within(hasHeader, request)},
		{name: "hs", help: "response header line", pattern: within(hasHeader, response)},
		{name: "b", help: "body", pattern: within(hasBody, request, response)},
		{name: "bq", help: "request body", pattern: within(hasBody, request)},
		{name: "bs", help: "response body", pattern: within(hasBody, response)},
		{name: "q", help: "has no response", alone: func(s Subject) bool { return s.Status() == 0 }},
		{name: "s", help: "has a response", alone: func(s Subject) bool { return s.Status() != 0 }},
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
func within(has func(message []byte, p Pattern) bool, sides ...func(Subject) []byte) func(Subject, Pattern) bool {
	return func(s Subject, p Pattern) bool {
		return slices.ContainsFunc(sides, func(side func(Subject) []byte) bool { return has(side(s), p) })
	}
}

func hasType(message []byte, p Pattern) bool {
	contentType := httpmsg.Parse(message).Get("Content-Type")
	return contentType != "" && p.Match([]byte(contentType))
}

func hasHeader(message []byte, p Pattern) bool {
	return slices.ContainsFunc(httpmsg.Parse(message).Headers, func(h httpmsg.Header) bool {
		return p.Match([]byte(h.Name + ": " + h.Value))
	})
}

func hasBody(message []byte, p Pattern) bool {
	if body, plain := httpmsg.PlainBody(message); plain {
		return len(body) > 0 && p.Match(body)
	}
	m := httpmsg.Parse(message)
	body, err := m.Text()
	if err != nil {
		body, err = m.Content()
		if err != nil {
			body = m.Body
		}
	}
	return len(body) > 0 && p.Match(body)
}

// Help describes the language, an operator a line.
func Help() string {
	var b strings.Builder
	for _, op := range operators() {
		form := "~" + op.name
		switch {
		case op.number != nil:
			form += " CODE"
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
