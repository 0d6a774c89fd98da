// Package history has the tools that list, search and read the stored exchanges, and list their users.
//
// A search runs on redacted text, so it finds markers and aliases, and no hidden value. Hits that differ only in spacing,
// handles or nearby numbers are shown once, and each exchange's first hit comes before any second one. A pattern with some
// plain text is fast, since most exchanges are then ruled out by their stored bytes; without any, every exchange is redacted.
package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/agent/internal/tools/show"
	"belay/agent/internal/tools/visible"
	"belay/internal/readable"
	"belay/internal/store"
	"belay/internal/store/filter"
	"belay/internal/users"
	"belay/privacy"
)

// maxPath is the most bytes of a path into JSON.
const maxPath = 500

// Family is what the history tools work with.
type Family struct {
	Store   *store.Store
	Traffic *visible.Traffic
	Users   *users.Directory
}

type exchangeArgs struct {
	ID     tools.ExchangeID `json:"id"`
	Part   string           `json:"part,omitempty"`
	Path   string           `json:"path,omitempty"`
	From   int              `json:"from,omitempty"`
	Offset *int             `json:"offset,omitempty"`
	Length int              `json:"length,omitempty"`
}

// Tools returns the family's tools.
func (f Family) Tools() []tools.Tool {
	return []tools.Tool{
		tools.Define(tools.Definition[visible.FilterArgs]{
			Name: privacy.Fixed("proxy_http_history"),
			Description: privacy.Fixed("List exchanges, newest first. " +
				"filter: ~d host ~u url ~m method ~c status ~h header ~b body ~t type ~user name ~sent, with ! & |"),
			Tier: gate.Confirm, WorksOn: tools.OnStore, Effect: tools.ReadsTraffic, Essential: true,
			Defaults: visible.FilterArgs{Page: show.Page{Count: 20}},
			Ignores:  []string{"includeUnpreprocessedResponse", "listenerPort"},
			Check:    visible.FilterArgs.Check,
			Run:      f.list,
		}),
		f.messageSearch(),
		f.bodySearch(),
		tools.Define(tools.Definition[exchangeArgs]{
			Name:        privacy.Fixed("exchange_get"),
			Description: privacy.Fixed("Read an exchange. The view says which part, path or from shows more; offset reads raw bytes."),
			Tier:        gate.Confirm, WorksOn: tools.OnStore, Effect: tools.ReadsTraffic, Essential: true,
			Prepare: f.prepareGet,
			Run:     f.get,
		}),
		tools.Define(tools.Definition[show.Page]{
			Name:        privacy.Fixed("users_list"),
			Description: privacy.Fixed("List the users in the traffic: name, role, session state and kinds of credential."),
			Tier:        gate.Confirm, WorksOn: tools.OnStore, Effect: tools.ReadsTraffic,
			Defaults: show.Page{Count: 20},
			Check:    show.Page.Check,
			Run:      f.listUsers,
		}),
	}
}

func (f Family) list(ctx context.Context, args visible.FilterArgs, run tools.Invocation) (tools.Output, error) {
	wanted, err := filter.Parse(args.Filter)
	if err != nil {
		return tools.Output{}, err
	}
	matches, err := f.Traffic.Find(ctx, store.Query{Filter: wanted}, args.Page, run.Redactor)
	return show.WithOriginOnce(matches.Headlines(f.Store, privacy.Fixed("No exchanges found")), run), err
}

func (f Family) prepareGet(ctx context.Context, args exchangeArgs, call *gate.Call) error {
	if args.Length < 0 || args.From < 0 || args.Offset != nil && *args.Offset < 0 {
		return errors.New("length must be 1 or more, and offset and from 0 or more")
	}
	if len(args.Path) > maxPath {
		return errors.New("path is too long; give one such as items[3].name")
	}
	s, err := f.Traffic.Summary(ctx, args.ID)
	call.Remark(fmt.Sprintf("#%d is %s %.200s", s.ID, s.Method, s.URL()))
	return err
}

func (f Family) get(ctx context.Context, args exchangeArgs, _ tools.Invocation) (tools.Output, error) {
	_, err := f.Traffic.Summary(ctx, args.ID) // the scope may have changed while the card waited
	length := min(args.Length, tools.MaxResult)
	// Some models fill in every argument, so an offset of 0 yields to a part or a path.
	if args.Offset != nil && (*args.Offset > 0 || args.Part+args.Path == "") {
		return show.Slice(f.Store, int64(args.ID), *args.Offset, cmp.Or(length, show.DefaultSlice)), err
	}
	options := readable.Options{Part: args.Part, Path: args.Path, From: args.From, Size: length}
	return show.Viewer{Store: f.Store, Visible: f.Traffic.All}.View(int64(args.ID), options), err
}
