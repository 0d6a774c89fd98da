package lists

import (
	"context"
	"fmt"
	"slices"

	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/agent/internal/tools/show"
	"belay/agent/internal/tools/snippet"
	"belay/agent/internal/tools/visible"
	"belay/internal/store/filter"
	"belay/privacy"
)

const (
	maxMatches  = 1000 // that are counted in one item
	maxSnippets = 3    // that are shown of one item
	maxFound    = 20   // items on a page
)

// A searchedItem is what a search sees of an item.
type searchedItem struct {
	heading, text privacy.Clean
	offset        int // of text, in what the tool that reads the item shows
}

func (s searchedItem) find(pattern filter.Pattern) (snippets []snippet.Snippet, matches int) {
	text := s.text.Searchable()
	found := pattern.Find(text, maxMatches)
	return snippet.Around(text, found, 0), len(found)
}

// A foundItem is an item with a match.
type foundItem struct {
	listItem
	alike int // how many older items it stands for
}

func (f Family) searchTool(l storedList, name, description privacy.Clean) tools.Tool {
	return tools.Define(tools.Definition[visible.RegexArgs]{
		Name: name, Description: description, Tier: gate.Confirm, WorksOn: tools.OnStore, Effect: tools.ReadsTraffic,
		Unavailable: func() error { return f.whyNeverFilled(l) },
		Defaults:    visible.RegexArgs{Page: show.Page{Count: 10}},
		Check:       visible.RegexArgs.Check,
		Run: func(ctx context.Context, args visible.RegexArgs, run tools.Invocation) (tools.Output, error) {
			return f.search(ctx, l, name, args, run)
		},
	})
}

func (f Family) search(
	ctx context.Context, l storedList, tool privacy.Clean, args visible.RegexArgs, run tools.Invocation,
) (tools.Output, error) {
	pattern, err := filter.Compile(args.Regex)
	if err != nil {
		return tools.Output{}, err
	}
	stale, err := f.refresh(ctx, l.List)
	if err != nil {
		return tools.Output{}, err
	}
	var page []*foundItem
	distinct := map[string]*foundItem{} // by the likeness of their snippets; nil for those on other pages
	searched, matching := 0, 0
	hint, err := f.visibleIn(ctx, l, func(item listItem) bool {
		searched++
		snippets, matches := item.searched(run.Redactor).find(pattern)
		if matches == 0 {
			return true
		}
		matching++
		key := likenessOf(snippets)
		first, seen := distinct[key]
		switch {
		case first != nil:
			first.alike++
		case !seen && len(distinct) >= args.Offset && len(page) < min(args.Count, maxFound):
			first = &foundItem{listItem: item}
			page = append(page, first)
		}
		distinct[key] = first
		return true
	})
	totals := fmt.Sprintf("%d of %d %s match, %d distinct.", matching, searched, l, len(distinct))
	if matching == 0 {
		totals = fmt.Sprintf("No %s found among %d. Hidden values are never searched.", l, searched)
	}
	count := len(distinct)
	return tools.Rendered(func(r *privacy.Redactor) privacy.Clean {
		parts, next := []privacy.Clean{r.Text(stale + hint)}, args.Offset
		room := tools.MaxResult - 1000 - show.MaxNextPage
		for _, item := range page {
			lines := item.lines(pattern, r)
			room -= len(lines.String())
			if room < 0 {
				break
			}
			parts, next = append(parts, lines), next+1
		}
		parts = append(parts, r.Text(totals))
		if next < count {
			parts = append(parts, privacy.Fixed(" "), show.NextPage(tool, run.Call, next, r))
		}
		return privacy.Join(parts...)
	}), err
}

func likenessOf(snippets []snippet.Snippet) string {
	var all []uint64
	for _, s := range snippets {
		all = append(all, s.Likeness)
	}
	return fmt.Sprint(slices.Compact(all))
}

// lines shows the item's heading and its first snippets.
func (item *foundItem) lines(pattern filter.Pattern, r *privacy.Redactor) privacy.Clean {
	searched := item.searched(r)
	snippets, matches := searched.find(pattern)
	parts := []privacy.Clean{tools.Clip(searched.heading, 2*show.MaxLine), privacy.Format(" matches=%s", privacy.Number(matches))}
	if item.alike > 0 {
		parts = append(parts, privacy.Format(" (+%s alike)", privacy.Number(item.alike)))
	}
	for _, s := range snippets[:min(len(snippets), maxSnippets)] {
		parts = append(parts, privacy.Format("\n  @%s: %s", privacy.Number(searched.offset+s.Start), s.In(searched.text)))
	}
	return privacy.Join(append(parts, privacy.Fixed("\n"))...)
}
