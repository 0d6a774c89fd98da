package burpapi

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"belay/internal/httpmsg"
)

// listPage is large, since PortSwigger's extension may ask the tester about each.
const listPage = 500

// list reads a paged tool from offset to its end.
func list[T any](ctx context.Context, c *Client, tool string, offset, count int, read func(item string) T) (all []T, err error) {
	for {
		items, err := c.items(ctx, tool, offset+len(all), count)
		if limit, named := lowerLimit(err, count); named {
			count = limit
			continue
		}
		for _, item := range items {
			all = append(all, read(item))
		}
		if err != nil || len(items) < count {
			return all, err
		}
	}
}

// SocketMessages returns the proxy's WebSocket history, in Burp's order.
func (c *Client) SocketMessages(ctx context.Context) ([]httpmsg.SocketMessage, error) {
	return list(ctx, c, "proxy_ws_history", 0, listPage, func(item string) httpmsg.SocketMessage {
		fields := fieldsOf(item)
		payload, cut := strings.CutSuffix(fields["payload"], cutMark)
		if payload == "<no payload>" {
			payload = ""
		}
		return httpmsg.SocketMessage{
			Direction: httpmsg.DirectionOf(fields["direction"]), Payload: bytesOf(payload), Note: fields["notes"], Partial: cut || c.Altered([]byte(payload)),
		}
	})
}

// Issue is a scanner issue with its evidence.
type Issue struct {
	httpmsg.Issue
	Evidence []httpmsg.Exchange
}

// Issues returns the scanner's issues.
func (c *Client) Issues(ctx context.Context) ([]Issue, error) {
	const page = 25 // they are never cut
	return list(ctx, c, "scanner_issues", 0, page, c.issueOf)
}

func (c *Client) issueOf(item string) Issue {
	var nested struct {
		RequestResponses []json.RawMessage
		Definition       struct{ Background, Remediation string }
	}
	_ = json.Unmarshal([]byte(item), &nested) // of a broken item, the plain fields are still of use
	fields := fieldsOf(item)
	issue := Issue{Issue: httpmsg.Issue{
		Name: fields["name"], Severity: fields["severity"], Confidence: fields["confidence"],
		Detail: cmp.Or(fields["detail"], nested.Definition.Background), Remediation: cmp.Or(fields["remediation"], nested.Definition.Remediation),
	}}
	issue.Target, issue.Path, _ = httpmsg.SplitURL(fields["baseUrl"])
	for _, pair := range nested.RequestResponses {
		x := exchangeOf(string(pair))
		if len(x.Request) == 0 {
			continue
		}
		if x.Guessed && x.Target.Host == issue.Target.Host && (x.Target.Port == issue.Target.Port || x.Target.OtherScheme() == issue.Target) {
			x.Target, x.Guessed = issue.Target, false
		}
		x.Note = "Burp issue: " + issue.Name
		x.Partial.Request = x.Partial.Request || c.Altered(x.Request)
		x.Partial.Response = x.Partial.Response || c.Altered(x.Response)
		issue.Evidence = append(issue.Evidence, x)
	}
	return issue
}

// OrganizerItem is an item of the Organizer. One that cannot be read has no Request.
type OrganizerItem struct {
	httpmsg.Exchange
	Number int64
	Status string
}

// Organizer returns the items from offset on, oldest first. Past offset 0, a denial reads as none.
func (c *Client) Organizer(ctx context.Context, offset int) ([]OrganizerItem, error) {
	return list(ctx, c, "get_organizer_items", offset, listPage, func(item string) OrganizerItem {
		found := OrganizerItem{Exchange: exchangeOf(item), Status: fieldsOf(item)["status"]}
		_, number, _ := strings.Cut(item, `"id":`)
		_, _ = fmt.Sscanf(strings.TrimLeft(number, `" `), "%d", &found.Number)
		return found
	})
}
