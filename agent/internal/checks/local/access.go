package local

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"belay/internal/finding"
	"belay/internal/httpmsg"
)

const idor = "idor"

func accessChecks() []Check {
	return []Check{{
		ID: idor, Title: "Guessable id worth an access check", Severity: finding.Info, CWE: 639, confidence: 40, ofClient: true, run: guessableID,
		LooksFor: "A logged-in GET that reads a JSON record by a small number",
		step:     "Ask for a neighbouring id as the same user, and see whose record comes back.",
		fix:      "Check on every request that the record belongs to the caller.",
	}}
}

// A probe touches another user's record, so it also shuns what only may be an action.
var mayBeAction = regexp.MustCompile(`(?i)delet|remov|destroy|cancel|revok|reset|disabl|activat|approv|refund|transfer|subscrib|updat|log_?out`)

// recordID returns where the id of a record stands in the path and query, or 0.
func (x *exchange) recordID() (start, end int) {
	if x.method != http.MethodGet || x.status != http.StatusOK || !x.isJSON() || x.isStatic() || !x.hasCredentials() {
		return 0, 0
	}
	path := x.request.Path()
	for at := 1; at < len(path); at++ {
		if path[at] < '1' || path[at] > '9' || path[at-1] != '/' && path[at-1] != '=' {
			continue
		}
		rest := strings.TrimLeft(path[at:], digits)
		end := len(path) - len(rest)
		if end-at <= 9 && (rest == "" || strings.ContainsAny(rest[:1], "/?&")) && namesRecord(path[:at], at <= len(x.path)) {
			return at, end
		}
	}
	return 0, 0
}

// namesRecord reports whether a number that follows lead is a record's, and not a page's, a version's or a date's.
func namesRecord(lead string, inPath bool) bool {
	name := strings.ToLower(lead[strings.LastIndexAny(lead[:len(lead)-1], "/?&")+1 : len(lead)-1])
	if inPath {
		return !slices.Contains([]string{"page", "pages", "api", "v", "version", "year", "offset", "limit"}, name) && (name == "" || !only(name, digits))
	}
	return strings.HasSuffix(lead, "=") && strings.HasSuffix(name, "id") && !endsInAny(name, "valid", "paid", "grid", "hybrid", "android", "void")
}

func guessableID(x *exchange) []hit {
	start, end := x.recordID()
	if start == 0 {
		return nil
	}
	path := x.request.Path()
	return inRequest(path[:end], "A logged-in request reads record "+path[start:end]+".")
}

// A Probe is a harmless request that would test a lead. The zero value is none.
type Probe struct {
	Request string
	Purpose string
}

// Neighbour returns the request for the record after the one that x reads, if it is safe to send.
func Neighbour(raw httpmsg.Exchange) Probe {
	x := parse(raw)
	path := x.request.Path()
	start, end := x.recordID()
	// A partial request is never replayed.
	if start == 0 || x.Partial.Request || ReadsLikeAction(path, string(x.request.Head)) || mayBeAction.MatchString(httpmsg.Unescape(path, true)) {
		return Probe{}
	}
	id, _ := strconv.Atoi(path[start:end])
	return Probe{
		Request: "GET " + path[:start] + strconv.Itoa(id+1) + path[end:] + " HTTP/1.1" + string(x.Request[len(x.request.Line):]),
		Purpose: fmt.Sprintf("record %d, with the same login", id+1),
	}
}
