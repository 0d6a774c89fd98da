package local

import (
	"bytes"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"belay/internal/finding"
	"belay/internal/httpmsg"
)

func errorChecks() []Check {
	return []Check{{
		ID: "sql-error", Title: "Database error in a response", Severity: finding.Medium, CWE: 209, confidence: 75, run: databaseError,
		LooksFor: "The error message of a database or its driver, unless the page only talks about one",
		step:     "Send each parameter with one quote and then with two. An error for one alone points to injection.",
		fix:      "Pass input to queries as parameters. Log errors on the server, and answer with a plain message.",
	}, {
		ID: "stack-trace", Title: "Stack trace in an error", Severity: finding.Low, CWE: 209, confidence: 90, run: stackTrace,
		LooksFor: "A trace from Python, Java, Node.js, .NET, PHP, Ruby or Go, unless the page only talks about one",
		step:     "Read it for paths, versions and queries.", fix: "Log errors on the server, and answer with a plain message.",
	}}
}

var databaseErrors = []signature{
	sign("MySQL", "SQL syntax", `You have an error in your SQL syntax`),
	sign("MySQL", "Unknown column", `Unknown column \S+ in \S+(?:field list|where clause|order clause)`),
	sign("PostgreSQL", "at or near", `(?:syntax error|unterminated quoted \w+) at or near`),
	sign("PostgreSQL", "invalid input syntax", `invalid input syntax for (?:type )?\w+:`),
	sign("SQL Server", "Unclosed quotation", `Unclosed quotation mark (?:after|before) the character string`),
	sign("SQL Server", "Incorrect syntax near", `Incorrect syntax near`),
	sign("Oracle", "ORA-", `\bORA-\d{5}: `),
	sign("SQLite", "SQLITE_", `SQLITE_(?:ERROR|CONSTRAINT): `),
	sign("SQLite", ": syntax error", `near \S+: syntax error`),
	sign("SQLite", "unrecognized token: ", `unrecognized token: `),
	sign("Db2", "SQLCODE=", `SQLCODE=-\d+`),
	sign("a database driver", "SQLSTATE[", `SQLSTATE\[\w{5}\]`),
	sign("a database driver", "Exception", `\b(?:SQL\w*|PSQL|Sql|SQLite|OleDb|Odbc)Exception(?::| \()`),
	sign("a database driver", "Error", `\b(?:sqlite3|psycopg2?|pymysql)\.[\w.]*Error\b|\bMongo(?:Server)?Error: `),
}

var phpWarning = sign("PHP", "</b> on line <b>", `\.php</b> on line <b>\d+`)

var traces = []signature{
	sign("Python", "Traceback (most", `Traceback \(most recent call last\)`),
	sign("Go", " [running]", `goroutine \d+ \[running\]`),
	sign("Java", ".java:", `[\w.$<>]+\(\w+\.java:\d+\)`),
	sign("Kotlin", ".kt:", `[\w.$<>]+\(\w+\.kt:\d+\)`),
	sign("Node.js", "js:", `\bat (?:[^()\n]{1,80} \()?(?:/|file:|[A-Z]:\\)[^\s()]+\.[cm]?js:\d+:\d+`),
	sign("Node.js", ".ts:", `\bat (?:[^()\n]{1,80} \()?(?:/|file:|[A-Z]:\\)[^\s()]+\.ts:\d+:\d+`),
	sign(".NET", ":line ", `\.(?:cs|vb):line \d+`),
	sign(".NET", "at System.", `\bat System\.[\w.]+\(`),
	sign("PHP", ".php", `\.php on line \d+|#\d+ \S+\.php\(\d+\): `),
	sign("Ruby", ".rb:", `\.rb:\d+:in `),
	phpWarning,
}

func databaseError(x *exchange) []hit {
	name, quote := x.errorShown(databaseErrors)
	if name == "" {
		return nil
	}
	return inResponse(quote, fmt.Sprintf("The %d response holds an error message from %s.", x.status, name))
}

// DatabaseError returns a database's error message in body, or "". It cannot tell whether a page only talks about one.
func DatabaseError(body []byte) string {
	_, quote := firstOf(databaseErrors, body)
	return quote
}

func stackTrace(x *exchange) []hit {
	name, quote := x.errorShown(traces)
	if name == "" && x.isPage() {
		// PHP prints this into any page. A page about it would have escaped the tags.
		name, quote = firstOf([]signature{phpWarning}, x.body)
	}
	if name == "" {
		return nil
	}
	return inResponse(quote, fmt.Sprintf("The %d response shows where the server's %s code failed.", x.status, name))
}

// shortAnswer is the most that a response with a good status can hold and still be nothing but an error.
const shortAnswer = 2048

// errorShown finds an error that happened, as opposed to one that a page mentions or that the client sent.
func (x *exchange) errorShown(signatures []signature) (name, quote string) {
	// A site's page for what is not found may list articles.
	failed := x.status >= http.StatusBadRequest && (x.status != http.StatusNotFound || !x.isPage())
	provoked := slices.ContainsFunc(x.inputs, func(p httpmsg.Param) bool { return strings.Count(p.Value, "'")%2 == 1 })
	if !failed && (x.isStatic() || x.isScript() || !provoked && len(x.body) > shortAnswer) {
		return "", ""
	}
	for _, s := range signatures {
		start, end := s.find(x.body)
		if end == 0 {
			continue
		}
		quote = string(x.body[start:end])
		sent := slices.ContainsFunc(x.inputs, func(p httpmsg.Param) bool { return strings.Contains(p.Value, quote) })
		if !sent && (failed || announced(x.body[max(0, start-300):start])) {
			return s.name, quote
		}
	}
	return "", ""
}

var (
	tags      = regexp.MustCompile(`<[^<>]*>`)
	errorLead = regexp.MustCompile(`(?i)^\W*$|(?:error|errors|exception|failed|warning|stack|trace)"?\s*:[^.]{0,120}$`)
	prose     = regexp.MustCompile(`(?i)\b(?:if you|you (?:may|might|will|see|get)|I (?:get|got|am)|how to|such as|example|means)\b`)
)

// announced reports whether what comes before a message presents it as this request's error.
func announced(before []byte) bool {
	if containsAny(string(bytes.ToLower(before)), "<code", "<article", "<blockquote", "```") {
		return false
	}
	text := tags.ReplaceAll(before, nil)
	return errorLead.Match(text) && !prose.Match(text)
}
