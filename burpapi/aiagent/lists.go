package aiagent

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"belay/burpapi"
	"belay/burpapi/internal/align"
	"belay/burpapi/internal/mcpext"
)

// historyPage is the extension's default limit for one page of the HTTP history.
const historyPage = 20

const (
	cutAdvice   = "burp-ai-agent cut some responses; in its settings, allow unpreprocessed proxy history and raise the size limit"
	orderAdvice = "burp-ai-agent lists new rows below older ones, which is slow to follow; " +
		"in its settings, choose newest first and switch determinism mode off"
)

// What the extension leaves in place of a large or a binary body, if the tester has forbidden whole ones.
var (
	snippedBody  = regexp.MustCompile(`\n\[SNIP - \d+ bytes truncated\]\n`)
	filteredBody = regexp.MustCompile(`\[Content-Type: [^\n]* - Binary content filtered out, original size: \d+ bytes\]$`)
)

// lists implements mcpext.ReadAdapter.
type lists struct {
	privacy privacyMode
	limits  sync.Map // by tool: the page size that the extension has named in a refusal
}

// DialogHint is empty, since the extension shows no dialogs.
func (*lists) DialogHint(string) string { return "" }

func (*lists) Order() align.Order { return align.Order{NewestFirst: true, Advice: orderAdvice} }

func (l *lists) Altered(message []byte) bool { return l.privacy.altered(message) }

func (l *lists) RepairJSON(text string) string { return l.privacy.repairJSON(text) }

// Page allows for the extension's two limits: on the items of a page, and on its bytes. At the second, the
// extension cuts the page in mid-item. That item is left for the next page, unless it is too large by itself.
func (l *lists) Page(ctx context.Context, read mcpext.Call, tool string, offset, count int) ([]string, bool, error) {
	if limit, named := l.limits.Load(tool); named {
		count = min(count, limit.(int))
	} else if tool == burpapi.HistoryTool {
		count = min(count, historyPage)
	}
	text, err := read(ctx, tool, map[string]any{"offset": offset, "count": count, "includeUnpreprocessedResponse": true})
	if limit := namedLimit(err); 0 < limit && limit < count {
		l.limits.Store(tool, limit)
		return l.Page(ctx, read, tool, offset, limit)
	}
	if err != nil || text == "" || text == "Reached end of items" {
		return nil, false, err
	}
	text = l.privacy.repairJSON(text)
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
func (l *lists) Row(item string) align.Row {
	row := align.Row{Exchange: mcpext.ParseExchange(item), Form: "whole", Advice: cutAdvice}
	for _, replacement := range []*regexp.Regexp{snippedBody, filteredBody} {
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
	if l.privacy.on {
		row.Form += ", redacted"
	}
	inRequest, inResponse := l.privacy.redacted(row.Request), l.privacy.redacted(row.Response)
	if inRequest || inResponse {
		row.Redacted = true
		row.Advice = privacyAdvice
		row.Partial.Request = row.Partial.Request || inRequest
		row.Partial.Response = row.Partial.Response || inResponse
	}
	return row
}
