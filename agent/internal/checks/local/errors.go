package local

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/lazyregexp"
)

func errorChecks() []check {
	return []check{{
		id: "sql-error", title: "Database error in a response",
		severity: finding.Medium, cwe: 209, confidence: 75, settledBy: "quote", perCause: "function or endpoint",
		looksFor: "The error message of a database or its driver, unless the page only talks about one",
		impact: "The message tells an attacker about the database and the query. If input causes it, the query may be open " +
			"to SQL injection.",
		step:     "Find the database's message in the response.",
		fix:      "Pass input to queries as parameters. Log errors on the server, and answer with a plain message.",
		fixShows: whileThePageExists,
		run:      databaseError,
	}, {
		id: "stack-trace", title: "Stack trace in an error",
		severity: finding.Low, cwe: 209, confidence: 90, perCause: "function",
		looksFor: "A trace from Python, Java, Node.js, .NET, PHP, Ruby or Go, unless the page only talks about one",
		impact:   "A trace shows file paths, libraries and pieces of code, which help an attacker to prepare other attacks.",
		step:     "Find the trace in the response.",
		fix:      "Log errors on the server, and answer with a plain message.",
		fixShows: whileThePageExists,
		run:      stackTrace,
	}}
}

var databaseErrors = []signature{
	newSignature("MySQL", "SQL syntax", `You have an error in your SQL syntax`),
	newSignature("MySQL", "Unknown column", `Unknown column \S+ in \S+(?:field list|where clause|order clause)`),
	newSignature("PostgreSQL", "at or near", `(?:syntax error|unterminated quoted \w+) at or near`),
	newSignature("PostgreSQL", "invalid input syntax", `invalid input syntax for (?:type )?\w+:`),
	newSignature("SQL Server", "Unclosed quotation", `Unclosed quotation mark (?:after|before) the character string`),
	newSignature("SQL Server", "Incorrect syntax near", `Incorrect syntax near`),
	newSignature("Oracle", "ORA-", `\bORA-\d{5}: `),
	newSignature("SQLite", "SQLITE_", `SQLITE_(?:ERROR|CONSTRAINT): `),
	newSignature("SQLite", ": syntax error", `near \S+: syntax error`),
	newSignature("SQLite", "unrecognized token: ", `unrecognized token: `),
	newSignature("Db2", "SQLCODE=", `SQLCODE=-\d+`),
	newSignature("a database driver", "SQLSTATE[", `SQLSTATE\[\w{5}\]`),
	newSignature("a database driver", "Exception", `\b(?:SQL\w*|PSQL|Sql|SQLite|OleDb|Odbc)Exception(?::| \()`),
	newSignature("a database driver", "Error", `\b(?:sqlite3|psycopg2?|pymysql)\.[\w.]*Error\b|\bMongo(?:Server)?Error: `),
}

var phpWarning = newSignature("PHP", "</b> on line <b>", `\.php</b> on line <b>\d+`)

var traces = []signature{
	newSignature("Python", "Traceback (most", `Traceback \(most recent call last\)`),
	newSignature("Go", " [running]", `goroutine \d+ \[running\]`),
	newSignature("Java", ".java:", `[\w.$<>]+\(\w+\.java:\d+\)`),
	newSignature("Kotlin", ".kt:", `[\w.$<>]+\(\w+\.kt:\d+\)`),
	newSignature("Node.js", "js:", `\bat (?:[^()\n]{1,80} \()?(?:/|file:|[A-Z]:\\)[^\s()]+\.[cm]?js:\d+:\d+`),
	newSignature("Node.js", ".ts:", `\bat (?:[^()\n]{1,80} \()?(?:/|file:|[A-Z]:\\)[^\s()]+\.ts:\d+:\d+`),
	newSignature(".NET", ":line ", `\.(?:cs|vb):line \d+`),
	newSignature(".NET", "at System.", `\bat System\.[\w.]+\(`),
	newSignature("PHP", ".php", `\.php on line \d+|#\d+ \S+\.php\(\d+\): `),
	newSignature("Ruby", ".rb:", `\.rb:\d+:in `),
	phpWarning,
}

func databaseError(x *exchange) []hit {
	name, start, end := findError(x, databaseErrors)
	if name == "" {
		return nil
	}
	h := hit{part: finding.Response, quote: string(x.body[start:end])}
	h.observed = fmt.Sprintf("A response with the status %d holds an error message from %s.", x.status, name)
	if i := slices.IndexFunc(x.inputs, hasLoneQuote); i >= 0 {
		h.input = x.inputs[i].Name
		h.observed += " The request has an unmatched quote in the parameter " + displayName(h.input) + "."
	} else if _, failed, _ := findTrace(x); failed.source != "" { // such as a lost connection, which every page reports
		h.cause = failed.cause
		h.observed += " It comes from " + failed.source + "."
	}
	return []hit{h}
}

func hasLoneQuote(p httpmsg.Param) bool { return strings.Count(p.Value, "'")%2 == 1 }

// DatabaseError returns a database's error message in body, or "". It cannot tell whether a page merely talks about
// such an error.
func DatabaseError(body []byte) string {
	_, quote := firstSignatureIn(databaseErrors, body)
	return quote
}

func stackTrace(x *exchange) []hit {
	language, failed, quote := findTrace(x)
	if language == "" {
		return nil
	}
	observed := fmt.Sprintf("A response with the status %d shows the details of a %s error", x.status, language)
	if failed.source != "" {
		observed += ", and where in the server's code it happened: " + failed.source
	}
	return []hit{{cause: cmp.Or(failed.cause, language), part: finding.Response, quote: quote, observed: observed + "."}}
}

// findTrace returns the language of the trace in a response, and the frame that failed if the trace names it.
func findTrace(x *exchange) (language string, failed frame, quote string) {
	language, start, end := findError(x, traces)
	if language == "" && x.isPage() {
		// PHP prints its warnings into any page. An article about them would have escaped the tags.
		language = phpWarning.name
		start, end = phpWarning.find(x.body)
	}
	if end == 0 {
		return "", frame{}, ""
	}
	return language, failingFrame(language, x.body, start), string(x.body[start:end])
}

// maxBareError is the most bytes that a response with a good status can hold and still be nothing but an error.
const maxBareError = 2048

// findError finds an error that happened, as opposed to one that a page mentions or that the client sent.
func findError(x *exchange, signatures []signature) (name string, start, end int) {
	// A site's 404 page may list articles about errors.
	failed := x.status >= http.StatusBadRequest && (x.status != http.StatusNotFound || !x.isPage())
	provoked := slices.ContainsFunc(x.inputs, hasLoneQuote)
	if !failed && (x.isStatic() || x.isScript() || !provoked && len(x.body) > maxBareError) {
		return "", 0, 0
	}
	for _, s := range signatures {
		start, end := s.find(x.body)
		if end == 0 {
			continue
		}
		quote := string(x.body[start:end])
		sent := slices.ContainsFunc(x.inputs, func(p httpmsg.Param) bool { return strings.Contains(p.Value, quote) })
		if !sent && (failed || introducesError(x.body[max(0, start-300):start])) {
			return s.name, start, end
		}
	}
	return "", 0, 0
}

var (
	tags              = lazyregexp.New(`<[^<>]*>`)
	errorIntroduction = lazyregexp.New(`(?i)^\W*$|(?:error|errors|exception|failed|warning|stack|trace)"?\s*:[^.]{0,120}$`)
	prose             = lazyregexp.New(`(?i)\b(?:if you|you (?:may|might|will|see|get)|I (?:get|got|am)|` +
		`how to|such as|example|means)\b`)
)

// introducesError reports whether the text before a message presents that message as this request's error.
func introducesError(before []byte) bool {
	if containsAny(string(bytes.ToLower(before)), "<code", "<article", "<blockquote", "```") {
		return false
	}
	text := tags().ReplaceAll(before, nil)
	return errorIntroduction().Match(text) && !prose().Match(text)
}
