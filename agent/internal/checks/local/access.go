package local

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	"belay/internal/endpoint"
	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/lazyregexp"
)

func accessChecks() []check {
	return []check{{
		id: "idor", title: "Guessable id worth an access check",
		severity: finding.Info, cwe: 639, confidence: 40, perMethod: true, judgesRequest: true, settledBy: "ids",
		looksFor: "A logged-in GET that reads a JSON record by a small number",
		impact:   "If the server does not check who owns the record, any user can read the others' by counting.",
		step:     "Ask for a neighbouring id as the same user, and see whose record comes back.",
		fix:      "Check on every request that the record belongs to the caller.",
		run:      guessableID,
	}}
}

// mayBeAction matches more than ReadsLikeAction does. Neighbour touches another user's record, so it also avoids paths
// that merely might be an action.
var mayBeAction = lazyregexp.New(`(?i)delet|remov|destroy|cancel|revok|reset|` +
	`disabl|activat|approv|refund|transfer|subscrib|updat|log_?out`)

// recordID returns the offsets of a record's id in the request's path and query, or zeros if there is none.
func recordID(x *exchange) (start, end int) {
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

// namesRecord reports whether the number that follows before is a record's id, and not a page, a version or a date.
func namesRecord(before string, inPath bool) bool {
	name := strings.ToLower(before[strings.LastIndexAny(before[:len(before)-1], "/?&")+1 : len(before)-1])
	if inPath {
		notRecords := []string{"page", "pages", "api", "v", "version", "year", "offset", "limit"}
		return !slices.Contains(notRecords, name) && (name == "" || !consistsOf(name, digits))
	}
	return strings.HasSuffix(before, "=") && strings.HasSuffix(name, "id") &&
		!endsInAny(name, "valid", "paid", "grid", "hybrid", "android", "void")
}

func guessableID(x *exchange) []hit {
	start, end := recordID(x)
	if start == 0 {
		return nil
	}
	path := x.request.Path()
	lead := hit{part: finding.Request, quote: path[:end]}
	place := "its path"
	if start > len(x.path) {
		lead.input = httpmsg.Unescape(path[strings.LastIndexAny(path[:start], "?&")+1:start-1], true)
		place = "the parameter " + displayName(lead.input)
	}
	lead.observed = "A logged-in request reads a record by a small number in " + place + ", so other records' ids can be guessed."
	return []hit{lead}
}

// Neighbour returns the request for the record after the one that an exchange reads, or "" if none is safe to send.
func Neighbour(raw httpmsg.Exchange) string {
	x := parse(raw)
	path := x.request.Path()
	start, end := recordID(x)
	// A partial request is never replayed.
	if start == 0 || x.Partial.Request {
		return ""
	}
	if ReadsLikeAction(path, string(x.request.Head)) || mayBeAction().MatchString(httpmsg.Unescape(path, true)) {
		return ""
	}
	id, _ := strconv.Atoi(path[start:end])
	return "GET " + path[:start] + strconv.Itoa(id+1) + path[end:] + " HTTP/1.1" + string(x.Request[len(x.request.Line):])
}

var (
	// Some sites change things on a GET. These patterns err towards an action, which only costs the tester a confirmation.
	actionStem = lazyregexp.New(`(?i)delete|remove|destroy|cancel|revoke|unsubscribe|deactivate|(?:log|sign)[_-]?(?:out|off)`)
	// Marking a message as read ends nothing, so it is not among the stems.
	marksRecord = lazyregexp.New(`(?i)mark[_-]?(?:as|all|read|unread|seen|done)(?:[^a-z]|read|seen|$)`)
	actionWord  = lazyregexp.New(`(?i)^(?:accept|activate|add|apply|approve|archive|ban|block|buy|checkout|clear|close|` +
		`confirm|create|del|disable|drop|enable|exec|execute|follow|grant|invite|kill|like|lock|merge|move|pay|publish|` +
		`purchase|purge|reboot|redeem|refund|reject|rename|resend|reset|restart|restore|run|save|send|set|shutdown|stop|` +
		`submit|subscribe|terminate|toggle|transfer|trash|unblock|unfollow|unlink|unlock|update|verify|vote|wipe|withdraw|` +
		`acknowledge|dismiss|hide|mute|snooze|unmute|unpin|unstar|unwatch|mutation)$`)
	// A word ends at a capital too, as in addItem.
	wordPattern = lazyregexp.New(`[A-Z]?[a-z]+|[A-Z]+`)
	// What someone searches for is no order.
	searchTerm     = lazyregexp.New(`[?&](?:q|s|search|term|keywords?)=[^&]*`)
	methodOverride = lazyregexp.New(`(?i)[?&]_method=|\nx-(?:http-)?method(?:-override)?:`)
)

// ReadsLikeAction reports whether a request may change something whatever its method. It goes by the path and query,
// and by the header lines.
func ReadsLikeAction(path, headers string) bool {
	path = httpmsg.Unescape(searchTerm().ReplaceAllString(path, ""), true)
	return methodOverride().MatchString(path+"\n"+headers) ||
		endsSomething(path) || marksRecord().MatchString(path) ||
		slices.ContainsFunc(wordPattern().FindAllString(path, -1), actionWord().MatchString)
}

// IsDownload reports whether a GET only fetched a file, whatever verb its path has, as /archive/main.zip does. That holds for no
// path with a word for deleting or ending something.
func IsDownload(path, mediaType string, size int) bool {
	isFile := containsAny(mediaType, "zip", "x-tar", "pdf", "csv", "octet-stream", "officedocument")
	return isFile && size > 0 && !endsSomething(httpmsg.Unescape(path, true))
}

func endsSomething(plainPath string) bool {
	words := strings.FieldsFunc(plainPath, func(r rune) bool { return strings.ContainsRune("/?&=:", r) })
	return actionStem().MatchString(plainPath) || slices.ContainsFunc(words, endpoint.IsForeignLogout) ||
		slices.ContainsFunc(words, endpoint.IsForeignDeletion)
}
