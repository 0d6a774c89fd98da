package builtin

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/burpapi"
	"belay/internal/ingest"
	"belay/internal/store"
	"belay/internal/store/filter"
	"belay/privacy"
)

const (
	maxListed    = 40
	listPatience = time.Minute // time enough to answer a dialog in Burp
)

// A storedList is one of Burp's lists, as the store holds it.
type storedList struct {
	ingest.List
	walk func(context.Context) iter.Seq2[listItem, error] // newest first
}

type listItem struct {
	id    int64
	place store.Summary // with no host if that is unknown
	// show returns what a model reads, and what its search sees.
	show func(*privacy.Redactor) (shown, searched privacy.Clean)
}

type listArgs struct {
	page
	ID int64 `json:"id,omitempty"`
}

func (e Env) listTools() []tools.Tool {
	sockets := storedList{ingest.Sockets, e.socketItems}
	inbox := storedList{ingest.Inbox, e.inboxItems}
	return []tools.Tool{
		e.lister(sockets, privacy.Fixed("proxy_ws_history"), privacy.Fixed("List WebSocket messages, newest first. With id, read one from byte offset.")),
		e.listSearcher(sockets, privacy.Fixed("proxy_ws_history_regex"), privacy.Fixed("Search WebSocket messages.")),
		e.lister(storedList{ingest.Issues, e.issueItems}, privacy.Fixed("scanner_issues"),
			privacy.Fixed("List the issues that Burp's scanner found, newest first. With id, read one from byte offset.")),
		e.lister(inbox, privacy.Fixed("get_organizer_items"), privacy.Fixed("List the requests that the tester sent to Burp's Organizer, newest first.")),
		e.listSearcher(inbox, privacy.Fixed("get_organizer_items_regex"), privacy.Fixed("Search the Organizer's requests, responses and notes.")),
		e.annotator(),
	}
}

func (e Env) lister(l storedList, name, description privacy.Clean) tools.Tool {
	return tools.Define(tools.Definition[listArgs]{
		Name: name, Description: description, Tier: gate.Confirm, Source: tools.FromStore, Unavailable: func() error { return e.lacksList(l) },
		Defaults: listArgs{page: page{Count: 10}},
		Prepare:  func(_ context.Context, args listArgs, _ *gate.Call) error { return args.check() },
		Run: func(ctx context.Context, args listArgs, _ tools.Running) (tools.Output, error) {
			if args.ID != 0 {
				return e.readListed(ctx, l, args)
			}
			return e.pageOfList(ctx, l, args.page, func(listItem) bool { return true })
		},
	})
}

func (e Env) listSearcher(l storedList, name, description privacy.Clean) tools.Tool {
	return tools.Define(tools.Definition[regexPage]{
		Name: name, Description: description, Tier: gate.Confirm, Source: tools.FromStore, Unavailable: func() error { return e.lacksList(l) },
		Defaults: regexPage{page: page{Count: 10}},
		Prepare:  checkRegexPage,
		Run: func(ctx context.Context, args regexPage, run tools.Running) (tools.Output, error) {
			pattern, err := filter.Compile(args.Regex)
			if err != nil {
				return tools.Output{}, err
			}
			return e.pageOfList(ctx, l, args.page, func(item listItem) bool {
				_, searched := item.show(run.Redactor)
				return len(pattern.Find(searched.Searchable(), 1)) > 0
			})
		},
	})
}

// lacksList says why the attached extension can never fill a list that is empty.
func (e Env) lacksList(l storedList) error {
	if e.Burp == nil {
		return nil
	}
	err := e.Burp.Lacks(l.Tool())
	if err == nil || errors.Is(err, burpapi.ErrUnreachable) {
		return nil
	}
	for _, unread := range l.walk(context.Background()) {
		return unread
	}
	return asPolicy(fmt.Errorf("no %s are stored, and %w", l, err))
}

// refresh pulls a list, and returns a line for the model if the store must do.
func (e Env) refresh(ctx context.Context, list ingest.List) (stale string, err error) {
	why := errors.New("the link to Burp is off")
	if e.Syncer != nil {
		waiting, cancel := context.WithTimeout(ctx, listPatience)
		defer cancel()
		if _, why = e.Syncer.Pull(waiting, list); why != nil && waiting.Err() != nil {
			why = errors.New("no answer came in time; Burp may be asking the tester whether to allow access")
		}
	}
	if why != nil {
		stale = fmt.Sprintf("Only what was stored before, since Burp's %s could not be read: %.400v\n", list, why)
	}
	_, err = e.Vault.Redactor(ctx) // every redactor then knows the secrets in what came, before any search
	return stale, err
}

const hiddenSockets = "Messages from Burp's WebSocket history are hidden: it does not say which socket each is from, and belay cannot " +
	"tell that every socket is in scope. The tester can import a HAR that holds them, or switch scope_only off.\n"

// visibleIn walks the items that scope_only lets a tool see. It returns a line for the model if it hid some on suspicion.
func (e Env) visibleIn(ctx context.Context, l storedList, visit func(listItem) (more bool)) (hint string, err error) {
	visible, err := e.visible(ctx)
	hideUnplaced := false
	if err == nil && l.List == ingest.Sockets {
		hideUnplaced, err = e.Store.Sockets.HidesLive(ctx, visible)
	}
	if err != nil {
		return "", err
	}
	for item, err := range l.walk(ctx) {
		if err != nil {
			return "", err
		}
		placed := item.place.Target.Host != ""
		switch {
		case !placed && hideUnplaced:
			hint = hiddenSockets
		case placed && visible.Hides(item.place):
		case !visit(item):
			return hint, nil
		}
	}
	return hint, nil
}

func (e Env) pageOfList(ctx context.Context, l storedList, p page, wanted func(listItem) bool) (tools.Output, error) {
	stale, err := e.refresh(ctx, l.List)
	if err != nil {
		return tools.Output{}, err
	}
	var items []listItem
	var rest privacy.Clean
	seen := 0
	hint, err := e.visibleIn(ctx, l, func(item listItem) bool {
		if !wanted(item) {
			return true
		}
		if len(items) == min(p.Count, maxListed) {
			rest = privacy.Join(privacy.Fixed("More from offset "), privacy.Number(seen), privacy.Fixed(".\n"))
			return false
		}
		if seen++; seen > p.Offset {
			items = append(items, item)
		}
		return true
	})
	return tools.Clipped(func(r *privacy.Redactor) privacy.Clean {
		if len(items) == 0 {
			return privacy.Join(r.Text(stale+hint), r.Text(fmt.Sprintf("No %s found", l)))
		}
		parts, room := []privacy.Clean{r.Text(stale + hint)}, min((tools.MaxResult-1000)/len(items)-80, 1000)
		for _, item := range items {
			shown, _ := item.show(r)
			if parts = append(parts, shown.Slice(0, room)); len(shown.String()) > room {
				parts = append(parts, privacy.Fixed("… [listing with id "), privacy.Number(item.id), privacy.Fixed(" reads it all]"))
			}
			parts = append(parts, privacy.Fixed("\n"))
		}
		return privacy.Join(append(parts, rest)...)
	}), err
}

func (e Env) readListed(ctx context.Context, l storedList, args listArgs) (tools.Output, error) {
	var found listItem
	_, err := e.visibleIn(ctx, l, func(item listItem) bool {
		found = item
		return item.id > args.ID
	})
	if err == nil && found.id != args.ID {
		err = fmt.Errorf("none of the %s has that id; list them first", l)
	}
	return tools.Clipped(func(r *privacy.Redactor) privacy.Clean {
		const length = tools.MaxResult - 100
		shown, _ := found.show(r)
		size := len(shown.String())
		switch {
		case args.Offset >= size:
			return privacy.Join(privacy.Fixed("[it has only "), privacy.Number(size), privacy.Fixed(" bytes]"))
		case size-args.Offset > length:
			return privacy.Join(shown.Slice(args.Offset, length), privacy.Fixed("\n[offset "), privacy.Number(args.Offset+length), privacy.Fixed(" reads on]"))
		}
		return shown.Slice(args.Offset, length)
	}), err
}
