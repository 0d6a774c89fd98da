package mcpext

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"belay/burpapi"
	"belay/burpapi/internal/align"
	"belay/internal/httpmsg"
	"belay/internal/match"
	"belay/internal/scope"
)

const (
	// listPage is large, since Burp may ask the tester about each page.
	listPage = 500
	// issuePage is small, since issues are never cut.
	issuePage = 25
)

// source implements burpapi.Source, and the align.Pager that its follower reads.
type source struct {
	*connection
	placeholders match.Placeholders
}

func (s source) DialogHint(tool string) string { return s.traits().DialogHints[tool] }

func (s source) Scope(ctx context.Context) ([]byte, error) {
	const tool = "project_options_get"
	a, err := s.attachFor(ctx, tool)
	if err != nil {
		return nil, err
	}
	options, err := s.reader(a)(ctx, tool, nil)
	if err != nil {
		return nil, err
	}
	return scope.KeepScope([]byte(a.RepairJSON(options)))
}

func (s source) Follow(project burpapi.Project) burpapi.Follower {
	return align.NewFollower(s, project, s.placeholders)
}

func (s source) CheckHistory(ctx context.Context) error {
	_, _, err := s.Page(ctx, 0, 1)
	return err
}

func (s source) Order() align.Order { return s.traits().Order }

func (s source) Page(ctx context.Context, offset, count int) ([]align.Row, bool, error) {
	a, err := s.attachFor(ctx, burpapi.HistoryTool)
	if err != nil {
		return nil, false, err
	}
	items, more, err := a.Page(ctx, s.reader(a), burpapi.HistoryTool, offset, count)
	rows := make([]align.Row, len(items))
	for i, item := range items {
		rows[i] = a.Row(item)
	}
	return rows, more, err
}

func (s source) SocketMessages(ctx context.Context) ([]httpmsg.SocketMessage, error) {
	return readList(ctx, s.connection, burpapi.SocketsTool, 0, listPage, parseSocketMessage)
}

func (s source) Issues(ctx context.Context) ([]burpapi.Issue, error) {
	return readList(ctx, s.connection, burpapi.IssuesTool, 0, issuePage, parseIssue)
}

func (s source) Organizer(ctx context.Context, offset int) ([]burpapi.OrganizerItem, error) {
	return readList(ctx, s.connection, burpapi.OrganizerTool, offset, listPage, parseOrganizerItem)
}

// readList reads a paged tool from offset to its end.
func readList[T any](
	ctx context.Context, c *connection, tool string, offset, count int, parse func(Adapter, string) T,
) ([]T, error) {
	var all []T
	for {
		a, err := c.attachFor(ctx, tool)
		if err != nil {
			return all, err
		}
		items, more, err := a.Page(ctx, c.reader(a), tool, offset+len(all), count)
		for _, item := range items {
			all = append(all, parse(a, item))
		}
		if err != nil || !more {
			return all, err
		}
	}
}

func parseSocketMessage(a Adapter, item string) httpmsg.SocketMessage {
	fields := stringFields(item)
	payload, cut := strings.CutSuffix(fields["payload"], CutMark)
	if payload == "<no payload>" {
		payload = ""
	}
	return httpmsg.SocketMessage{
		Direction: httpmsg.DirectionOf(fields["direction"]),
		Payload:   bytesOf(payload),
		Note:      fields["notes"],
		Partial:   cut || a.Altered([]byte(payload)),
	}
}

func parseIssue(a Adapter, item string) burpapi.Issue {
	var nested struct {
		RequestResponses []json.RawMessage
		Definition       struct{ Background, Remediation string }
	}
	_ = json.Unmarshal([]byte(item), &nested) // of a broken item, the plain fields are still of use
	fields := stringFields(item)
	issue := burpapi.Issue{Issue: httpmsg.Issue{
		Name:        fields["name"],
		Severity:    fields["severity"],
		Confidence:  fields["confidence"],
		Detail:      cmp.Or(fields["detail"], nested.Definition.Background),
		Remediation: cmp.Or(fields["remediation"], nested.Definition.Remediation),
	}}
	issue.Target, issue.Path, _ = httpmsg.SplitURL(fields["baseUrl"])
	for _, pair := range nested.RequestResponses {
		x := ParseExchange(string(pair))
		if len(x.Request) == 0 {
			continue
		}
		samePlace := x.Target.Port == issue.Target.Port || x.Target.OtherScheme() == issue.Target
		if x.Guessed && x.Target.Host == issue.Target.Host && samePlace {
			x.Target = issue.Target
			x.Guessed = false
		}
		x.Note = "Burp issue: " + issue.Name
		x.Partial.Request = x.Partial.Request || a.Altered(x.Request)
		x.Partial.Response = x.Partial.Response || a.Altered(x.Response)
		issue.Evidence = append(issue.Evidence, x)
	}
	return issue
}

func parseOrganizerItem(_ Adapter, item string) burpapi.OrganizerItem {
	parsed := burpapi.OrganizerItem{Exchange: ParseExchange(item), Status: stringFields(item)["status"]}
	_, number, _ := strings.Cut(item, `"id":`)
	_, _ = fmt.Sscanf(strings.TrimLeft(number, `" `), "%d", &parsed.Number)
	return parsed
}
