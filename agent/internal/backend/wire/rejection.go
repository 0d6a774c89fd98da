package wire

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
)

const webPage = "a web page"

var (
	pageTitle = regexp.MustCompile(`(?i)<title>([^<]+)`)
	// noPath matches the words of a 404 or 405 that is about the path, and not about a model or an account.
	noPath = regexp.MustCompile(`(?i)^[^a-z]*(?:(?:page |file |resource )?not found|method not allowed)\W*$|` +
		`\b(?:url|path|route|(?:unexpected|unknown) endpoint|cannot (?:get|post))\b`)
)

// These are matched with a rejection's codes and words together, in lower case.
var (
	// overflow leaves out "context canceled" and its like, which servers written in Go pass on.
	overflow   = regexp.MustCompile(`context[ _](?:size|length|window|limit)|(?:prompt|input) is too long|input token count.*exceeds`)
	noTools    = regexp.MustCompile(`support.*\btool|\btool.*(?:support|requires)`)
	policy     = regexp.MustCompile(`cyber_policy|content_filter|policy_violation|was flagged`)
	noCredit   = regexp.MustCompile(`insufficient_quota|spend_limit|credit balance`)
	noModel    = regexp.MustCompile(`\b(?:model|deployment)\b.*(?:not found|not exist)|(?:unknown|invalid|no such) model|model_not_found|not found for account`)
	plainToTLS = regexp.MustCompile(`http request (?:was sent )?to (?:an )?https`)
	// These three are about opaque data.
	noReasoning = regexp.MustCompile(`missing\W+reasoning_content|reasoning_content is missing|thinking mode must be passed back`)
	noSignature = regexp.MustCompile(`missing a\W+thought.?signature`)
	badOpaque   = regexp.MustCompile(`(?:invalid|corrupted)\W+(?:thought.?)?signature|thought.?signature is not valid|` +
		`bound to a different conversation|invalid_encrypted_content|reasoning_content\W+is unsupported`)
	// passing finds an outage that the status does not show, and lasting a fault that hides behind a 500.
	passing = regexp.MustCompile(`overloaded|rate_limit|server_error|\bapi_error|degraded function|^ *(?:408|429|5\d\d) `)
	lasting = regexp.MustCompile(`tool call arguments|requires more system memory`)
)

// A rejection is an answer from the server that is not a reply.
type rejection struct {
	status  int
	message string // in the server's words; may be empty
	codes   string // the error's code and type
	lacks   string // what a status of 200 should have come with
	refused bool   // by the provider's policy
	after   time.Duration
}

func (r *rejection) Error() string { return r.message }

// Rejected returns the error that a record of a stream reports.
func Rejected(record []byte) error { return rejectionIn(record) }

// Refused returns the error for a reply that the provider's policy stopped, with its explanation.
func Refused(explanation string) error {
	return &rejection{status: http.StatusOK, message: explanation, refused: true}
}

func unexpected(document []byte, lacks string) error {
	r := rejectionIn(document)
	// An error in JSON says for itself what is wrong.
	if r.message == "" && !isError(document) || !json.Valid(document) {
		r.lacks = lacks
	}
	return r
}

// wrongPath reports whether the answer is that of an address which does not serve the API.
// An error in the API's own words is not, unless they say so, as LM Studio's do with status 200.
func (r *rejection) wrongPath() bool {
	switch r.status {
	case http.StatusOK:
		return r.lacks != "" || r.mentions("unexpected endpoint")
	case http.StatusNotFound, http.StatusMethodNotAllowed:
		return r.message == "" || r.mentions(webPage) || noPath.MatchString(r.message)
	}
	return false
}

// rejectionIn finds the server's words in any of the shapes that errors take.
func rejectionIn(body []byte) *rejection {
	body = bytes.TrimSpace(body)
	r := &rejection{status: http.StatusOK}
	var shape struct {
		Error, Code, Type, Details, Detail json.RawMessage
		Message                            string
		Metadata                           struct{ Raw any } // OpenRouter has the provider's own error here
	}
	// Some gateways wrap the error in an array.
	if json.Unmarshal(bytes.TrimSuffix(bytes.TrimPrefix(body, []byte("[")), []byte("]")), &shape) != nil {
		if r.message = string(body); bytes.HasPrefix(body, []byte("<")) {
			r.message = webPage
			if title := pageTitle.FindSubmatch(body); title != nil {
				r.message += fmt.Sprintf(" titled %.100q", bytes.TrimSpace(title[1]))
			}
		}
		return r
	}
	if json.Unmarshal(shape.Error, &r.message) != nil && len(shape.Error) > 0 {
		r = rejectionIn(shape.Error)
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

// says reads only the start, as a pattern takes seconds over an answer of megabytes.
func (r *rejection) says(pattern *regexp.Regexp) bool {
	words := r.codes + r.message
	return pattern.MatchString(strings.ToLower(words[:min(len(words), maxDocument)]))
}

func (r *rejection) mentions(words string) bool {
	return strings.Contains(strings.ToLower(r.message), words)
}

func (r *rejection) cause() backend.Cause {
	switch {
	case r.says(noCredit) || r.says(lasting):
		return backend.Other
	case r.status == http.StatusTooManyRequests:
		return backend.Transient
	case r.says(noReasoning):
		return backend.NoReasoning
	case r.says(noSignature):
		return backend.NoSignature
	case r.status != http.StatusUnauthorized && r.status != http.StatusForbidden && r.says(badOpaque):
		return backend.BadOpaque
	case r.says(overflow):
		return backend.Overflow
	case r.says(noTools):
		return backend.NoTools
	case r.status == http.StatusRequestTimeout || r.status == http.StatusConflict || r.status >= http.StatusInternalServerError || r.says(passing):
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
