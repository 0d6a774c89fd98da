package analysis

import (
	"context"
	"errors"
	"slices"

	"belay/agent/internal/tools"
	"belay/agent/internal/tools/show"
	"belay/agent/internal/tools/visible"
	"belay/internal/sitemap"
	"belay/internal/store"
	"belay/internal/store/filter"
	"belay/privacy"
)

const (
	endpointsPerPage = 40
	maxListed        = 12 // statuses, users, tests or findings in one row
)

type endpointArgs struct {
	visible.FilterArgs
	Left bool `json:"left,omitempty"`
}

// An endpointRow names the few exchanges that its text is cut from, so that rendering it again is quick.
type endpointRow struct {
	sitemap.Entry
	withParams []int64
}

func (f Family) endpoints(ctx context.Context, args endpointArgs, run tools.Invocation) (tools.Output, error) {
	wanted, err := filter.Parse(args.Filter)
	if err != nil {
		return tools.Output{}, err
	}
	query, view, err := f.Traffic.Restrict(ctx, store.Query{Filter: wanted}, run.Redactor)
	if err != nil {
		return tools.Output{}, err
	}
	entries, err := f.visibleEntries(ctx, query, run.Redactor)
	if err != nil {
		return tools.Output{}, err
	}
	heading := mapHeading(sitemap.Tally(entries))
	entries = slices.DeleteFunc(entries, func(e sitemap.Entry) bool { return e.IsStatic() || args.Left && !e.Left() })
	rows := make([]endpointRow, len(entries))
	for i, e := range show.OnPage(entries, args.Page) {
		row := &rows[args.Offset+i]
		row.Entry = e
		row.withParams, err = withNewParams(slices.Concat(e.Exchanges, e.Sent), view)
		if err != nil {
			return tools.Output{}, err
		}
	}
	return show.WithOriginOnce(f.endpointPage(rows, args.Page), run).Under(heading), nil
}

// visibleEntries applies the model's filter last, or its matches could spell out what is withheld.
func (f Family) visibleEntries(ctx context.Context, query store.Query, r *privacy.Redactor) ([]sitemap.Entry, error) {
	whole, err := sitemap.Load(ctx, f.Store)
	if err != nil {
		return nil, err
	}
	sources := redactedSources{store: f.Store, redactor: r, hides: query.Hides}
	seen, err := whole.Through(ctx, f.Store, query, func(m sitemap.Mention) (bool, error) {
		_, shown, err := sources.find(ctx, m)
		return shown, err
	})
	if err != nil {
		return nil, err
	}
	if query.Filter.Empty() {
		return slices.Clone(seen.Entries), nil
	}
	return seen.Select(ctx, f.Store, query)
}

func mapHeading(c sitemap.Counts) privacy.Clean {
	return privacy.Format("%s endpoints, by interest: %s visited, %s tested, %s marked done, %s left. site_map lists static files",
		privacy.Number(c.Endpoints), privacy.Number(c.Visited), privacy.Number(c.Tested), privacy.Number(c.Done),
		privacy.Number(c.Left))
}

// endpointPage redacts each response that names endpoints once for all of its rows.
func (f Family) endpointPage(rows []endpointRow, p show.Page) tools.Output {
	return tools.Output{Render: func(ctx context.Context, r *privacy.Redactor) (privacy.Clean, error) {
		sources := redactedSources{store: f.Store, redactor: r}
		return show.PageOf(rows, p, func(ctx context.Context, r *privacy.Redactor, row endpointRow) (privacy.Clean, error) {
			if !row.Visited() {
				text, err := sources.render(ctx, row.Entry)
				return privacy.Join(text, coverage(row.Entry, r)), err
			}
			return renderVisited(row, visible.NewView(ctx, f.Store, r), r)
		}).Render(ctx, r)
	}}
}

func renderVisited(row endpointRow, view *visible.View, r *privacy.Redactor) (privacy.Clean, error) {
	x, failure := view.Request(row.Example())
	var names paramNames
	for _, id := range row.withParams {
		other, err := view.Request(id)
		failure = errors.Join(failure, err)
		names.add(other.Request)
	}
	address := privacy.Join(x.Origin(), cutTemplate(row.Template, x.URL, r))
	if row.Operation != "" {
		address = privacy.Format("%s %s", address, cutOperation(row.Operation, x.Request))
	}
	statuses := listOf(row.Statuses, func(status int) privacy.Clean {
		if status == 0 {
			return privacy.Fixed("none")
		}
		return privacy.Number(status)
	})
	return privacy.Format("%s %s ×%s →%s%s%s; e.g. #%s", tools.Clip(x.Method(), 20), tools.Clip(address, show.MaxLine),
		privacy.Number(row.Seen()), statuses, names.text(), coverage(row.Entry, r), privacy.Number(row.Example())), failure
}

func coverage(e sitemap.Entry, r *privacy.Redactor) (text privacy.Clean) {
	name := func(name string) privacy.Clean { return tools.Clip(r.Text(oneLine(name)), longestName) }
	if len(e.Users) > 0 {
		text = privacy.Format("; by%s", listOf(e.Users, name))
	}
	if len(e.Tested) > 0 {
		text = privacy.Format("%s; tested:%s", text, listOf(e.Tested, name))
	}
	if len(e.Findings) > 0 {
		text = privacy.Format("%s; findings:%s", text, listOf(e.Findings, privacy.Number))
	}
	if e.Done {
		text = privacy.Format("%s; done", text)
	}
	return text
}

// listOf puts a space before each of the first items.
func listOf[T any](items []T, render func(T) privacy.Clean) (text privacy.Clean) {
	for _, item := range items[:min(len(items), maxListed)] {
		text = privacy.Format("%s %s", text, render(item))
	}
	if len(items) > maxListed {
		return privacy.Format("%s and more", text)
	}
	return text
}
