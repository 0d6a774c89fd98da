package burpapi

import (
	"bytes"
	"context"
	"regexp"
	"strconv"
	"strings"
)

// What burp-ai-agent leaves in place of a large or a binary body, if the tester forbids the whole one.
var (
	snipped  = regexp.MustCompile(`\n\[SNIP - \d+ bytes truncated\]\n`)
	filtered = regexp.MustCompile(`\[Content-Type: [^\n]* - Binary content filtered out, original size: \d+ bytes\]$`)
)

var aliasedHost = regexp.MustCompile(`Host: host-[0-9a-f]{12}\.local`)

// redacts finds out whether burp-ai-agent's privacy mode is on, which no tool
// reports. A change of it ends the connection.
func (c *Client) redacts(ctx context.Context) bool {
	result, err := c.mcp.Call(ctx, "url_decode", map[string]any{"content": "Bearer%20belay"})
	return err != nil || result.Text != "Bearer belay"
}

// Redacts reports whether the extension that was last attached has a privacy mode of its own on, or may have.
func (c *Client) Redacts() bool {
	e := c.attached.Load()
	return e != nil && e.redacts
}

// Altered reports whether a message that came from Burp was redacted or cut by burp-ai-agent.
func (c *Client) Altered(message []byte) bool {
	e := c.attached.Load()
	return e != nil && e.agent && (e.redacted(message) || truncated.Match(message[max(0, len(message)-100):]))
}

func (e *extension) redacted(message []byte) bool {
	has := func(marker string) bool { return bytes.Contains(message, []byte(marker)) }
	return e.redacts && (has("[REDACTED]") || has("[JWT_REDACTED]") || has("[STRIPPED]") || aliasedHost.Match(message))
}

// rowOf reads an item of the history. Of a response with a placeholder it keeps the true start.
func (e *extension) rowOf(item string) Row {
	row := Row{Exchange: exchangeOf(item)}
	if e.agent {
		for _, placeholder := range []*regexp.Regexp{snipped, filtered} {
			if at := placeholder.FindIndex(row.Response); at != nil {
				row.Response, row.Partial.Response = row.Response[:at[0]], true
			}
		}
	}
	inRequest, inResponse := e.redacted(row.Request), e.redacted(row.Response)
	row.Cut, row.Redacted = row.Partial.Any(), inRequest || inResponse
	row.Form = e.formOf(item, row)
	row.Partial.Request = row.Partial.Request || inRequest
	row.Partial.Response = row.Partial.Response || inResponse
	return row
}

func (e *extension) formOf(item string, row Row) string {
	form := "whole"
	switch {
	case strings.HasSuffix(item, cutMark) && e.agent:
		form = "cut at " + strconv.Itoa(len(item)) // the tester sets its limit
	case strings.HasSuffix(item, cutMark):
		form = "item cut"
	case row.Cut && e.agent:
		form = "body replaced"
	case row.Cut:
		form = "strings cut"
	}
	if e.redacts {
		return form + ", redacted"
	}
	return form
}

// stringEnds matches what can follow a string's end in the extension's JSON.
var stringEnds = regexp.MustCompile(`^(,"[A-Za-z_]+":|[}\]]+(,"[A-Za-z_]+":|,\{"|\n|$)|\s*[,}\]]?\n|$)`)

// mendJSON restores the backslash that burp-ai-agent's redaction eats when a value ends at an escaped quote.
func mendJSON(text string) string {
	const marker = `=[REDACTED]`
	var mended strings.Builder
	for {
		before, after, found := strings.Cut(text, marker+`"`)
		if mended.WriteString(before); !found {
			return mended.String()
		}
		if mended.WriteString(marker); !stringEnds.MatchString(after[:min(len(after), 64)]) {
			mended.WriteByte('\\')
		}
		mended.WriteByte('"')
		text = after
	}
}
