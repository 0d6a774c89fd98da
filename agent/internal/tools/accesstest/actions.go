package accesstest

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"belay/agent/internal/checks/judge"
	"belay/agent/internal/checks/local"
	"belay/internal/httpmsg"
)

// dropActions takes out each GET that reads like an action, and counts it. The tester can have those tested by naming GET.
func (p *picker) dropActions(ctx context.Context) error {
	if slices.Contains(p.methods, http.MethodGet) {
		return nil
	}
	var kept, doubtful []read
	for _, r := range p.reads {
		if r.mayAct(r.Path) {
			doubtful = append(doubtful, r)
		} else {
			kept = append(kept, r)
		}
	}
	titles, err := p.titlesAmong(ctx, doubtful)
	for _, r := range doubtful {
		if r.mayAct(titles.Replace(r.Path)) {
			p.leftOut.acting++
		} else {
			kept = append(kept, r)
		}
	}
	slices.SortFunc(kept, func(a, b read) int { return int(b.ID - a.ID) })
	p.reads = kept
	return err
}

// mayAct judges a read by its path, or by a part of that.
func (r read) mayAct(path string) bool {
	return r.Method == http.MethodGet && local.ReadsLikeAction(path, "") && !local.IsDownload(path, r.Type, r.Size)
}

// titlesAmong returns what takes records' titles out of paths. In /tickets/add-five-seats the verb is no order, if the page
// there is called "Add five seats".
func (p *picker) titlesAmong(ctx context.Context, reads []read) (_ *strings.Replacer, err error) {
	var pairs []string
	for _, r := range reads[:min(len(reads), maxOpened)] {
		file, _, _ := strings.Cut(r.Path, "?")
		segments := strings.Split(strings.TrimSuffix(file, "/"), "/")
		last := len(segments) - 1
		if last < 1 || !judge.IsTitle(segments[last-1], segments[last]) || r.Type != "text/html" || err != nil {
			continue
		}
		var x httpmsg.Exchange
		x, err = p.store.Exchanges.Get(ctx, r.ID)
		if isCalled(string(httpmsg.Parse(x.Response).Readable()), segments[last]) {
			pairs = append(pairs, segments[last-1]+"/"+segments[last], segments[last-1]+"/")
		}
	}
	return strings.NewReplacer(pairs...), err
}

// isCalled reports whether the title or the first heading of a page has the words of a slug.
func isCalled(page, slug string) bool {
	letters := func(text string) string {
		return strings.Join(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) }), "")
	}
	return slices.ContainsFunc([]string{"title", "h1"}, func(tag string) bool {
		_, rest, _ := strings.Cut(page, "<"+tag)
		heading, _, _ := strings.Cut(rest, "</"+tag)
		return strings.Contains(letters(heading), letters(slug))
	})
}
