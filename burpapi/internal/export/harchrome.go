package export

import (
	"strconv"

	"belay/internal/lazyregexp"
)

// chromeAdvice is given at the end of a HAR that looks like Chrome's default export.
const chromeAdvice = `this looks like Chrome's default (sanitized) export, which has no cookies or Authorization headers, ` +
	`so a replay or a check goes without its login; ` +
	`in the DevTools settings tick Network > "Allow to generate HAR with sensitive data", ` +
	`choose "Export HAR (with sensitive data)", and import that to complete these exchanges`

// firstSanitizingChrome is the version that began to leave credentials out.
const firstSanitizingChrome = 130

var chromeVersion = lazyregexp.New(`Chrome/(\d+)`)

// A sanitizedHARDetector works out whether a HAR may be Chrome's default export. Nothing in the file says so. Only a
// credential, in any entry, shows that it is not.
type sanitizedHARDetector struct {
	isCreator bool // the file names Chrome as its creator
	disproved bool
	marked    bool // entries have been marked as Stripped
}

// observe marks the entry's item as Stripped, or reports that the entry proves the marks on earlier items wrong.
func (c *sanitizedHARDetector) observe(e *harEntry, item *Item) (unmark bool) {
	if c.disproved || !c.isCreator && len(e.Connection) == 0 {
		return false
	}
	if e.hasCredentials() || e.isFromOldChrome() {
		unmark = c.marked
		c.disproved = true
		c.marked = false
		return unmark
	}
	if item.AsWritten == nil {
		item.AsWritten = new(item.Exchange)
	}
	item.Exchange.Stripped = true
	c.marked = true
	return false
}

func (e *harEntry) hasCredentials() bool {
	return findHeader(e.Request.Headers, "Cookie") != nil || findHeader(e.Request.Headers, "Authorization") != nil ||
		findHeader(e.Response.Headers, "Set-Cookie") != nil
}

// isFromOldChrome goes by the User-Agent. The tester can set that, so it does not count if the entry has a member that
// only new versions write.
func (e *harEntry) isFromOldChrome() bool {
	match := chromeVersion().FindStringSubmatch(headerValue(e.Request.Headers, "User-Agent"))
	if match == nil || len(e.Connection) > 0 {
		return false
	}
	version, _ := strconv.Atoi(match[1])
	return version < firstSanitizingChrome
}
