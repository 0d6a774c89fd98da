package httpapi

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"belay/agent/internal/backend"
	"belay/internal/httpmsg"
	"belay/internal/lazyregexp"
)

const webPage = "a web page"

var (
	pageTitle = lazyregexp.New(`(?i)<title>([^<]+)`)
	// noPath matches the words of a 404 or 405 that is about the path, and not about a model or an account.
	noPath = lazyregexp.New(`(?i)^[^a-z]*(?:(?:page |file |resource )?not found|method not allowed)\W*$|` +
		`\b(?:url|path|route|(?:unexpected|unknown) endpoint|cannot (?:get|post))\b`)
)

// These patterns are matched against a rejection's codes and message together, in lower case.
var (
	// overflow leaves out "context canceled" and its like, which servers written in Go pass on.
	overflow = lazyregexp.New(`context[ _](?:size|length|window|limit)|(?:prompt|input) is too long|input token count.*exceeds`)
	noTools  = lazyregexp.New(`support.*\btool|\btool.*(?:support|requires)`)
	policy   = lazyregexp.New(`cyber_policy|content_filter|policy_violation|was flagged`)
	noCredit = lazyregexp.New(`insufficient_quota|spend_limit|credit balance`)
	noModel  = lazyregexp.New(`\b(?:model|deployment)\b.*(?:not found|not exist)|` +
		`(?:unknown|invalid|no such) model|model_not_found|not found for account`)
	plainToTLS = lazyregexp.New(`http request (?:was sent )?to (?:an )?https`)
	// The next three patterns are about opaque data.
	noReasoning = lazyregexp.New(`missing\W+reasoning_content|reasoning_content is missing|thinking mode must be passed back`)
	noSignature = lazyregexp.New(`missing a\W+thought.?signature`)
	badOpaque   = lazyregexp.New(`(?:invalid|corrupted)\W+(?:thought.?)?signature|thought.?signature is not valid|` +
		`bound to a different conversation|invalid_encrypted_content|reasoning_content\W+is unsupported`)
	// outage finds a temporary fault that the status does not show. permanentFault finds a 500 that no retry cures.
	outage         = lazyregexp.New(`overloaded|rate_limit|server_error|\bapi_error|degraded function|^ *(?:408|429|5\d\d) `)
	permanentFault = lazyregexp.New(`tool call arguments|requires more system memory`)
)

// A rejection is an answer from the server that is not a reply.
type rejection struct {
	status     int
	message    string // in the server's words; may be empty
	codes      string // the error's code and type
	missing    string // for status 200, says what was expected, such as "no event stream"
	byPolicy   bool   // the provider's policy stopped the reply
	retryAfter time.Duration
}

func (r *rejection) Error() string { return r.message }

// ErrorIn returns the error that a record of a stream reports.
func ErrorIn(record []byte) error { return parseRejection(record) }

// PolicyError returns the error for a reply that the provider's policy stopped, with the provider's explanation.
func PolicyError(explanation string) error {
	return &rejection{status: http.StatusOK, message: explanation, byPolicy: true}
}

// unexpectedDocument returns the error for an answer that has status 200 but not the expected content.
func unexpectedDocument(document []byte, missing string) error {
	r := parseRejection(document)
	// An error in JSON has its own message, which says more than what is missing.
	if r.message == "" && !isError(document) || !json.Valid(document) {
		r.missing = missing
	}
	return r
}

// wrongPath reports whether the answer comes from an address that does not serve the API. An error in the API's own
// format does not count, unless its message says so, as LM Studio's does with status 200.
func (r *rejection) wrongPath() bool {
	switch r.status {
	case http.StatusOK:
		return r.missing != "" || r.mentions("unexpected endpoint")
	case http.StatusNotFound, http.StatusMethodNotAllowed:
		return r.message == "" || r.mentions(webPage) || noPath().MatchString(r.message)
	}
	return false
}

// parseRejection finds the server's message in any of the shapes that error bodies take.
func parseRejection(body []byte) *rejection {
	body = bytes.TrimSpace(body)
	r := &rejection{status: http.StatusOK}
	var shape struct {
		Error, Code, Type, Details, Detail json.RawMessage
		Message                            string
		Metadata                           struct{ Raw any } // OpenRouter has the provider's own error here
	}
	// Some gateways wrap the error in an array.
	if json.Unmarshal(bytes.TrimSuffix(bytes.TrimPrefix(body, []byte("[")), []byte("]")), &shape) != nil {
		r.message = string(body)
		if bytes.HasPrefix(body, []byte("<")) {
			r.message = webPage
			if title := pageTitle().FindSubmatch(body); title != nil {
				r.message += fmt.Sprintf(" titled %.100q", bytes.TrimSpace(title[1]))
			}
		}
		return r
	}
	if json.Unmarshal(shape.Error, &r.message) != nil && len(shape.Error) > 0 {
		r = parseRejection(shape.Error)
	}
	var detail string
	if json.Unmarshal(shape.Detail, &detail) != nil {
		detail = string(shape.Detail)
	}
	r.message = cmp.Or(r.message, shape.Message, detail)
	if raw, isText := shape.Metadata.Raw.(string); isText {
		r.message += ": " + raw
	}
	r.codes += string(shape.Code) + " " + string(shape.Type) + " " + string(shape.Details) + " "
	return r
}

// matches reads only the start of the message, because a pattern takes seconds over an answer of megabytes.
func (r *rejection) matches(pattern *regexp.Regexp) bool {
	words := r.codes + r.message
	return pattern.MatchString(strings.ToLower(words[:min(len(words), maxErrorBody)]))
}

func (r *rejection) mentions(words string) bool {
	return strings.Contains(strings.ToLower(r.message), words)
}

func (r *rejection) cause() backend.Cause {
	switch {
	case r.matches(noCredit()) || r.matches(permanentFault()):
		return backend.Other
	case r.status == http.StatusTooManyRequests:
		return backend.Transient
	case r.matches(noReasoning()):
		return backend.NoReasoning
	case r.matches(noSignature()):
		return backend.NoSignature
	case r.status != http.StatusUnauthorized && r.status != http.StatusForbidden && r.matches(badOpaque()):
		return backend.BadOpaque
	case r.matches(overflow()):
		return backend.Overflow
	case r.matches(noTools()):
		return backend.NoTools
	case r.status == http.StatusRequestTimeout, r.status == http.StatusConflict, r.status >= http.StatusInternalServerError,
		r.matches(outage()):
		return backend.Transient
	}
	return backend.Other
}

func retryAfter(header http.Header) time.Duration {
	if wait, err := time.ParseDuration(header.Get("Retry-After-Ms") + "ms"); err == nil && wait > 0 {
		return wait
	}
	wait, _ := httpmsg.RetryAfter(header.Get("Retry-After"), time.Now())
	return wait
}
