package burpapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"belay/internal/httpmsg"
	"belay/internal/scope"
)

// agentPage is burp-ai-agent's limit for one page of history, unless it names a lower one.
const agentPage = 20

// Page is a stretch of the history. Callers align by offset, so a row that cannot
// be read is there too, with no Request.
type Page struct {
	Rows []Row
	More bool // the page is full, so rows may follow
}

// Row is one row of the history.
type Row struct {
	httpmsg.Exchange
	Cut, Redacted bool // why it is Partial; the second is burp-ai-agent's doing
	// Form stands for the way in which the extension cut and redacted the row. Together with the
	// row's note it decides how much of a given exchange shows.
	Form string
}

// NewestFirst reports whether the history of the extension that was last attached starts at its newest row.
func (c *Client) NewestFirst() bool {
	e := c.attached.Load()
	return e != nil && e.agent
}

// Connection returns a number that changes with each new connection. Opening another project in Burp ends the old one.
func (c *Client) Connection() int64 { return c.dials.Load() }

// History returns one page of at most count rows from offset on, in the extension's
// order. Past offset 0, PortSwigger's reports a denial as it does the end.
func (c *Client) History(ctx context.Context, offset, count int) (Page, error) {
	e, err := c.using(ctx, "proxy_http_history")
	if err != nil {
		return Page{}, err
	}
	if e.agent {
		count = min(count, cmp.Or(int(e.pageLimit.Load()), agentPage))
	}
	items, more, err := c.page(ctx, e, "proxy_http_history", offset, count)
	if limit, named := lowerLimit(err, count); named {
		e.pageLimit.Store(int64(limit))
		items, more, err = c.page(ctx, e, "proxy_http_history", offset, limit)
	}
	page := Page{Rows: make([]Row, len(items)), More: more}
	for i, item := range items {
		page.Rows[i] = e.rowOf(item)
	}
	return page, err
}

// lowerLimit returns the page size that err names, if it refuses count as too many.
func lowerLimit(err error, count int) (limit int, named bool) {
	if exception, raised := errors.AsType[toolError](err); raised {
		var asked int
		_, _ = fmt.Sscanf(exception.words, "Requested count %d exceeds MCP proxy history limit %d", &asked, &limit)
	}
	return limit, 0 < limit && limit < count
}

// items returns count items of a paged tool from offset on, each as its JSON, and
// fewer only at the end. An item that the extension cut ends with cutMark; fieldsOf reads it.
func (c *Client) items(ctx context.Context, tool string, offset, count int) ([]string, error) {
	e, err := c.using(ctx, tool)
	var all []string
	for more := true; err == nil && more && len(all) < count; {
		var items []string
		items, more, err = c.page(ctx, e, tool, offset+len(all), count-len(all))
		all = append(all, items...)
	}
	return all, err
}

// page makes one call. burp-ai-agent cuts a page at its size limit, in mid-item.
// That item is left for the next page, unless it is too large by itself.
func (c *Client) page(ctx context.Context, e *extension, tool string, offset, count int) (items []string, more bool, err error) {
	text, err := c.read(ctx, e, tool, map[string]any{"offset": offset, "count": count, "includeUnpreprocessedResponse": true})
	if err != nil || text == "" || text == "Reached end of items" {
		return nil, false, err
	}
	if e.redacts {
		text = mendJSON(text)
	}
	if at := truncated.FindStringIndex(text[max(0, len(text)-100):]); e.agent && at != nil {
		text = strings.TrimRight(text[:len(text)-(at[1]-at[0])], "\uFFFD") + cutMark
	}
	items = strings.Split(text, "\n\n")
	if e.agent && strings.HasSuffix(text, cutMark) {
		return items[:max(1, len(items)-1)], true, nil
	}
	return items, len(items) >= count, nil
}

// Scope returns the project's options reduced to its scope. The rest can hold credentials.
func (c *Client) Scope(ctx context.Context) ([]byte, error) {
	e, err := c.using(ctx, "project_options_get")
	if err != nil {
		return nil, err
	}
	text, err := c.read(ctx, e, "project_options_get", nil)
	if err != nil {
		return nil, err
	}
	if e.redacts {
		text = mendJSON(text)
	}
	return scope.KeepScope([]byte(text))
}
