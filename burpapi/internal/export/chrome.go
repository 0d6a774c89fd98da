package export

import (
	"regexp"
	"strconv"
)

// chromeAdvice goes with the end of a HAR that has the marks of Chrome's default export.
const chromeAdvice = `this looks like Chrome's default (sanitized) export, which has no cookies or Authorization headers, so a replay ` +
	`or a check goes without its login; in the DevTools settings tick Network > "Allow to generate HAR with sensitive data", ` +
	`choose "Export HAR (with sensitive data)", and import that to complete these exchanges`

// firstSanitizingChrome is the version that began to leave credentials out.
const firstSanitizingChrome = 130

var chromeVersion = regexp.MustCompile(`Chrome/(\d+)`)

// chromeWatch follows whether a HAR may be Chrome's default export. Nothing in the
// file says so, and only a credential, in any entry, shows that it is not.
type chromeWatch struct {
	isCreator bool
	disproved bool
	stripped  bool // entries are marked so
}

// observe marks the entry's item, and reports whether it proves the marks on earlier ones wrong.
func (c *chromeWatch) observe(e *harEntry, item *Item) (unmark bool) {
	if c.disproved || !c.isCreator && len(e.Connection) == 0 {
		return false
	}
	if e.hasCredentials() || e.isFromOldChrome() {
		unmark, c.disproved, c.stripped = c.stripped, true, false
		return unmark
	}
	if item.AsWritten == nil {
		item.AsWritten = new(item.Exchange)
	}
	item.Exchange.Stripped, c.stripped = true, true
	return false
}

func (e *harEntry) hasCredentials() bool {
	return header(e.Request.Headers, "Cookie") != nil || header(e.Request.Headers, "Authorization") != nil ||
		header(e.Response.Headers, "Set-Cookie") != nil
}

// isFromOldChrome does not believe a User-Agent, which the tester can set, beside a member that only new versions write.
func (e *harEntry) isFromOldChrome() bool {
	match := chromeVersion.FindStringSubmatch(valueOf(e.Request.Headers, "User-Agent"))
	if match == nil || len(e.Connection) > 0 {
		return false
	}
	version, _ := strconv.Atoi(match[1])
	return version < firstSanitizingChrome
}
