// Package lists has the tools for Burp's lists other than the HTTP history: WebSocket messages, scanner issues and the
// Organizer. They pull the list into the store first, and read it from there. The tool that puts notes on exchanges is here too.
package lists

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"belay/agent/internal/gate"
	"belay/agent/internal/send"
	"belay/agent/internal/tools"
	"belay/agent/internal/tools/show"
	"belay/agent/internal/tools/visible"
	"belay/burpapi"
	"belay/internal/ingest"
	"belay/internal/store"
	"belay/internal/vault"
	"belay/privacy"
)

// Family is what the list tools work with.
type Family struct {
	Store   *store.Store
	Traffic *visible.Traffic
	Vault   *vault.Vault
	Syncer  *ingest.Syncer // nil when Burp is off
	Burp    send.Capabilities
}

const (
	maxItems    = 40
	pullTimeout = time.Minute // time enough to answer a dialog in Burp
)

// A storedList is one of Burp's lists, as the store holds it.
type storedList struct {
	ingest.List
	walk func(context.Context) iter.Seq2[listItem, error] // newest first
}

// A listItem is a WebSocket message, a scanner issue or a request in the Organizer.
type listItem struct {
	id       int64
	origin   store.Summary                         // where the item is from, for the scope; it has no host if that is unknown
	render   func(*privacy.Redactor) privacy.Clean // what a model reads
	searched func(*privacy.Redactor) searchedItem  // nil if no tool searches the list
}

type listArgs struct {
	show.Page
	ID int64 `json:"id,omitempty"`
}

// Tools returns the family's tools.
func (f Family) Tools() []tools.Tool {
	sockets := storedList{ingest.Sockets, f.socketItems}
	issues := storedList{ingest.Issues, f.issueItems}
	inbox := storedList{ingest.Inbox, f.inboxItems}
	return []tools.Tool{
		f.listTool(sockets, privacy.Fixed("proxy_ws_history"),
			privacy.Fixed("List WebSocket messages, newest first. With id, read one from byte offset.")),
		f.searchTool(sockets, privacy.Fixed("proxy_ws_history_regex"),
			privacy.Fixed("Search WebSocket messages. Each hit's @offset is for proxy_ws_history with id.")),
		f.listTool(issues, privacy.Fixed("scanner_issues"),
			privacy.Fixed("List the issues that Burp's scanner found, newest first. With id, read one from byte offset.")),
		f.listTool(inbox, privacy.Fixed("get_organizer_items"),
			privacy.Fixed("List the requests that the tester sent to Burp's Organizer, newest first.")),
		f.searchTool(inbox, privacy.Fixed("get_organizer_items_regex"),
			privacy.Fixed("Search the Organizer's requests, responses and notes. Each hit's @offset is for exchange_get.")),
		f.annotateTool(),
	}
}

func (f Family) listTool(l storedList, name, description privacy.Clean) tools.Tool {
	return tools.Define(tools.Definition[listArgs]{
		Name: name, Description: description, Tier: gate.Confirm, WorksOn: tools.OnStore, Effect: tools.ReadsTraffic,
		Unavailable: func() error { return f.whyNeverFilled(l) },
		Defaults:    listArgs{Page: show.Page{Count: 10}},
		Check:       listArgs.Check,
		Run: func(ctx context.Context, args listArgs, _ tools.Invocation) (tools.Output, error) {
			if args.ID != 0 {
				return f.readListed(ctx, l, args)
			}
			return f.pageOfList(ctx, l, args.Page)
		},
	})
}

// whyNeverFilled fails if a list is empty and the attached extension cannot fill it.
func (f Family) whyNeverFilled(l storedList) error {
	err := f.Burp.Lacks(l.Tool())
	if err == nil || f.Burp.Off() || errors.Is(err, burpapi.ErrUnreachable) {
		return nil
	}
	for _, readErr := range l.walk(context.Background()) {
		return readErr
	}
	return send.AsPolicy(fmt.Errorf("no %s are stored, and %w", l, err))
}

// refresh pulls a list from Burp. If that fails, it returns a line that tells the model that it gets only what is stored.
func (f Family) refresh(ctx context.Context, list ingest.List) (stale string, err error) {
	why := errors.New("the link to Burp is off")
	if f.Syncer != nil {
		waiting, cancel := context.WithTimeout(ctx, pullTimeout)
		defer cancel()
		_, why = f.Syncer.Pull(waiting, list)
		if why != nil && waiting.Err() != nil {
			why = errors.New("no answer came in time; Burp may be asking the tester whether to allow access")
		}
	}
	if why != nil {
		stale = fmt.Sprintf("Only what was stored before, since Burp's %s could not be read: %.400v\n", list, why)
	}
	_, err = f.Vault.Redactor(ctx) // so that every redactor knows the secrets in the new items before any search
	return stale, err
}

const hiddenSockets = "Messages from Burp's WebSocket history are hidden: it does not say which socket each is from, " +
	"and belay cannot tell that every socket is in scope. " +
	"The tester can import a HAR that holds them, or switch scope_only off.\n"

// visibleIn visits the items that scope_only lets a tool see. It returns a line for the model if it hid items
// because their host is unknown.
func (f Family) visibleIn(ctx context.Context, l storedList, visit func(listItem) (more bool)) (hint string, err error) {
	all, err := f.Traffic.All(ctx)
	hideUnknown := false
	if err == nil && l.List == ingest.Sockets {
		hideUnknown, err = f.Store.Sockets.HidesLive(ctx, all)
	}
	if err != nil {
		return "", err
	}
	for item, err := range l.walk(ctx) {
		if err != nil {
			return "", err
		}
		known := item.origin.Target.Host != ""
		switch {
		case !known && hideUnknown:
			hint = hiddenSockets
		case known && all.Hides(item.origin):
		case !visit(item):
			return hint, nil
		}
	}
	return hint, nil
}

func (f Family) pageOfList(ctx context.Context, l storedList, p show.Page) (tools.Output, error) {
	stale, err := f.refresh(ctx, l.List)
	if err != nil {
		return tools.Output{}, err
	}
	var items []listItem
	var rest privacy.Clean
	seen := 0
	hint, err := f.visibleIn(ctx, l, func(item listItem) bool {
		if len(items) == min(p.Count, maxItems) {
			rest = privacy.Format("More from offset %s.\n", privacy.Number(seen))
			return false
		}
		seen++
		if seen > p.Offset {
			items = append(items, item)
		}
		return true
	})
	return tools.Clipped(func(r *privacy.Redactor) privacy.Clean {
		if len(items) == 0 {
			return privacy.Join(r.Text(stale+hint), r.Text(fmt.Sprintf("No %s found", l)))
		}
		parts := []privacy.Clean{r.Text(stale + hint)}
		room := min((tools.MaxResult-1000)/len(items)-80, 1000)
		for _, item := range items {
			shown := item.render(r)
			parts = append(parts, shown.Slice(0, room))
			if len(shown.String()) > room {
				parts = append(parts, privacy.Format("… [listing with id %s reads it all]", privacy.Number(item.id)))
			}
			parts = append(parts, privacy.Fixed("\n"))
		}
		return privacy.Join(append(parts, rest)...)
	}), err
}

func (f Family) readListed(ctx context.Context, l storedList, args listArgs) (tools.Output, error) {
	var found listItem
	_, err := f.visibleIn(ctx, l, func(item listItem) bool {
		found = item
		return item.id > args.ID
	})
	if err == nil && found.id != args.ID {
		err = fmt.Errorf("none of the %s has that id; list them first", l)
	}
	return tools.Clipped(func(r *privacy.Redactor) privacy.Clean {
		shown := found.render(r)
		return tools.Part(shown, args.Offset, func(size, next privacy.Clean) (pastEnd, readOn privacy.Clean) {
			return privacy.Format("[it has only %s bytes]", size), privacy.Format("\n[offset %s reads on]", next)
		})
	}), err
}
