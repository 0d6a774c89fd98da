package aiagent

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"belay/burpapi"
	"belay/burpapi/internal/align"
	"belay/burpapi/internal/mcpext"
	"belay/internal/lazyregexp"
)

// historyPage is the extension's default limit for one page of the HTTP history.
const historyPage = 20

// What the extension leaves in place of a large or a binary body, if the tester has forbidden whole ones.
var (
	snippedBody  = lazyregexp.New(`\n\[SNIP - \d+ bytes truncated\]\n`)
	filteredBody = lazyregexp.New(`\[Content-Type: [^\n]* - Binary content filtered out, original size: \d+ bytes\]$`)
)

// Page allows for the extension's two limits: on the items of a page, and on its bytes. At the second, the
// extension cuts the page in mid-item. That item is left for the next page, unless it is too large by itself.
func (a *adapter) Page(ctx context.Context, read mcpext.Call, tool string, offset, count int) ([]string, bool, error) {
	if limit, named := a.pageLimits.Load(tool); named {
		count = min(count, limit.(int))
	} else if tool == burpapi.HistoryTool {
		count = min(count, historyPage)
	}
	text, err := read(ctx, tool, map[string]any{"offset": offset, "count": count, "includeUnpreprocessedResponse": true})
	if limit := namedLimit(err); 0 < limit && limit < count {
		a.pageLimits.Store(tool, limit)
		return a.Page(ctx, read, tool, offset, limit)
	}
	if err != nil || text == "" || text == "Reached end of items" {
		return nil, false, err
	}
	text = a.RepairJSON(text)
	if n := truncationLength(text); n > 0 {
		text = strings.TrimRight(text[:len(text)-n], "\uFFFD") + mcpext.CutMark
	}
	items := strings.Split(text, mcpext.ItemSeparator)
	if strings.HasSuffix(text, mcpext.CutMark) {
		return items[:max(1, len(items)-1)], true, nil
	}
	return items, len(items) >= count, nil
}

// namedLimit returns the page size that err names as the most allowed, or 0.
func namedLimit(err error) (limit int) {
	if exception, thrown := errors.AsType[mcpext.Exception](err); thrown {
		var asked int
		_, _ = fmt.Sscanf(exception.Text, "Requested count %d exceeds MCP proxy history limit %d", &asked, &limit)
	}
	return limit
}

// Row keeps the true start of a response whose body was replaced.
func (a *adapter) Row(item string) align.Row {
	row := align.Row{Exchange: mcpext.ParseExchange(item), Form: "whole", Advice: cutAdvice}
	for _, replacement := range []*regexp.Regexp{snippedBody(), filteredBody()} {
		if at := replacement.FindIndex(row.Response); at != nil {
			row.Response = row.Response[:at[0]]
			row.Partial.Response = true
		}
	}
	row.Cut = row.Partial.Any()
	switch {
	case strings.HasSuffix(item, mcpext.CutMark):
		row.Form = "cut at " + strconv.Itoa(len(item)) // the tester sets the limit
	case row.Cut:
		row.Form = "body replaced"
	}
	if a.redacts {
		row.Form += ", redacted"
	}
	inRequest, inResponse := a.redacted(row.Request), a.redacted(row.Response)
	if inRequest || inResponse {
		row.Redacted = true
		row.Advice = privacyAdvice
		row.Partial.Request = row.Partial.Request || inRequest
		row.Partial.Response = row.Partial.Response || inResponse
	}
	return row
}
